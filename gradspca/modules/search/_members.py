"""Which genes belong to each peak, by a sparse regression of every whitened gene on all of them."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._types import Array, Device, Floats, Indices
from gradspca.covariance._partial import PartialCorrelations
from gradspca.linalg._arrays import namespace, to_device, to_host
from gradspca.linalg._threads import bands, each
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._climb import profile_of
from gradspca.modules.search._null import spreads_of
from gradspca.modules.search._peaks import Peak, profile_in
from gradspca.modules.search._subsamples import SHARE
from gradspca.results._module_table import incidence

_LEAST_NOISE = 1e-3  # Of a gene's variance.
_SLIGHT_RIDGE = 0.01  # So that factors which nearly repeat each other can be inverted.
_BAND_ENTRIES = 2**15  # The lasso's few arrays of this size stay in the cache.
_LASSO_STEPS = 15
_COPY_GENES, _COPY_SCORE = 0.8, 0.975


@dataclass(frozen=True)
class Module:
    """The `genes` of a peak, their `weights`, and their mean Jaccard index with a subsample's."""

    peak: Peak
    genes: Indices
    weights: Floats
    stability: float


def assign_members(
    peaks: list[Peak], scales: Floats, whitened: PartialCorrelations, n_free: int
) -> list[Module]:
    """Step 5, for the peaks that have enough members."""
    factors, count = profile_in(whitened, peaks, scales), len(peaks)
    gram, cross = factors.among_themselves(), factors.correlations
    explained = (
        np.linalg.inv(gram + _SLIGHT_RIDGE * np.eye(count, dtype=gram.dtype)) @ cross * cross
    ).sum(axis=0)
    # A gene that is part of a factor correlates with it through its own noise too.
    cross -= (factors.weights * ((1 - explained).clip(0) * n_free / (n_free - count))).toarray()
    # Whitening shrinks the noise along a large factor, as the genes that are not in it show.
    spreads = spreads_of(cross.compress(whitened.scales > 0, axis=1))
    errors = np.clip(spreads, _LEAST_NOISE / n_free**0.5, n_free**-0.5)
    penalties = errors * constants.PENALTY
    coefficients = _elastic_net(gram, cross, penalties, whitened.device)
    fitted = gram @ coefficients
    noise = np.sqrt((1 + (coefficients * (fitted - 2 * cross)).sum(axis=0)).clip(_LEAST_NOISE))
    # The same before the penalty is taken off, which also tells how near the other genes are.
    pulls = cross - fitted + coefficients
    # Replicates make the noise larger than the count of samples says, but within bounds.
    most = np.sqrt([2 / peak.n_effective for peak in peaks])
    errors = np.minimum(_errors_of((pulls / noise).compress(whitened.scales > 0, axis=1)), most)

    def members_of(row: int) -> tuple[Peak, Indices, Floats, Floats]:
        peak, weights, penalty = peaks[row], pulls[row] - penalties[row], penalties[row]
        # The first row is that of all samples, and each other that of a subsample.
        near = np.flatnonzero(weights > -peak.shifts.max(axis=0, initial=0))
        ratios = np.vstack([weights[near], weights[near] + peak.shifts.take(near, axis=1)])
        ratios, own = ratios / noise[near], np.full(len(ratios), errors[row] / SHARE**0.5)
        own[0] = errors[row]
        are_in = ratios >= _least_ratios(ratios, len(noise), penalty, own)[:, None]
        shared, either = (x.sum(axis=1) for x in (are_in[1:] & are_in[0], are_in[1:] | are_in[0]))
        genes = near[are_in[0]]
        return peak, genes, weights[genes].astype(float), shared / either.clip(1)

    found = [x for x in map(members_of, range(count)) if len(x[1]) >= constants.SMALLEST]
    # Where its own peak is lost, a module's best match is the one that it overlaps most.
    overlaps = _most_overlap([genes for _, genes, _, _ in found], len(whitened))
    return [
        Module(peak, genes, weights, float(np.maximum(again * peak.survives, overlap).mean()))
        for (peak, genes, weights, again), overlap in zip(found, overlaps, strict=True)
    ]


