"""Sums of products of sparse samples, in loops that Numba compiles.

A sample with a tenth of its genes has a hundredth of the pairs, which no dense product can use.
"""

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gradspca._types import Floats
from gradspca.data._matrix import canonical
from gradspca.data._moments import Moments, allowing_non_finite
from gradspca.linalg._threads import each

_SPARSE_COST = 10  # Of a pair here, in pairs of a dense product in float64.
_MOST_CANCELLED = 1e3  # The sums are taken about zero, and centring may cost so much precision.
_PARTS = 4


class SparseProducts(NamedTuple):
    """The two compiled loops."""

    sum_columns: Callable[..., None]
    add_products: Callable[..., None]

    def added_to(self, upper: NDArray[Any], rows: Any) -> Moments | None:
        """Add the upper half of rows' rows about their means, and give their moments.

        It declines rows that are too dense, or that have a gene whose mean dwarfs its deviation.
        """
        (n, p), lengths = rows.shape, np.diff(rows.indptr).astype(np.float64)
        if _SPARSE_COST * (lengths @ lengths) > n * p**2 * upper.itemsize / 8:
            return None
        rows = canonical(rows)
        # Unsigned indices spare each access a test for a negative one.
        arrays = (
            rows.indptr.astype(np.uint64),
            rows.indices.astype(np.min_scalar_type(p)),
            rows.data,
        )
        counts, sums, squares = np.zeros(p, np.uint64), np.zeros(p), np.zeros(p)
        self.sum_columns(*arrays[1:], counts, sums, squares)
        with allowing_non_finite():
            centred = squares - sums**2 / n
            if not np.all(np.isfinite(squares) & (squares <= _MOST_CANCELLED * centred)):
                return None
        work = np.cumsum(counts * np.cumsum(counts[::-1], dtype=np.float64)[::-1])
        edges = [0, *np.searchsorted(work, work[-1] * np.arange(1, _PARTS) / _PARTS).tolist(), p]
        add = partial(self.add_products, *arrays, counts, sums / n**0.5, upper)
        each(lambda genes: add(*genes), list(pairwise(edges)))
        return Moments(n, sums / n, centred)


@cache
def compiled() -> SparseProducts | None:
    """None without Numba."""
    try:
        import numba
    except ImportError:
        return None
    jit = numba.njit(nogil=True)
    return SparseProducts(jit(_sum_columns), jit(_add_products))


def _sum_columns(
    genes: NDArray[Any], values: NDArray[Any], counts: NDArray[Any], sums: Floats, squares: Floats
) -> None:
    for place in range(len(genes)):
        gene, value = genes[place], np.float64(values[place])
        counts[gene] += np.uint64(1)
        sums[gene] += value
        squares[gene] += value * value


def _add_products(
    starts: NDArray[Any],
    genes: NDArray[Any],
    values: NDArray[Any],
    counts: NDArray[Any],
    offsets: Floats,
    upper: NDArray[Any],
    first: int,
    last: int,
) -> None:
    """For the genes from first to last. Taken gene by gene, the row that grows stays in cache.

    It is summed and centred in float64. The product of two genes' `offsets` is what centring takes.
    """
    ends = np.empty(last - first, np.int64)
    total = np.int64(0)
    for gene in range(first, last):
        ends[gene - first] = total
        total += np.int64(counts[gene])
    runs = np.empty((total, 2), np.uint64)
    for sample in range(len(starts) - 1):
        start, stop = np.int64(starts[sample]), np.int64(starts[sample + 1])
        for place in range(start + np.searchsorted(genes[start:stop], first), stop):
            if genes[place] >= last:
                break
            own = np.int64(genes[place]) - first
            runs[ends[own], 0], runs[ends[own], 1] = place, stop
            ends[own] += 1
    row = np.zeros(len(offsets))
    for gene in range(first, last):
        end = ends[gene - first]
        for run in range(end - np.int64(counts[gene]), end):
            value = np.float64(values[runs[run, 0]])
            for place in range(runs[run, 0], runs[run, 1]):
                row[genes[place]] += value * values[place]
        into, sums, others = upper[gene, gene:], row[gene:], offsets[gene:]
        offset = offsets[gene]
        for other in range(len(into)):
            into[other] += sums[other] - offset * others[other]
            sums[other] = 0
