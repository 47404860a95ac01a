import sys

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import gradspca
from gradspca._progress import ignore_progress
from gradspca.covariance import _scatter, _sparse_products
from gradspca.data._reader import Reader


@pytest.fixture(autouse=True, scope="module")
def _compiled_for_short_batches():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_scatter, "LEAST_COMPILED", 0)
        patch.setattr(_scatter, "_MOST_PENDING", 5)
        patch.setattr("gradspca.data._stored._BLOCK_ENTRIES", 4000)
        yield


def cells(seed, density=0.1):
    rng = np.random.default_rng(seed)
    return (rng.random((700, 40)) < density) * rng.integers(1, 9, (700, 40)).astype(float)


def assert_covariance(held, values, genes=slice(None)):
    reader = Reader(held, np.arange(values.shape[1])[genes])
    scatter = _scatter.Scatter(reader, ignore_progress, None, 4e9)
    covariance = scatter.covariance(reader.standardised(False, scatter.moments), None)
    expected = np.cov(values[:, genes].T)
    np.testing.assert_allclose(covariance.matrix * covariance.unit, expected, rtol=1e-9, atol=1e-13)
    np.testing.assert_allclose(scatter.moments.means, values[:, genes].mean(axis=0), rtol=1e-13)


@settings(max_examples=15)
@given(st.integers(0, 99), st.floats(0, 0.5), st.sampled_from([np.float32, np.int32, float]))
def test_sparse_cells_give_numpy_s_covariance(seed, density, kind):
    values = cells(seed, density)
    assert_covariance(sp.csr_array(values.astype(kind)), values)


def test_sparse_batches_take_no_dense_product(monkeypatch):
    monkeypatch.setattr(Reader, "moments_after", None)
    assert_covariance(sp.csc_array(cells(0)), cells(0), slice(3, None, 2))


def test_a_gene_with_a_large_mean_in_some_batches_keeps_its_digits():
    values = cells(0)
    values[:, 0] += 1e6
    values[200:400, 1] = 7
    assert_covariance(sp.csr_array(values), values)
    assert_covariance(sp.csr_array(values[:, 1:]), values[:, 1:])


def test_entries_out_of_order_or_given_twice_are_summed_and_left_as_they_were():
    one = sp.csr_array(cells(0, 0.04))
    both = sp.hstack([one[:, ::-1], one], format="csr")
    genes = np.where(both.indices < 40, 39 - both.indices, both.indices - 40)
    twice = sp.csr_array((both.data, genes.copy(), both.indptr), one.shape)
    assert_covariance(twice, 2 * one.toarray())
    np.testing.assert_array_equal(twice.indices, genes)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_not_finite_is_named(bad):
    values = cells(0)
    values[650, 7] = bad
    with pytest.raises(ValueError, match="index 650"):
        gradspca.fit(sp.csr_array(values), 2, lam=0.1)


def test_without_numba_the_products_are_dense(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    monkeypatch.setattr(_scatter, "compiled", _sparse_products.compiled.__wrapped__)
    assert_covariance(sp.csr_array(cells(0)), cells(0))
