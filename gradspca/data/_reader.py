"""The reader of standardised blocks.

Moments, covariances and scores all take their numbers from `Reader.block`. The values may be in
memory, in a file or on Dask's workers.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gradspca._types import Array, Floats, Indices, Matrix
from gradspca.data._matrix import ALL, Order, dense_block, gene_columns
from gradspca.data._moments import Moments, allowing_non_finite, centre, concatenated, pooled
from gradspca.data._stored import in_blocks
from gradspca.linalg._threads import bands, each

_BAND_ENTRIES = 2**18  # Fewer would spend their time in slicing sparse rows.


@dataclass(frozen=True)
class Reader:
    """Some `genes` of a matrix of samples by genes, which may be `Stored`."""

    values: Matrix
    genes: Indices

    @property
    def n_samples(self) -> int:
        """The number of rows."""
        return int(self.values.shape[0])

    @property
    def is_remote(self) -> bool:
        """Whether the values are a Dask array."""
        return getattr(self.values, "is_remote", False)

    def block(self, kept: Indices | slice = ALL, samples: slice = ALL, order: Order = "F") -> Array:
        """A fresh float64 part, or a lazy one if remote. A file is read by its `batches`."""
        if self.is_remote:
            return self.values.dense(self.genes[kept])[samples]
        return dense_block(self.values, self.genes[kept], samples, order)

    def batches(self, most: int | None = None) -> Iterator[tuple[slice, "Reader"]]:
        """Consecutive runs of samples, in memory: few enough to be made dense, and at `most`."""
        values, genes = self.values, self.genes
        if getattr(values, "format", None) == "csc":
            values, genes = gene_columns(values, genes), np.arange(len(genes))
        stored = in_blocks(values)
        for span, rows in stored.blocks(min(most or stored.height, stored.height)):
            yield span, replace(self, values=rows, genes=genes)

    def detections(self) -> Indices:
        """For each gene, the number of samples in which it is not 0."""
        counts = np.zeros(len(self.genes), np.intp)
        for _, batch in self.batches():
            counts += np.ravel((gene_columns(batch.values, batch.genes) != 0).sum(axis=0))
        return counts

    def moments(self) -> Moments:
        """Those of all samples at once."""
        if self.is_remote:
            rows = self.values.each_chunk(centre, self.block())
            return pooled([concatenated(row) for row in rows])[0]
        parts = bands(len(self.genes), self.n_samples)
        return concatenated(each(lambda band: centre(self.block(band)), parts))

    def moments_after(self, before: Moments) -> tuple[Moments, Floats]:
        """Those of earlier samples and these, and rows R such that the scatter grows by R'R."""
        parts = bands(self.n_samples, len(self.genes), _BAND_ENTRIES)
        rows = np.empty((self.n_samples + len(parts) + 1, len(self.genes)))

        def measure(band: slice) -> Moments:
            block = self.block(ALL, band, "C")
            moments, rows[band] = centre(block), block
            return moments

        moments, rows[self.n_samples :] = pooled([before, *each(measure, parts)])
        return moments, rows

    def standardised(self, scale: bool, moments: Moments | None = None) -> "Standardised":
        """For correlations if `scale` is true, and else for covariances. A constant gene is 0."""
        moments = moments or self.moments()
        deviations = moments.deviations
        largest = 1.0 if scale else float(deviations.max()) or 1.0
        spread = np.where(deviations > 0, deviations if scale else largest, np.inf)
        weights = 1 / (spread * np.sqrt(max(moments.count - 1, 1)))
        variances = (deviations / spread) ** 2
        return Standardised(self.values, self.genes, moments.means, weights, variances, largest**2)

    def scores(self, center: Floats, weights: Floats) -> Floats:
        """(values - center) @ weights."""
        if self.is_remote:
            return np.asarray(((self.block() - center) @ weights).compute())

        def score(_: slice, block: Floats) -> Array:
            with allowing_non_finite():
                return (block - center) @ weights

        return np.concatenate([weights[:0], *self.each_band(score)])

    def each_band(
        self, work: Callable[[slice, Floats], Any], entries: int = _BAND_ENTRIES
    ) -> Iterator[Any]:
        """`work` on the rows and the values of each band of samples, in order."""
        for span, batch in self.batches():

            def on_band(band: slice, first: int = span.start, batch: Reader = batch) -> Any:
                rows = slice(first + band.start, first + band.stop)
                return work(rows, batch.block(ALL, band, "C"))

            yield from each(on_band, bands(batch.n_samples, len(batch.genes), entries))


@dataclass(frozen=True)
class Standardised(Reader):
    """Z = (values - means) * weights, with Z'Z = S / unit. The diagonal of that is `variances`."""

    means: Floats
    weights: Floats
    variances: Floats
    unit: float

    def block(self, kept: Indices | slice = ALL, samples: slice = ALL, order: Order = "F") -> Array:
        block = super().block(kept, samples, order)
        block -= self.means[kept]
        block *= self.weights[kept]
        return block


def unit_length(rows: Floats, centres: bool = True) -> Floats:
    """Each row with length 1, or 0 if it is constant."""
    reader = Reader(rows.T, np.arange(len(rows)))
    moments = reader.moments()
    if not centres:
        moments = moments.about(np.zeros(len(rows)))
    return np.asarray(reader.standardised(True, moments).block().T)
