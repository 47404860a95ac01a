"""How strong a seed can be by chance, from genes that are each shuffled over the samples.

Genes that a few samples carry correlate by chance far more than others, so each gene is held to
shuffled genes with tails like its own. The number of chance neighbours above a level is about
Poisson, with a logarithm of its mean that falls at least linearly in Fisher's z. The strength is
then a - b log Gamma(RANK), and the mean and deviation of a few probes give its far tail.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, gammaincinv, polygamma

from gradspca.linalg._arrays import Floats, Indices
from gradspca.linalg._largest import largest_in_rows
from gradspca.linalg._threads import bands, each
from gradspca.model.modules import _constants as constants
from gradspca.model.modules._residuals import Residuals

_BAND_ENTRIES = 2**20
_MOST_BAND_GENES = 2048
_BELOW_ONE = 1 - 1e-6  # Keeps Fisher's z finite.


@dataclass(frozen=True)
class Null:
    """For each gene, the Fisher's z that chance does not reach, among so many shuffled samples."""

    levels: Floats
    n_samples: int

    def strengths(self, n_left: int) -> Floats:
        """As correlations, once removed scores have left the worth of so many samples."""
        widening = math.sqrt(max((self.n_samples - 3) / (n_left - 3), 1))
        return np.tanh(self.levels * widening)


def measure_null(residuals: Residuals, rng: np.random.Generator) -> Null:
    """Shuffle the genes, in some of the samples if there are very many."""
    n, tails = residuals.reader.n_samples, residuals.tails()
    sample = residuals.of_samples(np.sort(rng.permutation(n)[: constants.NULL_SAMPLES]))
    sample_tails = tails if n <= constants.NULL_SAMPLES else sample.tails()
    strata = _strata(sample_tails)
    probes = np.concatenate(
        [genes[np.linspace(0, len(genes) - 1, constants.PROBES).astype(int)] for genes in strata]
    )
    strengths = _shuffled_strengths(sample, probes, rng).clip(-_BELOW_ONE, _BELOW_ONE)
    by_stratum = np.arctanh(strengths.astype(np.float64)).reshape(len(strata), -1)
    rare = gammaincinv(constants.RANK, constants.FALSE_SEEDS / len(tails))
    reach = (digamma(constants.RANK) - np.log(rare)) / np.sqrt(polygamma(1, constants.RANK))
    levels = by_stratum.mean(axis=1) + reach * by_stratum.std(axis=1)
    # Rounded, since the last digits of a tie must not decide a gene's stratum.
    floors = np.array([sample_tails[genes[-1]] for genes in strata[:-1]])
    stratum = np.searchsorted(-floors, -tails * (1 + 1e-9))
    return Null(levels[stratum], sample.reader.n_samples)


def _strata(tails: Floats) -> list[Indices]:
    """The genes by falling length of tail, in groups that grow."""
    order = np.argsort(-tails.astype(np.float32), kind="stable")
    order, ends = order[: max(np.count_nonzero(tails), 1)], [0]
    while (end := max(2 * ends[-1], constants.FIRST_STRATUM)) < len(order):
        ends.append(end)
    return [order[start:stop] for start, stop in pairwise([*ends, len(order)])]


def _shuffled_strengths(
    sample: Residuals, probes: Indices, rng: np.random.Generator
) -> NDArray[Any]:
    n, p = sample.reader.n_samples, len(sample.reader.genes)
    parts = bands(p, 1, min(_BAND_ENTRIES // n, _MOST_BAND_GENES))
    streams = rng.spawn(len(parts))

    def shuffled(genes: Indices | slice, stream: np.random.Generator) -> NDArray[Any]:
        rows = sample.unit_rows(genes)
        return stream.permuted(rows, axis=1, out=rows).astype(np.float32)

    left = shuffled(probes, rng)

    def nearest(number: int) -> NDArray[Any]:
        right = shuffled(parts[number], streams[number])
        return largest_in_rows(left @ right.T, min(constants.RANK, len(right)))[1]

    return np.sort(np.hstack(each(nearest, range(len(parts)))), axis=1)[:, -constants.RANK]
