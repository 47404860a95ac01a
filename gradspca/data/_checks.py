"""Checks on a table's numbers, and on which way round it is."""

import numpy as np
import pandas as pd

from gradspca._messages import caller, counted, setting, switched_off, term
from gradspca._types import Floats, Indices
from gradspca.data._matrix import gene_rows
from gradspca.data._stored import Stored
from gradspca.data._table import Table, describe, has_names
from gradspca.io._headings import key, look_like_genes, look_like_samples
from gradspca.linalg._threads import bands

_MOST_SEEN = 3000


def require_finite(
    table: Table,
    genes: Indices,
    row: str = "sample",
    allows_missing: bool = False,
    names_option: bool = False,
) -> None:
    """Refuse infinity in the given columns, and NaN unless it is allowed.

    `names_option` is for a caller that has the option `missing`.
    """
    count, first, passed = 0, "", 0
    for part in table.batches() if isinstance(table.values, Stored) else [table]:
        with np.errstate(all="ignore"):
            suspects = genes[~np.isfinite(np.ravel(part.values.sum(axis=0)))[genes]]
        for band in bands(len(suspects), len(part.samples)):
            values = gene_rows(part.values, suspects[band])
            bad = np.isinf(values) if allows_missing else ~np.isfinite(values)
            if bad.any() and not first:
                gene, sample = np.unravel_index(bad.argmax(), bad.shape)
                first = (
                    f"{term(str(values[gene, sample]))} for gene "
                    f"{describe(table.genes, suspects[band][gene])}"
                    f", {row} {describe(table.samples, passed + int(sample))}"
                )
            count += int(bad.sum())
        passed += len(part.samples)
    if not count:
        return
    noun, remedy = "missing or infinite value", "Impute them"
    if allows_missing:
        noun, remedy = "infinite value", "If they are logarithms of 0, mark them as missing"
    elif names_option:
        remedy = f"Impute missing values with {setting('missing', 'impute')}"
    raise ValueError(
        f"Found {counted(count, noun)}; the first is {first}. {remedy}, or leave those genes out."
    )


def require_square(table: Table) -> None:
    """Refuse a covariance whose rows and columns are not the same genes."""
    rows, columns = table.values.shape
    if rows != columns:
        raise ValueError(
            f"S must be square, but it is {rows:,} x {columns:,}. "
            "For a matrix of samples by genes, use gradspca.fit."
        )
    named = has_names(table.samples) and has_names(table.genes)
    if named and not table.samples.astype(str).equals(table.genes.astype(str)):
        raise ValueError(
            "The rows and columns of S have different names, or another order. "
            "Put them in one order, as in S.loc[S.columns]."
        )


def symmetric_block(table: Table, genes: Indices) -> Floats:
    """A covariance among the given genes, with any asymmetry from rounding removed."""
    if len(genes) < len(table.genes):
        table = Table(table.values[genes], table.genes[genes], table.genes)
    require_finite(table, genes, "row")
    matrix = gene_rows(table.values, genes)
    variances = matrix.diagonal()
    if variances.min(initial=0) < 0:
        raise ValueError(
            f"S has the negative variance {variances.min():g} for gene "
            f"{describe(table.genes, genes[variances.argmin()])}. Pass a covariance matrix."
        )
    deviations = np.sqrt(variances)
    for band in bands(len(genes), len(genes)):
        upper, lower = matrix[band, band.start :], matrix[band.start :, band].T
        # Wide enough for a matrix that was computed in float32.
        uneven = abs(upper - lower) > 1e-5 * np.outer(deviations[band], deviations[band.start :])
        if uneven.any():
            i, j = np.argwhere(uneven)[0] + band.start
            raise ValueError(
                f"S must be symmetric, but genes {describe(table.genes, genes[i])} and "
                f"{describe(table.genes, genes[j])} have both {matrix[j, i]:g} and "
                f"{matrix[i, j]:g}. If that is rounding, pass (S + S.T) / 2."
            )
        upper[...] = lower[...] = (upper + lower) / 2
    return matrix


def require_orientation(samples: pd.Index, genes: pd.Index) -> None:
    """Refuse samples with the names of genes, or genes with those of samples."""
    rows, columns = (
        [str(name) for name in names[:: len(names) // _MOST_SEEN + 1]] for names in (samples, genes)
    )
    is_headed = key(str(samples.name)).startswith(("gene", "probe", "symbol"))
    if not (is_headed or look_like_genes(rows) or (columns and look_like_samples(columns))):
        return
    # Samples may be named after the gene that was knocked out.
    if look_like_genes(columns) or look_like_samples(rows):
        return
    remedy = {
        "python": "Samples must be rows, so transpose it with .T",
        "r": "Genes must be rows, so transpose it with t()",
        "shell": "Add or leave out --samples-in-rows",
    }
    raise ValueError(
        f"The data seems to be transposed: its samples have names such as {rows[:2]}, and its "
        f"genes such as {columns[:2]}. {remedy[caller()]}. If it is the right way round, pass "
        f"{switched_off('check_input')}."
    )
