"""A covariance that is held as a matrix."""

import numpy as np
import scipy.sparse as sp

from gradspca._types import Array, Device, Floats, Indices, Precision
from gradspca.covariance._operator import Covariance, Products, Weights
from gradspca.linalg._arrays import cast, precision_of, roundoff, to_device
from gradspca.linalg._eigen import leading_eigenvectors
from gradspca.linalg._threads import bands, product
from gradspca.linalg._tiled import symmetric_from

# With fewer samples, or more genes for each, S takes much memory and saves little time.
_FEWEST_SAMPLES, _MOST_GENES_PER_SAMPLE = 400, 20


class GivenCovariance(Covariance):
    """Takes over a symmetric matrix, and rescales it in place unless it has a `unit`."""

    def __init__(self, matrix: Floats, device: Device = None, unit: float | None = None) -> None:
        self.unit = unit or float(max(matrix.max(), -matrix.min())) or 1.0
        self.matrix = matrix if unit else np.divide(matrix, self.unit, out=matrix)
        self.variances = self.matrix.diagonal().copy()
        self.device = device
        self._placed: dict[tuple[Precision, Device], Array] = {}

    @property
    def nbytes(self) -> int:
        return int(self.matrix.nbytes)

    def block(self, features: Indices, precision: Precision = np.float64) -> Array:
        return self.rough_block(features, features, precision)

    def rough_block(
        self, rows: Indices | slice, columns: Indices | slice, precision: Precision
    ) -> Array:
        if isinstance(rows, slice) or isinstance(columns, slice):
            part = self.matrix[rows, columns]
        else:
            part = self.matrix[np.ix_(rows, columns)]
        return to_device(part.astype(precision, order="C"), self.device)

    def rough_product(self, weights: Weights) -> Array:
        precision = precision_of(weights)
        if self.device is None:
            weights = weights.astype(self.matrix.dtype)
            if sp.issparse(weights):
                return cast(weights @ self.matrix, precision)
            return cast(product(self.matrix, weights.T).T, precision)
        if (key := (precision, self.device)) not in self._placed:
            self._placed[key] = self.rough_block(slice(None), slice(None), precision)
        return to_device(weights, self.device) @ self._placed[key]

    def rough_error(self, precision: Precision) -> float:
        return 6 * roundoff(precision)

    def compress(self, features: Indices, vectors: Floats) -> Floats:
        total = np.zeros((vectors.shape[1],) * 2)
        for band in bands(len(features), len(features)):
            total += vectors[band].T @ (self.matrix[np.ix_(features[band], features)] @ vectors)
        return total

    def without(self, features: Indices, basis: Floats) -> Covariance:
        matrix = self.matrix * self.unit
        matrix[features] -= basis @ (basis.T @ matrix[features])
        matrix[:, features] -= (matrix[:, features] @ basis) @ basis.T
        matrix[features] = matrix[:, features].T
        return GivenCovariance(matrix, self.device)

    def principal_axes(self, d: int) -> Floats:
        return leading_eigenvectors(self.matrix, d)


def cache_if_faster(
    covariance: Products, n_samples: int, precision: Precision, max_bytes: float
) -> Products:
    """Correlations as a matrix, if that takes at most half of the budget."""
    p = len(covariance.variances)
    is_faster = n_samples >= max(min(_FEWEST_SAMPLES, p), p / _MOST_GENES_PER_SAMPLE)
    fits = 2 * p * p * np.dtype(precision).itemsize <= max_bytes
    if isinstance(covariance, GivenCovariance) or not (is_faster and fits):
        return covariance
    covariance.prepare(precision)

    def strip_of(rows: slice) -> Array:
        return covariance.rough_block(rows, slice(rows.start, p), precision)

    matrix = symmetric_from(strip_of, p, precision, covariance.device, covariance.tile_shape[0])
    np.fill_diagonal(matrix, covariance.variances)
    return GivenCovariance(matrix, covariance.device, unit=1.0)
