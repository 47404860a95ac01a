"""Means and covariances that are kept up to date as batches of samples arrive."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas

from gradspca.data._moments import Moments
from gradspca.linalg._arrays import Floats
from gradspca.linalg._threads import bands, each

_BAND_ENTRIES = 2**15


@dataclass(frozen=True)
class Running:
    """The count, and each gene's mean and sum of squares about it."""

    count: int
    means: Floats
    squares: Floats

    @property
    def deviations(self) -> Floats:
        """With divisor n - 1, and 0 for a gene that has been constant."""
        deviations = np.sqrt(self.squares / max(self.count - 1, 1))
        return Moments.measured(self.means, deviations).deviations

    def merged(self, batch: Floats) -> tuple["Running", Floats]:
        """The moments with this batch, and rows R such that it adds R'R to the scatter matrix.

        Differences are taken before any square, so a large mean costs no digits.
        """
        size, origin = len(batch), self.means if self.count else batch[0]
        total, rows = self.count + size, np.empty(batch.shape)
        with np.errstate(over="ignore", invalid="ignore"):
            np.subtract(batch, origin, out=rows)
            shift = rows.mean(axis=0)
            # Centred at this point between the two means, the rows also carry the move of the mean.
            rows -= (1 - np.sqrt(self.count / total)) * shift
            squares = self.squares + np.einsum("ij,ij->j", rows, rows)
            return Running(total, origin + shift * (size / total), squares), rows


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
