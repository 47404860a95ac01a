"""Whether noise could give a peak: a bound on the number of gene sets that correlate as much.

For k independent genes in d independent samples, the chance of a mean correlation r is about
det(R) ** (d / 2), where R has r off its diagonal. There are p choose k such sets. The evidence is
minus the logarithm of the product, at the k that gives the most.

Genes that a few samples carry correlate by chance far more than normal ones. Their sums of products
are nearer to Poisson, so the exponent is discounted as in Bennett's inequality.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, ndtri

from gradspca._types import Floats, Indices, Mask
from gradspca.covariance._nearest import Neighbours
from gradspca.linalg._threads import bands, each
from gradspca.linalg._tiled import spans
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._climb import Profile
from gradspca.modules.search._space import Space

_MOST_GENES = 1000  # Of a set. No larger one needs the others to pass.
_MOST_OF_ONE = 1 / 3  # Of a score's variance. A sample with more is also left out.
_BELOW_ONE = 1 - 1e-4
_SIZES = 60  # So many are tried.
_MEDIAN_ERRORS = 3.5  # Three standard errors of a median deviation, times the root of the count.
_MODULES_SQUARES = 1000  # About what the squared correlations of one whitened module add up to.
_HALVINGS = 20
_MOST_ERROR = 0.3  # Of a score's squared length, as the held samples suggest it.
_MOST_SCORES = 2**24
_BAND_ENTRIES = 2**18


class Sets(NamedTuple):
    """Sets of genes, as far as their chance goes.

    Attributes:
        strength: Their mean correlation.
        tails: The product of their kurtosis and their score's, each in excess of a normal one's.
        n_effective: The independent samples that their correlations rest on.
        n_genes: Those that they were chosen from.
    """

    strength: Floats
    size: Indices
    tails: Floats
    n_effective: Floats
    n_genes: Indices

    def only(self, rows: Any) -> "Sets":
        """Some of them."""
        return Sets(*(values[rows] for values in self))

    def evidence(self) -> Floats:
        """That of each."""
        strength, size, p = self.strength.clip(0, _BELOW_ONE), self.size, self.n_genes
        log_determinant = np.log1p((size - 1) * strength) + (size - 1) * np.log1p(-strength)
        excess = np.sqrt(strength * self.tails) + 1e-3
        discount = ((1 + excess) * np.log1p(excess) - excess) / (excess**2 / 2)
        log_sets = gammaln(p + 1) - gammaln(size + 1) - gammaln(p - size + 1)
        return np.asarray(-self.n_effective / 2 * log_determinant * discount - log_sets)

    def passes(self) -> Mask:
        """Whether each has enough evidence."""
        return self.evidence() > constants.LEAST_EVIDENCE

    def null_strength(self) -> Floats:
        """The mean correlation at which each would just pass."""
        low, high = np.zeros(len(self.size)), np.ones(len(self.size))
        for _ in range(_HALVINGS):
            passes = self._replace(strength=(middle := (low + high) / 2)).passes()
            low, high = np.where(passes, low, middle), np.where(passes, middle, high)
        return high


@dataclass(frozen=True)
class Null:
    """What chance depends on.

    Attributes:
        searched: The positions of the genes that count.
        n_free: The samples, less what was regressed out.
        share: The part of those that would give the mean squared correlation of all genes.
        kurtosis: Each gene's, in excess of a normal one's.
        paired: What each gene shares with only one to three others, which counts for no set.
        units: For each sample, a number that it shares with its replicates.
        sizes: The samples that each gene has, which are fewer if some cohorts lack it.
    """

    searched: Indices
    n_free: int
    share: float
    kurtosis: Floats
    paired: Floats
    units: Indices
    sizes: Floats

    @classmethod
    def of(
        cls,
        is_searched: Mask,
        near: Neighbours,
        fourth: Floats,
        units: Indices,
        sizes: Floats,
        n_free: int,
    ) -> "Null":
        """From the scan of all pairs, and each gene's sum of `fourth` powers."""
        searched, kurtosis = np.flatnonzero(is_searched), (sizes * fourth - 3).clip(0)
        # Among few genes, a module or two would pass for dependent samples.
        squares = max(near.squares**2 - _MODULES_SQUARES**2, 0) ** 0.5
        mean_square = squares / (len(searched) * (len(searched) - 1))
        share = 1 / max(n_free * mean_square, 1)
        return cls(searched, n_free, share, kurtosis, paired_in(near), units, sizes)

    @property
    def n_samples(self) -> float:
        """Those of a gene that all cohorts have."""
        return float(self.sizes.max())

    @property
    def highest(self) -> float:
        """About the highest Fisher's z that any gene of noise has with a given score."""
        return float(np.sqrt(2 * np.log(len(self.searched)) / (self.share * self.n_free)))

    def kurtosis_of(self, fourth: Floats) -> Floats:
        """That of scores with these sums of fourth powers, in excess of a normal one's."""
        return (self.n_samples * fourth - 3).clip(0)

    def best_sets(self, correlations: NDArray[Any], kurtosis: Floats) -> Sets:
        """Of the genes that correlate most with each score, as many as give the most evidence."""
        parts = bands(len(correlations), len(self.searched), _BAND_ENTRIES)
        found = each(lambda rows: self._best_sets(correlations[rows], kurtosis[rows]), parts)
        return Sets._make(map(np.concatenate, zip(*found, strict=True)))

    def _best_sets(self, values: NDArray[Any], kurtosis: Floats) -> Sets:
        p = len(self.searched)
        values = values if p == values.shape[1] else values.take(self.searched, axis=1)
        order = np.argpartition(values, -min(_MOST_GENES, p), axis=1)[:, -_MOST_GENES:]
        highest = np.take_along_axis(values, order, axis=1)
        sizes = np.unique(
            np.geomspace(constants.SMALLEST, order.shape[1], _SIZES).round().astype(int)
        )
        ranks = np.argsort(-highest, axis=1) + order.shape[1] * np.arange(len(order))[:, None]
        genes, starts = self.searched[order.take(ranks)], np.append(0, sizes[:-1])

        def summed(terms: NDArray[Any]) -> Floats:
            return np.add.reduceat(terms, starts, axis=1, dtype=float).cumsum(axis=1)

        # The genes' sum is at least as long as its part along the score.
        squares = summed(highest.take(ranks)).clip(0) ** 2 - summed(self.paired[genes])
        strengths = (squares / sizes - 1) / (sizes - 1)
        tails, have = summed(self.kurtosis[genes]) / sizes, summed(self.sizes[genes]) / sizes
        counts = self._n_effective(values)[:, None] * (have / self.n_samples).clip(max=1)
        sets = Sets(strengths, sizes, tails * kurtosis[:, None], counts, np.array(p))
        best = np.where(strengths > 0, sets.evidence(), -np.inf).argmax(axis=1)
        return Sets(*np.broadcast_arrays(*sets)).only((np.arange(len(best)), best))

    def _n_effective(self, values: NDArray[Any]) -> Floats:
        """Modules raise the mean square of all correlations, but hardly the median of a score's.

        That must not gain by its own error, nor lose much to a module of most genes.
        """
        own, overall = spreads_of(values) ** -2, self.share * self.n_free
        assured = own / (1 + _MEDIAN_ERRORS / values.shape[1] ** 0.5) ** 2
        return np.asarray(np.clip(overall, assured, own).clip(overall / 2, self.n_free))


