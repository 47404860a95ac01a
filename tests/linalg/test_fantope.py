import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

from gradspca.linalg._arrays import to_host
from gradspca.linalg._fantope import Projector, capped_simplex, feasible_factor
from tests.oracles import assert_in_fantope
from tests.synthetic import with_spectrum


def by_root_finding(values, d):
    def excess(shift):
        return np.clip(values - shift, 0, 1).sum() - d

    return np.clip(values - brentq(excess, values.min() - 2, values.max(), xtol=1e-14), 0, 1)


def dense_projection(matrix, d):
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * by_root_finding(values, d)) @ vectors.T


@given(
    st.lists(st.floats(-20, 20) | st.sampled_from([0.0, 1.0]), min_size=1, max_size=12), st.data()
)
def test_capped_simplex_matches_root_finding(values, data):
    values, d = np.array(values), data.draw(st.integers(1, len(values)))
    np.testing.assert_allclose(capped_simplex(values, d), by_root_finding(values, d), atol=1e-9)


def test_a_drifted_factor_is_made_feasible(backend):
    rng = np.random.default_rng(0)
    exact = np.linalg.qr(rng.standard_normal((50, 4))).Q * np.sqrt([1, 1, 0.6, 0.4])
    drifted = (exact + 1e-4 * rng.standard_normal(exact.shape)).astype(np.float32)
    factor = to_host(feasible_factor(backend(drifted), 3))
    assert_in_fantope(factor, 3)
    np.testing.assert_allclose(factor @ factor.T, exact @ exact.T, atol=1e-3)


def test_the_projector_widens_to_a_rank_far_above_d(backend):
    rng = np.random.default_rng(0)
    matrix = with_spectrum(np.r_[3, np.linspace(1.05, 1, 20), np.linspace(0, -1, 279)], seed=1)
    projector = Projector(2, backend(np.linalg.qr(rng.standard_normal((300, 4))).Q), rng)
    projector.restart(backend(matrix), 1.0)
    for _ in range(40):
        factor = projector.follow(backend(matrix), 1.0, backend(matrix) @ projector.vectors)
    assert projector.rank == 21
    np.testing.assert_allclose(to_host(factor @ factor.T), dense_projection(matrix, 2), atol=1e-8)
