"""Forming S once, where many scans of it would cost more."""

import numpy as np

from gradspca.covariance._given import GivenCovariance
from gradspca.covariance._operator import Products
from gradspca.linalg._arrays import Array, Precision
from gradspca.linalg._tiled import symmetric_from

# With fewer samples, or more genes for each, S takes much memory and saves little time.
_FEWEST_SAMPLES, _MOST_GENES_PER_SAMPLE = 400, 20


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
