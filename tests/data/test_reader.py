"""However the samples are held and cut, the reader gives NumPy's answers."""

import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from gradspca.data._moments import Moments, centre, pooled
from gradspca.data._reader import Reader
from gradspca.data._remote import Remote
from gradspca.data._stored import Stored

GENES = np.array([0, 2, 3, 6])


def samples(n, offset=0.0):
    values = offset + np.random.default_rng(n).standard_normal((n, 7))
    values[:, 3] = offset + 0.1
    return values


def assert_measures(moments, values):
    assert moments.count == len(values)
    assert moments.deviations[2] == 0
    np.testing.assert_allclose(moments.means, values.mean(axis=0), rtol=1e-13, atol=1e-13)
    np.testing.assert_allclose(moments.deviations, values.std(axis=0, ddof=1), atol=1e-7)


@given(st.lists(st.integers(1, 9), min_size=2, max_size=6), st.sampled_from([0, 1e7]))
def test_blocks_pool_to_the_moments_and_the_scatter_of_all(sizes, offset):
    values = samples(sum(sizes), offset)[:, GENES]
    blocks = np.split(values.copy(), np.cumsum(sizes)[:-1])
    moments, between = pooled([centre(block) for block in blocks])
    assert_measures(moments, values)
    rows = np.vstack([*blocks, between])
    np.testing.assert_allclose(rows.T @ rows / (len(values) - 1), np.cov(values.T), atol=1e-7)


@pytest.mark.parametrize("hold", [np.array, np.asfortranarray, sp.csr_array, sp.csc_array])
def test_one_pass_over_many_bands_gives_the_covariance(hold):
    values = samples(150_000, 1e6)
    empty = Moments(0, np.zeros(4), np.zeros(4))
    moments, rows = Reader(hold(values), GENES).moments_after(empty)
    assert len(rows) > len(values) + 2
    np.testing.assert_allclose(
        moments.means - 1e6, (values[:, GENES] - 1e6).mean(axis=0), atol=1e-9
    )
    np.testing.assert_allclose(rows.T @ rows / 149_999, np.cov(values[:, GENES].T - 1e6), atol=1e-9)


@pytest.mark.parametrize("chunks", [(7, 3), (1, 7), ((20, 0, 20), (7,))])
def test_dask_measures_its_chunks_where_they_are(chunks):
    values = samples(40, 1e7)
    reader = Reader(Remote(da.from_array(values, chunks)), GENES)
    assert_measures(reader.moments(), values[:, GENES])
    np.testing.assert_array_equal(values, samples(40, 1e7))


@pytest.mark.parametrize("hold", [np.array, sp.csc_array])
def test_standardised_blocks_multiply_to_correlations(hold):
    values = samples(40, 5)
    block = Reader(hold(values), GENES).standardised(scale=True).block()
    assert not block[:, 2].any()
    varying = block[:, [0, 1, 3]]
    np.testing.assert_allclose(varying.T @ varying, np.corrcoef(values[:, [0, 2, 6]].T))


@pytest.mark.parametrize(
    "hold", [np.array, sp.csr_array, sp.csc_array, Stored, lambda x: Remote(da.from_array(x, 6))]
)
def test_scores(hold):
    values, center, weights = samples(40), np.arange(4.0), samples(4)[:, :2]
    found = Reader(hold(values), GENES).scores(center, weights)
    np.testing.assert_allclose(found, (values[:, GENES] - center) @ weights)
