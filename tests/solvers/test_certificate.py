"""The bound on problems too large for an SDP solver, recomputed densely over all features."""

import numpy as np
import pytest

import gradspca
from gradspca._options import check_options
from gradspca.covariance._screen import Screen
from gradspca.linalg._arrays import device_of, like, to_host
from gradspca.model._solving import settings_for
from gradspca.solvers._problem import Problem
from gradspca.solvers.default import _solver
from gradspca.solvers.default._dual_matrix import DualMatrix
from tests.covariance.test_screen import operator
from tests.oracles import assert_in_fantope, gene_sets, value_at
from tests.synthetic import modules


def myoblasts():
    return gradspca.datasets.myoblasts().X[:, :1200]


def unequal():
    spread = np.exp(np.random.default_rng(0).normal(0, 0.4, 900))
    return modules(80, 900, [150, 90, 60, 40], seed=3, strength=(0.3, 1.5)).to_numpy() * spread


def rivals():
    return modules(150, 800, [200, 200, 200], seed=4, strength=(1, 1.2)).to_numpy()


@pytest.mark.parametrize(
    ("make", "scale", "d", "lam", "options"),
    [
        (myoblasts, True, 4, 0.3, {}),
        (myoblasts, True, 2, 0.15, {}),
        (myoblasts, True, 2, 0.31, {"tol": 1e-6}),
        (myoblasts, True, 4, 0.3, {"max_iter": 7}),
        (unequal, False, 3, 0.05, {}),
        (rivals, True, 2, 0.4, {}),
    ],
)
def test_the_bound_belongs_to_a_feasible_dual_point(
    backend, make, scale, d, lam, options, monkeypatch
):
    values, matrices = make(), []
    monkeypatch.setattr(
        _solver, "DualMatrix", lambda *given: matrices.append(DualMatrix(*given)) or matrices[-1]
    )
    covariance = operator(values, scale, device_of(backend(values)))
    S = (np.corrcoef(values.T) if scale else np.cov(values.T)) / covariance.unit
    screen = Screen(covariance, 4e9)
    graph, settings = screen.graph(d, lam), settings_for(screen, check_options(**options))
    solution = _solver.DefaultSolver(Problem(covariance, d, lam), graph, settings, 4e9).solve()

    matrix = matrices[-1]
    slack = to_host(matrix.times(like(np.eye(len(graph)), matrix.inner))).astype(float)
    U, kept = S.copy(), np.ix_(graph.features, graph.features)
    U[kept] -= (slack + slack.T) / 2
    dense_bound = np.linalg.eigvalsh(S - U.clip(-lam, lam))[-d:].sum()
    assert solution.objective <= dense_bound <= solution.dual_bound

    assert len(graph) > 300
    assert_in_fantope(solution.factor, d)
    block = S[np.ix_(solution.features, solution.features)]
    assert solution.objective == pytest.approx(value_at(block, lam, solution.factor), rel=1e-10)
    if "max_iter" not in options:
        assert solution.objective >= solution.dual_bound * (1 - settings.tol)


def test_a_small_module_is_found_beside_many_that_look_stronger_unsolved(backend):
    # A star's thresholded matrix has a large eigenvalue, which no solution can collect.
    S = np.eye(20 * 30 + 4)
    for hub in range(0, 600, 30):
        S[hub, hub + 1 : hub + 30] = S[hub + 1 : hub + 30, hub] = 0.18
    S[-4:, -4:] += 0.15 * (1 - np.eye(4))
    fit = gradspca.fit_covariance(backend(S), 1, lam=0.1)
    assert gene_sets(fit) == [{600, 601, 602, 603}]
    assert fit.objective == pytest.approx(0.9 + 3 * 0.05, rel=1e-3)


def test_a_working_set_beyond_the_memory_budget_ends_with_a_true_bound(monkeypatch):
    # The forecast of a solution's size is only an estimate, and may let such a fit begin.
    monkeypatch.setattr("gradspca.solvers._solve.require_memory", lambda *_: None)
    values = modules(40, 900, [500], seed=0)
    optimum = gradspca.fit(values, 1, lam=0.6).objective
    with pytest.warns(gradspca.ConvergenceWarning, match="Raise max_memory_gb"):
        fit = gradspca.fit(values, 1, lam=0.6, max_memory_gb=0.007)
    assert fit.objective < optimum <= fit.dual_bound
