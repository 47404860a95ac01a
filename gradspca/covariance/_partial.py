"""Partial correlations: what is left of S once some scores are regressed out of every gene.

With L the covariances of the genes with an orthonormal basis of those scores, that is S - L'L,
scaled to a unit diagonal. The samples are never changed, so sparse ones stay sparse.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradspca.covariance._operator import Covariance
from gradspca.covariance._sampled import DenseCovariance
from gradspca.data._matrix import ALL
from gradspca.linalg._arrays import (
    Array,
    Floats,
    Indices,
    Precision,
    index_for,
    namespace,
    roundoff,
    to_device,
    to_host,
)
from gradspca.linalg._largest import largest_in_rows
from gradspca.linalg._threads import bands, each

_LEAST_ROUNDINGS = 2000  # A gene with less variance left than so many is used up, and links none.


@dataclass(frozen=True)
class PartialCorrelations:
    """Those of a correlation matrix.

    Attributes:
        covariance: S.
        removed: L, with a row for each score, in the precision that is used throughout.
        variances: The share of each gene's variance that is left.
    """

    covariance: Covariance
    removed: NDArray[Any]
    variances: Floats

    @classmethod
    def given(
        cls, covariance: Covariance, removed: Floats, precision: Precision
    ) -> "PartialCorrelations":
        """With these rows of L."""
        covariance.prepare(precision)
        variances = covariance.variances - (removed**2).sum(axis=0)
        return cls(covariance, removed.astype(precision), variances)

    def __len__(self) -> int:
        return len(self.variances)

    @property
    def scales(self) -> NDArray[Any]:
        """What brings each gene's residual to length 1, or 0 if it is used up."""
        is_left = self.variances > _LEAST_ROUNDINGS * roundoff(self._precision)
        return np.asarray(np.where(is_left, self.variances, np.inf) ** -0.5, self._precision)

    def without(self, covariances: NDArray[Any]) -> "PartialCorrelations":
        """Less one more score of length 1, given by its covariance with each gene's residual."""
        removed = np.vstack([self.removed, covariances], dtype=self._precision)
        return replace(self, removed=removed, variances=self.variances - covariances**2)

    def covariances(self, genes: Indices, weights: NDArray[Any]) -> NDArray[Any]:
        """Those of every residual with each weighted sum of the residuals of these genes."""
        weights = weights.astype(self._precision, copy=False)
        whole = self.covariance.rough_combination(genes, weights)
        return np.asarray(whole - (weights @ self.removed[:, genes].T) @ self.removed)

    def block(self, genes: Indices) -> Floats:
        """The partial correlations among some genes that are not used up."""
        block = to_host(self.covariance.rough_block(genes, genes, self._precision))
        removed, scales = self.removed[:, genes], self.scales[genes]
        block = ((block - removed.T @ removed) * np.outer(scales, scales)).astype(np.float64)
        np.fill_diagonal(block, 1)
        return np.asarray(((block + block.T) / 2).clip(-1, 1))

    def nearest(self, genes: Indices, count: int) -> tuple[Indices, NDArray[Any]]:
        """The others that correlate most with each of these, and their residuals' covariances."""
        strip_of, scales = self._strips(), self.scales

        def search(band: slice) -> tuple[Indices, NDArray[Any]]:
            rows = genes[band]
            strip = strip_of(rows)
            strip[index_for(np.arange(len(rows)), strip), index_for(rows, strip)] = -1
            return largest_in_rows(strip, count)

        found = each(search, bands(len(genes), 1, self.covariance.tile_shape[0]))
        near, values = (np.concatenate(part) for part in zip(*found, strict=True))
        return near, values / np.where(scales > 0, scales, np.inf)[near]

    @property
    def _precision(self) -> Precision:
        return np.float32 if self.removed.dtype == np.float32 else np.float64

    def _strips(self) -> Callable[[Indices], Array]:
        """What gives some rows of S - L'L, with only its columns scaled."""
        covariance, precision = self.covariance, self._precision
        removed = to_device(np.ascontiguousarray(self.removed.T), covariance.device)
        scales = to_device(self.scales, covariance.device)
        if isinstance(covariance, DenseCovariance):
            # One product, and no further pass over its result.
            xp, root = namespace(removed), covariance.root(precision)
            right = xp.concat([root, removed], axis=1)
            right *= scales[:, None]

            def from_root(rows: Indices) -> Array:
                places = index_for(rows, root)
                return xp.concat([root[places], -removed[places]], axis=1) @ right.T

            return from_root

        def from_rows(rows: Indices) -> Array:
            strip = covariance.rough_block(rows, ALL, precision)
            strip -= removed[index_for(rows, removed)] @ removed.T
            strip *= scales
            return strip

        return from_rows
