"""The arithmetic of preparing counts, on matrices of samples by genes."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import orth

from gradspca._messages import counted
from gradspca.data._checks import require_finite
from gradspca.data._matrix import gene_rows
from gradspca.data._table import Table, describe
from gradspca.linalg._arrays import Floats, Indices
from gradspca.linalg._threads import bands


def library_sizes(table: Table) -> Floats:
    """Each sample's total over all genes, after checking that these are counts."""
    genes, sizes = np.arange(len(table.genes)), np.zeros(len(table.samples))
    require_finite(table, genes)
    for band in bands(len(genes), len(sizes)):
        rows = gene_rows(table.values, genes[band])
        if rows.min(initial=0) < 0:
            gene, sample = np.argwhere(rows < 0)[0]
            raise ValueError(
                f"Counts cannot be negative, but gene {describe(table.genes, band.start + gene)}, "
                f"sample {describe(table.samples, sample)} has {rows[gene, sample]:g}. If the "
                "values are already normalised, fit them as they are."
            )
        sizes += rows.sum(axis=0)
    if not sizes.all():
        raise ValueError(
            f"Found {counted(int((sizes == 0).sum()), 'sample')} without any count; the first is "
            f"{describe(table.samples, int(sizes.argmin()))}. Leave those out."
        )
    return sizes


def is_expressed(
    table: Table, sizes: Floats, min_cpm: float, min_share: float
) -> NDArray[np.bool_]:
    """For each gene, whether its CPM is above `min_cpm` in at least `min_share` of the samples."""
    genes, shares = np.arange(len(table.genes)), np.empty(len(table.genes))
    for band in bands(len(genes), len(sizes)):
        shares[band] = (gene_rows(table.values, genes[band]) / sizes * 1e6 > min_cpm).mean(axis=1)
    return shares >= min_share


def log_cpm(table: Table, genes: Indices, sizes: Floats, prior_count: float) -> Floats:
    """Log2 counts per million. The prior scales with the library, so that all zeros are equal."""
    priors, rows = prior_count * sizes / sizes.mean(), gene_rows(table.values, genes)
    rows += priors
    rows *= 1e6 / (sizes + 2 * priors)
    return np.asarray(np.log2(rows, out=rows).T)


def regress_out(values: Floats, design: Floats) -> None:
    """Take from each gene, in place, what the design's columns explain. Its mean stays."""
    varying = design[:, np.ptp(design, axis=0) > 0]
    centred = varying - varying.mean(axis=0)
    if not centred.size:
        return
    basis = orth(centred / np.linalg.norm(centred, axis=0), rcond=1e-7)
    if basis.shape[1] > len(values) - 3:
        raise ValueError(
            f"The covariates take up {basis.shape[1]:,} degrees of freedom of {len(values):,} "
            "samples, which leaves nothing to analyse. Drop some, such as a column of sample ids "
            "or of numbers stored as text."
        )
    for band in bands(values.shape[1], len(values)):
        values[:, band] -= basis @ (basis.T @ (values[:, band] - values[:1, band]))
