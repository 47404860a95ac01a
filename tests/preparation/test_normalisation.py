"""Size factors, a protected design and UMI counts. The R tests have edgeR, limma and DESeq2."""

import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from anndata import AnnData

import gradspca
from gradspca import GradspcaWarning, expressed_genes, prepare_counts


@pytest.fixture(scope="module")
def counts():
    rng = np.random.default_rng(0)
    means = np.outer(np.exp(rng.uniform(-1, 1, 60)), 2 ** rng.uniform(-6, 8, 80))
    names = [f"s{i}" for i in range(60)], [f"g{j}" for j in range(80)]
    return pd.DataFrame(rng.poisson(means), *names)


@pytest.fixture(scope="module")
def factors(counts):
    return counts.sum(axis=1) ** 0.9 / 100


def with_columns(counts, **columns):
    return AnnData(counts, obs=pd.DataFrame(columns, counts.index))


def test_tmm_sees_through_a_few_genes_that_take_over_a_library():
    counts = np.outer([1, 2, 3, 1], np.arange(20, 120))
    counts[3, :10] *= 50
    values = prepare_counts(counts, prior_count=1e-9)[:, 10:]
    np.testing.assert_allclose(values, values[[0, 0, 0, 0]])
    assert np.ptp(prepare_counts(counts, normalisation="total")[:, 10:], axis=0).min() > 1


def test_size_factors_by_name_by_column_and_from_the_container(counts, factors):
    expected = prepare_counts(counts, size_factors=factors.to_numpy())
    normalised = counts[expected.columns].div(factors / factors.mean(), axis=0)
    assert np.ptp((expected - np.log2(normalised + 2)).to_numpy()) < 1e-12
    for given in (factors[::-1] * 1000, factors[::-1].to_dict(), list(factors)):
        np.testing.assert_allclose(prepare_counts(counts, size_factors=given), expected)
    for data, options in (
        (with_columns(counts, own=factors), {"size_factors": "own"}),
        (with_columns(counts, sizeFactor=factors), {}),
    ):
        np.testing.assert_allclose(prepare_counts(data, **options).X, expected)
        assert counts.columns[expressed_genes(data, **options)].equals(expected.columns)


def test_the_parts_of_a_dgelist(counts, capsys, tmp_path):
    sizes, scales = 3 * counts.sum(axis=1), np.linspace(0.5, 2, 60)
    data = with_columns(counts, **{"lib.size": sizes, "norm.factors": scales})
    prepare_counts(data).write_h5ad(tmp_path / "prepared.h5ad")
    assert "Normalised by the container's lib.size and norm.factors." in capsys.readouterr().err
    prepared = anndata.read_h5ad(tmp_path / "prepared.h5ad")
    np.testing.assert_allclose(prepared.uns["prepare_counts"]["library_sizes"], sizes * scales)
    np.testing.assert_allclose(prepare_counts(prepared, layer="counts").X, prepared.X)
    data.layers["offset"] = np.log(np.outer(sizes * scales, np.ones(80)))
    data.obs["norm.factors"] = 1.0
    np.testing.assert_allclose(prepare_counts(data).X, prepared.X)
    data.layers["offset"][2, 3] = np.nan
    with pytest.raises(ValueError, match="gene 'g3', sample 's2'"):
        prepare_counts(data)


@pytest.mark.parametrize("name", ["offset", "length", "avgTxLength"])
def test_offsets_and_lengths_are_divided_out(name):
    rng = np.random.default_rng(0)
    lengths = rng.uniform(500, 2000, (12, 200))
    data = AnnData(rng.uniform(1, 9, 200) * lengths)
    data.layers[name] = np.log(lengths * 1e3) if name == "offset" else lengths
    values = prepare_counts(data, prior_count=1e-9).X
    np.testing.assert_allclose(np.ptp(values, axis=0), 0, atol=1e-5)


def test_an_offset_of_unknown_sign_is_refused(counts):
    data = with_columns(counts)
    data.layers["offset"] = np.zeros(counts.shape)
    with pytest.raises(ValueError, match="differ in its sign"):
        prepare_counts(data)
    np.testing.assert_array_equal(
        prepare_counts(data, normalisation="tmm").X, prepare_counts(counts)
    )


def test_the_genes_of_a_minority_are_kept():
    counts = np.random.default_rng(0).poisson(500, (30, 400))
    counts[10:, :20], counts[1:, 20:30] = 0, 0
    kept = gradspca.expressed_genes(counts)
    assert np.flatnonzero(~kept).tolist() == list(range(20, 30))
    assert not gradspca.expressed_genes(counts, min_share=0.5)[:30].any()


def test_norm_factors_are_not_size_factors(counts):
    with pytest.raises(ValueError, match="Multiply those by the library sizes"):
        prepare_counts(counts, size_factors=np.exp(np.linspace(-0.1, 0.1, 60)))


def test_prepared_and_subsetted_data(counts):
    prepared = prepare_counts(with_columns(counts, total_counts=counts.sum(axis=1)), recipe="umi")
    np.testing.assert_allclose(prepare_counts(prepared, recipe="umi").X, prepared.X)
    chosen = AnnData(prepared.layers["counts"], prepared.obs)[:, :12]
    np.testing.assert_allclose(prepare_counts(chosen, recipe="umi").X, prepared.X[:, :12])
    del prepared.layers["counts"]
    with pytest.raises(ValueError, match="logarithms"):
        prepare_counts(prepared, recipe="umi")


