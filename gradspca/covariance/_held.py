"""Forming S once, where many scans of it would cost more."""

import numpy as np

from gradspca.covariance._given import GivenCovariance
from gradspca.covariance._operator import Covariance
from gradspca.covariance._sampled import DenseCovariance
from gradspca.linalg._arrays import Array, Precision, to_host
from gradspca.linalg._threads import each
from gradspca.linalg._tiled import spans

_FEWEST_SAMPLES = 400  # With fewer, a strip is made from the samples about as fast as it is read.
_SMALL_BYTES = 2**28


def held_if_it_pays(
    covariance: Covariance, n_samples: int, precision: Precision, max_bytes: float
) -> Covariance:
    """S as a matrix if it fits, and if it is not larger than sparse samples made dense."""
    p = len(covariance)
    size = p * p * np.dtype(precision).itemsize
    is_dense = isinstance(covariance, DenseCovariance)
    fits = 2 * size <= max_bytes and (is_dense or size <= max(_SMALL_BYTES, 8 * n_samples * p))
    if isinstance(covariance, GivenCovariance) or n_samples < min(_FEWEST_SAMPLES, p) or not fits:
        return covariance
    matrix: Array = np.empty((p, p), precision)
    covariance.prepare(precision)

    def fill(rows: slice) -> None:
        strip = to_host(covariance.rough_block(rows, slice(rows.start, p), precision))
        matrix[rows.start :, rows], matrix[rows, rows.start :] = strip.T, strip

    each(fill, spans(0, p, covariance.tile_shape[0]))
    np.fill_diagonal(matrix, covariance.variances)
    return GivenCovariance(matrix, covariance.device, covariance.unit)
