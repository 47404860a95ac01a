"""S from one pass over the samples, for when they outnumber the genes."""

from functools import partial

import numpy as np

from gradspca._progress import Report
from gradspca.covariance._given import GivenCovariance
from gradspca.covariance._operator import Covariance
from gradspca.data._moments import Matrix, Moments, Scaling, as_dense, gene_columns
from gradspca.data._stored import Stored
from gradspca.linalg._arrays import Device, Floats, Indices
from gradspca.linalg._threads import bands, each
from gradspca.linalg._tiled import spans, strip_height

_HEIGHT = strip_height(None)
_BAND_ENTRIES = 2**18
# Values that are not finite show in the moments, and are named afterwards.
_quietly = partial(np.errstate, over="ignore", invalid="ignore")


class Scatter:
    """Sums of products about the first block's mean, so that a large mean costs no digits."""

    def __init__(self, values: Stored, genes: Indices, report: Report) -> None:
        self._n, p = values.shape[0], len(genes)
        self._upper, self._sums = np.zeros((p, p)), np.zeros(p)
        for span, block in values.blocks():
            report("Reading samples", span.start / self._n)
            with _quietly():
                if not span.start:
                    self._begin(as_dense(gene_columns(block, genes)))
                self._add(block, genes)
        del self._rows

    @property
    def moments(self) -> Moments:
        """Those of all genes."""
        with _quietly():
            squares = np.maximum(self._upper.diagonal() - self._sums**2 / self._n, 0)
            means = self._origin + self._sums / self._n
            return Moments.measured(means, np.sqrt(squares / (self._n - 1)))

    def covariance(self, kept: Indices, scaling: Scaling, device: Device) -> Covariance:
        """S among some of the genes. It takes over the sums' memory, so ask only once."""
        size, matrix = len(kept), self._upper
        shifts = self._sums[kept] * scaling.weights / np.sqrt(self._n)
        for rows in spans(0, size, _HEIGHT):
            later = slice(rows.start, size)
            strip = matrix[np.ix_(kept[rows], kept[later])] * scaling.weights[later]
            strip *= scaling.weights[rows, None]
            strip -= np.outer(shifts[rows], shifts[later])
            square = np.triu(strip[:, : len(strip)], k=1)
            # Exact variances keep ties between genes independent of rounding.
            strip[:, : len(strip)] = square + square.T + np.diag(scaling.variances[rows])
            matrix[rows, later] = strip
        for rows in spans(0, size, _HEIGHT):
            matrix[rows.stop : size, rows] = matrix[rows, rows.stop : size].T
        return GivenCovariance(matrix[:size, :size], device, scaling.unit)

    def _begin(self, first: Floats) -> None:
        # Measured from its first value, a constant gene is exactly zero.
        self._rows = np.subtract(first, first[0], order="C")
        self._origin = first[0] + self._rows.mean(axis=0)

    def _add(self, block: Matrix, genes: Indices) -> None:
        rows = self._rows[: block.shape[0]]

        def shift(band: slice) -> Floats:
            with _quietly():
                part = as_dense(gene_columns(block[band], genes))
                return np.asarray(np.subtract(part, self._origin, out=rows[band]).sum(axis=0))

        def multiply(strip: slice) -> None:
            with _quietly():
                self._upper[strip, strip.start :] += rows[:, strip].T @ rows[:, strip.start :]

        self._sums += np.sum(each(shift, bands(len(rows), len(genes), _BAND_ENTRIES)), axis=0)
        each(multiply, spans(0, len(genes), _HEIGHT))
