"""S from sums over batches of samples, of which only one is held at a time."""

import numpy as np
import scipy.sparse as sp

from gradspca._progress import ProgressCallback
from gradspca._types import Array, Device, Floats, Precision
from gradspca.covariance._given import GivenCovariance
from gradspca.covariance._operator import Covariance
from gradspca.covariance._sparse_products import compiled
from gradspca.data._matrix import gene_columns
from gradspca.data._moments import Moments, allowing_non_finite, centre, pooled
from gradspca.data._on_device import on_device
from gradspca.data._reader import Reader, Standardised
from gradspca.linalg._arrays import (
    cast,
    device_of,
    like,
    precision_of,
    set_diagonal,
    submatrix,
    to_device,
    zeros,
)
from gradspca.linalg._threads import each
from gradspca.linalg._tiled import fill_symmetric, strip_height, upper_tiles

_BYTES_PER_BATCH_ENTRY = 32  # As read, as float64, and as much again to spare.
LEAST_COMPILED = 3e11  # Samples times genes squared. Less takes no longer than compiling.
_MOST_PENDING = 128
_MOST_DIGITS = 12  # Before or after the point.


class Scatter:
    """The upper half of the sums of products about the means, and the `moments` of all genes.

    The moments are in float64, whatever the precision of the products.
    """

    def __init__(
        self,
        reader: Reader,
        on_progress: ProgressCallback,
        device: Device,
        max_bytes: float,
        precision: Precision = np.float64,
    ) -> None:
        self._genes, n, p = reader.genes, reader.n_samples, len(reader.genes)
        self.moments = Moments(0, np.zeros(p), np.zeros(p))
        self._pending: list[tuple[Floats, float]] = []
        self._is_long = n * p**2 >= LEAST_COMPILED
        self._upper = zeros((p, p), to_device(np.zeros(0, precision), device))
        if device is None:
            entries = int(
                max(max_bytes - self._upper.nbytes, max_bytes / 10) / _BYTES_PER_BATCH_ENTRY
            )
            height = max(entries // max(reader.values.shape[1], 1), strip_height(None))
            for span, batch in reader.batches(height):
                on_progress("Reading samples", span.start / n)
                self._add_batch(batch)
        else:
            for span, block in on_device(reader.values, device).dense_blocks(self._genes):
                on_progress("Reading samples", span.start / n)
                self._add_block(block)
        self._settle()

    def covariance(self, reader: Standardised, device: Device) -> Covariance:
        """S among some of the genes. It takes over the sums' memory, so ask only once."""
        kept, matrix = np.searchsorted(self._genes, reader.genes), self._upper
        if len(kept) < len(matrix) and device is not None:
            matrix = submatrix(matrix, kept, kept)
        elif len(kept) < len(matrix):
            matrix = matrix[: len(kept), : len(kept)]
            for row, gene in enumerate(kept):
                matrix[row] = self._upper[gene, kept]
        self._upper = matrix
        if (shifts := self.moments.means[kept] - reader.means).any():  # It may centre elsewhere.
            self._pending.append((shifts[None], self.moments.count))
            self._settle()
        symmetric_scaled(matrix, reader.weights)
        # Exact variances keep ties between genes independent of rounding.
        set_diagonal(matrix, like(reader.variances, matrix))
        return GivenCovariance(matrix, device, reader.unit)

    def _add(self, left: Array, right: Array) -> None:
        def multiply(place: tuple[slice, slice]) -> None:
            with allowing_non_finite():
                self._upper[place] += left[:, place[0]].T @ right[:, place[1]]

        device = device_of(left)
        each(multiply, upper_tiles(len(self._upper), device), device)

    def _add_block(self, block: Array) -> None:
        """On a device."""
        block = cast(block, np.float64) if precision_of(block) is np.float32 else block.clone()
        self._pool(centre(block))
        block = cast(block, precision_of(self._upper))
        self._add(block, block)

    def _add_batch(self, batch: Reader) -> None:
        loops = compiled() if self._is_long and sp.issparse(batch.values) else None
        if own := loops and loops.added_to(self._upper, gene_columns(batch.values, batch.genes)):
            self._pool(own)
        else:
            self.moments, rows = batch.moments_after(self.moments, precision_of(self._upper))
            self._add(rows, rows)

    def _pool(self, own: Moments) -> None:
        self.moments, between = pooled([self.moments, own])
        self._pending.append((between, 1))
        if len(self._pending) >= _MOST_PENDING:
            self._settle()

    def _settle(self) -> None:
        """Add the weighted products of the few rows that centring leaves, in one pass over S."""
        if self._pending:
            left = np.concatenate([rows for rows, _ in self._pending])
            with allowing_non_finite():
                right = np.concatenate([rows * weight for rows, weight in self._pending])
                self._add(like(left, self._upper), like(right, self._upper))
            self._pending.clear()


def fits_float32(reader: Standardised) -> bool:
    """Whether the products of its values stay within that range."""
    return bool(np.abs(np.log10(reader.weights)).max() < _MOST_DIGITS)


def symmetric_scaled(matrix: Array, weights: Floats) -> Array:
    """Scale the rows and columns of the upper half, and mirror it, in place."""
    with allowing_non_finite():
        factors = like(weights, matrix)

    def tile_of(rows: slice, columns: slice) -> Array:
        with allowing_non_finite():
            tile = matrix[rows, columns] * factors[rows, None]
            tile *= factors[columns]
        return tile

    fill_symmetric(matrix, tile_of)
    return matrix