def paired_in(near: Neighbours) -> Floats:
    """How far each gene's first three neighbours exceed twice its fourth, as a paralog does."""
    values = -np.sort(-near.values.clip(0), axis=1)[:, : constants.SMALLEST - 1]
    return np.asarray((values - 2 * values[:, -1:]).clip(0).sum(axis=1), float)


def spreads_of(correlations: NDArray[Any]) -> Floats:
    """The deviation of each row's correlations, but for the few genes that belong to its score."""
    middle = correlations.shape[1] // 2
    medians = np.partition(np.abs(correlations), middle, axis=1)[:, middle]
    return np.asarray(medians.astype(float).clip(1e-9) / ndtri(0.75))


def tested(peaks: Profile, space: Space, null: Null) -> Sets:
    """Step 4. A peak that one sample dominates must pass without that sample too."""
    # Only long tails leave room for a unit with such a share.
    resting = _MOST_OF_ONE**2 / np.bincount(null.units).max()
    fourth = _fourth_powers(peaks, space, null, resting)
    found = null.best_sets(peaks.correlations, kurtosis := null.kurtosis_of(fourth))
    may_rest = fourth > resting
    for suspects in _in_groups(np.flatnonzero(may_rest & found.passes()), null):
        scores = space.scores(peaks.weights[suspects])
        shares = np.array([np.bincount(null.units, row**2) for row in scores])
        rests = shares.max(axis=1) > _MOST_OF_ONE
        rows, is_out = suspects[rests], null.units == shares.argmax(axis=1)[rests, None]
        if len(rows):
            left = _without_samples(peaks.correlations[rows], scores[rests], is_out, space)
            again = null.best_sets(left, kurtosis[rows])
            is_less = again.evidence() < found.evidence()[rows]
            for values, others in zip(found, again.only(is_less), strict=True):
                values[rows[is_less]] = others
    return found


def _fourth_powers(peaks: Profile, space: Space, null: Null, resting: float) -> Floats:
    """Each score's sum of them, from all samples only if a verdict may hang on that."""
    counts, squares = space.held.counts, space.held_scores(peaks.weights) ** 2
    fourth, variance = np.stack([counts, counts**2 - counts]) @ squares.T**2
    # A score that rests on samples which are not held shows by its length, which should be 1.
    lacking = 1 - squares @ counts
    (rows,) = np.nonzero(np.maximum(lacking**2, 4 * variance) > _MOST_ERROR**2)
    if len(rows) and not space.held.are_all:
        most = fourth[rows] + lacking[rows].clip(0) ** 2
        likely, worst = (
            null.best_sets(peaks.correlations[rows], null.kurtosis_of(x))
            for x in (fourth[rows], most)
        )
        may_pass = likely.evidence() > constants.HOPELESS_EVIDENCE
        for some in _in_groups(rows[may_pass & ((most > resting) | ~worst.passes())], null):
            fourth[some] = ((space.scores(peaks.weights[some]) ** 2) ** 2).sum(axis=1)
    return np.asarray(fourth)


def _in_groups(peaks: Indices, null: Null) -> list[Indices]:
    """Few enough to hold their scores in all samples."""
    return [peaks[span] for span in spans(0, len(peaks), _MOST_SCORES // len(null.units) + 1)]


def _without_samples(
    correlations: NDArray[Any], scores: NDArray[Any], is_out: Mask, space: Space
) -> NDArray[Any]:
    """The genes' correlations with each score, among the samples that are not out for it."""
    rows = np.flatnonzero(is_out.any(axis=0))
    genes, chosen, scores = space.samples(rows), is_out[:, rows], scores[:, rows]
    # The others are centred again, which takes a little more.
    chosen = chosen / (1 - is_out.mean(axis=1, keepdims=True))
    products, squares = (chosen * scores) @ genes.T, chosen @ (genes**2).T
    own = (chosen * scores**2).sum(axis=1, keepdims=True)
    lengths = np.sqrt((1 - own).clip(1 - _BELOW_ONE) * (1 - squares).clip(1 - _BELOW_ONE))
    return np.asarray((correlations - products) / lengths)
