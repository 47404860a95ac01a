"""The two ways in: from samples, and from a covariance matrix."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from gradspca._arguments import Seed
from gradspca._messages import collect_warnings
from gradspca._options import Options
from gradspca._progress import ProgressCallback, progress_bar
from gradspca.data._table import Table, as_table
from gradspca.linalg._threads import threaded_bands
from gradspca.model._fitter import Fitter
from gradspca.model._inputs import Inputs, options_for, read_covariance, read_samples
from gradspca.model._solving import clock_for
from gradspca.results._fit import Fit


def fit(
    data: Any,
    n_components: int = Options.n_components,
    *,
    lam: float | None = Options.lam,
    n_selected: int | None = Options.n_selected,
    scale: bool = Options.scale,
    correlation: str = Options.correlation,
    missing: str = Options.missing,
    check_input: bool = Options.check_input,
    layer: str | None = Options.layer,
    mask: Any = Options.mask,
    solver: str = Options.solver,
    mu: float | None = Options.mu,
    step: float | None = Options.step,
    nonnegative: bool = Options.nonnegative,
    deflate: bool = Options.deflate,
    tighten: bool = Options.tighten,
    tol: float = Options.tol,
    max_iter: int | None = Options.max_iter,
    max_seconds: float | None = Options.max_seconds,
    max_memory_gb: float = Options.max_memory_gb,
    device: Any = Options.device,
    progress: bool | None = Options.progress,
    random_state: Seed = Options.random_state,
) -> Fit:
    """Find sparse principal components, and prove how near they are to the optimum.

    With S the correlation or covariance matrix of the genes and d = `n_components`, solves::

        maximise <S, X> - lam * sum |X_ij|  over symmetric X with 0 <= X <= I and trace X = d

    until the relative gap between the value at X and a bound on the optimum is at most `tol`. The
    gap certifies this convex problem, not the best component on a given number of genes.

    Args:
        data: Samples by genes: an array, DataFrame, sparse matrix, tensor or AnnData, which
            may be backed by a file or hold a Zarr or Dask array. Or an rpy2 experiment or matrix,
            with genes in rows, whose assays count as layers.
        n_components: The number of components.
        lam: The penalty. Larger values select fewer genes; for correlations it lies in 0 to 1.
        n_selected: Instead of `lam`, the number of genes wanted over all components. With
            neither, the aim is 50 a component and at most half of the genes.
        scale: Fit correlations if true, and covariances with divisor n - 1 if false.
        correlation: "pearson", or the robust "spearman" or "bicor" (the biweight midcorrelation).
            That chooses the loadings. Scores are linear in the genes either way.
        missing: "refuse" NaN, or "impute" it by regression, in the genes that at least half of the
            samples have. The gap then certifies the problem for the S of the completed matrix.
        check_input: Whether to refuse values that look like counts or other amounts without a
            logarithm, and a table whose names show it to be transposed.
        layer: The AnnData layer to fit instead of `X`.
        mask: One Boolean for each gene, or the name of such a column in an AnnData's `var`.
            Genes that are left out keep their rows, with zero loadings.
        solver: "ppg", which "auto" stands for, or the slower "subgradient", "adam" or "admm".
            "adam" needs torch.
        mu: A finite penalty for leaving the Fantope, in the units of S. Without it "ppg" projects
            exactly, and "subgradient" and "adam" take one from the data.
        step: The first step size, for the solvers that have one. By default from the data.
        nonnegative: Add the constraint X_ij >= 0, so that no loading is negative and only genes
            that rise together share a component. It needs the default solver.
        deflate: Find the components one at a time. The certificate then sums those problems.
        tighten: Refit the loadings on their selected genes without a penalty. The certificate
            stays that of the problem before this step.
        tol: The largest gap to accept, down to 1e-10.
        max_iter: The most steps at one lam: 20,000 for "ppg" and 2,000 for the others.
        max_seconds: Return by about then, with the best feasible answer so far and a true bound.
            Reading the data and screening it are never cut short.
        max_memory_gb: The memory that the whole fit may add to that of the data.
        device: "cpu", or with the extra "gpu" also "cuda" or "cuda:1". By default the CPU, or a
            tensor's own device.
        progress: Whether to show a bar. By default, long interactive fits show one.
        random_state: Seeds the starting vectors.

    Returns:
        The components, their scores and the certificate.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> fit = gradspca.fit(cells, n_components=2, n_selected=60)
        >>> fit.converged
        True
        >>> fit.loadings.shape, fit.scores.shape
        ((2500, 2), (271, 2))
    """
    return _fit(read_samples, **locals())


def fit_covariance(
    S: Any,
    n_components: int = Options.n_components,
    *,
    lam: float | None = Options.lam,
    n_selected: int | None = Options.n_selected,
    mask: Any = Options.mask,
    solver: str = Options.solver,
    mu: float | None = Options.mu,
    step: float | None = Options.step,
    nonnegative: bool = Options.nonnegative,
    deflate: bool = Options.deflate,
    tighten: bool = Options.tighten,
    tol: float = Options.tol,
    max_iter: int | None = Options.max_iter,
    max_seconds: float | None = Options.max_seconds,
    max_memory_gb: float = Options.max_memory_gb,
    device: Any = Options.device,
    progress: bool | None = Options.progress,
    random_state: Seed = Options.random_state,
) -> Fit:
    """As `fit`, for a symmetric covariance or correlation matrix `S`, which is taken as it is.

    The result has no scores, and its `transform` neither centres nor scales.

    Examples:
        >>> import numpy as np
        >>> S = np.array([[1.0, 0.8, 0.1], [0.8, 1.0, 0.1], [0.1, 0.1, 1.0]])
        >>> gradspca.fit_covariance(S, n_components=1, lam=0.3).loadings.round(2)
           SPC1
        0  0.71
        1  0.71
        2  0.00
    """
    arguments = dict(locals())
    return _fit(read_covariance, arguments.pop("S"), **arguments)


def _fit(
    read: Callable[[Table, Options, ProgressCallback], Inputs], data: Any, **given: Any
) -> Fit:
    options = options_for(data, **given)
    clock = clock_for(options)
    table = as_table(data, options.layer, lazily=read is read_samples)
    with collect_warnings() as warnings:
        with threaded_bands(), progress_bar(options.progress) as on_progress:
            fitter = Fitter(read(table, options, on_progress), options, on_progress)
            result = fitter.fit(options, clock)
        fitter.warn_about(result, options)
    return replace(result, cautions="\n".join(warnings))
