"""The reader of standardised blocks.

Moments, covariances and scores all take their numbers from `Reader.block`. The values may be in
memory, in a file or on Dask's workers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._types import Array, Floats, Indices, Matrix, Precision
from gradspca.data._matrix import ALL, Order, by_gene, canonical, dense_block, gene_columns
from gradspca.data._moments import Moments, allowing_non_finite, centre, concatenated, pooled
from gradspca.data._stored import Stored, Work, in_blocks
from gradspca.linalg._arrays import device_of, joined, to_host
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

    def gene_rows(self, kept: Indices, samples: slice, precision: Precision) -> NDArray[Any]:
        """Such a block with a row for each gene, and rounded."""
        rows = np.empty((len(kept), len(range(self.n_samples)[samples])), precision)

        def fill(band: slice) -> None:
            rows[band] = self.block(kept[band], samples).T

        each(fill, bands(*rows.shape))
        return rows

    def batches(self, most: int | None = None) -> Iterator[tuple[slice, "Reader"]]:
        """Consecutive runs of samples, in memory: few enough to be made dense, and at `most`."""
        stored, genes = self._by_sample()
        for span, rows in stored.blocks(min(most or stored.height, stored.height)):
            yield span, replace(self, values=rows, genes=genes)

    def each_part(
        self, work: Work, shared: Sequence[Any] = (), by_sample: Sequence[Any] = ()
    ) -> Iterator[Any]:
        """As `Stored.each_part`, on the values as they came. Sparse ones stay sparse."""
        values, genes = self._by_sample()
        return values.each_part(work, genes, shared, by_sample)

    def of_samples(self, rows: Indices) -> Self:
        """Some samples in increasing order, in memory and quick to read by gene."""
        if len(rows) == self.n_samples and not isinstance(self.values, Stored):
            return replace(self, values=by_gene(self.values))
        values, genes = self._by_sample()
        values = by_gene(gene_columns(values.take(rows), genes))
        return replace(self, values=values, genes=np.arange(len(genes)))

    def detections(self) -> Indices:
        """For each gene, the number of samples in which it is not 0."""
        return to_host(sum(self.each_part(count_detections)))

    def moments(self) -> Moments:
        """Those of all samples at once."""
        if self.is_remote:
            rows = self.values.each_chunk(centre, self.block())
            return pooled([concatenated(row) for row in rows])[0]
        parts = bands(len(self.genes), self.n_samples)
        return concatenated(each(lambda band: centre(self.block(band)), parts))

    def moments_after(
        self, before: Moments, precision: Precision = np.float64
    ) -> tuple[Moments, NDArray[Any]]:
        """Those of earlier samples and these, and rows R such that the scatter grows by R'R."""
        parts = bands(self.n_samples, len(self.genes), _BAND_ENTRIES)
        rows = np.empty((self.n_samples + len(parts) + 1, len(self.genes)), precision)

        def measure(band: slice) -> Moments:
            block = self.block(ALL, band, "C")
            with allowing_non_finite():
                moments, rows[band] = centre(block), block
            return moments

        with allowing_non_finite():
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
        parts = list(self.each_part(_weighted_sums, (center, np.ascontiguousarray(weights))))
        return to_host(joined(parts)) if parts else weights[:0]

    def _by_sample(self) -> tuple[Stored, Indices]:
        if getattr(self.values, "format", None) == "csc":
            return in_blocks(gene_columns(self.values, self.genes)), np.arange(len(self.genes))
        return in_blocks(self.values), self.genes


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

    def scores(self, center: Floats, weights: Floats) -> Floats:
        scores = super().scores(self.means, weights * self.weights[:, None])
        scores -= center @ weights
        return scores


def count_detections(values: Matrix) -> Array:
    """For each column of a part."""
    if sp.issparse(values):
        rows = canonical(values)
        genes = rows.indices if rows.data.all() else rows.indices[rows.data != 0]
        return np.bincount(genes, minlength=rows.shape[1])
    return (values != 0).sum(axis=0)


def centred(values: Matrix, center: Array, order: Order = "C") -> Array:
    """A dense part less its `center`, in float64."""
    if device_of(values) is not None:
        return values - center
    block = np.array(values, float, order=order)
    block -= center
    return block


def _weighted_sums(values: Matrix, center: Array, weights: Array) -> Array:
    with allowing_non_finite():
        if sp.issparse(values):
            return values @ weights - center @ weights
        return centred(values, center) @ weights


def unit_length(rows: Floats, centres: bool = True) -> Floats:
    """Each row with length 1, or 0 if it is constant."""
    reader = Reader(rows.T, np.arange(len(rows)))
    moments = reader.moments()
    if not centres:
        moments = moments.about(np.zeros(len(rows)))
    return np.asarray(reader.standardised(True, moments).block().T)
