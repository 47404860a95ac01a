"""A samples-by-genes matrix that is read a block of samples at a time."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from gradspca._types import Indices, Matrix
from gradspca.data._matrix import csr_or_array, gene_columns, sample_rows
from gradspca.linalg._arrays import joined
from gradspca.linalg._threads import bands, each
from gradspca.linalg._tiled import spans

# Given some samples' values, then the shared arrays, and then their rows of the other arrays.
Work: TypeAlias = Callable[..., Any]

_BLOCK_ENTRIES = 2**23
_PART_ENTRIES = 2**18  # A thread's share of a block, which stays in its cache.
_SPARSE_PARTS = 16
_BLOCKS_PER_READ = 8  # At most, to take in whole chunks of a file.
_PASS_BYTES = 2**28  # Collected in one pass over a file that is stored by gene.


class Stored:
    """Wraps anything whose rows can be sliced: an array, a CSR matrix, or either in a file.

    Attributes:
        nbytes: About what it takes in memory.
        height: The samples in a block that can be made dense.
    """

    is_remote = False
    _part_entries = _PART_ENTRIES

    def __init__(self, source: Any, n_stored: int | None = None) -> None:
        """`n_stored` counts the entries of a sparse source."""
        n, p = self.shape = tuple(map(int, source.shape))
        self.source, self.n_stored, size = source, n_stored, np.dtype(source.dtype).itemsize
        self.nbytes: int = n * p * size if n_stored is None else n_stored * (size + 4)
        self.height = max(_BLOCK_ENTRIES // max(p, 1), 1)

    def rows(self, span: slice) -> Matrix:
        """Some consecutive samples, as an array or a CSR array."""
        return csr_or_array(sample_rows(self.source, span))

    def blocks(self, height: int | None = None) -> Iterator[tuple[slice, Matrix]]:
        """All samples, in blocks of that many, or of few enough to be made dense."""
        height = height or self.height
        reads = self._reads(height)
        for read, rows in zip(reads, self._each_read(reads), strict=True):
            for span in spans(read.start, read.stop, height):
                part = slice(span.start - read.start, span.stop - read.start)
                yield span, rows if span == read else sample_rows(rows, part)

    def each_part(
        self, work: Work, genes: Indices, shared: Sequence[Any], by_sample: Sequence[Any]
    ) -> Iterator[Any]:
        """`work` on consecutive samples of some genes, wherever the values are.

        It may run in another process, so it must return all that it finds.
        """
        n = self.shape[0]
        width = len(genes) if self.n_stored is None else self.n_stored // max(n, 1) + 1
        height = self.height if self.n_stored is None else _SPARSE_PARTS * _PART_ENTRIES // width
        # What a part returns may have a row of genes for each column that comes by sample.
        returned = len(genes) * sum(math.prod(x.shape[1:]) for x in by_sample)
        entries = max(self._part_entries, 2 * returned)
        for span, rows in self.blocks(max(min(height, _BLOCKS_PER_READ * self.height), 1)):

            def on_part(part: slice, span: slice = span, rows: Matrix = rows) -> Any:
                own = slice(span.start + part.start, span.start + part.stop)
                values = gene_columns(sample_rows(rows, part), genes)
                return work(values, *shared, *(x[own] for x in by_sample))

            yield from each(on_part, bands(rows.shape[0], width, entries))

    def take(self, samples: Indices) -> Matrix:
        """Some samples in increasing order, as an array or a CSR array."""
        if self._is_in_memory:
            return self.source[samples]
        return joined(
            rows[samples[(span.start <= samples) & (samples < span.stop)] - span.start]
            for span, rows in self.blocks()
        )

    def part(self, samples: Indices, genes: Indices | None = None) -> "Stored":
        """Some rows in increasing order and some columns, which are copied a block at a time."""
        shape = len(samples), self.shape[1] if genes is None else len(genes)
        whole = self.source if self._is_in_memory else self
        part = _Part(whole, samples, genes, shape, self.source.dtype)
        share = len(samples) / self.shape[0]
        return Stored(part, None if self.n_stored is None else int(self.n_stored * share))

    def load(self, genes: Indices | None = None) -> Matrix:
        """All samples of some genes or of all, as an array or a CSC array."""
        parts = [rows if genes is None else rows[:, genes] for _, rows in self.blocks()]
        parts = parts or [np.empty((0, self.shape[1] if genes is None else len(genes)))]
        return sp.csc_array(sp.vstack(parts)) if sp.issparse(parts[0]) else np.concatenate(parts)

    @property
    def _is_in_memory(self) -> bool:
        return isinstance(self.source, np.ndarray) or sp.issparse(self.source)

    def _reads(self, height: int) -> list[slice]:
        return spans(0, self.shape[0], max(self._read_height() // height, 1) * height)

    def _each_read(self, reads: list[slice]) -> Iterator[Matrix]:
        return map(self.rows, reads)

    def _read_height(self) -> int:
        chunks = getattr(self.source, "chunks", None) or (0,)
        return int(np.clip(np.max(chunks[0]), self.height, _BLOCKS_PER_READ * self.height))


class Chunk(Stored):
    """One of a Dask array, on its worker. Few large parts leave little to send back."""

    _part_entries = _BLOCK_ENTRIES


class StoredBySample(Stored):
    """A CSR matrix in a file. Its blocks are small, so the next is read while one is in use."""

    def _each_read(self, reads: list[slice]) -> Iterator[Matrix]:
        with ThreadPoolExecutor(1) as pool:
            coming = deque(pool.submit(self.rows, read) for read in reads[:1])
            for read in reads[1:]:
                coming.append(pool.submit(self.rows, read))
                yield coming.popleft().result()
            yield from (last.result() for last in coming)


class StoredByGene(Stored):
    """A CSC matrix in a file. Any sample needs a pass over all of it, so a pass collects many."""

    def rows(self, span: slice) -> Matrix:
        parts = bands(self.shape[1], self.nbytes // max(self.shape[1], 1), _PASS_BYTES // 4)
        return sp.csr_array(sp.hstack([self.source[:, part][span] for part in parts]))

    def load(self, genes: Indices | None = None) -> Matrix:
        return sp.csc_array(self.source.to_memory() if genes is None else self.source[:, genes])

    def _read_height(self) -> int:
        return self.shape[0] // (self.nbytes // _PASS_BYTES + 1) + self.height


@dataclass(frozen=True)
class _Part:
    """Some samples of a matrix in increasing order, and some genes or all."""

    whole: Matrix | Stored
    samples: Indices
    genes: Indices | None
    shape: tuple[int, int]
    dtype: Any

    def __getitem__(self, span: slice) -> Matrix:
        whole, wanted = self.whole, self.samples[span]
        if isinstance(whole, Stored):
            runs = np.split(wanted, np.flatnonzero(np.diff(wanted // whole.height)) + 1)
            rows = joined([whole.rows(slice(x[0], x[-1] + 1))[x - x[0]] for x in runs])
        elif wanted[-1] - wanted[0] < len(wanted):
            rows = sample_rows(whole, slice(wanted[0], wanted[-1] + 1))
        else:
            rows = whole[wanted]
        return rows if self.genes is None else rows[:, self.genes]


def is_long(n_samples: int, n_genes: int) -> bool:
    """Whether the samples outnumber the genes, and fill more than one block."""
    return n_samples > n_genes and n_samples * n_genes > _BLOCK_ENTRIES


def in_blocks(values: Matrix | Stored) -> Stored:
    """Any matrix, to be read by blocks of samples."""
    if isinstance(values, Stored):
        return values
    return Stored(sp.csr_array(values), values.nnz) if sp.issparse(values) else Stored(values)
