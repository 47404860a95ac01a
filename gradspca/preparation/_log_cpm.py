"""The two logarithms of counts, and the filter by counts per million."""

import numpy as np
import scipy.sparse as sp

from gradspca.data._matrix import Matrix, gene_rows
from gradspca.data._table import Table
from gradspca.linalg._arrays import Floats, Indices
from gradspca.linalg._threads import bands
from gradspca.preparation._raw_counts import sparse_rows


def samples_above(table: Table, sizes: Floats, levels: list[float]) -> Indices:
    """Levels by genes: the number of samples whose CPM is above each."""
    genes, counts = np.arange(len(table.genes)), np.empty((len(levels), len(table.genes)), np.intp)
    for band in bands(len(genes), len(sizes)):
        cpm = gene_rows(table.values, genes[band]) / _of_genes(sizes, genes[band]) * 1e6
        counts[:, band] = [np.count_nonzero(cpm > level, axis=1) for level in levels]
    return counts


def log_cpm(table: Table, genes: Indices, sizes: Floats, prior_count: float) -> Floats:
    """Log2 counts per million. The prior scales with the library, so that all zeros are equal."""
    sizes, rows = _of_genes(sizes, genes), gene_rows(table.values, genes)
    priors = prior_count * sizes / sizes.mean(axis=-1, keepdims=True)
    rows += priors
    rows *= 1e6 / (sizes + 2 * priors)
    return np.asarray(np.log2(rows, out=rows).T)


def sparse_log1p(table: Table, genes: Indices, scales: Floats) -> Matrix:
    """log(1 + count * its sample's scale), as a CSR array, a block of samples at a time."""
    parts, passed = [], 0
    for batch in table.batches():
        rows = sparse_rows(batch.values)[:, genes]
        rows.data *= np.repeat(scales[passed : passed + rows.shape[0]], np.diff(rows.indptr))
        np.log1p(rows.data, out=rows.data)
        parts.append(rows)
        passed += rows.shape[0]
    return sp.vstack(parts, format="csr")


def _of_genes(sizes: Floats, genes: Indices) -> Floats:
    """To go with genes by samples, whether or not each gene has its own."""
    return sizes if sizes.ndim == 1 else sizes[:, genes].T
