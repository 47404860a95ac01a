"""A module's mean correlation within each group, under many labellings of the samples.

The sum of m genes of length 1 has the square m + m (m - 1) r. Each labelling gives the genes other
lengths, so it takes their sums and squares in each group, and then the square of their scaled sum.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._types import Floats, Indices, Precision
from gradspca.linalg._threads import bands

NEGLIGIBLE = 1e-10  # Of a gene's sum of squares over all groups.
LARGE_UNIT = 16  # Samples, which are worth a product of their own.
_LEAST_SCATTER = 1e-3  # Of a group's usual one. Float32 loses too many digits of less.
_FEWEST_LABELLINGS, _CACHED_ENTRIES, _MOST_ENTRIES = 256, 2**17, 2**22  # Of one band.


def indicators(labels: Indices) -> sp.csr_array:
    """Labels by samples, with 1 where the sample has the label."""
    n = len(labels)
    return sp.csr_array((np.ones(n), (labels, np.arange(n))), (labels.max() + 1, n))


@dataclass(frozen=True)
class Units:
    """The sets of samples that share their label in every labelling.

    Attributes:
        sizes: Each unit's number of samples.
        large: The samples of each large unit.
        loose: All other samples.
        of_loose: The unit of each of those.
        loose_members: The same as units by those samples.
    """

    sizes: Indices
    large: dict[int, Indices]
    loose: Indices | slice
    of_loose: Indices | slice
    loose_members: sp.csr_array

    @classmethod
    def of(cls, numbers: Indices) -> "Units":
        """From each sample's unit."""
        members, sizes = indicators(numbers), np.bincount(numbers)
        if np.array_equal(numbers, np.arange(len(numbers))):
            return cls(sizes, {}, slice(None), slice(None), members)
        parts = np.split(np.argsort(numbers, kind="stable"), sizes.cumsum()[:-1])
        large = {int(unit): parts[unit] for unit in np.flatnonzero(sizes >= LARGE_UNIT)}
        loose = np.flatnonzero(sizes[numbers] < LARGE_UNIT)
        return cls(sizes, large, loose, numbers[loose], members[:, loose])


class GroupCorrelations:
    """Of some samples by genes. A gene that is constant in a group is correlated with none."""

    def __init__(self, genes: Floats, units: Units, n_groups: int) -> None:
        self._units, self._n_groups, self._n_genes = units, n_groups, genes.shape[1]
        self._genes, self._loose, self._sizes = genes, genes[units.loose], units.sizes
        self._sums, self._squares = (units.loose_members @ x for x in (self._loose, self._loose**2))
        self._products = dict[int, Floats]()
        for unit, rows in units.large.items():
            own = genes[rows]
            self._sums[unit], self._squares[unit] = own.sum(axis=0), np.einsum("ij,ij->j", own, own)
            # A unit with more samples than genes is smaller as its genes' products.
            if len(own) >= self._n_genes:
                self._products[unit] = own.T @ own

    def under(self, labellings: Indices, precision: Precision = np.float64) -> Floats:
        """Groups by labellings, each of which has a label for every unit.

        Labellings in which a gene is too nearly constant for float32 are measured in float64.
        """
        width = max(len(self._loose), len(self._sums), self._n_genes)
        entries = int(np.clip(_FEWEST_LABELLINGS * width, _CACHED_ENTRIES, _MOST_ENTRIES))
        entries = _MOST_ENTRIES if self._units.large else entries  # Each band reads those again.
        arrays = [x.astype(precision, copy=False) for x in (self._sums, self._squares, self._loose)]
        parts = bands(len(labellings), width, entries)
        found = np.hstack([self._of_band(labellings[band], *arrays) for band in parts])
        if precision is not np.float64 and (is_lost := np.isnan(found).any(axis=0)).any():
            found[:, is_lost] = self.under(labellings[is_lost])
        return found

    def _of_band(
        self, labels: Indices, sums: NDArray[Any], squares: NDArray[Any], loose: NDArray[Any]
    ) -> Floats:
        m, numbers = self._n_genes, np.arange(self._n_groups, dtype=labels.dtype)
        chosen = (labels == numbers[:, None, None]).astype(sums.dtype)
        sizes = chosen @ self._sizes.astype(sums.dtype)
        largest, usual = int(sizes[:, 0].argmax()), squares.sum(axis=0) / self._sizes.sum()
        sums, scatter = (_by_group(chosen, x, largest) for x in (sums, squares))
        means = sums / sizes[:, :, None]
        sums *= means
        scatter -= sums
        n_varying, is_lost = m, False
        # Most bands have no gene that is nearly constant in any group.
        least = np.maximum(_LEAST_SCATTER * usual * sizes.max(axis=1)[:, None], NEGLIGIBLE)
        if (scatter.min(axis=1) <= least).any():
            if sums.dtype != np.float64:
                is_low = (scatter <= least[:, None]) & (usual * self._sizes.sum() > NEGLIGIBLE)
                is_lost = is_low.any(axis=2)
            scatter[scatter <= NEGLIGIBLE] = np.inf
            n_varying = np.isfinite(scatter).sum(axis=2)
        scales = np.reciprocal(np.sqrt(scatter, out=scatter), out=scatter)
        centres = np.vecdot(scales, means)
        scores = (scales.reshape(-1, m) @ loose.T).reshape(*sizes.shape, -1)
        scores -= centres[:, :, None]
        scores *= chosen[:, :, self._units.of_loose]
        totals = np.vecdot(scores, scores) + self._squares_of_large(labels, scales, centres)
        return np.where(is_lost, np.nan, (totals - n_varying) / (m * (m - 1)))

    def _squares_of_large(
        self, labels: Indices, scales: NDArray[Any], centres: NDArray[Any]
    ) -> Floats:
        """The large units' part in the squares of the centred scores, as groups by labellings."""
        totals, every = np.zeros(centres.shape), np.arange(len(labels))
        for unit, rows in self._units.large.items():
            block = self._products[unit] if unit in self._products else self._genes[rows]
            places = labels[:, unit], every
            own, centre = scales[places], centres[places].astype(np.float64)
            products = own @ block.astype(own.dtype, copy=False).T
            squares = np.vecdot(products, own if unit in self._products else products)
            sums = own @ self._sums[unit].astype(own.dtype)
            totals[places] += squares + centre * (self._sizes[unit] * centre - 2 * sums)
        return totals


def _by_group(chosen: NDArray[Any], values: NDArray[Any], largest: int) -> NDArray[Any]:
    """`chosen @ values`. The largest group has what the others leave, which saves a product."""
    sums = np.empty((*chosen.shape[:2], values.shape[1]), values.dtype)
    left = values.sum(axis=0, dtype=np.float64).astype(values.dtype)
    for group in np.delete(np.arange(len(chosen)), largest):
        np.matmul(chosen[group], values, out=sums[group])
        left = np.subtract(left, sums[group], out=sums[largest])
    return sums
