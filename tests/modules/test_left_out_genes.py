"""Genes that a mask leaves out of the search still get their kME."""

import tracemalloc

import anndata
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.stats import rankdata

import gradspca
from tests.synthetic import modules

N, P = 120, 60
BATCH = np.arange(N) % 3 == 0
MASK = np.arange(P) % 4 != 3
KINDS = {
    "dense": np.asarray,
    "csr": sp.csr_matrix,
    "csc": sp.csc_array,
    "dask": lambda x: da.from_array(x, 50),
}


@pytest.fixture(scope="module")
def values():
    """Genes without zeros, with a few, and with mostly zeros, some of them among negatives."""
    drawn = modules(N, P, [20, 12], seed=0).to_numpy() + 2 * BATCH[:, None]
    drawn[:, ::3] = (drawn[:, ::3] - 1.5).clip(0).round(1)
    drawn[:, 1::3] = drawn[:, 1::3].clip(0)
    drawn[:5, 3] = -1
    return drawn


def residuals(values, *covariates):
    design = np.column_stack([np.ones(len(values)), *covariates])
    return values - design @ np.linalg.lstsq(design, values, rcond=None)[0]


def correlations(genes, scores):
    return np.corrcoef(genes, scores, rowvar=False)[: genes.shape[1], genes.shape[1] :]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("max_memory_gb", [4, 3e-5])
def test_the_kme_is_the_correlation_of_the_residuals(values, kind, max_memory_gb):
    options = {"covariates": BATCH, "max_memory_gb": max_memory_gb}
    found = gradspca.discover_modules(KINDS[kind](values), mask=MASK, **options)
    expected = correlations(residuals(values, BATCH), found.scores)
    assert found.n_modules == 2
    np.testing.assert_allclose(found.kme[~MASK], expected[~MASK], atol=1e-10)
    np.testing.assert_allclose(found.kme, expected, atol=1e-5)


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_matrix, sp.csc_matrix])
@pytest.mark.parametrize("correlation", ["pearson", "spearman"])
def test_a_file_that_stays_on_disk(values, layout, correlation, tmp_path):
    anndata.AnnData(layout(values)).write_h5ad(tmp_path / "a.h5ad")
    options = {"mask": MASK, "correlation": correlation}
    found = gradspca.discover_modules(gradspca.read(tmp_path / "a.h5ad", backed=True), **options)
    genes = rankdata(values, axis=0) if correlation == "spearman" else values
    scores = genes / genes.std(axis=0) @ found.weights.to_numpy()
    np.testing.assert_allclose(found.kme, correlations(genes, scores), atol=1e-5)


@pytest.mark.parametrize("kind", ["dense", "csr", "dask"])
@pytest.mark.parametrize("correlation", ["pearson", "spearman", "bicor"])
@pytest.mark.parametrize("cohorts", [None, np.arange(N) % 7 < 2], ids=["one", "cohorts"])
def test_a_masked_copy_of_a_gene_has_that_genes_kme(values, kind, correlation, cohorts):
    options = {"covariates": BATCH, "correlation": correlation, "cohorts": cohorts}
    twice = KINDS[kind](np.hstack([values, values]))
    found = gradspca.discover_modules(twice, mask=np.arange(2 * P) < P, **options)
    assert found.n_modules >= 2
    np.testing.assert_allclose(found.kme[P:], found.kme[:P], atol=1e-5, equal_nan=False)


def test_nothing_else_depends_on_the_masked_genes(values):
    frame = pd.DataFrame(values).add_prefix("g")
    found = gradspca.discover_modules(frame, mask=MASK)
    alone = gradspca.discover_modules(frame.loc[:, MASK])
    assert found.fitted.tolist() == MASK.tolist()
    assert not found.weights[~MASK].to_numpy().any()
    for masked, expected in (found, alone), (found.merged(), alone.merged()):
        pd.testing.assert_frame_equal(masked.table, expected.table)
        pd.testing.assert_frame_equal(masked.scores, expected.scores)
        pd.testing.assert_frame_equal(masked.kme[MASK], expected.kme)
        np.testing.assert_allclose(masked.kme, correlations(values, masked.scores), atol=1e-5)
    assert found.members.attrs["background"] == list(frame.columns[MASK])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("correlation", ["pearson", "spearman", "bicor"])
@pytest.mark.parametrize("cohorts", [None, np.arange(N) < 60], ids=["one", "cohorts"])
def test_junk_in_masked_genes_gives_nan_and_no_warning(values, kind, correlation, cohorts):
    junk = np.tile(values[:, [2]], 9)
    junk[:, 0], junk[:, 1], junk[:, 2], junk[:, 3] = np.nan, 0, 0.1, 5 + BATCH
    junk[::60, 4], junk[1::60, 5], junk[:, 6] = np.inf, np.nan, 1e300 * np.sign(junk[:, 6])
    junk[:, 7] += 1e3
    data, mask = KINDS[kind](np.hstack([values, junk])), np.arange(P + 9) < P
    options = {"covariates": BATCH, "correlation": correlation, "cohorts": cohorts}
    kme = gradspca.discover_modules(data, mask=mask, **options).kme
    kme = kme.reindex(range(P + 9)).to_numpy()  # Cohorts drop a gene that has no value at all.
    assert np.isnan(kme[P : P + 7]).all()
    np.testing.assert_allclose(kme[[P + 7, P + 8]], kme[[2, 2]], atol=1e-5, equal_nan=False)


def test_with_imputation_a_masked_gene_counts_where_it_is_known(values):
    holed = values.copy()
    holed[:20, 7], holed[:70, 11], holed[:2, 15] = np.nan, np.nan, [np.inf, np.nan]
    found = gradspca.discover_modules(holed, mask=MASK, covariates=BATCH, missing="impute")
    expected = correlations(residuals(values[20:, [7]], BATCH[20:]), found.scores[20:])
    np.testing.assert_allclose(found.kme.iloc[[7]], expected, atol=1e-6)
    assert np.flatnonzero(found.kme["M1"].isna()).tolist() == [11, 15]


def test_a_gene_of_one_cohort_is_measured_in_that_one(values):
    frame = pd.DataFrame(values).add_prefix("g").add_prefix("s", axis=0)
    found = gradspca.discover_modules({"a": frame[:60], "b": frame[60:].drop(columns="g2")})
    assert not found.fitted[found.kme.index.get_loc("g2")]
    expected = correlations(values[:60, [2]], found.scores[:60])
    np.testing.assert_allclose(found.kme.loc[["g2"]], expected, atol=1e-5)


@pytest.mark.parametrize("correlation", ["pearson", "spearman"])
def test_sparse_genes_are_not_made_dense(correlation):
    searched = sp.csr_array(modules(3000, 20, [10], seed=0).to_numpy())
    others = sp.random_array((3000, 20_000), density=0.002, random_state=np.random.default_rng(0))
    data, mask = sp.hstack([searched, others], format="csr"), np.arange(20_020) < 20
    tracemalloc.start()
    found = gradspca.discover_modules(data, mask=mask, correlation=correlation)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * np.prod(data.shape) / 4
    assert (found.kme["M1"].notna() == ((data != 0).sum(axis=0) > 0)).all()
