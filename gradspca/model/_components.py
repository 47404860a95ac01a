"""From the solution X to components that a reader can name."""

from dataclasses import dataclass

import numpy as np

from gradspca._types import Floats, Indices, Mask
from gradspca.linalg._arrays import submatrix, to_host
from gradspca.linalg._connected import connected_parts
from gradspca.linalg._disjoint import disjoint_basis, nonnegative_axis
from gradspca.linalg._eigen import leading_eigenvectors
from gradspca.linalg._threads import each_band, product
from gradspca.results._summaries import COPIES_CORRELATE, MOST_COPIES
from gradspca.solvers._problem import Problem, Solution

NEGLIGIBLE_LOADING = 1e-3
_LINKED = 0.1  # The least |X_ij| / sqrt(X_ii X_jj) that joins two features in a block.
_TIED = 0.01  # Eigenvalues of X that are closer than this give no order to their vectors.
_FEWEST_COPIES = 1.5
_DIGITS = 9  # Comparisons stop here, so that rounding never decides an order or a sign.


@dataclass(frozen=True)
class Components:
    """Unit loadings on some features, by decreasing variance, and the variance that each adds."""

    features: Indices
    loadings: Floats
    variance_ratio: Floats


def components_of(problem: Problem, solution: Solution, tighten: bool = False) -> Components:
    """The top d eigenvectors of X, in a basis that keeps unrelated modules apart."""
    features, loadings, covariance = solution.features, solution.factor, problem.covariance
    if solution.loadings is not None:
        loadings = solution.loadings
    elif not problem.is_pca:
        features, loadings = _sparse_loadings(problem, features, loadings)
    if tighten and not problem.is_pca:
        loadings = _tightened(problem, features, loadings)
    variances = covariance.compress(features, loadings).diagonal()
    peaks = np.abs(loadings).round(_DIGITS).argmax(axis=0)
    order = np.lexsort((features[peaks], -variances.round(_DIGITS + 3)))
    loadings = (loadings * np.sign(loadings[peaks, np.arange(problem.d)]))[:, order] + 0.0
    added = covariance.compress(features, np.linalg.qr(loadings).Q).diagonal()
    total = covariance.variances.sum() or 1.0  # Deflation can leave no variance at all.
    return Components(features, loadings, np.maximum(added, 0) / total)


def near_copies(problem: Problem, components: Components) -> list[bool]:
    """For each, whether it is a few genes that correlate almost as one gene's probes would."""
    features, loadings = components.features, components.loadings
    sizes = np.abs(loadings) * np.sqrt(problem.covariance.variances[features])[:, None]
    own = (sizes**2).sum(axis=0)
    shared = problem.covariance.compress(features, loadings).diagonal() - own
    least = np.clip((1 + problem.lam) / 2, *COPIES_CORRELATE)
    is_tight = shared > least * (sizes.sum(axis=0) ** 2 - own)
    # Faint loadings hardly count.
    counts = 1 / (loadings**4).sum(axis=0)
    return list(is_tight & (counts > _FEWEST_COPIES) & (counts <= MOST_COPIES))


def _tightened(problem: Problem, features: Indices, loadings: Floats) -> Floats:
    """Components that share genes become the principal axes of those genes, without a penalty."""
    used, result = (loadings != 0).astype(float), np.zeros_like(loadings)
    for columns in connected_parts(used.T @ used > 0):
        rows = np.flatnonzero(used[:, columns].any(axis=1))
        if len(rows) < len(columns):
            result[:, columns] = loadings[:, columns]
            continue
        block, own = to_host(problem.covariance.block(features[rows])), np.ix_(rows, columns)
        if problem.box.nonnegative:
            result[own] = _nonnegative_axes(block, loadings[own])
        else:
            result[own] = leading_eigenvectors(block, len(columns))
    return result


def _nonnegative_axes(block: Floats, loadings: Floats) -> Floats:
    """Each on genes of its own, or components that share genes would all climb to the same axis."""
    axes = disjoint_basis(np.linalg.qr(loadings).Q)
    for axis in axes.T:
        rows = np.flatnonzero(axis)
        axis[rows] = nonnegative_axis(block[np.ix_(rows, rows)], axis[rows])
    return axes


def _sparse_loadings(problem: Problem, features: Indices, factor: Floats) -> tuple[Indices, Floats]:
    # A feature with less weight than this has no loading above the cut.
    present = np.linalg.norm(factor, axis=1) > NEGLIGIBLE_LOADING / 10
    features, factor, lam = features[present], factor[present], problem.lam
    excess = to_host(problem.covariance.for_size(len(features)).block(features))
    each_band(lambda band: np.copyto(excess[band], problem.box.excess(excess[band], lam)), excess)
    candidates = [
        (weight, strength, block, vector)
        for block in _blocks(factor, excess)
        for weight, strength, vector in _directions(factor[block], submatrix(excess, block, block))
    ]
    candidates.sort(key=lambda found: (-round(found[0], 3), -round(found[1], _DIGITS)))
    loadings = np.zeros((len(features), problem.d))
    for column, (_, _, block, vector) in enumerate(candidates[: problem.d]):
        loadings[block, column] = vector
    if problem.box.nonnegative:
        loadings = disjoint_basis(loadings)
    loadings[np.abs(loadings) < NEGLIGIBLE_LOADING] = 0
    used = loadings.any(axis=1)
    return features[used], loadings[used] / np.linalg.norm(loadings, axis=0)


def _blocks(factor: Floats, excess: Floats) -> list[Indices]:
    """The connected blocks of X.

    Only an entry of S beyond lam can pay for its penalty, so only such entries join blocks. That
    keeps the solver's noise from joining them.
    """
    directions = factor / np.linalg.norm(factor, axis=1, keepdims=True)

    def links(band: slice) -> Mask:
        return np.asarray((np.abs(directions[band] @ directions.T) > _LINKED) & (excess[band] != 0))

    return connected_parts(np.concatenate(each_band(links, excess, factor.shape[1])))


def _directions(factor: Floats, excess: Floats) -> list[tuple[float, float, Floats]]:
    """Each eigenvector of one block of X, after its eigenvalue and its variance in excess of lam.

    That variance settles tied eigenvalues. Unlike the plain variance, it does not mix two modules
    because their scores are correlated.
    """
    vectors, singular_values, _ = np.linalg.svd(factor, full_matrices=False)
    weights, found = singular_values**2, list[tuple[float, float, Floats]]()
    starts = np.flatnonzero(np.diff(weights) < -_TIED) + 1
    reduced = vectors.T @ product(excess, vectors)
    for tied in np.split(np.arange(len(weights)), starts):
        strengths, rotation = np.linalg.eigh(reduced[np.ix_(tied, tied)])
        rotated = (vectors[:, tied] @ rotation).T[::-1]
        found += zip(weights[tied], strengths[::-1], rotated, strict=True)
    return found
