"""Solving at one lam."""

import numpy as np

from gradspca._types import Floats, Indices
from gradspca.covariance._screen import Screen
from gradspca.linalg._arrays import import_torch
from gradspca.solvers._memory import require_memory
from gradspca.solvers._problem import Problem, Round, Settings, Solution
from gradspca.solvers.default._solver import DefaultSolver
from gradspca.solvers.paper._admm import Admm
from gradspca.solvers.paper._penalised_ppg import PenalisedPpg
from gradspca.solvers.paper._subgradient import Subgradient
from gradspca.solvers.paper._whole import MakeMethod, WholeRun


def solve(problem: Problem, screen: Screen, settings: Settings) -> Solution:
    """By a closed form where there is one, and otherwise on what screening leaves."""
    assert screen.box == problem.box, "A screen serves only problems with its own box."
    if problem.is_pca:
        return solve_unpenalised(problem)
    require_memory(screen, problem.d, problem.lam)
    graph = screen.graph(problem.d, problem.lam)
    if graph is None:
        return solve_diagonal(problem)
    if settings.is_default:
        return DefaultSolver(problem, graph, settings, screen.room_beside(graph)).solve()
    assert not problem.box.nonnegative, "Only the default solver repairs its X."
    return WholeRun(problem, graph, settings).solve(method_named(settings.solver))


def method_named(solver: str) -> MakeMethod:
    """The algorithm, with torch loaded only for the one that needs it."""
    methods: dict[str, MakeMethod] = {"ppg": PenalisedPpg, "admm": Admm, "subgradient": Subgradient}
    if solver in methods:
        return methods[solver]
    import_torch('solver="adam"')
    from gradspca.solvers.paper._adam import Adam

    return Adam


def solve_unpenalised(problem: Problem) -> Solution:
    """At lam = 0 the optimum is PCA, and U = 0 proves it."""
    covariance = problem.covariance
    return _exact(problem, np.arange(len(covariance)), covariance.principal_axes(problem.d))


def solve_diagonal(problem: Problem) -> Solution:
    """If no entry off the diagonal exceeds lam, the optimum is the d largest variances."""
    largest = np.argsort(-problem.covariance.variances, kind="stable")[: problem.d]
    return _exact(problem, np.sort(largest), np.eye(problem.d))


def _exact(problem: Problem, features: Indices, factor: Floats) -> Solution:
    variance = float(np.trace(problem.covariance.compress(features, factor)))
    value = variance - problem.lam * problem.d
    return Solution(features, factor, value, value, 0, [Round(0, len(features), value, value)])
