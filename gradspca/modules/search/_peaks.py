"""From the whitened genes to the peaks that are real and distinct, in two rounds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._progress import ProgressCallback
from gradspca._types import Array, Floats, Indices, Mask
from gradspca.covariance._partial import PartialCorrelations
from gradspca.linalg._arrays import columns_scaled, dense_on, joined, like, to_host
from gradspca.linalg._threads import each_band
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._climb import Profile, climb, profile_of, step
from gradspca.modules.search._correlated import Correlated
from gradspca.modules.search._null import Null, Sets, paired_in, tested
from gradspca.modules.search._seeds import neighbours_after, seeds_among
from gradspca.modules.search._space import Space
from gradspca.modules.search._subsamples import SHARE, moved, signs_of
from gradspca.modules.search._weights import heights_of, on_host, rows_of, weights_above
from gradspca.modules.search._whitening import Components

_WIDENINGS = 5
_LEAST_OWN = 0.1  # Of a peak's weight.


@dataclass(frozen=True)
class Peak:
    """A few genes that pick themselves out by their correlation with their weighted sum.

    Attributes:
        weights: Those of the whitened genes, as one row.
        strength: The mean correlation of its most significant set of genes.
        null_strength: What that set had to exceed.
        n_effective: The independent samples that their correlations rest on.
        shifts: For each subsample, how the genes' correlations with it change.
        survives: For each subsample, whether it still passes.
    """

    weights: sp.csr_array
    evidence: float
    strength: float
    null_strength: float
    n_effective: float
    shifts: NDArray[Any]
    survives: Mask


def find_peaks(
    space: Space,
    components: NDArray[Any],
    data: Correlated,
    max_bytes: float,
    n_subsamples: int,
    on_progress: ProgressCallback,
) -> list[Peak]:
    """Steps 2 to 4, and the same on what the first peaks leave."""
    on_progress("Finding neighbours", 0.2)
    space, n_free = space.with_own_correlations(max_bytes), data.n_free
    first, (lengths, fourth) = space.correlations, _moments(space)
    near = first.nearest(min(constants.NEIGHBOURS, len(first) - 1))
    null = Null.of(first.scales > 0, near, fourth, data.units, data.sizes, n_free)
    signs = signs_of(data.units[space.held.rows], lengths, n_subsamples)
    signs *= np.sqrt(space.held.counts)
    on_progress("Climbing", 0.5)
    broad = weights_above(np.vstack([components, -components]), constants.PEAK_SHARE)
    seeds = joined([seeds_among(near), broad])
    peaks = _passing(climb(seeds, first, null.highest), space, null, signs)
    if not peaks:
        return peaks

    on_progress("Climbing on what is left", 0.7)
    weights = _stacked(peaks)
    products = first.on_device(weights := dense_on(first.device, weights))
    taken = Components.spanning(weights.toarray() if sp.issparse(weights) else weights, products)
    if (count := len(taken.mixes)) + constants.SMALLEST >= n_free:
        return peaks
    rest = space.shrunk(taken, np.zeros(count))
    near = neighbours_after(first, rest.correlations, near)
    null = replace(null, n_free=n_free - count, paired=paired_in(near))
    to_first = rest.correlations.scales * first.lengths
    rest = rest.with_own_correlations(max_bytes)
    # What is left of a large programme has broad, low peaks, which come and go with any sample.
    weights = climb(seeds_among(near), rest.correlations, constants.CLEAR_HEIGHT * null.highest)
    later = _passing(weights, rest, null, signs)
    for peak in later:
        peak.weights.data *= to_first[peak.weights.indices]
    return peaks + later


def _stacked(peaks: list[Peak]) -> sp.csr_array:
    """Their weights."""
    return sp.vstack([peak.weights for peak in peaks], format="csr")


def profile_in(other: PartialCorrelations, peaks: list[Peak], scales: Floats) -> Profile:
    """The same sums of genes under other whitening than that which had these `scales`."""
    return profile_of(columns_scaled(_stacked(peaks), scales * other.lengths), other)


def clear_and_distinct(peaks: list[Peak], scales: Floats, plain: PartialCorrelations) -> list[Peak]:
    """Those that, before whitening, are not mostly noise and differ by more than their noise."""
    if not peaks:
        return peaks
    factors = profile_in(plain, peaks, scales)
    values = factors.of_others()
    (clear,) = np.nonzero(heights_of(values) > constants.LEAST_HEIGHT)
    noise, factors = 1 - (values**2).max(axis=0), factors.only(clear)
    gram = factors.among_themselves() - (factors.weights * noise @ factors.weights.T).toarray()
    lengths = np.sqrt(gram.diagonal().clip(constants.LEAST_HEIGHT**2))
    return [peaks[x] for x in clear[_distinct(gram / np.outer(lengths, lengths), constants.TWINS)]]


def _moments(space: Space) -> tuple[Floats, Floats]:
    """Each held sample's sum of squares, and each gene's sum of fourth powers over all samples."""
    genes, counts = space.held.genes, like(space.held.counts, space.held.genes)

    def of_band(band: slice) -> tuple[Array, Array]:
        squares = genes[band] ** 2
        lengths = squares.sum(axis=0)
        squares *= squares
        return lengths, squares @ counts

    lengths, fourth = zip(*each_band(of_band, genes), strict=True)
    return to_host(sum(lengths)).astype(float), to_host(joined(fourth)) + space.held.missed


def _passing(weights: sp.csr_array, space: Space, null: Null, signs: NDArray[Any]) -> list[Peak]:
    """Those that are significant and distinct."""
    if not weights.shape[0]:
        return []
    peaks = profile_of(weights, space.correlations)
    sets = tested(peaks, space, null)
    evidence = sets.evidence()
    rows = np.argsort(-evidence)[: np.sum(evidence > constants.HOPELESS_EVIDENCE)]
    peaks, sets = _widened(peaks.only(rows), sets.only(rows), space, null)
    rows = np.flatnonzero(sets.passes())
    rows = rows[_distinct(peaks.only(rows).among_themselves(), constants.ALIKE)]
    rows = rows[_unmixed(peaks.weights[rows])]
    if not len(rows):
        return []
    peaks, sets = peaks.only(rows), sets.only(rows)
    moves = moved(peaks, space, signs)
    growth = np.zeros(moves.shape[:2])
    for row, (values, size) in enumerate(zip(peaks.correlations, sets.size, strict=True)):
        genes = np.argpartition(values, -size)[-size:]
        growth[row] = (moves[row][:, genes].mean(axis=1) / values[genes].mean()).clip(0) ** 2
    fewer = sets._replace(strength=sets.strength * growth.T, n_effective=sets.n_effective * SHARE)
    moves -= peaks.correlations[:, None]
    about = sets.evidence(), sets.strength, sets.null_strength(), sets.n_effective
    weights = (peaks.weights[row : row + 1] for row in range(len(rows)))
    return list(map(Peak, weights, *about, moves, fewer.passes().T))


def _widened(peaks: Profile, sets: Sets, space: Space, null: Null) -> tuple[Profile, Sets]:
    """A faint module's peak is the few genes that noise has favoured, and a wider one is better."""
    evidence, clear = sets.evidence(), np.tanh(constants.CLEAR_HEIGHT * null.highest)
    (rows,) = np.nonzero(
        (evidence < constants.CLEAR_EVIDENCE) | (heights_of(peaks.of_others()) < clear)
    )
    if not len(rows):
        return peaks, sets
    weights = dense_on(space.correlations.device, peaks.weights[rows])
    for _ in range(_WIDENINGS):
        weights = step(weights, space.correlations, constants.WIDE_SHARE)
    wide = profile_of(on_host(weights), space.correlations)
    others = tested(wide, space, null)
    (better,) = np.nonzero(others.evidence() > np.maximum(evidence[rows], constants.CLEAR_EVIDENCE))
    chosen = np.arange(len(evidence))
    chosen[rows[better]] = len(evidence) + better
    weights = sp.vstack([peaks.weights, wide.weights], format="csr")
    both = Profile(weights, np.vstack([peaks.correlations, wide.correlations]))
    return both.only(chosen), Sets._make(map(np.append, sets, others)).only(chosen)


def _unmixed(weights: sp.csr_array) -> Mask:
    """False for a peak that is made of earlier ones' genes, as the sum of three modules can be."""
    rows, count = rows_of(weights), weights.shape[0]
    firsts = np.unique(weights.indices, return_index=True)[1]
    own = np.bincount(rows[firsts], weights.data[firsts], count)
    return np.asarray(own > _LEAST_OWN * weights.sum(axis=1))


def _distinct(correlations: Floats, most: float) -> Indices:
    """The scores that correlate no more than so with any earlier one that is kept."""
    kept = list[int]()
    for number, row in enumerate(correlations):
        if (row[kept] <= most).all():
            kept.append(number)
    return np.array(kept, np.intp)
