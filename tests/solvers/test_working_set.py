import numpy as np
import pytest
from scipy.linalg import block_diag

import gradspca
from tests.oracles import value_at
from tests.synthetic import modules


def equal_module(size, correlation):
    return np.full((size, size), correlation) + (1 - correlation) * np.eye(size)


@pytest.mark.parametrize("d", [1, 2, 3])
def test_unconnected_groups_share_the_components(backend, d):
    # A whole module is worth (1 - r) + size (r - lam), and two of these are nearly tied.
    S = block_diag(equal_module(70, 0.9), equal_module(140, 0.7), equal_module(80, 0.6))
    S[S == 0], worth = 0.3, [0.3 + 140 * 0.2, 0.1 + 70 * 0.4, 0.4 + 80 * 0.1]
    order = np.random.default_rng(0).permutation(len(S))
    S = S[np.ix_(order, order)]
    fit = gradspca.fit_covariance(backend(S), d, lam=0.5, tol=1e-6)
    assert value_at(S, 0.5, np.asarray(fit.factor)) == pytest.approx(sum(worth[:d]), rel=2e-6)
    assert fit.dual_bound >= sum(worth[:d])


def test_a_large_module_is_taken_in_before_the_first_certificate(backend):
    values = modules(150, 1500, [900], seed=0, strength=(2, 2.5)).to_numpy()
    fit = gradspca.fit(backend(values), 1, lam=0.5)
    assert fit.converged
    assert len(fit.history) == 1
    assert np.flatnonzero(fit.support).tolist() == list(range(900))
