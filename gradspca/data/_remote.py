"""A Dask array, which is cut into blocks and measured where it lives."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, compress, pairwise
from operator import getitem
from typing import Any

import dask
import dask.array as da
import numpy as np
import scipy.sparse as sp
from dask.array.utils import meta_from_array
from dask.base import get_scheduler

from gradspca._types import Floats, Indices, Matrix
from gradspca.data._matrix import as_dense, csr_or_array
from gradspca.data._stored import Chunk, Stored, StoredBySample, Work
from gradspca.linalg._arrays import joined
from gradspca.linalg._tiled import spans

_CHUNK_ENTRIES = 2**23
_TASKS_PER_CALL = 512  # What they return is held until the call ends.


class Remote(StoredBySample):
    """Samples by genes, in dense or sparse chunks."""

    is_remote = True

    @property
    def is_on_cluster(self) -> bool:
        """Whether Dask would compute it anywhere but in this process."""
        return get_scheduler(collections=[self.source]) not in (dask.threaded.get, dask.get)

    @property
    def is_sparse(self) -> bool:
        """Whether its chunks are."""
        return bool(sp.issparse(meta_from_array(self.source)))

    def mapped(self, work: Callable[..., Matrix], like: Matrix, *by_sample: Any) -> Any:
        """A Dask array of `work` on each chunk of samples, and on their rows of other arrays.

        Its chunks are `like` this one.
        """
        source = self.source.rechunk({1: -1})
        chunks = source.chunks[0], (like.shape[1],)
        others = [da.from_array(x[:, None], (chunks[0], 1), name=False) for x in by_sample]
        return da.map_blocks(
            partial(_on_rows, work), source, *others, chunks=chunks, meta=like[:0, :0]
        )

    def rows(self, span: slice) -> Matrix:
        return csr_or_array(self.source[span].compute())

    def each_part(
        self, work: Work, genes: Indices, shared: Sequence[Any], by_sample: Sequence[Any]
    ) -> Iterator[Any]:
        """A task for each chunk of samples. The arrays go with it as they are."""
        source, task = self.source.rechunk({1: -1}), dask.delayed(_on_chunk)
        common = dask.delayed(partial(tuple, [work, genes, shared]))()
        ends = pairwise(np.cumsum([0, *source.chunks[0]]))
        tasks = [
            task(chunk, common, *(x[start:stop] for x in by_sample))
            for chunk, (start, stop) in zip(source.to_delayed().ravel(), ends, strict=True)
            if start < stop
        ]
        for span in spans(0, len(tasks), _TASKS_PER_CALL):
            yield from chain.from_iterable(dask.compute(*tasks[span]))

    def take(self, samples: Indices) -> Matrix:
        is_taken = np.isin(np.arange(self.shape[0]), samples)
        return joined(self.each_part(getitem, np.arange(self.shape[1]), (), (is_taken,)))

    def part(self, samples: Indices, genes: Indices | None = None) -> Stored:
        return Remote(self.source[samples] if genes is None else self.source[samples][:, genes])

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

    def _reads(self, height: int) -> list[slice]:
        """Whole chunks, so that none is computed twice."""
        ends = [0]
        for end in accumulate(self.source.chunks[0]):
            if end - ends[-1] >= height or end == self.shape[0] > ends[-1]:
                ends.append(end)
        return [slice(*pair) for pair in pairwise(ends)]


def _on_rows(work: Callable[..., Matrix], chunk: Matrix, *columns: Any) -> Matrix:
    return work(csr_or_array(chunk), *(column[:, 0] for column in columns))


def _on_chunk(chunk: Matrix, common: tuple[Any, ...], *by_sample: Any) -> list[Any]:
    work, genes, shared = common
    values = Chunk(csr_or_array(chunk), chunk.nnz if sp.issparse(chunk) else None)
    return list(values.each_part(work, genes, shared, by_sample))
