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
    """Run a sparse PCA: find principal components that each use only a few genes.

    Use it to summarise the largest sources of variation with short gene lists. To find all
    co-expression modules, as WGCNA does, use `discover_modules` instead.

    The method is Fantope projection and selection. With S the correlation or covariance matrix of
    the genes and d = `n_components`, it solves::

        maximise <S, X> - lam * sum |X_ij|  over symmetric X with 0 <= X <= I and trace X = d

    The first term is the variance explained, and the second is a lasso penalty that sets most
    loadings to zero. The set of allowed matrices X is called the Fantope.

    The result comes with a certificate: a proven upper bound on the best possible value. The solver
    stops when the relative gap between its solution and that bound is at most `tol`. A small gap
    shows that this convex problem was solved. It does not show that a component is the best
    possible one for its number of genes.

    Args:
        data: Expression on a log scale, with samples in rows: an array, DataFrame, sparse matrix,
            tensor or AnnData. An AnnData may be backed by a file, or contain a Zarr or Dask array.
            An R experiment or matrix from rpy2 has genes in rows, and its assays count as layers.
        n_components: The number of components.
        lam: The sparsity penalty. Larger values select fewer genes. For correlations it lies
            between 0 and 1.
        n_selected: The approximate number of genes to select, over all components. Give it instead
            of `lam`, and a suitable penalty is searched for. If you give neither, the target is 50
            genes per component, but no more than half of all genes.
        scale: If true, genes are scaled to unit variance, so S is the correlation matrix. If false,
            S is the covariance matrix, with divisor n - 1.
        correlation: "pearson", or "spearman" or "bicor" (WGCNA's biweight midcorrelation), which
            are robust to outlying samples. It is used to find the loadings. Scores are always
            weighted sums of the expression values, not of their ranks.
        missing: "refuse" raises an error if any value is NaN. "impute" fills in missing values by
            regression, and leaves out genes that are missing in over half of the samples. The
            certificate then refers to the imputed data.
        check_input: Whether to refuse values that do not look log-transformed, such as counts or
            TPM, and a table whose row and column names show that it is transposed.
        layer: The AnnData layer to use instead of `X`.
        mask: The genes to use, as one Boolean per gene or the name of such a column in an AnnData's
            `var`. The other genes stay in the result, with zero loadings.
        solver: The algorithm. The default, "auto", means "ppg". The alternatives "subgradient",
            "adam" and "admm" are slower, and "adam" needs torch.
        mu: Replaces the constraints on X by a penalty of this size for violating them, in the units
            of S. By default "ppg" enforces the constraints exactly, while "subgradient" and "adam"
            choose a value from the data.
        step: The initial step size, for the solvers that have one. By default it is chosen from the
            data.
        nonnegative: Whether to forbid negative loadings, by adding the constraint X_ij >= 0. Only
            positively correlated genes then share a component, as in a signed network. It needs the
            default solver.
        deflate: Whether to find the components one at a time instead of together. The certificate
            then refers to the sum of those one-component problems.
        tighten: Whether to refit the loadings on their selected genes without the penalty. The
            certificate still refers to the problem before this step.
        tol: The largest relative gap to accept. It can be as small as 1e-10.
        max_iter: The maximum number of iterations at one penalty. The default is 20,000 for "ppg"
            and 2,000 for the other solvers.
        max_seconds: An approximate time limit. When it is reached, the best solution so far is
            returned, with a bound that is still valid. Reading the data and the first screen of the
            gene pairs always run to the end.
        max_memory_gb: The most memory, in GB, that the fit may use in addition to the data.
        device: Where to compute: "cpu", or a GPU such as "cuda" or "cuda:1", which needs the extra
            `gradspca[gpu]`. The default is the CPU, or a tensor's own device.
        progress: Whether to show a progress bar. By default one appears for long fits in an
            interactive session.
        random_state: The seed for the solver's starting vectors.

    Returns:
        A `Fit`, with the genes' loadings, the samples' scores and the certificate.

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
    """Run a sparse PCA on a covariance or correlation matrix that you have already computed.

    `S` must be a symmetric genes-by-genes matrix, and is used without any scaling. The other
    arguments are the same as for `fit`.

    Returns:
        A `Fit`. It has no scores, since there are no samples, and its `transform` method neither
        centres nor scales new data.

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
