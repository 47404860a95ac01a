"""A Dask array, which is cut into blocks and measured where it lives."""

from itertools import compress
from typing import Any

import dask
import numpy as np
import scipy.sparse as sp

from gradspca.data._matrix import Matrix, as_dense
from gradspca.data._moments import Moments, centre, pooled, side_by_side
from gradspca.data._stored import Stored
from gradspca.linalg._arrays import Indices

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

    def moments(self, genes: Indices) -> Moments:
        """The moments of these genes."""
        values, measure = self.dense(genes), dask.delayed(lambda chunk: centre(np.array(chunk)))
        rows = compress(values.to_delayed(), values.chunks[0])  # A filter can leave chunks empty.
        parts = dask.compute(*([measure(chunk) for chunk in row] for row in rows))
        return pooled([side_by_side(row) for row in parts])[0]
