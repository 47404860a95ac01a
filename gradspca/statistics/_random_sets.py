"""Random genes that stand in for a module's, and follow the data's main factor as much.

Where one factor dominates, such as RNA quality or a mix of cells, any genes that follow it are
correlated. So each member is replaced by a gene with about the same loading on that factor.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import eigsh

from gradspca._types import Floats, Indices, Mask
from gradspca.data._matrix import ALL
from gradspca.linalg._eigen import leading_eigenvectors
from gradspca.linalg._threads import bands, each
from gradspca.modules.search._residuals import Residuals

_MOST_SAMPLES = 1000  # For the loadings, which then have an error of about 0.03.
_MOST_DECOMPOSED = 500  # Samples. With more, Lanczos iteration is faster.
_BAND_ENTRIES = 2**20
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
        own, drawn = self.strata[self.members], np.empty((len(self.members), count), np.int32)
        order = np.argsort(self.strata, kind="stable").astype(np.int32)
        ends = np.append(0, np.bincount(self.strata).cumsum())
        for stratum in np.unique(own).tolist():
            (places,), genes = np.nonzero(own == stratum), order[ends[stratum] : ends[stratum + 1]]
            # Genes of other modules are correlated for reasons of their own, so they come last.
            if len(free := genes[self.is_free[genes]]) >= _CHOICE * len(places):
                genes = free
            drawn[places] = genes.take(_without_replacement(len(genes), len(places), count, rng))
        return np.asarray(drawn.T)


def pools_of(residuals: Residuals, modules: list[Indices], rng: np.random.Generator) -> list[Pool]:
    """One for each module. The factor is the first component of the genes that are in none."""
    every, n = np.arange(len(residuals.reader.genes)), residuals.reader.n_samples
    is_outside = ~np.isin(every, np.concatenate(modules))
    rows = np.sort(rng.choice(n, min(n, _MOST_SAMPLES), replace=False))
    some, genes = residuals.of_samples(rows), np.empty((len(every), len(rows)))
    is_witness = is_outside | (_CHOICE * is_outside.sum() < len(every))

    def read(part: Indices) -> Floats:
        """Fill these rows of `genes`, and give the products of their samples."""
        genes[part] = own = some.unit_rows(part)
        return own.T @ own

    def gram_of(kept: Indices) -> Floats:
        parts = [kept[band] for band in bands(len(kept), len(rows), _BAND_ENTRIES)]
        return np.asarray(sum(each(read, parts, fewest=2)))

    gram = gram_of(every[is_witness])
    overall = _first_component(gram + gram_of(every[~is_witness]), genes)[0]
    factor, variance = _first_component(gram, genes, is_witness)

    def nearest_factor(members: Indices) -> Floats:
        own = genes[members]
        # The first component of all genes may be only a large module, unless the others share it.
        factors = [_pulled(factor, variance, own[~is_witness[members]])]
        factors += [overall] if abs(overall @ factor) > _SAME_FACTOR else []
        return max(factors, key=lambda x: np.linalg.norm(own @ x))

    def pool_of(members: Indices, loadings: Floats) -> Pool:
        is_free = is_outside.copy()
        is_free[members] = True
        return Pool(members, _strata(loadings, members), is_free)

    return list(map(pool_of, modules, np.array(list(map(nearest_factor, modules))) @ genes.T))


def _first_component(gram: Floats, genes: Floats, kept: Mask | slice = ALL) -> tuple[Floats, float]:
    """Its scores at length 1, and its variance, from the `gram` matrix of the `kept` genes."""
    if len(gram) > _MOST_DECOMPOSED and gram.any():
        scores = eigsh(gram, 1, which="LA", v0=gram.diagonal())[1][:, 0]
    else:
        scores = leading_eigenvectors(gram, 1)[:, 0]
    loadings = (genes @ scores)[kept]
    # An eigenvector's sign is arbitrary, and the draws must not depend on it.
    return scores * np.copysign(1, np.sum(loadings**3)), float(loadings @ loadings)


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
    bins = np.empty(len(loadings), np.uint8)
    bins[np.argsort(loadings)] = np.arange(len(loadings)) * count // len(loadings)
    spare = np.bincount(bins) - _LEAST_CHOICE * np.bincount(bins[members], minlength=count)
    strata, middle = np.arange(count, dtype=np.uint8), count // 2
    for side in (range(middle), range(count - 1, middle, -1)):
        for place in side:
            if spare[place] < 0:
                strata[strata == place] = place + side.step
                spare[place + side.step] += spare[place]
    if spare[middle] < 0:
        strata[:] = 0
    return np.asarray(strata[bins])


def _without_replacement(n: int, size: int, count: int, rng: np.random.Generator) -> Indices:
    """The first `size` steps of Fisher and Yates's shuffle of n places, as steps by draws."""
    if size == 1:
        return rng.integers(0, n, (1, count))
    shuffled = np.empty((count, n), np.min_scalar_type(n))
    shuffled[:] = np.arange(n, dtype=shuffled.dtype)
    flat, starts = shuffled.ravel(), np.arange(0, count * n, n)
    drawn = np.empty((size, count), shuffled.dtype)
    for place in range(size):
        others = rng.integers(place, n, count)
        others += starts
        drawn[place] = flat[others]
        flat[others] = shuffled[:, place].copy()
    return np.asarray(drawn)
