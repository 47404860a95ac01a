"""Partial correlations: what is left of S once some scores are regressed out of every gene.

With L the covariances of the genes with an orthonormal basis of those scores, that is S - L'L,
scaled to a unit diagonal. The samples are never changed, so sparse ones stay sparse.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._types import Array, Device, Floats, Indices, Mask, Precision
from gradspca.covariance._given import GivenCovariance, cache_if_faster, is_worth_forming
from gradspca.covariance._nearest import (
    Neighbours,
    nearest_by_half,
    nearest_by_rows,
    nearest_on_device,
)
from gradspca.covariance._operator import Products, Root, Weights
from gradspca.covariance._rare_genes import RootWithRareGenes
from gradspca.linalg._arrays import (
    columns_scaled,
    dense_on,
    joined,
    roundoff,
    to_device,
    to_host,
)
from gradspca.linalg._threads import Result, each
from gradspca.linalg._tiled import spans

_LEAST_ROUNDINGS = 2000  # A gene with less variance left than so many is used up, and links none.
_FEWEST_SHARED, _MOST_ROWS = 16, 64


@dataclass(frozen=True)
class PartialCorrelations:
    """Those of a correlation matrix.

    Attributes:
        covariance: S.
        removed: L, with a row for each score, in the precision that is used throughout.
        variances: The share of each gene's variance that is left.
    """

    covariance: Products
    removed: NDArray[Any]
    variances: Floats

    @classmethod
    def given(
        cls, covariance: Products, removed: Floats, precision: Precision
    ) -> "PartialCorrelations":
        """With these rows of L."""
        covariance.prepare(precision)
        variances = covariance.variances - (removed**2).sum(axis=0)
        return cls(covariance, removed.astype(precision), variances)

    def __len__(self) -> int:
        return len(self.variances)

    @property
    def precision(self) -> Precision:
        """That of all products."""
        return np.float32 if self.removed.dtype == np.float32 else np.float64

    @property
    def device(self) -> Device:
        """Where they are made."""
        return self.covariance.device

    @cached_property
    def scales(self) -> NDArray[Any]:
        """What brings each gene's residual to length 1, or 0 if it is used up."""
        is_left = self.variances > _LEAST_ROUNDINGS * roundoff(self.precision)
        return np.asarray(np.where(is_left, self.variances, np.inf) ** -0.5, self.precision)

    @cached_property
    def lengths(self) -> NDArray[Any]:
        """That of each gene's residual."""
        return np.asarray(np.sqrt(self.variances.clip(0), dtype=self.precision))

    def only(self, kept: Mask) -> "PartialCorrelations":
        """With all other genes as if used up."""
        return replace(self, variances=self.variances * kept)

    def without(self, correlations: NDArray[Any]) -> "PartialCorrelations":
        """Less some uncorrelated scores, each given as a row of its correlations with the genes."""
        rows = np.multiply(correlations, self.lengths, dtype=self.precision)
        variances = self.variances - np.einsum("ij,ij->j", rows, rows, dtype=float)
        return replace(self, removed=joined([self.removed, rows]), variances=variances)

    def on_device(self, weights: Weights) -> Array:
        """`weights` times the matrix. Both they and the result are where products are made."""
        if self._is_plain:
            return self.covariance.rough_product(weights)
        by_gene, scales = self._placed
        weights = columns_scaled(weights, scales)
        product = self.covariance.rough_product(weights)
        product -= (weights @ by_gene) @ by_gene.T
        product *= scales
        return product

    def times(self, weights: Weights) -> NDArray[Any]:
        """The same for weights on the host, where the result is too."""
        weights = weights.astype(self.precision, copy=False)
        if self.device is not None or not sp.issparse(weights):
            return to_host(self.on_device(dense_on(self.device, weights)))
        parts = self.each_band(lambda rows: self.on_device(weights[rows]), weights)
        return np.concatenate([self.removed[:0], *parts])

    def each_band(self, work: Callable[[slice], Result], weights: Weights) -> list[Result]:
        """`work` on bands of rows of the weights, which threads share. A device takes all."""
        count = weights.shape[0]
        number = 1 if count < _FEWEST_SHARED else 2 * -(-count // (2 * _MOST_ROWS))
        height = -(-count // (number if self.device is None else 1))
        return each(work, spans(0, count, max(height, 1)), self.device, fewest=2)

    def blocks(self, groups: list[Indices]) -> list[Floats]:
        """The partial correlations within each of some groups of genes that are not used up."""
        found = []
        for genes, block in zip(
            groups, self.covariance.blocks(groups, self.precision), strict=True
        ):
            removed, scales = self.removed[:, genes], self.scales[genes]
            block = ((block - removed.T @ removed) * np.outer(scales, scales)).astype(np.float64)
            np.fill_diagonal(block, 1)
            found.append(((block + block.T) / 2).clip(-1, 1))
        return found

    def nearest(self, count: int) -> Neighbours:
        """The others that correlate most with each gene."""
        covariance, size = self.covariance, len(self)

        def tile_of(rows: Indices | slice, columns: Indices | slice) -> Array:
            tile = covariance.rough_block(rows, columns, self.precision)
            return self._adjusted(tile, rows, columns)

        if self.device is not None:
            return nearest_on_device(tile_of, size, count, prod(covariance.tile_shape) // size + 1)
        searched = np.flatnonzero(self.scales)
        if isinstance(covariance, GivenCovariance):
            return nearest_by_rows(tile_of, searched, size, count)
        return nearest_by_half(tile_of, searched, size, count, covariance.tile_shape)

    def of_own_samples(self, genes: Array, max_bytes: float) -> "PartialCorrelations":
        """The same with nothing left to remove, given all samples of the genes at length 1."""
        covariance, precision = self.covariance, self.precision
        own: Products = Root(genes, (self.scales > 0).astype(float))
        is_formed = is_worth_forming(genes.shape[1], len(self), precision, max_bytes)
        if is_formed and isinstance(covariance, RootWithRareGenes):
            matrix = covariance.matrix(self._adjusted)
            np.fill_diagonal(matrix, own.variances)
            own = GivenCovariance(matrix, unit=1.0)
        own = cache_if_faster(own, genes.shape[1], precision, max_bytes)
        return PartialCorrelations.given(own, self.removed[:0], precision)

    def _adjusted(self, tile: Array, rows: Indices | slice, columns: Indices | slice) -> Array:
        """From a fresh part of S, in place."""
        if not self._is_plain:
            by_gene, scales = self._placed
            tile -= by_gene[rows] @ by_gene[columns].T
            tile *= scales[rows, None]
            tile *= scales[columns]
        return tile

    @cached_property
    def _is_plain(self) -> bool:
        return not len(self.removed) and np.array_equal(self.scales, self.covariance.variances > 0)

    @cached_property
    def _placed(self) -> tuple[Array, Array]:
        """The removed scores with a row for each gene, and the scales."""
        by_gene = np.ascontiguousarray(self.removed.T)
        return to_device(by_gene, self.device), to_device(self.scales, self.device)
