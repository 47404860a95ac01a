"""S from one pass over the samples, for when they outnumber the genes."""

import numpy as np

from gradspca._progress import Report
from gradspca.covariance._given import GivenCovariance
from gradspca.covariance._operator import Covariance
from gradspca.data._moments import Moments, Scaling, allowing_non_finite
from gradspca.data._reader import Reader
from gradspca.linalg._arrays import Device, Indices
from gradspca.linalg._threads import each
from gradspca.linalg._tiled import spans, strip_height

_HEIGHT = strip_height(None)


class Scatter:
    """The upper half of the sums of products about the means, and the `moments` of all genes."""

    def __init__(self, reader: Reader, report: Report) -> None:
        p = len(reader.genes)
        self._upper, self.moments = np.zeros((p, p)), Moments(0, np.zeros(p), np.zeros(p))
        for span, batch in reader.batches():
            report("Reading samples", span.start / reader.n_samples)
            self._add(batch)

    def covariance(self, kept: Indices, scaling: Scaling, device: Device) -> Covariance:
        """S among some of the genes. It takes over the sums' memory, so ask only once."""
        size, matrix = len(kept), self._upper
        for rows in spans(0, size, _HEIGHT):
            later = slice(rows.start, size)
            strip = matrix[np.ix_(kept[rows], kept[later])] * scaling.weights[later]
            strip *= scaling.weights[rows, None]
            square = np.triu(strip[:, : len(strip)], k=1)
            # Exact variances keep ties between genes independent of rounding.
            strip[:, : len(strip)] = square + square.T + np.diag(scaling.variances[rows])
            matrix[rows, later] = strip
        for rows in spans(0, size, _HEIGHT):
            matrix[rows.stop : size, rows] = matrix[rows, rows.stop : size].T
        return GivenCovariance(matrix[:size, :size], device, scaling.unit)

    def _add(self, batch: Reader) -> None:
        self.moments, rows = batch.moments_after(self.moments)

        def multiply(strip: slice) -> None:
            with allowing_non_finite():
                self._upper[strip, strip.start :] += rows[:, strip].T @ rows[:, strip.start :]

        each(multiply, spans(0, len(self._upper), _HEIGHT))
