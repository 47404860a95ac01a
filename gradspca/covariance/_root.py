"""Correlations from genes that are held at length 1, as they are and where they are."""

from dataclasses import dataclass

import scipy.sparse as sp

from gradspca.covariance._operator import Weights
from gradspca.linalg._arrays import (
    Array,
    Device,
    Floats,
    Indices,
    Precision,
    device_of,
    index_for,
    to_device,
)
from gradspca.linalg._threads import inner_products, product
from gradspca.linalg._tiled import tile_shape


@dataclass(frozen=True)
class Root:
    """S = Z Z', where Z holds the `genes` as rows. The `variances` are 1, or 0 for a row of 0.

    Attributes:
        by_sample: Z' as a copy, if there is one. Products with few rows are then twice as fast.
    """

    genes: Array
    variances: Floats
    by_sample: Array = None

    @property
    def device(self) -> Device:
        """That of the genes."""
        return device_of(self.genes)

    @property
    def tile_shape(self) -> tuple[int, int]:
        """The blocks in which a scan is fastest."""
        return tile_shape(self.device)

    def prepare(self, precision: Precision) -> None:
        """The genes come in the precision that is asked for."""

    def rough_block(
        self, rows: Indices | slice, columns: Indices | slice, precision: Precision
    ) -> Array:
        """A fresh copy of part of S."""
        genes = self.genes
        return genes[index_for(rows, genes)] @ genes[index_for(columns, genes)].T

    def rough_product(self, weights: Weights) -> Array:
        """`weights @ S`."""
        placed = to_device(weights, self.device)
        if sp.issparse(weights):
            return (placed @ self.genes) @ (
                self.genes.T if self.by_sample is None else self.by_sample
            )
        return product(self.genes, inner_products(self.genes, placed.T)).T
