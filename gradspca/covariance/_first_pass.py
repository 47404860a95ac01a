"""The first pass over the samples, which forms S if they outnumber the genes."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from gradspca._arguments import require_room
from gradspca._messages import term
from gradspca._progress import ProgressCallback
from gradspca._types import Array, Device, Floats, Matrix
from gradspca.covariance._given import GivenCovariance
from gradspca.covariance._operator import Covariance
from gradspca.covariance._sampled import sampled_covariance
from gradspca.covariance._screen import MOST_HELD
from gradspca.covariance._sparse_products import canonical, compiled
from gradspca.data._matrix import gene_columns
from gradspca.data._moments import Moments, allowing_non_finite, centre, pooled
from gradspca.data._reader import Reader, Standardised
from gradspca.data._stored import Stored
from gradspca.linalg._arrays import cast, device_of, like, to_device, to_host
from gradspca.linalg._threads import each
from gradspca.linalg._tiled import spans, strip_height

MakeCovariance: TypeAlias = Callable[[Standardised, Device], Covariance]
_HEIGHT = strip_height(None)
_BYTES_PER_BATCH_ENTRY = 32  # As read, as float64, and as much again to spare.
_LEAST_COMPILED = 3e11  # Samples times genes squared. Less takes no longer than compiling.
_MOST_PENDING = 128
_MIRRORED_HEIGHT = 64  # So that a strip stays in the cache while it is transposed.


def first_pass(
    reader: Reader, max_bytes: float, on_progress: ProgressCallback, device: Device = None
) -> tuple[Matrix, Moments, MakeCovariance]:
    """The values as they are best read from now on, their moments, and what makes S of some genes.

    S is formed if it is the smaller and fits. Otherwise the samples are held in memory.
    """
    values, p = reader.values, len(reader.genes)
    if reader.is_remote:
        from gradspca.covariance._distributed import DistributedCovariance

        return values, reader.moments(), DistributedCovariance
    is_too_long = isinstance(values, Stored) and values.nbytes > max_bytes
    if reader.n_samples > p and 8 * p**2 <= max_bytes * (1 if is_too_long else MOST_HELD):
        scatter = Scatter(reader, on_progress, device, max_bytes)
        return values, scatter.moments, scatter.covariance
    if isinstance(values, Stored):
        n, most = reader.n_samples, int((max_bytes / 8) ** 0.5)
        what = "A fit from a file holds either the samples or the covariance of the genes, and that"
        remedy = f"fit at most {min(most, n - 1):,} genes, chosen with {term('mask')}"
        require_room(min(values.nbytes, 8 * p**2 if n > p else np.inf), max_bytes, what, remedy)
        values = values.load()
    values = sp.csc_array(values) if sp.issparse(values) else values
    moments = Reader(values, reader.genes).moments()
    return values, moments, partial(sampled_covariance, max_bytes=max_bytes)


class Scatter:
    """The upper half of the sums of products about the means, and the `moments` of all genes."""

    def __init__(
        self, reader: Reader, on_progress: ProgressCallback, device: Device, max_bytes: float
    ) -> None:
        self._genes, p = reader.genes, len(reader.genes)
        self.moments = Moments(0, np.zeros(p), np.zeros(p))
        self._upper = to_device(np.zeros((p, p)), device)
        self._is_long = reader.n_samples * p**2 >= _LEAST_COMPILED
        self._pending: list[tuple[Floats, float]] = []
        entries = int(max(max_bytes - 8 * p**2, max_bytes / 10) / _BYTES_PER_BATCH_ENTRY)
        for span, batch in reader.batches(max(entries // max(reader.values.shape[1], 1), _HEIGHT)):
            on_progress("Reading samples", span.start / reader.n_samples)
            if device is not None:
                self._add_on(device, batch)
            elif not self._add_sparse(batch):
                self.moments, rows = batch.moments_after(self.moments)
                self._add(rows, rows)
        self._settle()
        self._upper = to_host(self._upper)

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

    def _add(self, left: Array, right: Array) -> None:
        def multiply(strip: slice) -> None:
            with allowing_non_finite():
                self._upper[strip, strip.start :] += left[:, strip].T @ right[:, strip.start :]

        device = device_of(left)
        each(multiply, spans(0, len(self._upper), strip_height(device)), device)

    def _add_on(self, device: Device, batch: Reader) -> None:
        """The values travel as they are, and are made dense and centred there."""
        values = gene_columns(batch.values, batch.genes)
        if sp.issparse(values):
            block = cast(to_device(canonical(values), device).to_dense(), np.float64)
        else:
            is_single = values.dtype == np.float32
            block = to_device(np.asarray(values, np.float32 if is_single else float), device)
            block = cast(block, np.float64) if is_single else block.clone()
        self._pool(centre(block))
        self._add(block, block)

    def _add_sparse(self, batch: Reader) -> bool:
        loops = compiled() if self._is_long and sp.issparse(batch.values) else None
        own = loops and loops.added_to(self._upper, gene_columns(batch.values, batch.genes))
        if own:
            self._pending.append((own.means[None], -own.count))
            self._pool(own)
        return bool(own)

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
