"""The sums of products of a stream, of which only the upper triangle is kept up to date."""

import numpy as np
from scipy.linalg import blas

from gradspca.linalg._arrays import Floats
from gradspca.linalg._threads import bands, each

_BAND_ENTRIES = 2**15


def add_scatter(upper: Floats, rows: Floats) -> None:
    """Add R'R to the upper triangle of a matrix in Fortran order, in place."""
    blas.dsyrk(1.0, rows.T, 1.0, upper, overwrite_c=True)


def scaled_scatter(upper: Floats, weights: Floats) -> Floats:
    """The whole symmetric matrix, with its rows and columns multiplied by the weights."""
    whole = np.empty(upper.shape)

    def fill(band: slice) -> None:
        rows = np.add(upper[band], upper.T[band], out=whole[band])
        np.fill_diagonal(rows[:, band], upper.diagonal()[band])
        rows *= weights
        rows *= weights[band, None]

    each(fill, bands(len(upper), len(upper), _BAND_ENTRIES))
    return whole
