"""The maps of `_maps.py` for sparse values, which stay sparse.

Each gene is shifted so that its zeros stay 0. In a gene that is mostly zero, the biweight then
changes nothing, since the MAD is 0, and ranks need only the order of the other values.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._types import Floats, Indices, Matrix
from gradspca.data._maps import mapped, runs_of_ties
from gradspca.data._matrix import canonical, gene_columns
from gradspca.data._sparse_sums import entry_counts, squares_and_products
from gradspca.linalg._threads import bands, each

_FEWEST_TIED = 3  # With fewer zeros, a gene is mapped only once its covariates are removed.


def mapped_sparse(
    values: Matrix, correlation: str, basis: Floats | None = None
) -> tuple[Matrix, Floats]:
    """Finite CSR or CSC values as `mapped` gives them, less each gene's offset, and the offsets.

    The result has the format of the values, and shares with them what the map leaves alone.
    """
    values, (n, p) = canonical(values), values.shape
    counts, offsets = entry_counts(values), np.zeros(p)
    is_mostly_zero = (2 * counts < n) & (n - counts >= _FEWEST_TIED)
    changed = np.flatnonzero(~is_mostly_zero | (correlation == "spearman"))
    if len(changed) < p:
        offsets = -squares_and_products(values, np.ones((n, 1)))[:, 1] / n
    if not len(changed):
        return values, offsets
    result, offsets[changed], moved = _with_entries_mapped(
        values, changed, is_mostly_zero[changed], correlation, basis
    )
    return result + moved if moved.nnz else result, offsets


def _with_entries_mapped(
    values: Matrix, genes: Indices, is_ranked: NDArray[Any], correlation: str, basis: Floats | None
) -> tuple[Matrix, Floats, Matrix]:
    """Also these genes' offsets, and what has become of zeros that covariates moved apart."""
    n, kind, index = values.shape[0], type(values), values.indices.dtype
    places = kind((np.arange(values.nnz, dtype=index), values.indices, values.indptr), values.shape)
    places = sp.csc_array(gene_columns(places, genes))
    data, offsets = values.data.astype(np.float64), np.zeros(len(genes))

    def rank(columns: Indices) -> None:
        own = gene_columns(places, columns)
        order, ranks, offsets[columns] = _ranks(values.data.take(own.data), own.indptr, n)
        data.put(own.data.take(order), ranks)

    def map_densely(columns: Indices) -> tuple[Floats, Indices, Indices]:
        own = places[:, columns].tocoo()
        block = np.zeros(own.shape, order="F")
        block[own.coords] = values.data[own.data]
        # A gene without zeros takes the offset of its first value, which is as good as any.
        zeros = (block == 0).argmax(axis=0), np.arange(len(columns))
        block = mapped(block, correlation, basis)
        offsets[columns] = block[zeros]
        block -= offsets[columns]
        data[own.data], block[own.coords] = block[own.coords], 0
        samples, moved = np.nonzero(block)
        return block[samples, moved], samples, genes[columns[moved]]

    ranked, others = np.flatnonzero(is_ranked), np.flatnonzero(~is_ranked)
    each(rank, [ranked[band] for band in bands(len(ranked), places.nnz // len(genes))])
    parts = each(map_densely, [others[band] for band in bands(len(others), n)])
    entries, *coords = np.hstack([np.zeros((3, 0)), *map(np.array, parts)])
    moved = kind((entries, tuple(x.astype(index) for x in coords)), values.shape)
    return kind((data, values.indices, values.indptr), values.shape), offsets, moved


def _ranks(entries: NDArray[Any], edges: Indices, n: int) -> tuple[Indices, Floats, Floats]:
    """The order of some genes' entries, their ranks in it less that of zero, and that of zero."""
    order = np.concatenate([entries[a:b].argsort() + a for a, b in pairwise(edges.tolist())])
    ordered, counts = entries.take(order), np.diff(edges)
    starts, lengths = runs_of_ties(ordered, edges)
    below, not_above = (
        np.diff(np.flatnonzero(x).searchsorted(edges)) for x in (ordered < 0, ordered <= 0)
    )
    of_zero, n_runs = (below + not_above + n - counts) / 2, np.diff(starts.searchsorted(edges))
    # A positive value also ranks above the zeros that are not stored.
    ranks = starts + lengths / 2 + np.repeat(n - counts - of_zero - edges[:-1], n_runs)
    (others,) = np.nonzero((tops := ordered.take(starts)) <= 0)
    genes = edges.searchsorted(starts[others], "right") - 1
    ranks[others] = (ranks[others] - n + counts[genes]) * (tops[others] < 0)
    return order, np.repeat(ranks / n, lengths), of_zero / n
