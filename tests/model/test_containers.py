"""However the same numbers arrive, the fit is the same."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from anndata import AnnData, read_h5ad
from threadpoolctl import threadpool_limits

import gradspca
from tests.oracles import assert_identical, assert_same_fit, gene_sets
from tests.synthetic import modules


def read_only(values):
    values.flags.writeable = False
    return values


def unsorted(values):
    matrix = sp.csr_array(values[:, ::-1])
    return sp.csr_array((matrix.data, values.shape[1] - 1 - matrix.indices, matrix.indptr))


def split_entries(values):
    rows, columns = np.nonzero(values)
    return sp.coo_array(
        (np.tile(values[rows, columns] / 2, 2), (np.tile(rows, 2), np.tile(columns, 2)))
    )


def dense(data):
    data = data.X if isinstance(data, AnnData) else data
    return data.toarray() if sp.issparse(data) else np.array(data, float)


@pytest.mark.parametrize("n", [60, 300], ids=["wide", "tall"])
@pytest.mark.parametrize(
    "wrap",
    [
        sp.csr_array,
        sp.csr_matrix,
        sp.csc_array,
        unsorted,
        split_entries,
        read_only,
        np.asfortranarray,
        np.ndarray.tolist,
        pd.DataFrame,
        lambda values: pd.DataFrame(values).astype("Int64"),
        lambda values: values.astype(np.float32),
        lambda values: values.astype(np.float16),
        lambda values: values.astype(np.int8),
        lambda values: values.astype(">f8"),
        lambda values: sp.csc_array(values.astype(np.int8)),
        lambda values: AnnData(sp.csr_matrix(values)),
    ],
)
def test_containers_agree_and_are_left_unchanged(n, wrap):
    values = modules(n, 120, [12, 8, 5], seed=1).to_numpy().round()
    data = wrap(values.copy())
    found, expected = gradspca.fit(data, 3, lam=0.5), gradspca.fit(values, 3, lam=0.5)
    assert_same_fit(found, expected)
    np.testing.assert_allclose(found.scores, expected.scores, atol=1e-9)
    np.testing.assert_array_equal(dense(data), values)


def test_torch_gives_the_components_of_numpy(backend, frame, reference):
    assert_same_fit(gradspca.fit(backend(frame.to_numpy()), 3, lam=0.5), reference, atol=1e-4)


def test_a_covariance_gives_the_components_of_its_samples(frame, reference):
    S = frame.corr()
    fit = gradspca.fit_covariance(S, 3, lam=0.5)
    assert_same_fit(fit, reference, atol=1e-4)
    assert fit.scores is None
    pd.testing.assert_frame_equal(fit.transform(frame), frame @ fit.loadings)
    pd.testing.assert_frame_equal(S, frame.corr())


@pytest.mark.parametrize("factor", [1e-6, 1e6])
@pytest.mark.parametrize("scale", [True, False])
def test_units_change_nothing(frame, factor, scale):
    lam, squared = (0.5, 1) if scale else (1.5, factor**2)
    expected = gradspca.fit(frame, 3, lam=lam, scale=scale)
    found = gradspca.fit(frame * factor, 3, lam=lam * squared, scale=scale)
    assert_same_fit(found, expected, atol=1e-6)
    assert found.gap == pytest.approx(expected.gap, abs=1e-6)
    assert found.objective == pytest.approx(expected.objective * squared, rel=1e-6)


def test_a_mask_is_the_subset_at_full_length(frame):
    keep = np.arange(120) % 3 > 0
    holed = frame.copy()
    holed.iloc[0, 0] = np.nan
    cells = AnnData(holed, var=pd.DataFrame({"keep": keep}, frame.columns))
    expected = gradspca.fit(frame.loc[:, keep], 3, lam=0.5)
    for mask in (keep, keep.tolist(), "keep", cells.var["keep"][::-1]):
        found = gradspca.fit(cells, 3, lam=0.5, mask=mask)
        pd.testing.assert_frame_equal(found.loadings[keep], expected.loadings)
        pd.testing.assert_frame_equal(found.scores, expected.scores)
        assert not found.support[~keep].any()
        assert len(found.factor) == 120


def test_a_mask_on_a_covariance_is_its_submatrix(frame):
    keep = np.arange(120) % 3 > 0
    found = gradspca.fit_covariance(frame.corr(), 3, lam=0.5, mask=keep)
    expected = gradspca.fit_covariance(frame.corr().loc[keep, keep], 3, lam=0.5)
    pd.testing.assert_frame_equal(found.loadings[keep], expected.loadings)


def test_a_layer_is_fitted_and_survives_h5ad(frame, reference, tmp_path):
    AnnData(frame * 0, layers={"log": frame}).write_h5ad(tmp_path / "cells.h5ad")
    cells = read_h5ad(tmp_path / "cells.h5ad")
    fit = gradspca.fit(cells, 3, lam=0.5, layer="log")
    assert_same_fit(fit, reference)
    np.testing.assert_allclose(fit.transform(cells), reference.scores)


def test_runs_and_thread_counts_agree_to_the_last_bit():
    cells = gradspca.datasets.myoblasts()
    with threadpool_limits(1):
        single = gradspca.fit(cells, 4, lam=0.25)
    for _ in range(2):
        with threadpool_limits(2):
            assert_identical(gradspca.fit(cells, 4, lam=0.25), single)


@pytest.mark.parametrize("value", [0, 0.1, 1e9])
def test_constant_genes_get_zeros_and_one_warning(frame, reference, value):
    padded = frame.assign(last=value)
    padded.insert(0, "first", value)
    with pytest.warns(gradspca.GradspcaWarning, match="2 constant genes.*'first'") as caught:
        fit = gradspca.fit(padded, 3, lam=0.5)
    assert [warning.filename for warning in caught] == [__file__]
    assert not fit.loadings.loc[["first", "last"]].any(axis=None)
    pd.testing.assert_frame_equal(fit.loadings.iloc[1:-1], reference.loadings)
    np.testing.assert_allclose(fit.transform(padded), reference.scores)


def test_duplicated_genes_load_equally(frame):
    fit = gradspca.fit(frame.assign(copy=frame["g0"]), 3, lam=0.5, tol=1e-6)
    assert "copy" in gene_sets(fit)[0]
    np.testing.assert_allclose(fit.loadings.loc["copy"], fit.loadings.loc["g0"], atol=1e-4)


def test_duplicated_and_missing_names_are_kept(frame, reference):
    renamed = frame.rename(columns={"g1": "g0", "g2": np.nan, "g3": ""})
    fit = gradspca.fit(renamed, 3, lam=0.5)
    assert_same_fit(fit, reference)
    assert fit.loadings.index.equals(renamed.columns)
    pd.testing.assert_frame_equal(fit.transform(renamed), reference.scores)
    with pytest.raises(ValueError, match="'g0' is ambiguous"):
        fit.transform(renamed.iloc[:, ::-1])


@pytest.mark.parametrize("wrap", [np.asarray, sp.csr_array, lambda counts: counts.astype(float)])
def test_raw_counts_are_refused_unless_meant(frame, wrap):
    counts = np.random.default_rng(0).poisson(20 * np.exp(frame.to_numpy() / 4))
    with pytest.raises(ValueError, match=r"raw counts.*prepare_counts"):
        gradspca.fit(wrap(counts), 3, lam=0.5)
    assert gradspca.fit(wrap(counts), 3, lam=0.5, check_input=False).converged


def test_two_samples_fit_with_a_warning(frame):
    with pytest.warns(gradspca.GradspcaWarning, match="every correlation is 1 or -1"):
        fit = gradspca.fit(frame.iloc[:2], 1, lam=0.5)
    assert fit.objective == pytest.approx(120 * 0.5, rel=1e-3)
