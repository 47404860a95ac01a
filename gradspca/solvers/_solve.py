"""Solving at one lam."""

from gradspca.covariance._screen import Screen
from gradspca.solvers._closed_form import solve_diagonal, solve_unpenalised
from gradspca.solvers._problem import Problem, Settings, Solution
from gradspca.solvers._rounds import Rounds


def solve(problem: Problem, screen: Screen, settings: Settings) -> Solution:
    """By a closed form where there is one, and otherwise on what screening leaves."""
    if problem.lam == 0:
        return solve_unpenalised(problem)
    graph = screen.graph(problem.d, problem.lam)
    if graph is None:
        return solve_diagonal(problem)
    return Rounds(problem, graph, settings).solve()
