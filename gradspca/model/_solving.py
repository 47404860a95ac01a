"""From the options of a fit to its solution: which solver, at which lam, all at once or in turn."""

import math
from dataclasses import replace

from gradspca._options import Options, most_steps, wanted_genes
from gradspca.covariance._screen import Screen
from gradspca.model._components import components_of
from gradspca.model._deflation import solve_in_turn
from gradspca.solvers._clock import Clock
from gradspca.solvers._lam_search import LamSearch, Trial
from gradspca.solvers._problem import Problem, Settings, Solution
from gradspca.solvers._solve import solve

_PATIENCE_FOR_A_GIVEN_COUNT = 5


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
