"""The correlations that `preservation` asks for, from the samples or from the matrix of all genes.

With many samples, forming that matrix once takes less time than adding up each random set's genes.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._options import Options
from gradspca._progress import ignore_progress
from gradspca._types import Floats, Indices, Precision
from gradspca.covariance._given import GivenCovariance
from gradspca.covariance._scatter import LEAST_COMPILED, Scatter, fits_float32
from gradspca.covariance._screen import MOST_HELD
from gradspca.covariance._sparse_products import compiled
from gradspca.data._matrix import ALL, by_gene, gene_columns
from gradspca.data._reader import Reader
from gradspca.linalg._threads import bands, each
from gradspca.modules.search._correlated import LITTLE_LEFT
from gradspca.modules.search._membership import Membership
from gradspca.modules.search._residuals import Residuals

_BAND_ENTRIES = 2**21  # Sums of genes are faster in long rows, as long as these stay in the cache.
_LONGEST_ROW = 512
# The cost of one term of the matrix, in terms of a sum of genes.
_DENSE_COST, _SPARSE_COST = 1 / 8, 4
_MAX_BYTES = Options.max_memory_gb * 1e9


class FromSamples:
    """For `residuals` of length 1, of which some genes are `members`."""

    def __init__(self, residuals: Residuals, members: Indices) -> None:
        self._residuals, self._members = residuals, members
        own = residuals.only(members)
        values = by_gene(gene_columns(own.reader.values, own.reader.genes))
        self._own = replace(
            own, reader=replace(own.reader, values=values, genes=np.arange(len(members)))
        )

    def among(self, genes: Indices) -> Floats:
        """The correlations of some members."""
        units = self._own.unit_rows(np.searchsorted(self._members, genes))
        return units @ units.T

    def membership(self, weights: sp.csr_array) -> Membership:
        """For modules by genes."""
        return Membership.of(weights, self._residuals)

    def squares(self, sets: list[Indices], signs: list[Floats], precision: Precision) -> Floats:
        """The square of each signed sum of genes, for one module after another."""
        residuals, sets = self._residuals, list(sets)
        if sum(x.size for x in sets) < len(residuals.reader.genes):
            used = np.unique(np.concatenate(sets, axis=None))
            residuals, sets = residuals.only(used), [np.searchsorted(used, x) for x in sets]
        p = len(residuals.reader.genes)
        sums = _signed_sums(sets, signs, p, precision)

        def of_band(batch: Reader, basis: Floats, samples: slice) -> Floats:
            genes = np.empty((p, samples.stop - samples.start), precision)
            # Sparse rows are slow to cut by gene.
            for band in [ALL] if sp.issparse(batch.values) else bands(*genes.shape):
                block = batch.block(band, samples).T
                genes[band] = block - effects[band] @ basis[samples].T if basis.size else block
            return np.concatenate(each(lambda x: _squared_lengths(x @ genes), sums), dtype=float)

        effects, total = residuals.effects.T, np.zeros(sum(map(len, sets)))
        for span, batch in residuals.reader.batches():
            parts = bands(batch.n_samples, p, min(_BAND_ENTRIES, _LONGEST_ROW * p))
            total += sum(each(partial(of_band, batch, residuals.basis[span]), parts))
        return total


@dataclass(frozen=True)
class FromMatrix:
    """The same from the correlations of all genes."""

    matrix: NDArray[Any]
    n_free: int

    @classmethod
    def of(cls, residuals: Residuals) -> "FromMatrix":
        """In one pass over the samples."""
        reader, effects = residuals.reader, residuals.effects
        # Float32 would lose what covariates leave of a gene, or the squares of extreme values.
        is_safe = reader.variances.max() < 1 / LITTLE_LEFT and fits_float32(reader)
        precision: Precision = np.float32 if is_safe else np.float64
        as_given = Reader(reader.values, reader.genes)
        scatter = Scatter(as_given, ignore_progress, None, _MAX_BYTES, precision)
        covariance = scatter.covariance(reader, None)
        assert isinstance(covariance, GivenCovariance)
        matrix = covariance.matrix
        for band in bands(len(matrix), len(matrix)):
            matrix[band] -= effects[:, band].T @ effects
        np.fill_diagonal(matrix, 1)
        return cls(matrix, residuals.n_free)

    def among(self, genes: Indices) -> Floats:
        """As in `FromSamples`."""
        return self.matrix[np.ix_(genes, genes)].astype(np.float64)

    def membership(self, weights: sp.csr_array) -> Membership:
        """As in `FromSamples`."""
        used = np.unique(weights.indices)
        return Membership(weights.toarray(), weights[:, used] @ self.matrix[used], self.n_free)

    def squares(self, sets: list[Indices], signs: list[Floats], _: Precision) -> Floats:
        """As in `FromSamples`, with sums that are always in float64."""

        def of_module(module: int) -> Floats:
            own, (count, m) = signs[module], sets[module].shape
            # With each set in order, its entries are read in the order of their storage.
            order = np.argsort(sets[module], axis=1)
            genes, own = np.take_along_axis(sets[module], order, 1).astype(np.intp), own[order]
            totals, starts = np.zeros(count), genes * len(self.matrix)
            for place in range(m - 1):
                entries = self.matrix.take(starts[:, place, None] + genes[:, place + 1 :])
                totals += own[:, place] * np.vecdot(entries, own[:, place + 1 :])
            return np.asarray(m + 2 * totals)

        return np.concatenate(each(of_module, range(len(sets))))


def set_correlations(
    residuals: Residuals, modules: list[Indices], n_draws: int
) -> FromSamples | FromMatrix:
    """Whichever is faster for so many random sets of each module's size."""
    values, n, p = residuals.reader.values, residuals.reader.n_samples, len(residuals.reader.genes)
    members = np.concatenate(modules)
    saved = n_draws * (n - p) * len(members)
    cost = _DENSE_COST
    if sp.issparse(values) and n * p**2 >= LEAST_COMPILED and saved > 0 and compiled():
        cost = min(cost, _SPARSE_COST * (values.nnz / n / p) ** 2)
    if cost * n * p**2 / 2 < saved and 8 * p**2 <= MOST_HELD * _MAX_BYTES:
        return FromMatrix.of(residuals)
    return FromSamples(residuals, np.unique(members))


def _signed_sums(
    sets: list[Indices], signs: list[Floats], n_genes: int, precision: Precision
) -> list[sp.csr_array]:
    """For each module, sets by genes."""

    def of_module(module: int) -> sp.csr_array:
        genes, (count, m) = sets[module], sets[module].shape
        entries = np.tile(signs[module].astype(precision), count)
        starts = m * np.arange(count + 1, dtype=genes.dtype)
        return sp.csr_array((entries, genes.ravel(), starts), (count, n_genes))

    return each(of_module, range(len(sets)))


def _squared_lengths(rows: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.vecdot(rows, rows))
