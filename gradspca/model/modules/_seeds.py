"""Each gene's strength, followed while scores are regressed out."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gradspca.covariance._partial import PartialCorrelations
from gradspca.linalg._arrays import Floats
from gradspca.model.modules import _constants as constants
from gradspca.model.modules._null import Null


class Seed(NamedTuple):
    """A gene, its strength, and what chance can give it."""

    gene: int
    strength: float
    null_strength: float

    @property
    def passes(self) -> bool:
        """Whether it beats its null."""
        return self.strength > self.null_strength


def best_seed(strengths: Floats, null: Null) -> Seed:
    """The strongest that passes, or else the one that comes nearest."""
    passing = np.flatnonzero(strengths > null.limits())
    while len(passing):
        place = strengths[passing].argmax()
        gene = int(passing[place])
        if (seed := Seed(gene, float(strengths[gene]), null.reviewed_limit(gene))).passes:
            return seed
        passing = np.delete(passing, place)
    limits = null.limits()
    gene = int(np.argmax(strengths - limits))
    return Seed(gene, float(strengths[gene]), float(limits[gene]))


class Neighbours:
    """The genes that were nearest to each at one scan, with their covariances kept current."""

    def __init__(self, partial: PartialCorrelations) -> None:
        count = min(constants.NEIGHBOURS, len(partial) - 1)
        self._near, self._covariances = partial.nearest(constants.RANK, count)
        self.is_fresh = True

    def strengths(self, partial: PartialCorrelations) -> Floats:
        """Exact while fresh. Later a gene may have nearer neighbours, and so be stronger."""
        scales = partial.scales
        correlations = self._covariances * scales.take(self._near)
        correlations.sort(axis=1)
        return np.asarray(
            np.abs((correlations[:, -constants.RANK] * scales).clip(0, 1)), np.float64
        )

    def remove(self, covariances: NDArray[Any]) -> None:
        """Follow `PartialCorrelations.without`."""
        self._covariances -= covariances[:, None] * covariances.take(self._near)
        self.is_fresh = False
