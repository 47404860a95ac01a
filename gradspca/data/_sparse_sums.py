"""Each gene's sums over the stored entries of a CSR or CSC matrix, in float64."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse as sp

from gradspca._types import Floats, Indices, Matrix
from gradspca.data._matrix import canonical
from gradspca.data._moments import allowing_non_finite
from gradspca.linalg._threads import each

_PIECE_ENTRIES = 2**20  # So that no float64 copy of the whole is made.


def squares_and_products(values: Matrix, design: Floats) -> Floats:
    """A row for each gene: its sum of squares, and then its product with each column."""
    design = np.ascontiguousarray(design)

    def sums(piece: Matrix, samples: slice) -> Floats:
        piece = canonical(piece)
        piece.data = piece.data.astype(np.float64)
        products = piece.T @ design[samples]
        with allowing_non_finite():
            piece.data **= 2
        return np.column_stack([piece.T @ np.ones(piece.shape[0]), products])

    return _over_pieces(sums, values)


def entry_counts(values: Matrix) -> Indices:
    """The number that each gene has stored, which may include zeros."""
    if values.format == "csc":
        return np.asarray(np.diff(values.indptr), np.intp)
    counts = _over_pieces(lambda x, _: np.bincount(x.indices, minlength=x.shape[1]), values)
    return counts.astype(np.intp)


def _over_pieces(work: Callable[[Matrix, slice], Any], values: Matrix) -> Floats:
    """`work` takes some rows of CSR or columns of CSC, and their samples. It gives gene rows."""
    (n, p), starts, is_by_sample = values.shape, values.indptr, values.format == "csr"
    cuts = np.searchsorted(starts, np.arange(_PIECE_ENTRIES, starts[-1], _PIECE_ENTRIES))

    def of_piece(span: tuple[int, int]) -> Any:
        first, last = span
        own, ends = slice(starts[first], starts[last]), starts[first : last + 1] - starts[first]
        parts = values.data[own], values.indices[own], ends
        if is_by_sample:
            return work(sp.csr_array(parts, (last - first, p)), slice(first, last))
        return work(sp.csc_array(parts, (n, last - first)), slice(None))

    first, *others = each(of_piece, list(pairwise([0, *cuts, len(starts) - 1])))
    with allowing_non_finite():
        return np.asarray(sum(others, first)) if is_by_sample else np.concatenate([first, *others])
