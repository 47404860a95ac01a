"""From the options of a fit to its solution: which solver, at which lam, all at once or in turn."""

from dataclasses import replace

from gradspca._options import Options, most_steps, wanted_genes
from gradspca.covariance._screen import Screen
from gradspca.model._components import components_of
from gradspca.model._deflation import solve_in_turn
from gradspca.solvers._lam_search import LamSearch
from gradspca.solvers._problem import Problem, Settings, Solution, WarmStart
from gradspca.solvers._solve import solve

_PATIENCE_FOR_A_GIVEN_COUNT = 5


def solve_as_asked(
    screen: Screen, options: Options, warm: bool, start: WarmStart | None
) -> tuple[Problem, Solution]:
    """The problem, at the given lam or at one that is searched for, and its solution."""
    covariance, d = screen.covariance, options.n_components
    settings = replace(settings_for(screen, options), keeps_start=warm)
    solver = solve_in_turn if options.deflate else solve
    if options.lam is not None:
        problem = Problem(covariance, d, options.lam / covariance.unit)
        return problem, solver(problem, screen, replace(settings, start=start))

    searching = _for_searching(settings)
    patience = 1 if options.n_selected is None else _PATIENCE_FOR_A_GIVEN_COUNT
    lam, solution = _search(screen, options, patience).find(searching)
    problem = Problem(covariance, d, lam)
    return problem, solution if searching == settings else solver(problem, screen, settings)


def rough_lam(screen: Screen, options: Options) -> float:
    """A lam, in the operator's units, that selects about the wanted number of genes."""
    return _search(screen, options, 1).explore(_for_searching(settings_for(screen, options)))


def _search(screen: Screen, options: Options, patience: float) -> LamSearch:
    covariance, d = screen.covariance, options.n_components

    def probe(lam: float, settings: Settings) -> tuple[Solution, int]:
        problem = Problem(covariance, d, lam)
        solution = (solve_in_turn if options.deflate else solve)(problem, screen, settings)
        return solution, int(components_of(problem, solution).loadings.any(axis=1).sum())

    return LamSearch(screen, d, wanted_genes(options, len(covariance)), patience, probe)


def _for_searching(settings: Settings) -> Settings:
    """The default solver finds lam for all the others, which are far slower."""
    default = replace(settings, solver="ppg", mu=None, step=None)
    return (
        default
        if default == settings
        else replace(default, max_iter=most_steps(Options(solver="ppg")))
    )


def settings_for(screen: Screen, options: Options) -> Settings:
    """The options that a solver reads, in the units of the operator."""
    unit = screen.covariance.unit
    # Adam's rate moves a factor, which has no units. The others' step multiplies S.
    step_unit = 1 if options.solver == "adam" else unit
    return Settings(
        solver=options.solver,
        mu=options.mu and options.mu / unit,
        step=options.step and options.step * step_unit,
        tol=options.tol,
        max_iter=most_steps(options),
        max_bytes=screen.max_bytes,
        seed=options.random_state,
        report=screen.report,
    )