def without_copies(modules: list[Module], plain: PartialCorrelations) -> list[Module]:
    """Less those whose genes and score are nearly all an earlier one's."""
    weights = rows_of_weights(modules, len(plain))
    has = (weights > 0).astype(float)
    inside = (has @ has.T).toarray() / has.sum(axis=1)[:, None]
    is_copy = np.tril(inside > _COPY_GENES, -1)
    if len(rows := np.flatnonzero(is_copy.any(axis=0) | is_copy.any(axis=1))):
        is_copy[np.ix_(rows, rows)] &= (
            profile_of(weights[rows], plain).among_themselves() > _COPY_SCORE
        )
    return list(compress(modules, ~is_copy.any(axis=1)))


def rows_of_weights(modules: list[Module], n_genes: int) -> sp.csr_array:
    """One for each module."""
    has = incidence([module.genes for module in modules], n_genes)
    weights = np.concatenate([np.zeros(0), *(module.weights for module in modules)])
    return sp.csr_array((weights, has.indices, has.indptr), has.shape).sorted_indices()


def _most_overlap(sets: list[Indices], n_genes: int) -> Floats:
    """Each set's highest Jaccard index with another."""
    has = incidence(sets, n_genes)
    sizes = has.sum(axis=1)
    shared = (has @ has.T).toarray() - np.diag(sizes)
    return np.asarray((shared / (np.add.outer(sizes, sizes) - shared)).max(axis=1, initial=0))


def _errors_of(ratios: NDArray[Any]) -> Floats:
    """From all genes, or from the negative ones if a large module's members inflate that."""
    counts, below = np.count_nonzero(ratios < 0, axis=1), np.full(len(ratios), np.inf)
    for row in np.flatnonzero(counts):
        middle = (counts[row] - 1) // 2
        below[row] = spreads_of(np.partition(ratios[row], middle)[None, [middle]])[0]
    return np.asarray(np.minimum(spreads_of(ratios), below))


def _least_ratios(ratios: NDArray[Any], n_genes: int, penalty: float, errors: Floats) -> Floats:
    """Members must beat the gene of their rank in noise, and not be far weaker than the rest.

    Each row has the positive ratios of all genes, and its own error.
    """
    if ratios.shape[1] < constants.SMALLEST:
        return np.full(len(ratios), np.inf)
    ranked, ranks = -np.sort(-ratios, axis=1), np.arange(1, ratios.shape[1] + 1)
    # A large module can bear a few false members, and would otherwise lose most true ones.
    margins = constants.MEMBER_MARGIN * (constants.SMALLEST / ranks) ** 0.25
    chance = np.sqrt(2 * np.log(n_genes / ranks))
    passes = (ranked > 0) & (ranked + penalty > errors[:, None] * (chance + margins))
    counts = (passes * ranks).max(axis=1)
    ranked = np.minimum(ranked, ranked[:, constants.SMALLEST - 1, None])
    squares = ranked**2 * (ranks <= counts[:, None])
    typical = (squares * ranked).sum(axis=1) / squares.sum(axis=1).clip(np.finfo(ranked.dtype).tiny)
    least = np.maximum(ranked[np.arange(len(ranked)), counts - 1], constants.MEMBER_SHARE * typical)
    return np.where(counts >= constants.SMALLEST, least, np.inf)


def _elastic_net(
    gram: NDArray[Any], cross: NDArray[Any], penalties: Floats, device: Device
) -> NDArray[Any]:
    """Accelerated proximal gradient steps, for all genes at once."""
    identity = np.eye(len(gram))
    step = 1 / (np.linalg.eigvalsh(gram)[-1] + constants.RIDGE)
    above = step * penalties[:, None]
    # A factor that mirrors another must not take its genes by a negative coefficient.
    mirroring = gram.min(axis=1, keepdims=True).clip(-1, 0) ** 2
    below = -above * constants.NEGATIVE_PENALTY / (1 + _SLIGHT_RIDGE - mirroring)
    parts = identity - step * (gram + constants.RIDGE * identity), below, above, step * cross
    decay, low, high, pulls = (to_device(part.astype(np.float32), device) for part in parts)
    xp = namespace(decay)

    def solve(genes: slice) -> Array:
        pull = pulls[:, genes] + 0
        current = ahead = xp.zeros_like(pull)
        for count in range(_LASSO_STEPS):
            moved = decay @ ahead
            moved += pull
            moved -= xp.maximum(xp.minimum(moved, high), low)
            ahead, current = moved + count / (count + 3) * (moved - current), moved
        return to_host(current)

    spans = bands(cross.shape[1], len(gram), _BAND_ENTRIES) if device is None else [slice(None)]
    return np.hstack(each(solve, spans))
