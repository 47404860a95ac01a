"""Thresholded power steps, for all seeds at once and each at its own threshold."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._types import Array
from gradspca.covariance._operator import Weights
from gradspca.covariance._partial import PartialCorrelations
from gradspca.linalg._arrays import dense_on, joined, namespace, to_host
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._weights import (
    inverse_lengths,
    largest_and_count,
    on_host,
    remove_own_noise,
    repeat_earlier,
    rows_scaled,
    unit,
    weights_above,
)

_SAME, _SETTLED = 0.95, 0.9995  # Cosines of weights.
_FREE_STEPS = 2


class Profile(NamedTuple):
    """For scores of length 1: their `weights`, and the `correlations` of all genes with them."""

    weights: Weights
    correlations: Array

    @classmethod
    def of(cls, weights: Weights, products: Array) -> "Profile":
        """From weights of any length, and their `products` with the matrix, which it takes over."""
        factors = inverse_lengths(weights, products)
        products *= factors[:, None]
        return cls(rows_scaled(weights, factors), products)

    def only(self, rows: NDArray[Any]) -> "Profile":
        """Some of the scores."""
        return Profile(self.weights[rows], self.correlations[rows])

    def among_themselves(self) -> NDArray[Any]:
        """The scores' correlations with each other."""
        return np.asarray(self.weights @ self.correlations.T)

    def of_others(self) -> NDArray[Any]:
        """The correlations less what each gene's own noise adds to its score."""
        remove_own_noise(values := self.correlations.copy(), self.weights)
        return np.asarray(values)


def profile_of(weights: sp.csr_array, correlations: PartialCorrelations) -> Profile:
    """On the host."""
    return Profile.of(weights, correlations.times(weights))


def climb(seeds: sp.csr_array, correlations: PartialCorrelations, least: float) -> sp.csr_array:
    """Step 3: the peaks that these seeds reach. Seeds that meet go on as one.

    Those that are still below the `least` height, in Fisher's z, after a few steps are given up.
    """
    weights = dense_on(correlations.device, unit(seeds))
    peaks = weights[:0]
    for number in range(constants.STEPS):
        if not weights.shape[0]:
            break
        moved = step(weights, correlations, constants.PEAK_SHARE)
        (largest, counts), moved = largest_and_count(moved), unit(moved)
        xp, lowest = namespace(counts), least if number >= _FREE_STEPS else 0
        # Most genes together raise the height of chance themselves.
        is_high = (largest > lowest * (1 - constants.PEAK_SHARE)) | (2 * counts > moved.shape[1])
        is_kept = is_high & ~repeat_earlier(moved, peaks, _SAME)
        is_settled = (moved * weights).sum(axis=1) > _SETTLED
        # Sorted by their fate, the rows are divided with one wait for a device.
        fates = is_kept * (1 + is_settled)
        order, (_, n_moving, n_settled) = xp.argsort(-fates, stable=True), _counted(fates)
        peaks = joined([peaks, moved[order[:n_settled]]]) if n_settled else peaks
        weights = moved[order[n_settled : n_settled + n_moving]]
    return on_host(joined([peaks, weights]))


def step(
    weights: Weights, correlations: PartialCorrelations, share: float, noise: Array = None
) -> Weights:
    """The next weights, where these are. A row of `noise` is added to each score's correlations."""

    def of_band(rows: slice) -> Weights:
        own = weights if rows == slice(0, weights.shape[0]) else weights[rows]
        own, values = Profile.of(own, correlations.on_device(own))
        # A gene's noise would hold a small peak together.
        remove_own_noise(values, own)
        if noise is not None:
            values += noise[rows]
        return weights_above(values, share)

    return joined(correlations.each_band(of_band, weights))


def _counted(fates: Array) -> list[int]:
    return [int(count) for count in np.bincount(to_host(fates), minlength=3)]
