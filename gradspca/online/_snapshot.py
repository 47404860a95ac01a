"""The components of a stream as it stands."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from gradspca._messages import ConvergenceWarning, warn
from gradspca._options import most_steps
from gradspca._types import Floats
from gradspca.covariance._given import GivenCovariance
from gradspca.data._converted import Converted
from gradspca.data._table import Table
from gradspca.linalg._arrays import clip
from gradspca.linalg._eigen import improve_pairs, random_vectors
from gradspca.linalg._fantope import Projector, feasible_factor
from gradspca.linalg._threads import threaded_bands
from gradspca.model._components import components_of
from gradspca.model._fitter import Fitter
from gradspca.model._inputs import Inputs
from gradspca.online._stream import Stream
from gradspca.online._stream_options import fit_options
from gradspca.results._fit import Fit, component_names
from gradspca.solvers._problem import Problem, Solution, WarmStart
from gradspca.solvers.paper._mirror import MirrorPoint, r_norm_order, solve_mirror
from gradspca.solvers.paper._subgradient import leading_part

_MIRROR_RHO = 4.0  # In units of the largest eigenvalue of the soft-thresholded S.


def take_snapshot(stream: Stream, genes: pd.Index) -> Fit:
    """Solve, and leave a warm start. Reading again before the next batch gives the same result.

    Where the solver has no certificate, the objective and the bound are NaN.
    """
    d, deviations = stream.options.n_components, stream.running.deviations
    if np.count_nonzero(deviations) < d:
        axes = np.zeros((len(genes), d))
        axes[np.argsort(-deviations, kind="stable")[:d], np.arange(d)] = 1
        return _uncertified(stream, genes, axes, axes, np.full(d, np.nan))
    with threaded_bands():
        readers = {"auto": _read_certified, "subgradient": _read_iterate, "mirror": _read_mirror}
        return readers[stream.options.solver](stream, genes)


def _read_certified(stream: Stream, genes: pd.Index) -> Fit:
    options, state, matrix = fit_options(stream.options), stream.state, stream.covariance()
    varying = np.flatnonzero(stream.running.deviations)
    if len(varying) < len(genes):
        matrix = matrix[np.ix_(varying, varying)]
    if stream.options.scale:
        np.fill_diagonal(matrix, 1)  # Exact, so that rounding decides no tie between genes.
    n_selected = options.n_selected and min(options.n_selected, len(varying))
    options = replace(options, n_selected=n_selected)
    table = Table(np.empty((0, len(genes))), pd.RangeIndex(0), genes)
    converted = Converted.unchanged(table, varying)
    inputs = Inputs(converted, varying, GivenCovariance(matrix), stream.running.means, stream.scale)
    fitter = Fitter(inputs, options, warm=True)
    if len(state.get("genes", ())) and np.isin(state["genes"], varying).all():
        features = np.searchsorted(varying, state["genes"])
        fitter.start = WarmStart(features, state["factor"], state["slack"], float(state["rho"][0]))
    result = fitter.fit(options)
    fitter.warn_about(result, options)
    start, ended = {"genes": np.zeros(0)}, fitter.start
    if ended is not None:
        start = {"genes": varying[ended.features].astype(float), "rho": np.array([ended.rho])}
        start |= {"factor": ended.factor, "slack": ended.slack}
    stream.leave_start(start)
    return result


def _read_iterate(stream: Stream, genes: pd.Index) -> Fit:
    iterate, d, rng = stream.state["iterate"], stream.options.n_components, stream.rng()
    guess = random_vectors(rng, 2 * d, iterate)
    factor = feasible_factor(leading_part(iterate, d, guess, rng)[1].factor, d)
    if stream.options.stochastic:
        # There is no S, so the iterate itself says which genes are linked and in what order.
        loadings = _loadings(iterate.copy(), d, 1e-12, factor)[0]
        return _uncertified(stream, genes, factor, loadings, np.full(d, np.nan))
    return _uncertified(
        stream, genes, factor, *_loadings(stream.covariance(), d, stream.lam, factor)
    )


def _read_mirror(stream: Stream, genes: pd.Index) -> Fit:
    options, matrix, lam, rng = stream.options, stream.covariance(), stream.lam, stream.rng()
    d, p, tol = options.n_components, len(matrix), options.tol
    max_iter = most_steps(fit_options(options))
    excess = matrix - clip(matrix, lam)
    leading = improve_pairs(excess.__matmul__, random_vectors(rng, d, matrix), 6, rng)
    vectors = leading.vectors
    start = MirrorPoint(vectors[:, :d], vectors[:, :d] @ vectors[:, :d].T, matrix - excess)
    if "sparse" in stream.state:
        dual = matrix - stream.state["slack"]
        start = start._replace(sparse=stream.state["sparse"], dual=dual)
    r = r_norm_order(p) if options.norm == "r" else 2.0
    beta = options.beta or stream.mean_variance / (d * math.log(p + 2))
    weight = beta / math.sqrt(stream.n_batches)
    rho = _MIRROR_RHO * max(float(leading.values[0]), lam)
    point, residual = solve_mirror(
        matrix, lam, weight, r, start, Projector(d, vectors, rng), rho, tol, max_iter
    )
    if residual > tol:
        warn(
            f"Stopped at max_iter = {max_iter} with residual {residual:.3g}, above "
            f"tol = {tol:g}. Raise max_iter or tol.",
            ConvergenceWarning,
        )
    stream.leave_start({"sparse": point.sparse, "slack": matrix - point.dual})
    factor = feasible_factor(point.factor, d)
    return _uncertified(stream, genes, factor, *_loadings(matrix, d, lam, factor))


def _loadings(matrix: Floats, d: int, lam: float, factor: Floats) -> tuple[Floats, Floats]:
    """Loadings and their shares of the variance, as in a batch fit. The matrix is used up."""
    covariance, loadings = GivenCovariance(matrix), np.zeros((len(factor), d))
    if not lam:
        factor = np.linalg.svd(factor, full_matrices=False).U[:, :d]
    solution = Solution(np.arange(len(factor)), factor, np.nan, np.nan)
    components = components_of(Problem(covariance, d, lam / covariance.unit), solution)
    loadings[components.features] = components.loadings
    return loadings, components.variance_ratio


def _uncertified(
    stream: Stream, genes: pd.Index, factor: Floats, loadings: Floats, shares: Floats
) -> Fit:
    return Fit(
        loadings=pd.DataFrame(loadings, genes, component_names(len(shares))),
        factor=factor,
        explained_variance_ratio=shares,
        fitted=stream.running.deviations > 0,
        center=stream.running.means,
        scale=stream.scale,
        lam=stream.lam,
        objective=math.nan,
        dual_bound=math.nan,
        n_iter=0,
        history=pd.DataFrame(),
        solver=stream.options.solver,
        tol=stream.options.tol,
    )
