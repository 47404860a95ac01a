"""Components one at a time, each from what those before it leave of S."""

from dataclasses import replace

import numpy as np

from gradspca.covariance._screen import Screen
from gradspca.model._components import components_of
from gradspca.solvers._problem import Problem, Round, Settings, Solution
from gradspca.solvers._solve import solve

_NO_VARIANCE = 1e-14
_SHARING_TIME = 3  # A component may take a third of the time that is left, as most need far less.


def solve_in_turn(problem: Problem, screen: Screen, settings: Settings) -> Solution:
    """Solve d one-component problems, projecting the loadings so far out of S before each.

    The objective and the bound are sums over those problems. The factor spans the loadings.
    """
    loadings = np.zeros((len(problem.covariance), problem.d))
    objective, bound, effort, n_iter, history = 0.0, 0.0, 0.0, 0, list[Round]()
    limit = None
    for column in range(problem.d):
        unit = screen.covariance.unit / problem.covariance.unit
        stage = Problem(screen.covariance, 1, problem.lam / unit, problem.box)
        clock = settings.clock.part(1 / min(problem.d - column, _SHARING_TIME))
        own = replace(settings, start=None, keeps_start_from=np.inf, clock=clock)
        solution = solve(stage, screen, own)
        limit = limit or solution.stopped_by
        found = components_of(stage, solution)
        if unit * screen.covariance.variances.max() < _NO_VARIANCE:
            # Every gene is then optimal, so take one that does not repeat a component.
            loadings[(np.linalg.qr(loadings[:, :column]).Q ** 2).sum(axis=1).argmin(), column] = 1
        else:
            loadings[found.features, column] = found.loadings[:, 0]
        history += [
            state.times(unit)._replace(iteration=n_iter + state.iteration)
            for state in solution.history
        ]
        objective, bound = objective + solution.objective * unit, bound + solution.dual_bound * unit
        effort, n_iter = effort + solution.effort, n_iter + solution.n_iter
        features = np.flatnonzero(loadings.any(axis=1))
        basis = np.linalg.qr(loadings[features, : column + 1]).Q
        if column + 1 < problem.d:
            rest = problem.covariance.without(features, basis)
            taken = screen.taken if column else screen.max_bytes - screen.room
            screen = Screen(rest, screen.max_bytes, screen.on_progress, problem.box, taken)
    sides = objective, bound
    return Solution(features, basis, *sides, n_iter, history, effort, loadings[features], limit)
