"""The correlations of cells, most of whose genes are 0 in nearly all of them.

Residuals are orthogonal to the means and the covariates. So a gene's product with another's
residuals can be taken from its values as they came, and skips their zeros.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._types import Array, Floats, Indices, Precision
from gradspca.covariance._operator import Root
from gradspca.data._matrix import gene_columns
from gradspca.data._reader import Standardised
from gradspca.linalg._arrays import joined
from gradspca.linalg._threads import bands, each
from gradspca.linalg._tiled import spans

_SPARSE_COST = 7  # Of a sparse matrix's product with a dense one, in those of BLAS.
_FEWEST_RARE = 0.25  # Of the genes.
_PANEL, _MIRRORED_HEIGHT = 384, 128


class RootWithRareGenes(Root):
    """Also holds the `rare` genes as they came, as sparse rows in that order."""

    def __init__(self, root: Root, reader: Standardised, rare: Indices) -> None:
        super().__init__(root.genes, root.variances)
        self._reader, self._rare = reader, rare

    def matrix(self, adjust: Callable[[Array, Indices, Indices], Array]) -> NDArray[Any]:
        """S, after each tile has been adjusted."""
        genes, rare, p = self.genes, self._rare, len(self)
        order = np.concatenate([rare, np.delete(np.arange(p), rare)])
        sparse, matrix = self._sparse_rows(genes.dtype.type), np.empty((p, p), genes.dtype)
        common = genes[order[len(rare) :]]

        def fill(span: slice) -> None:
            rows, columns = order[: span.stop], order[span]
            panel = np.ascontiguousarray(genes[columns].T)
            parts = [sparse[: span.stop] @ panel, common[: max(span.stop - len(rare), 0)] @ panel]
            tile = adjust(np.concatenate(parts), rows, columns)
            matrix[rows, span] = tile
            for part in spans(0, span.stop, _MIRRORED_HEIGHT):
                matrix[columns, part] = tile[part].T

        def put_in_place(rows: slice) -> None:
            matrix[rows] = matrix[rows].take(places, axis=1)

        # Each pair is multiplied by way of its rarer gene, so the columns come out in that order.
        each(fill, spans(0, p, _PANEL)[::-1])
        places = np.argsort(order)
        each(put_in_place, bands(p, p))
        return matrix

    def _sparse_rows(self, precision: Precision) -> sp.csr_array:
        reader, rare = self._reader, self._rare

        def of_band(band: slice) -> sp.csr_array:
            rows = gene_columns(reader.values, reader.genes[rare[band]]).T
            if not sp.issparse(rows):
                places = np.flatnonzero(rows != 0)
                starts = np.searchsorted(places, rows.shape[1] * np.arange(len(rows) + 1))
                rows = sp.csr_array((rows.take(places), places % rows.shape[1], starts), rows.shape)
            data = rows.data * np.repeat(reader.weights[rare[band]], np.diff(rows.indptr))
            return sp.csr_array((data.astype(precision), rows.indices, rows.indptr), rows.shape)

        return joined(each(of_band, bands(len(rare), reader.n_samples // 8)))


def root_of(genes: Array, variances: Floats, reader: Standardised, detections: Indices) -> Root:
    """For residuals of the `reader`'s genes, which are other than 0 in so many samples."""
    root, order = Root(genes, variances), np.argsort(detections, kind="stable")
    rare = order[_SPARSE_COST * detections[order] < reader.n_samples]
    pays = root.device is None and len(rare) > _FEWEST_RARE * len(order)
    return RootWithRareGenes(root, reader, rare) if pays else root