@pytest.mark.parametrize("options", [{}, {"normalisation": "tmm"}, {"recipe": "umi"}])
def test_tallies_are_left_out_of_everything(counts, options):
    tallied = counts.assign(**{"__no_feature": np.arange(60) * 1000, "N_unmapped": 10**6})
    with pytest.warns(GradspcaWarning, match="__no_feature, N_unmapped out of the genes"):
        found = prepare_counts(tallied, **options)
    pd.testing.assert_frame_equal(found, prepare_counts(counts, **options), rtol=1e-12)


def test_a_protected_design_with_unbalanced_batches(counts):
    rng = np.random.default_rng(1)
    batch, age = np.repeat([0, 1, 2], [5, 15, 40]), rng.uniform(20, 80, 60)
    ill = rng.random(60) < 0.2 + 0.3 * batch
    plain = prepare_counts(counts)
    unwanted = np.column_stack([np.array([[1, 0], [0, 1], [-1, -1]])[batch], age])
    effects = np.linalg.lstsq(np.column_stack([unwanted, np.ones(60), ill]), plain)[0][:3]
    covariates = pd.DataFrame({"batch": batch.astype(str), "age": age, "site": "one"})
    found = prepare_counts(counts, covariates=covariates, protect=pd.Series(ill, name="ill"))
    np.testing.assert_allclose(found, plain - unwanted @ effects, atol=1e-10)
    assert found.attrs["prepare_counts"]["protect"] == ["ill"]
    protect = pd.DataFrame({"ill": ill, "region": batch == 2})
    with pytest.raises(ValueError, match=r"^'batch' in covariates is confounded with 'region' in"):
        prepare_counts(counts, covariates=covariates, protect=protect)


@pytest.mark.parametrize("kind", [np.asarray, sp.csr_matrix, sp.csc_array, sp.coo_matrix])
def test_umi_counts_as_in_scanpy(counts, kind):
    scanpy = pytest.importorskip("scanpy")
    expected = AnnData(counts.to_numpy(float, copy=True), var=pd.DataFrame(index=counts.columns))
    scanpy.pp.normalize_total(expected, target_sum=1e4)
    scanpy.pp.filter_genes(expected, min_cells=20)
    scanpy.pp.log1p(expected)
    given = kind(counts.to_numpy(np.uint16))
    found = prepare_counts(given, recipe="umi")
    assert type(found) is type(given)
    np.testing.assert_allclose(sp.csr_array(found).toarray(), expected.X)
    assert counts.columns[expressed_genes(given, recipe="umi")].equals(expected.var_names)


def test_stored_zeros_and_repeated_entries_are_no_detections():
    given = sp.csr_array(([1, 0, 2, 3, 4], [0, 1, 1, 0, 1], [0, 2, 5]), (2, 2))
    found = prepare_counts(given, recipe="umi", min_cells=2, target_sum=9)
    np.testing.assert_allclose(found.toarray(), np.log1p([[9], [3]]))
    assert given.nnz == 5


@pytest.mark.parametrize("kind", [sp.csr_matrix, sp.csc_matrix])
def test_umi_counts_are_never_dense(kind, tmp_path):
    rng, (n, p) = np.random.default_rng(0), (4000, 10_000)
    places = np.repeat(np.arange(n), 40), (p * rng.random(40 * n) ** 4).astype(int)
    cells = AnnData(kind((np.ones(40 * n, np.int32), places), (n, p)))
    cells.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    tracemalloc.start()
    found, from_disk = (prepare_counts(data, recipe="umi") for data in (cells, backed))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    backed.file.close()
    assert peak < n * p / 2
    assert type(found.X) is type(found.layers["counts"]) is type(from_disk.X) is kind
    assert (found.X != from_disk.X).nnz == 0
    assert found.n_vars == ((cells.X > 0).sum(axis=0) >= 80).sum()
    assert (prepare_counts(cells).X != found.X).nnz == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "cells"}, "one of bulk, umi"),
        ({"normalisation": "rle"}, "one of tmm, total"),
        ({"recipe": "umi", "min_cpm": 2}, 'min_cpm does not apply to recipe="umi"'),
        ({"min_cells": 2}, 'min_cells does not apply to recipe="bulk"'),
        ({"recipe": "umi", "min_cells": 61}, "No gene is found in 61 of the 60 cells"),
        ({"recipe": "umi", "covariates": np.arange(60)}, r"to discover_modules\(\) instead"),
        ({"protect": np.arange(60)}, "there are none"),
        ({"size_factors": np.arange(60)}, "has 0 for sample 's0'"),
        ({"size_factors": ["big"] * 60}, "has big for sample 's0'"),
        ({"size_factors": np.ones(59)}, "59 rows"),
        ({"size_factors": np.ones((60, 2))}, "2 columns"),
        ({"size_factors": np.ones(60), "normalisation": "tmm"}, "not both"),
    ],
)
def test_refusals(counts, options, message):
    with pytest.raises(ValueError, match=message):
        prepare_counts(counts, **options)
