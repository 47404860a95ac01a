"""Random genes that stand in for a module's, and follow the data's main factor as much.

Where one factor dominates, such as RNA quality or a mix of cells, any genes that follow it are
correlated. So each member is replaced by a gene with about the same loading on that factor.
"""

from dataclasses import dataclass

import numpy as np

from gradspca._types import Floats, Indices, Mask
from gradspca.modules.search._residuals import Residuals

_MOST_SAMPLES = 1000  # For the loadings, which then have an error of about 0.03.
_MOST_BINS, _SMALLEST_BIN = 50, 40
_CHOICE, _LEAST_CHOICE = 4, 2  # Genes to draw from, for each member: if possible, and at least.
_MOST_PULL = 2  # Times that of unrelated genes.
_SAME_FACTOR = 0.5**0.5  # As a correlation: each explains over half of the other.


@dataclass(frozen=True)
class Pool:
    """For one module: its `members`, each gene's stratum, and whether it is in no other module."""

    members: Indices
    strata: Indices
    is_free: Mask

    def draw(self, count: int, rng: np.random.Generator) -> Indices:
        """Draws by members: a stand-in for each, and no gene twice in a draw."""
        own, drawn = self.strata[self.members], np.empty((count, len(self.members)), np.int32)
        for stratum in np.unique(own):
            places, is_alike = np.flatnonzero(own == stratum), self.strata == stratum
            # Genes of other modules are correlated for reasons of their own, so they come last.
            genes = np.flatnonzero(is_alike & self.is_free)
            if len(genes) < _CHOICE * len(places):
                genes = np.flatnonzero(is_alike)
            drawn[:, places] = _without_replacement(genes, len(places), count, rng)
        return np.asarray(drawn)


def pools_of(residuals: Residuals, modules: list[Indices], rng: np.random.Generator) -> list[Pool]:
    """One for each module. The factor is the first component of the genes that are in none."""
    every, n = np.arange(len(residuals.reader.genes)), residuals.reader.n_samples
    is_outside = ~np.isin(every, np.concatenate(modules))
    rows = np.sort(rng.choice(n, min(n, _MOST_SAMPLES), replace=False))
    genes = residuals.of_samples(rows).unit_rows(every)
    is_witness = is_outside | (_CHOICE * is_outside.sum() < len(every))
    overall, (factor, variance) = _first_component(genes)[0], _first_component(genes[is_witness])
    pools = []
    for members in modules:
        # The first component of all genes may be only a large module, unless the others share it.
        factors = [_pulled(factor, variance, genes[members[~is_witness[members]]])]
        factors += [overall] if abs(overall @ factor) > _SAME_FACTOR else []
        nearest = max(factors, key=lambda x: np.linalg.norm(genes[members] @ x))
        strata = _strata(genes @ nearest, members)
        pools.append(Pool(members, strata, is_outside | np.isin(every, members)))
    return pools


def _first_component(genes: Floats) -> tuple[Floats, float]:
    """Its scores at length 1, and its variance."""
    variances, scores = np.linalg.eigh(genes.T @ genes)
    # An eigenvector's sign is arbitrary, and the draws must not depend on it.
    return scores[:, -1] * np.copysign(1, np.sum((genes @ scores[:, -1]) ** 3)), variances[-1]


def _pulled(factor: Floats, variance: float, members: Floats) -> Floats:
    """The factor as it would be had the members helped to find it, like the genes that are drawn.

    A factor takes up some of its own genes' noise, which leaves them less correlated than any
    others. A real module pulls harder than chance, and is held back.
    """
    loadings = members @ factor
    pull = loadings @ members - (loadings @ loadings) * factor
    most, length = _MOST_PULL * abs(sum(loadings**2 - loadings**4)) ** 0.5, np.linalg.norm(pull)
    pull *= most / length if length > most else 1
    pulled = factor + pull / (variance + loadings @ loadings)
    return np.asarray(pulled / np.linalg.norm(pulled))


def _strata(loadings: Floats, members: Indices) -> Indices:
    """Bins of equal size. Those that the members crowd join a neighbour, from both ends inwards."""
    count = int(np.clip(len(loadings) // _SMALLEST_BIN, 1, _MOST_BINS))
    bins = np.argsort(np.argsort(loadings)) * count // len(loadings)
    spare = np.bincount(bins) - _LEAST_CHOICE * np.bincount(bins[members], minlength=count)
    strata, middle = np.arange(count), count // 2
    for side in (range(middle), range(count - 1, middle, -1)):
        for place in side:
            if spare[strata == strata[place]].sum() < 0:
                strata[strata == strata[place]] = strata[place + side.step]
    if spare[strata == strata[middle]].sum() < 0:
        strata[:] = 0
    return np.asarray(strata[bins])


def _without_replacement(pool: Indices, size: int, count: int, rng: np.random.Generator) -> Indices:
    """The first `size` steps of Fisher and Yates's shuffle, for all draws at once."""
    shuffled, draws = np.tile(pool.astype(np.int32), (count, 1)), np.arange(count)
    for place in range(size):
        other = rng.integers(place, len(pool), count)
        shuffled[draws, other], shuffled[:, place] = (
            shuffled[:, place].copy(),
            shuffled[draws, other],
        )
    return np.asarray(shuffled[:, :size])
