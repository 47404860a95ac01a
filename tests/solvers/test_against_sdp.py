"""The optimum and the bound, against an interior-point solver."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gradspca
from tests.oracles import assert_in_fantope, sdp_optimum, value_at
from tests.synthetic import modules

pytestmark = pytest.mark.usefixtures("quiet")
KINDS = ["correlation", "covariance", "unequal", "few modules", "negative", "low rank"]


@cache
def problem(kind, seed):
    """Samples, whether they are scaled, d, lam and the optimum."""
    rng = np.random.default_rng(seed)
    n, sizes = 5 if kind == "low rank" else 25, [6] if kind == "few modules" else [5, 4, 3]
    values = modules(n, 18, sizes, seed, strength=(0.5, 2)).to_numpy()
    scale, d = kind in ("correlation", "few modules", "low rank"), int(rng.integers(1, 5))
    if kind == "unequal":
        values = values * np.exp(rng.normal(0, 1.5, 18))
    if kind == "negative":
        values, d = values * np.r_[1, 1, np.full(16, 0.05)], 12
        values[:, 1] += values[:, 0]
    S = np.corrcoef(values.T) if scale else np.cov(values.T)
    sizes = np.abs(S[np.triu_indices(18, 1)])
    lam = 0.8 * sizes.max() if kind == "negative" else np.quantile(sizes, rng.uniform(0.3, 0.95))
    d += 2 * (kind == "few modules")
    return values, scale, S, d, lam, sdp_optimum(S, d, lam)


def assert_certified(fit, S, d, optimum):
    unit = max(abs(optimum), 0.01 * d * fit.lam)
    oracle_error = 1e-7 * max(unit, np.abs(S).max())
    assert fit.converged
    assert fit.gap <= fit.tol
    assert_in_fantope(fit.factor, d)
    assert fit.objective == pytest.approx(value_at(S, fit.lam, fit.factor), abs=1e-10 * unit)
    assert optimum - fit.tol * unit - oracle_error <= fit.objective <= optimum + oracle_error
    assert fit.dual_bound >= optimum - oracle_error


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_a_tight_fit_reaches_the_optimum(backend, kind, seed):
    values, scale, S, d, lam, optimum = problem(kind, seed)
    assert (optimum < 0) == (kind == "negative")
    fit = gradspca.fit(backend(values), d, lam=lam, scale=scale, tol=1e-6)
    assert_certified(fit, S, d, optimum)


@pytest.mark.parametrize("kind", KINDS)
def test_so_does_a_fit_of_the_covariance(backend, kind):
    _, _, S, d, lam, optimum = problem(kind, 0)
    assert_certified(gradspca.fit_covariance(backend(S), d, lam=lam, tol=1e-6), S, d, optimum)


@given(
    st.integers(0, 10**6), st.integers(2, 9), st.floats(0.01, 1.1), st.sampled_from([1e-2, 1e-6])
)
def test_any_small_problem_is_certified(seed, p, share, tol):
    rng = np.random.default_rng(seed)
    root = rng.standard_normal((rng.integers(1, 12), p)) * np.exp(rng.normal(0, 1, p))
    S, d = root.T @ root, int(rng.integers(1, p + 1))
    lam = share * np.abs(np.triu(S, 1)).max()
    assert_certified(gradspca.fit_covariance(S, d, lam=lam, tol=tol), S, d, sdp_optimum(S, d, lam))


@pytest.mark.parametrize("max_iter", [1, 3, 12])
def test_a_fit_that_is_cut_short_is_feasible_and_its_bound_holds(backend, max_iter):
    values, _, S, d, lam, optimum = problem("correlation", 0)
    with pytest.warns(gradspca.ConvergenceWarning, match=rf"max_iter = {max_iter} with gap \d"):
        fit = gradspca.fit(backend(values), d, lam=lam, tol=1e-9, max_iter=max_iter)
    assert not fit.converged
    assert fit.n_iter == max_iter
    assert_in_fantope(fit.factor, d)
    assert fit.objective == pytest.approx(value_at(S, lam, fit.factor))
    assert fit.objective - 1e-7 <= optimum <= fit.dual_bound + 1e-7
