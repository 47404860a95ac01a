"""Solving at one lam."""

from gradspca.covariance._screen import Screen
from gradspca.linalg._arrays import import_torch
from gradspca.solvers._closed_form import solve_diagonal, solve_unpenalised
from gradspca.solvers._memory import require_memory
from gradspca.solvers._problem import Problem, Settings, Solution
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
