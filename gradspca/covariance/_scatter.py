"""S from one pass over the samples, for when they outnumber the genes."""

import numpy as np

from gradspca._progress import Report
from gradspca.covariance._given import GivenCovariance
from gradspca.covariance._operator import Covariance
from gradspca.data._moments import Moments, allowing_non_finite
from gradspca.data._reader import Reader, Standardised
from gradspca.linalg._arrays import Device, Floats
from gradspca.linalg._threads import each
from gradspca.linalg._tiled import spans, strip_height

_HEIGHT = strip_height(None)
_MIRRORED_HEIGHT = 64  # So that a strip stays in the cache while it is transposed.


class Scatter:
    """The upper half of the sums of products about the means, and the `moments` of all genes."""

    def __init__(self, reader: Reader, report: Report) -> None:
        self._genes, p = reader.genes, len(reader.genes)
        self._upper, self.moments = np.zeros((p, p)), Moments(0, np.zeros(p), np.zeros(p))
        for span, batch in reader.batches():
            report("Reading samples", span.start / reader.n_samples)
            self._add(batch)

    def covariance(self, reader: Standardised, device: Device) -> Covariance:
        """S among some of the genes. It takes over the sums' memory, so ask only once."""
        kept = np.searchsorted(self._genes, reader.genes)
        matrix = self._upper[: len(kept), : len(kept)]
        shifts = self.moments.means[kept] - reader.means  # The reader may centre elsewhere.
        for row, gene in enumerate(kept):
            matrix[row] = self._upper[gene, kept]
            if shifts[row]:
                matrix[row] += self.moments.count * shifts[row] * shifts
        # Exact variances keep ties between genes independent of rounding.
        np.fill_diagonal(symmetric_scaled(matrix, reader.weights), reader.variances)
        return GivenCovariance(matrix, device, reader.unit)

    def _add(self, batch: Reader) -> None:
        self.moments, rows = batch.moments_after(self.moments)

        def multiply(strip: slice) -> None:
            with allowing_non_finite():
                self._upper[strip, strip.start :] += rows[:, strip].T @ rows[:, strip.start :]

        each(multiply, spans(0, len(self._upper), _HEIGHT))


def symmetric_scaled(matrix: Floats, weights: Floats) -> Floats:
    """Scale the rows and columns of the upper triangle, and mirror it, in place."""

    def fill(rows: slice) -> None:
        strip = matrix[rows, rows.start :]
        strip *= np.outer(weights[rows], weights[rows.start :])
        square = matrix[rows, rows]
        mirrored = np.where(np.tri(len(square), dtype=bool), square.T, square)
        matrix[rows.start :, rows], matrix[rows, rows] = strip.T, mirrored

    each(fill, spans(0, len(matrix), _MIRRORED_HEIGHT))
    return matrix
