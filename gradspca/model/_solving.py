"""From the options of a fit to its solution: which solver, at which lam, all at once or in turn."""

import math
from dataclasses import replace

import numpy as np

from gradspca._options import Options, most_steps, wanted_genes
from gradspca.covariance._screen import Screen
from gradspca.model._components import components_of
from gradspca.solvers._lam_search import LamSearch, Trial
from gradspca.solvers._problem import Clock, Problem, Round, Settings, Solution
from gradspca.solvers._solve import solve

_PATIENCE_FOR_A_GIVEN_COUNT = 5
_NO_VARIANCE = 1e-14
_SHARING_TIME = 3  # A component may take a third of the time that is left, as most need far less.


def solve_as_asked(
    screen: Screen, options: Options, settings: Settings
) -> tuple[Problem, Solution]:
    """The problem, at the given lam or at one that is searched for, and its solution."""
    covariance, d = screen.covariance, options.n_components
    solver = solve_in_turn if options.deflate else solve
    if options.lam is not None:
        problem = Problem(covariance, d, options.lam / covariance.unit, screen.box)
        return problem, solver(problem, screen, settings)

    patience = 1 if options.n_selected is None else _PATIENCE_FOR_A_GIVEN_COUNT
    settings = replace(settings, start=None)
    lam, solution = _search(screen, options, patience).find(_for_searching(settings))
    problem = Problem(covariance, d, lam, screen.box)
    return problem, solution if settings.is_default else solver(problem, screen, settings)


def rough_lam(screen: Screen, options: Options) -> float:
    """A lam, in the operator's units, that selects about the wanted number of genes."""
    return _search(screen, options, 1).explore(_for_searching(settings_for(screen, options)))


def _search(screen: Screen, options: Options, patience: float) -> LamSearch:
    covariance, d = screen.covariance, options.n_components

    def trial(lam: float, settings: Settings) -> Trial:
        problem = Problem(covariance, d, lam, screen.box)
        solution = (solve_in_turn if options.deflate else solve)(problem, screen, settings)
        return Trial(
            lam, int(components_of(problem, solution).loadings.any(axis=1).sum()), solution
        )

    return LamSearch(screen, d, wanted_genes(options, len(covariance)), patience, trial)


def _for_searching(settings: Settings) -> Settings:
    """The default solver finds lam for all the others, which are far slower."""
    if settings.is_default:
        return settings
    default = replace(settings, solver="ppg", mu=None, step=None, clock=settings.clock.part(0.5))
    return replace(default, max_iter=most_steps(Options(solver="ppg")))


def clock_for(options: Options) -> Clock:
    """One that starts now."""
    return Clock(options.max_seconds or math.inf)


def settings_for(screen: Screen, options: Options) -> Settings:
    """Those of a solve from a fresh start."""
    given = vars(replace(options, max_iter=most_steps(options)))
    return Settings(**given, clock=clock_for(options), on_progress=screen.on_progress)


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
