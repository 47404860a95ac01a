"""The two ways in: from samples, and from a covariance matrix."""

from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import check_flag
from gradspca.covariance._screen import Screen
from gradspca.linalg._arrays import Floats, Indices
from gradspca.linalg._threads import threaded_bands
from gradspca.model import _warnings
from gradspca.model._components import components_of
from gradspca.model._device import choose_device
from gradspca.model._inputs import Inputs, read_covariance, read_samples
from gradspca.model._options import Options, check_options
from gradspca.model._progress import progress_bar
from gradspca.model._result import Fit, project
from gradspca.solvers._lam_search import search_lam
from gradspca.solvers._problem import Problem, Settings, Solution
from gradspca.solvers._solve import solve

_PATIENCE_FOR_A_GIVEN_COUNT = 5


def fit(
    data: Any,
    n_components: int = 5,
    *,
    lam: float | None = None,
    n_selected: int | None = None,
    scale: bool = True,
    layer: str | None = None,
    mask: Any = None,
    solver: str = "auto",
    tol: float = 1e-3,
    max_iter: int = 20_000,
    max_memory_gb: float = 4.0,
    device: Any = None,
    progress: bool | None = None,
    random_state: int | np.random.Generator | None = 0,
) -> Fit:
    """Find sparse principal components, and prove how near they are to the optimum.

    With S the correlation or covariance matrix of the genes and d = `n_components`, solves

        maximise <S, X> - lam * sum |X_ij|  over symmetric X with 0 <= X <= I and trace X = d

    until the relative gap between the value at X and a bound on the optimum is at most `tol`. The
    gap certifies this convex problem, not the best component on a given number of genes.

    Args:
        data: Samples by genes: an array, DataFrame, sparse matrix, tensor or AnnData.
        n_components: The number of components.
        lam: The penalty. Larger values select fewer genes; for correlations it lies in 0 to 1.
        n_selected: Instead of `lam`, the number of genes wanted over all components. With
            neither, the aim is 50 a component and at most half of the genes.
        scale: Fit correlations if true, and covariances with divisor n - 1 if false.
        layer: The AnnData layer to fit instead of `X`.
        mask: One Boolean for each gene, or the name of such a column in an AnnData's `var`.
            Genes that are left out keep their rows, with zero loadings.
        solver: "ppg", which "auto" stands for.
        tol: The largest gap to accept.
        max_iter: The most steps to take at one lam.
        max_memory_gb: The memory that screening may keep, and that the working set may take.
        device: "cpu" or "cuda". By default the CPU, or a tensor's own device.
        progress: Whether to show a bar. By default, long interactive fits show one.
        random_state: Seeds the starting vectors.

    Returns:
        The components, their scores and the certificate.
    """
    options = check_options(
        n_components, lam, n_selected, solver, tol, max_iter, max_memory_gb, progress, random_state
    )
    scale, device = check_flag("scale", scale), choose_device(data, device)
    with threaded_bands():
        return _fit(read_samples(data, layer, mask, scale, options, device), options)


def fit_covariance(
    S: Any,
    n_components: int = 5,
    *,
    lam: float | None = None,
    n_selected: int | None = None,
    mask: Any = None,
    solver: str = "auto",
    tol: float = 1e-3,
    max_iter: int = 20_000,
    max_memory_gb: float = 4.0,
    device: Any = None,
    progress: bool | None = None,
    random_state: int | np.random.Generator | None = 0,
) -> Fit:
    """As `fit`, for a symmetric covariance or correlation matrix `S`, which is taken as it is.

    The result has no scores, and its `transform` neither centres nor scales.
    """
    options = check_options(
        n_components, lam, n_selected, solver, tol, max_iter, max_memory_gb, progress, random_state
    )
    with threaded_bands():
        return _fit(read_covariance(S, mask, options, choose_device(S, device)), options)


def _fit(inputs: Inputs, options: Options) -> Fit:
    unit = inputs.covariance.unit
    with progress_bar(options.progress) as report:
        screen = Screen(inputs.covariance, options.max_memory_gb * 1e9, report)
        problem, solution = _solve(screen, options)
    result = _assemble(inputs, options, problem, solution)
    if options.lam is None:
        _warnings.warn_of_missed_count(result, options.wanted_genes(len(inputs.genes)))
    if options.lam and not solution.n_iter:
        _warnings.warn_of_diagonal_solution(result.lam, screen.largest * unit)
    elif result.lam > 0:
        _warnings.warn_of_single_genes(result)
    _warnings.warn_of_open_gap(result, options)
    return result


def _solve(screen: Screen, options: Options) -> tuple[Problem, Solution]:
    covariance, d = screen.covariance, options.n_components
    settings = Settings(
        tol=options.tol,
        max_iter=options.max_iter,
        max_bytes=screen.max_bytes,
        seed=options.random_state,
        report=screen.report,
    )
    if options.lam is None:
        wanted = options.wanted_genes(len(covariance))
        patience = 1 if options.n_selected is None else _PATIENCE_FOR_A_GIVEN_COUNT
        return search_lam(screen, d, wanted, patience, settings, _count_genes)
    problem = Problem(covariance, d, options.lam / covariance.unit)
    return problem, solve(problem, screen, settings)


def _count_genes(problem: Problem, solution: Solution) -> int:
    return int(components_of(problem, solution).loadings.any(axis=1).sum())


def _assemble(inputs: Inputs, options: Options, problem: Problem, solution: Solution) -> Fit:
    """Put the solution back among all genes, under their names and in the data's units."""
    table, unit = inputs.table, problem.covariance.unit

    def spread(features: Indices, rows: Floats) -> Floats:
        full = np.zeros((len(table.genes), rows.shape[1]))
        full[inputs.genes[features]] = rows
        return full

    components = components_of(problem, solution)
    names = [f"SPC{number + 1}" for number in range(problem.d)]
    loadings = pd.DataFrame(spread(components.features, components.loadings), table.genes, names)
    scores = None
    if inputs.center is not None:
        used = np.flatnonzero(loadings.to_numpy().any(axis=1))
        scores = project(table, used, loadings, inputs.center, inputs.scale)
    history = pd.DataFrame([state.times(unit) for state in solution.history])
    return Fit(
        loadings=loadings,
        scores=scores,
        factor=spread(solution.features, solution.factor),
        explained_variance_ratio=components.variance_ratio,
        center=inputs.center,
        scale=inputs.scale,
        lam=problem.lam * unit if options.lam is None else options.lam,
        objective=solution.objective * unit,
        dual_bound=solution.dual_bound * unit,
        tol=options.tol,
        n_iter=solution.n_iter,
        history=history,
        solver=options.solver,
        layer=inputs.layer,
    )
