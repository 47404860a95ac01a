"""What the solvers ask of a covariance matrix."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import copy
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._types import Array, Device, Floats, Indices, Precision
from gradspca.covariance._scan import Pairs, Scan, gather, pairs_in_tile
from gradspca.linalg._arrays import (
    dense_on,
    device_for,
    device_of,
    index_for,
    joined,
    placed,
    precision_of,
    roundoff,
    to_device,
    to_host,
)
from gradspca.linalg._threads import inner_products, product
from gradspca.linalg._tiled import spans, tile_shape

Weights: TypeAlias = Any  # Rows of weights of the genes: a NumPy array, a CSR array or a tensor.

_GROUPS_PER_TRIP = 128


class Products(ABC):
    """Parts of S and products with it, which is all that a search for modules asks.

    Attributes:
        variances: The diagonal.
        device: Where blocks are returned.
    """

    variances: Floats
    device: Device

    def __len__(self) -> int:
        return len(self.variances)

    @property
    def tile_shape(self) -> tuple[int, int]:
        """The blocks in which a scan is fastest."""
        return tile_shape(self.device)

    def prepare(self, precision: Precision) -> None:  # noqa: B027
        """Build what `rough_block` keeps, before several threads ask for it."""

    @abstractmethod
    def rough_block(
        self, rows: Indices | slice, columns: Indices | slice, precision: Precision
    ) -> Array:
        """A fresh copy of part of S, computed in that precision."""

    def blocks(self, groups: list[Indices], precision: Precision) -> list[NDArray[Any]]:
        """S within each of some small groups of genes, on the host."""
        if self.device is None or not groups:
            return [self.rough_block(genes, genes, precision) for genes in groups]
        # The products between groups cost a device less than a trip for each group.
        found = []
        for some in (groups[span] for span in spans(0, len(groups), _GROUPS_PER_TRIP)):
            genes, ends = np.concatenate(some), np.cumsum([0, *map(len, some)])
            whole = self.rough_block(genes, genes, precision)
            flat = to_host(joined(whole[a:b, a:b].reshape(-1) for a, b in pairwise(ends)))
            parts = np.split(flat, np.cumsum(np.diff(ends) ** 2)[:-1])
            found += [part.reshape(len(x), -1) for part, x in zip(parts, some, strict=True)]
        return found

    def rough_product(self, weights: Weights) -> Array:
        """`weights @ S`, in their precision. Only the rows of S that they use are made."""
        weights, precision = sp.csc_array(placed(weights, None)), precision_of(weights)
        used = np.flatnonzero(np.diff(weights.indptr))
        total = to_device(np.zeros(weights.shape, precision), self.device)
        for span in spans(0, len(used), self.tile_shape[0]):
            rows = self.rough_block(used[span], slice(None), precision)
            total += to_device(weights[:, used[span]].toarray(), self.device) @ rows
        return total


class Covariance(Products):
    """The matrix S divided by `unit`, so that no entry exceeds 1 in size whatever its scale."""

    unit: float

    @property
    def nbytes(self) -> int:
        """The memory that it takes, besides the data as it came."""
        return 0

    def for_size(self, n_genes: int) -> "Covariance":
        """The same operator, on the host if work on so many genes is faster there."""
        if device_for(n_genes, self.device) is self.device:
            return self
        twin = copy(self)
        twin.device = None
        return twin

    def hold(self, features: Indices) -> None:
        """Get ready for many questions about these features."""

    def pairs_above(self, scan: Scan) -> Pairs:
        """The large entries off the diagonal."""
        (height, width), p = self.tile_shape, len(self)
        self.prepare(scan.precision)

        def scan_strip(rows: slice) -> Iterable[Pairs]:
            for columns in spans(rows.start, p, width):
                tile = self.rough_block(rows, columns, scan.precision)
                yield pairs_in_tile(tile, rows.start, columns.start, scan.floor, scan.box)

        return gather(scan_strip, spans(0, p, height), scan, self.device)

    @abstractmethod
    def block(self, features: Indices, precision: Precision = np.float64) -> Array:
        """A fresh copy of S among these features, computed in float64 and then rounded."""

    def rough_times(self, rows: Indices, columns: Indices, vectors: Array) -> Array:
        """That part times some vectors, in their precision."""
        return self.rough_block(rows, columns, precision_of(vectors)) @ vectors

    @abstractmethod
    def rough_error(self, precision: Precision) -> float:
        """The most by which an entry of `rough_block` can be wrong, after two more roundings."""

    def block_error(self, precision: Precision) -> float:
        """The same for `block`."""
        return self.rough_error(np.float64) + 4 * roundoff(precision)

    @abstractmethod
    def compress(self, features: Indices, vectors: Floats) -> Floats:
        """V'SV in float64, for vectors that are zero outside these features."""

    @abstractmethod
    def without(self, features: Indices, basis: Floats) -> "Covariance":
        """P S P, where P projects out an orthonormal basis that is zero outside these features."""

    @abstractmethod
    def principal_axes(self, d: int) -> Floats:
        """The leading d eigenvectors."""


class Root(Products):
    """S = Z Z', where Z holds the `genes` as rows. The `variances` are 1, or 0 for a row of 0."""

    def __init__(self, genes: Array, variances: Floats) -> None:
        self.genes, self.variances, self.device = genes, variances, device_of(genes)

    def rough_block(
        self, rows: Indices | slice, columns: Indices | slice, precision: Precision
    ) -> Array:
        genes = self.genes
        return genes[index_for(rows, genes)] @ genes[index_for(columns, genes)].T

    def rough_product(self, weights: Weights) -> Array:
        if sp.issparse(weights) and self.device is None:
            return (weights @ self.genes) @ self.genes.T
        weights = dense_on(self.device, weights)
        return product(self.genes, inner_products(self.genes, weights.T)).T
