"""A covariance that is held as a matrix."""

import numpy as np
import scipy.sparse as sp

from gradspca._types import Array, Device, Floats, Indices, Precision
from gradspca.covariance._operator import Covariance, Products, Weights
from gradspca.linalg._arrays import (
    cast,
    dense_on,
    device_of,
    empty,
    index_for,
    like,
    placed,
    precision_of,
    roundoff,
    set_diagonal,
    to_device,
    to_host,
)
from gradspca.linalg._eigen import leading_eigenvectors
from gradspca.linalg._threads import bands, product
from gradspca.linalg._tiled import fill_symmetric

# With fewer samples, or more genes for each, S takes much memory and saves little time.
_FEWEST_SAMPLES, _MOST_GENES_PER_SAMPLE = 400, 20


class GivenCovariance(Covariance):
    """Takes over a symmetric matrix, and rescales it in place unless it has a `unit`.

    A matrix with a unit may be on the device already, and then stays there.
    """

    def __init__(self, matrix: Array, device: Device = None, unit: float | None = None) -> None:
        self.unit = unit or float(max(matrix.max(), -matrix.min())) or 1.0
        self.matrix = matrix if unit else np.divide(matrix, self.unit, out=matrix)
        self.variances = to_host(self.matrix.diagonal()).astype(float)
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
        if device_of(self.matrix) is not None:
            part = self.matrix[index_for(rows, self.matrix)][:, index_for(columns, self.matrix)]
            return placed(cast(part, precision).clone(), self.device)
        if isinstance(rows, slice) or isinstance(columns, slice):
            part = self.matrix[rows, columns]
        else:
            part = self.matrix[np.ix_(rows, columns)]
        is_fresh = not np.may_share_memory(part, self.matrix)
        return to_device(part.astype(precision, order="C", copy=not is_fresh), self.device)

    def rough_product(self, weights: Weights) -> Array:
        precision = precision_of(weights)
        if self.device is None and device_of(self.matrix) is None:
            weights = weights.astype(self.matrix.dtype, copy=False)
            if sp.issparse(weights):
                return cast(weights @ self.matrix, precision)
            return cast(product(self.matrix, weights.T).T, precision)
        if (key := (precision, self.device)) not in self._placed:
            self._placed[key] = cast(placed(self.matrix, self.device), precision)
        return dense_on(self.device, weights) @ self._placed[key]

    def rough_error(self, precision: Precision) -> float:
        return 6 * roundoff(precision)

    def compress(self, features: Indices, vectors: Floats) -> Floats:
        total, on_host = np.zeros((vectors.shape[1],) * 2), self.for_size(0)
        for band in bands(len(features), len(features)):
            rows = to_host(on_host.rough_block(features[band], features, np.float64))
            total += vectors[band].T @ (rows @ vectors)
        return total

    def without(self, features: Indices, basis: Floats) -> Covariance:
        matrix = to_host(self.matrix) * self.unit
        matrix[features] -= basis @ (basis.T @ matrix[features])
        matrix[:, features] -= (matrix[:, features] @ basis) @ basis.T
        matrix[features] = matrix[:, features].T
        return GivenCovariance(matrix, self.device)

    def principal_axes(self, d: int) -> Floats:
        return leading_eigenvectors(to_host(self.matrix), d)


def is_worth_forming(n_samples: int, p: int, precision: Precision, max_bytes: float) -> bool:
    """Whether a search is faster with S as a matrix, and that takes at most half of the budget."""
    is_faster = n_samples >= max(min(_FEWEST_SAMPLES, p), p / _MOST_GENES_PER_SAMPLE)
    return is_faster and 2 * p * p * np.dtype(precision).itemsize <= max_bytes


def cache_if_faster(
    covariance: Products, n_samples: int, precision: Precision, max_bytes: float
) -> Products:
    """Correlations as a matrix, if they are worth forming."""
    p = len(covariance)
    is_formed = is_worth_forming(n_samples, p, precision, max_bytes)
    if isinstance(covariance, GivenCovariance) or not is_formed:
        return covariance
    covariance.prepare(precision)

    def tile_of(rows: slice, columns: slice) -> Array:
        return covariance.rough_block(rows, columns, precision)

    matrix = empty(p * p, precision, covariance.device).reshape(p, p)
    fill_symmetric(matrix, tile_of)
    set_diagonal(matrix, like(covariance.variances, matrix))
    return GivenCovariance(matrix, covariance.device, unit=1.0)
