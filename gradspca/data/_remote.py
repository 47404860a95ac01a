"""A Dask array, which is cut into blocks and measured where it lives."""

from collections.abc import Callable
from itertools import compress
from typing import Any

import dask
import numpy as np
import scipy.sparse as sp

from gradspca._types import Floats, Indices, Matrix
from gradspca.data._matrix import as_dense
from gradspca.data._stored import Stored

_CHUNK_ENTRIES = 2**23


class Remote(Stored):
    """Samples by genes, in dense or sparse chunks."""

    is_remote = True

    def rows(self, span: slice) -> Matrix:
        rows = self.source[span].compute()
        return sp.csr_array(rows) if sp.issparse(rows) else np.asarray(rows)

    def load(self, genes: Indices | None = None) -> Matrix:
        values = (self.source if genes is None else self.source[:, genes]).compute()
        return sp.csc_array(values) if sp.issparse(values) else np.asarray(values)

    def dense(self, genes: Indices) -> Any:
        """These genes in float64, in chunks that are small enough to be dense."""
        height, source = max(_CHUNK_ENTRIES // self.source.chunksize[1], 1), self.source
        if source.chunksize[0] > height:
            source = source.rechunk({0: height})
        dense = source.map_blocks(as_dense, meta=np.empty((0, 0)))
        return dense if np.array_equal(genes, np.arange(self.shape[1])) else dense[:, genes]

    @staticmethod
    def each_chunk(work: Callable[[Floats], Any], dense: Any) -> Any:
        """`work` on a copy of every chunk of a dense array, as a list for each row of chunks."""
        on_copy = dask.delayed(lambda chunk: work(np.array(chunk)))
        rows = compress(dense.to_delayed(), dense.chunks[0])  # A filter can leave chunks empty.
        return dask.compute(*([on_copy(chunk) for chunk in row] for row in rows))
