"""Parts of a samples-by-genes matrix in memory, dense or sparse."""

from typing import Any, Literal, TypeAlias

import numpy as np
import scipy.sparse as sp

from gradspca._types import Floats, Indices, Matrix

Order: TypeAlias = Literal["C", "F"]  # With each sample contiguous, or each gene.

ALL = slice(None)


def dense_block(values: Matrix, genes: Indices, samples: slice = ALL, order: Order = "F") -> Floats:
    """A fresh float64 array. Its layout is not the input's, since sums round by their layout."""
    if samples != ALL and getattr(values, "format", None) == "csc":
        block = gene_columns(values, genes)[samples]
    else:
        block = gene_columns(values if samples == ALL else sample_rows(values, samples), genes)
    return as_dense(block, order) if sp.issparse(block) else np.array(block, float, order=order)


def gene_rows(values: Matrix, genes: Indices) -> Floats:
    """The same as genes by samples."""
    return dense_block(values, genes).T


def gene_columns(values: Matrix, genes: Indices) -> Matrix:
    """These columns, without a copy where that is possible."""
    if not len(genes) or np.any(np.diff(genes) != 1):
        return values[:, genes]
    return values if len(genes) == values.shape[1] else values[:, genes[0] : genes[-1] + 1]


def sample_rows(values: Matrix, span: slice) -> Matrix:
    """Consecutive rows. Those of a CSR array are copied several times faster than SciPy does it."""
    if not (sp.issparse(values) and values.format == "csr"):
        return values[span]
    first, last, _ = span.indices(values.shape[0])
    starts = values.indptr[first : max(first, last) + 1]
    own = slice(starts[0], starts[-1])
    parts = values.data[own].copy(), values.indices[own].copy(), starts - starts[0]
    return sp.csr_array(parts, (len(starts) - 1, values.shape[1]))


def csr_or_array(values: Any) -> Matrix:
    """Rows as they were read from a file or from Dask, in one of these two forms."""
    return sp.csr_array(values) if sp.issparse(values) else np.asarray(values)


def by_gene(values: Matrix) -> Matrix:
    """A dense matrix as it is, and a sparse one as CSC."""
    return sp.csc_array(values) if sp.issparse(values) else values


def as_dense(values: Matrix, order: Order | None = None) -> Floats:
    """The values in float64, copied only if they must be."""
    if sp.issparse(values):
        # Unlike astype on the matrix, this leaves the order of its entries alone.
        values = values if values.format in ("csr", "csc") else values.tocsr()
        parts = values.data.astype(np.float64, copy=False), values.indices, values.indptr
        return np.asarray(type(values)(parts, values.shape).toarray(order))
    return np.asarray(values, np.float64, order)


def canonical(values: Matrix) -> Matrix:
    """A CSR or CSC matrix of floats, with its entries in order and none twice. It may be a copy."""
    if values.dtype in (np.float32, np.float64) and values.has_canonical_format:
        return values
    parts = values.data.astype(float), values.indices.copy(), values.indptr.copy()
    values = type(values)(parts, values.shape)
    values.sum_duplicates()
    return values


def bytes_besides(original: Any, *versions: Any) -> int:
    """The memory that these versions of a matrix take, apart from what they share."""
    arrays, total = [original.data if sp.issparse(original) else original], 0
    for version in versions:
        array = version.data if sp.issparse(version) else version
        known = (other for other in arrays if isinstance(other, np.ndarray))
        if isinstance(array, np.ndarray) and not any(np.may_share_memory(array, x) for x in known):
            total += array.nbytes + (version.indices.nbytes if sp.issparse(version) else 0)
        arrays.append(array)
    return total
