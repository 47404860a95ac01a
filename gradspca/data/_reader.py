"""The reader of standardised blocks.

Moments, covariances and scores all take their numbers from `Reader.block`, so a change to the
values of a gene is made there. Only a Dask array is cut into blocks elsewhere: on its workers.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gradspca.data._matrix import ALL, Matrix, Order, dense_block, gene_columns
from gradspca.data._moments import (
    Moments,
    Scaling,
    allowing_non_finite,
    centre,
    pooled,
    side_by_side,
)
from gradspca.data._stored import Stored, in_blocks
from gradspca.linalg._arrays import Array, Floats, Indices
from gradspca.linalg._threads import bands, each

_BAND_ENTRIES = 2**18  # Fewer would spend their time in slicing sparse rows.


@dataclass(frozen=True)
class Reader:
    """Z = (values[:, genes] - means) * weights, made a block at a time and in float64.

    Without `means` or `weights`, that step is left out.
    """

    values: Matrix | Stored
    genes: Indices
    means: Floats | None = None
    weights: Floats | None = None

    @property
    def n_samples(self) -> int:
        """The number of rows."""
        return int(self.values.shape[0])

    def scaled(self, scaling: Scaling, kept: Indices | slice = ALL) -> "Reader":
        """The reader of some of the genes, under their scaling."""
        return Reader(self.values, self.genes[kept], scaling.means, scaling.weights)

    def block(
        self, kept: Indices | slice = ALL, samples: slice = ALL, order: Order = "F"
    ) -> Floats:
        """A fresh copy of part of Z, for values in memory."""
        block = dense_block(self.values, self.genes[kept], samples, order)
        return np.asarray(self.standardise(block, kept))

    def standardise(self, block: Array, kept: Indices | slice = ALL) -> Array:
        """Turn values into Z: in place for NumPy, and lazily for Dask."""
        if self.means is not None:
            block -= self.means[kept]
        if self.weights is not None:
            block *= self.weights[kept]
        return block

    def batches(self) -> Iterator[tuple[slice, "Reader"]]:
        """Consecutive runs of samples, each in memory and few enough to be made dense."""
        values, genes = self.values, self.genes
        if getattr(values, "format", None) == "csc":
            values, genes = gene_columns(values, genes), np.arange(len(genes))
        for span, rows in in_blocks(values).blocks():
            yield span, replace(self, values=rows, genes=genes)

    def moments(self) -> Moments:
        """Those of values in memory."""
        parts = bands(len(self.genes), self.n_samples)
        return side_by_side(each(lambda band: centre(self.block(band)), parts))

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

    def times(self, vectors: Floats) -> Floats:
        """Z @ vectors, wherever the values are."""
        values: Array = self.values
        if getattr(values, "is_remote", False):
            return np.asarray((self.standardise(values.dense(self.genes)) @ vectors).compute())
        scores = np.empty((self.n_samples, vectors.shape[1]))
        for span, batch in self.batches():
            scores[span] = batch._times_in_memory(vectors)
        return scores

    def _times_in_memory(self, vectors: Floats) -> Floats:
        def multiply(band: slice) -> Floats:
            with allowing_non_finite():
                return self.block(ALL, band, "C") @ vectors

        return np.concatenate(each(multiply, bands(self.n_samples, len(self.genes), _BAND_ENTRIES)))


def standardised(values: Matrix, genes: Indices, scale: bool = True) -> tuple[Reader, Scaling]:
    """The reader of these genes under their own moments. With `scale`, Z'Z holds correlations."""
    reader = Reader(values, genes)
    scaling = Scaling.of(reader.moments(), scale)
    return reader.scaled(scaling), scaling
