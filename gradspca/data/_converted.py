"""A copy of the data with each gene mapped for a robust correlation, and without missing values.

Both need all samples of a gene at once, so the copy is held in memory.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from gradspca._arguments import require_room
from gradspca._messages import counted, setting, term, warn
from gradspca._options import Options
from gradspca._types import Floats, Indices, Matrix
from gradspca.data._checks import require_finite
from gradspca.data._impute import impute
from gradspca.data._maps import mapped
from gradspca.data._matrix import by_gene, dense_block, gene_columns
from gradspca.data._sparse_maps import mapped_sparse
from gradspca.data._stored import Stored, StoredByGene
from gradspca.data._table import Table, describe
from gradspca.linalg._arrays import joined
from gradspca.linalg._threads import bands, each

_LEAST_KNOWN = 0.5  # Of the samples. With fewer, a gene would be mostly its own imputation.


@dataclass(frozen=True)
class Converted:
    """The usable `genes` of `table`, whose values lie `offsets` below those of their map.

    The offsets keep zeros at 0, and so sparse data sparse. `given` is the table as it came.
    """

    given: Table
    table: Table
    genes: Indices
    offsets: Floats
    correlation: str = Options.correlation
    n_imputed: int = 0

    @classmethod
    def unchanged(cls, table: Table, genes: Indices) -> "Converted":
        """For Pearson's correlation of complete data."""
        return cls(table, table, genes, np.zeros(len(table.genes)))

    @property
    def is_changed(self) -> bool:
        """Whether any value was mapped or imputed."""
        return self.correlation != "pearson" or self.n_imputed > 0


def convert(
    table: Table, genes: Indices, options: Options, basis: Floats | None = None
) -> Converted:
    """As `correlation` and `missing` ask. A robust map comes after any `basis` of covariates."""
    correlation, imputes = options.correlation, options.missing == "impute"
    if correlation == "pearson" and not imputes:
        return Converted.unchanged(table, genes)
    table = replace(table, values=_in_memory(table, genes, options))
    require_finite(table, genes, allows_missing=imputes, names_option=True)
    genes, n_imputed = _usable(table, genes) if imputes else (genes, 0)
    if correlation == "pearson" and not n_imputed:
        return Converted.unchanged(table, genes)
    offsets = np.zeros(len(table.genes))
    if sp.issparse(table.values) and not n_imputed:
        values, offsets[genes] = mapped_sparse(
            gene_columns(table.values, genes), correlation, basis
        )
        values = among_all(values, genes, len(table.genes))
    else:
        if sp.issparse(table.values):
            _require_room_for_copy(8 * len(table.samples) * len(genes), options)
        values = _mapped_dense(table.values, genes, correlation, basis)
        if n_imputed:
            impute(values)
        values = among_all(values, genes, len(table.genes))
    return Converted(table, replace(table, values=values), genes, offsets, correlation, n_imputed)


def _in_memory(table: Table, genes: Indices, options: Options) -> Matrix:
    values = table.values
    if isinstance(values, Stored):
        _require_room_for_copy(values.nbytes * len(genes) / max(len(table.genes), 1), options)
        values = among_all(_loaded(values, genes), genes, len(table.genes))
    # Missing values are looked for gene by gene.
    return by_gene(values) if options.missing == "impute" else values


def _loaded(values: Stored, genes: Indices) -> Matrix:
    """In the layout of the file, which saves a copy."""
    if isinstance(values, StoredByGene) or values.n_stored is None:
        return values.load(genes)
    return joined([gene_columns(rows, genes) for _, rows in values.blocks()])


def _require_room_for_copy(needed: float, options: Options) -> None:
    name = "missing" if options.correlation == "pearson" else "correlation"
    what = f"{setting(name, getattr(options, name))} holds all samples in memory, and that"
    require_room(
        needed, options.max_memory_gb * 1e9, what, f"choose fewer genes with {term('mask')}"
    )


def _usable(table: Table, genes: Indices) -> tuple[Indices, int]:
    """The genes that enough samples have, and their number of missing values."""
    n, counts = len(table.samples), np.zeros(len(genes), int)
    is_blank = np.ones(n, bool)
    for band in bands(len(genes), n):
        absent = np.isnan(dense_block(table.values, genes[band]))
        counts[band] = absent.sum(axis=0)
        is_blank &= absent.all(axis=1)
    if len(genes) and is_blank.any():
        raise ValueError(
            f"Found {counted(int(is_blank.sum()), 'sample')} without any value; the first is "
            f"{describe(table.samples, int(is_blank.argmax()))}. Leave those out."
        )
    is_usable = n - counts >= _LEAST_KNOWN * n
    if not is_usable.all():
        warn(
            f"Left out {counted(int((~is_usable).sum()), 'gene')} missing in over "
            f"{1 - _LEAST_KNOWN:.0%} of the samples, too many to impute; the first is gene "
            f"{describe(table.genes, genes[is_usable.argmin()])}."
        )
    return genes[is_usable], int(counts[is_usable].sum())


def _mapped_dense(values: Matrix, genes: Indices, correlation: str, basis: Floats | None) -> Floats:
    result = np.empty((values.shape[0], len(genes)), order="F")

    def fill(band: slice) -> None:
        result[:, band] = mapped(dense_block(values, genes[band]), correlation, basis)

    each(fill, bands(len(genes), values.shape[0]))
    return result


def among_all(values: Matrix, genes: Indices, n_genes: int) -> Matrix:
    """With columns of zeros for the other genes, which take no memory."""
    if len(genes) == n_genes:
        return values
    if getattr(values, "format", None) == "csr":
        columns = genes.astype(values.indices.dtype)[values.indices]
        return sp.csr_array((values.data, columns, values.indptr), (values.shape[0], n_genes))
    if sp.issparse(values):
        ends = values.indptr[np.searchsorted(genes, np.arange(n_genes + 1))]
        return sp.csc_array((values.data, values.indices, ends), (values.shape[0], n_genes))
    whole = np.zeros((len(values), n_genes), values.dtype, order="F")
    whole[:, genes] = values
    return whole
