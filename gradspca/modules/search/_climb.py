"""Thresholded power steps, for all seeds at once and each at its own threshold."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._types import Array, Indices
from gradspca.covariance._partial import PartialCorrelations
from gradspca.linalg._arrays import index_for, like, namespace, to_host
from gradspca.linalg._threads import each
from gradspca.modules.search import _constants as constants

_SAME, _SETTLED = 0.95, 0.9995  # Cosines of weights.
_FREE_STEPS = 2
_HIGHEST = 0.99  # Keeps Fisher's z of near copies in bounds.
_GROUP = 32  # Genes, of which only the highest is looked at to find a floor.
_TINY = 1e-6


class Profile(NamedTuple):
    """For scores of length 1: their `weights`, and the `correlations` of all genes with them."""

    weights: sp.csr_array
    correlations: Array

    @classmethod
    def of(cls, weights: sp.csr_array, products: Array) -> "Profile":
        """From weights of any length, and their `products` with the matrix, which it takes over."""
        rows = rows_of(weights)
        own = to_host(products[index_for(rows, products), index_for(weights.indices, products)])
        lengths = np.sqrt(np.bincount(rows, weights.data * own, len(products)).clip(_TINY**2))
        products /= like(lengths[:, None], products)
        return cls(_with_data(weights, weights.data / lengths[rows]), products)

    def only(self, rows: NDArray[Any]) -> "Profile":
        """Some of the scores."""
        return Profile(self.weights[rows], self.correlations[rows])

    def among_themselves(self) -> NDArray[Any]:
        """The scores' correlations with each other."""
        return np.asarray(self.weights @ self.correlations.T)

    def less_own_noise(self) -> Array:
        """The correlations, changed in place. A gene's noise would hold a small peak together."""
        values, weights = self.correlations, self.weights
        places = index_for(rows_of(weights), values), index_for(weights.indices, values)
        values[places] -= like(weights.data, values) * (1 - values[places] ** 2)
        return values

    def of_others(self) -> NDArray[Any]:
        """The same in a copy, on the host."""
        return np.asarray(self._replace(correlations=self.correlations.copy()).less_own_noise())


def profile_of(weights: sp.csr_array, correlations: PartialCorrelations) -> Profile:
    """On the host."""
    return Profile.of(weights, correlations.times(weights))


def climb(weights: sp.csr_array, correlations: PartialCorrelations, least: float) -> sp.csr_array:
    """Step 3: the peaks that these seeds reach. Seeds that meet go on as one.

    Those that are still below the `least` height, in Fisher's z, after a few steps are given up.
    """
    peaks = [weights[:0]]
    for number in range(constants.STEPS):
        if not weights.shape[0]:
            break
        moved = step(weights, correlations, constants.PEAK_SHARE)
        is_settled = cosines(moved, weights) > _SETTLED
        every = _unit(sp.vstack([*peaks, moved], format="csr"))
        alike = sp.tril(every @ every.T, -1) > _SAME
        is_new = (alike.sum(axis=1) == 0)[-len(is_settled) :]
        heights = moved.max(axis=1).toarray().ravel() / (1 - constants.PEAK_SHARE)
        is_high = heights > (least if number >= _FREE_STEPS else 0)
        # Most genes together raise the height of chance themselves.
        is_new &= is_high | (2 * np.diff(moved.indptr) > moved.shape[1])
        peaks.append(moved[is_new & is_settled])
        weights = moved[is_new & ~is_settled]
    return sp.vstack([*peaks, weights], format="csr")


def step(
    weights: sp.csr_array, correlations: PartialCorrelations, share: float, noise: Array = None
) -> sp.csr_array:
    """The next weights. A row of `noise` is added to each score's correlations."""

    def of_band(rows: slice) -> sp.csr_array:
        values = Profile.of(weights[rows], correlations.on_device(weights[rows])).less_own_noise()
        if noise is not None:
            values += noise[rows]
        return weights_above(values, share)

    return sp.vstack(each(of_band, *correlations.split(weights)), format="csr")


def weights_above(values: Array, share: float) -> sp.csr_array:
    """How far each correlation exceeds a share of its row's height, up to that height."""
    (count, p), xp = values.shape, namespace(values)
    depth = min(_GROUP, p // constants.SMALLEST)
    tops = to_host(xp.max(values[:, : p // depth * depth].reshape(count, depth, -1), axis=1))
    floors = heights_of(tops)
    # Only what may pass leaves the device.
    least = np.tanh(share * _fisher(floors.clip(_TINY)))
    (places,) = xp.nonzero((values > like(least[:, None], values)).reshape(-1))
    found, (rows, genes) = to_host(values.reshape(-1)[places]), np.divmod(to_host(places), p)
    is_high = found >= floors[rows]
    heights = _fisher(_fifth_highest(found[is_high], rows[is_high], count))[rows]
    excess = np.minimum(_fisher(found), heights) - share * heights
    kept = excess > 0
    starts = np.searchsorted(rows[kept], np.arange(count + 1))
    return sp.csr_array((excess[kept], genes[kept], starts), (count, p))


def heights_of(values: NDArray[Any]) -> NDArray[Any]:
    """The fifth highest of each row."""
    return np.partition(values, -constants.SMALLEST, axis=1)[:, -constants.SMALLEST]


def cosines(one: sp.csr_array, other: sp.csr_array) -> NDArray[Any]:
    """Row by row."""
    return np.asarray((_unit(one) * _unit(other)).sum(axis=1))


def rows_of(weights: sp.csr_array) -> Indices:
    """The row of each entry."""
    return np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))


def _fifth_highest(values: NDArray[Any], rows: Indices, count: int) -> NDArray[Any]:
    """In each of these sorted rows, or 0 if it has fewer."""
    ranked = np.append(values[np.lexsort((-values, rows))], values.dtype.type(0))
    starts = np.searchsorted(rows, np.arange(count + 1))
    is_full = np.diff(starts) >= constants.SMALLEST
    return np.asarray(ranked[np.where(is_full, starts[:-1] + constants.SMALLEST - 1, -1)])


def _fisher(values: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.arctanh(np.minimum(values, _HIGHEST)))


def _unit(weights: sp.csr_array) -> sp.csr_array:
    rows = rows_of(weights)
    return _with_data(weights, weights.data / np.sqrt(np.bincount(rows, weights.data**2))[rows])


def _with_data(weights: sp.csr_array, data: NDArray[Any]) -> sp.csr_array:
    return sp.csr_array(
        (data.astype(weights.dtype), weights.indices, weights.indptr), weights.shape
    )
