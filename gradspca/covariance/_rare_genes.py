"""The correlations of cells, most of whose genes are 0 in nearly all of them.

Residuals are orthogonal to the means and the covariates. So a gene's product with another's
residuals can be taken from its values as they came, and skips their zeros.
"""

from collections.abc import Callable
from itertools import pairwise, starmap
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._types import Array, Indices, Matrix, Precision
from gradspca.covariance._operator import Root, Weights
from gradspca.data._matrix import gene_columns, sample_rows
from gradspca.data._reader import Standardised
from gradspca.linalg._arrays import joined, precision_of
from gradspca.linalg._threads import bands, each, inner_products, product
from gradspca.linalg._tiled import spans

_SPARSE_COST = 7  # Of a sparse matrix's product with a dense one, in those of BLAS.
_FEWEST_RARE = 0.25  # Of the genes.
_BANDS = 4
_PANEL, _MIRRORED_HEIGHT = 384, 128


class RootWithRareGenes(Root):
    """Also holds the `rare` genes as they came, as sparse rows in that order."""

    def __init__(self, root: Root, reader: Standardised, basis: Matrix, rare: Indices) -> None:
        super().__init__(root.genes, root.variances)
        self._rare, self._common = rare, np.delete(np.arange(len(self)), rare)
        self._sparse = _sparse_rows(reader, rare, precision_of(self.genes))
        ends = self._sparse.indptr.searchsorted(np.linspace(0, self._sparse.nnz, _BANDS + 1))
        # With equally many values each, for threads to share.
        self._bands = [(x, sample_rows(self._sparse, x)) for x in starmap(slice, pairwise(ends))]
        self._dense, self._basis = self.genes[self._common], basis.astype(self.genes.dtype)

    def rough_product(self, weights: Weights) -> Array:
        # Samples by scores.
        if sp.issparse(weights):
            scores = np.ascontiguousarray((weights @ self.genes).T)
        else:
            by_gene = weights.T[self._rare]
            scores = inner_products(self._dense, weights.T[self._common])
            scores += sum(each(lambda band: band[1].T @ by_gene[band[0]], self._bands))
            scores -= scores.mean(axis=0)
            scores -= self._basis @ (self._basis.T @ scores)
        products = np.empty((len(self), weights.shape[0]), scores.dtype)
        products[self._rare] = joined(each(lambda band: band[1] @ scores, self._bands))
        products[self._common] = product(self._dense, scores)
        return np.ascontiguousarray(products.T) if sp.issparse(weights) else products.T

    def matrix(self, adjust: Callable[[Array, Indices, Indices], Array]) -> NDArray[Any]:
        """S, after each tile has been adjusted."""
        genes, sparse, common, p = self.genes, self._sparse, self._dense, len(self)
        order, matrix = np.append(self._rare, self._common), np.empty((p, p), genes.dtype)

        def fill(span: slice) -> None:
            rows, columns = order[: span.stop], order[span]
            panel = np.ascontiguousarray(genes[columns].T)
            parts = [
                sample_rows(sparse, slice(span.stop)) @ panel,
                common[: max(span.stop - len(self._rare), 0)] @ panel,
            ]
            tile = adjust(np.concatenate(parts), rows, columns)
            matrix[rows, span] = tile
            for part in spans(0, span.stop, _MIRRORED_HEIGHT):
                matrix[columns, part] = tile[part].T

        def put_in_place(rows: slice) -> None:
            matrix[rows] = matrix[rows].take(places, axis=1, mode="wrap")

        # Each pair is multiplied by way of its rarer gene, so the columns come out in that order.
        each(fill, spans(0, p, _PANEL)[::-1])
        places = np.argsort(order)
        each(put_in_place, bands(p, p))
        return matrix


def root_of(root: Root, reader: Standardised, basis: Matrix, detections: Indices) -> Root:
    """The quickest for the `reader`'s genes less a `basis`, which are not 0 in so many samples."""
    order = np.argsort(detections, kind="stable")
    rare = order[_SPARSE_COST * detections[order] < reader.n_samples]
    pays = root.device is None and len(rare) > _FEWEST_RARE * len(order)
    return RootWithRareGenes(root, reader, basis, rare) if pays else root


def _sparse_rows(reader: Standardised, genes: Indices, precision: Precision) -> sp.csr_array:
    """Scaled, but not centred."""

    def of_band(band: slice) -> sp.csr_array:
        rows = gene_columns(reader.values, reader.genes[genes[band]]).T
        if not sp.issparse(rows):
            places = np.flatnonzero(rows != 0)
            starts = np.searchsorted(places, rows.shape[1] * np.arange(len(rows) + 1))
            columns = (places % rows.shape[1]).astype(np.int32)
            rows = sp.csr_array((rows.take(places), columns, starts.astype(np.int32)), rows.shape)
        data = rows.data * np.repeat(reader.weights[genes[band]], np.diff(rows.indptr))
        return sp.csr_array((data.astype(precision), rows.indices, rows.indptr), rows.shape)

    return joined(each(of_band, bands(len(genes), reader.n_samples // 8)))
