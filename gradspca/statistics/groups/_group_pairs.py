"""What is measured on the fits of two groups. Every worker loads this, so it imports little."""

from collections.abc import Sequence

import numpy as np

from gradspca._types import Floats, Indices, Mask
from gradspca.data._matrix import gene_rows
from gradspca.data._reader import unit_length
from gradspca.data._table import Table
from gradspca.results._fit import Fit
from gradspca.tuning._resample import Study

# The layout of a measurement. A difference is the second group's correlation less the first's.
COUNTS, STATISTIC, DISTANCE, DIFFERENCES = slice(4), 4, 5, slice(6, 9)


def halves(in_second: Mask) -> list[Indices]:
    """The samples of each group."""
    return [np.flatnonzero(~in_second), np.flatnonzero(in_second)]


def refit(study: Study, in_second: Mask) -> tuple[Floats, bool]:
    """The measurement under these labels, and whether both fits converged."""
    fitters = [study.fitter_of(half) for half in halves(in_second)]
    fits = [fitter.fit(study.options, prove=False) for fitter in fitters]
    tables = [fitter.inputs.table for fitter in fitters]
    return pair_statistics(fits, tables), all(fit.converged for fit in fits)


def gene_sets(fits: Sequence[Fit]) -> list[Indices]:
    """The genes of both fits, of the first alone and of the second alone."""
    first, second = (fit.support for fit in fits)
    return [np.flatnonzero(flags) for flags in (first & second, first & ~second, second & ~first)]


def pair_statistics(fits: Sequence[Fit], tables: Sequence[Table]) -> Floats:
    """The counts, the statistic, the solutions' squared distance, and the differences."""
    sets, (a, b) = gene_sets(fits), (fit.factor[_used(fits)] for fit in fits)
    counts = [*map(len, sets), len(sets[1]) + len(sets[2])]
    distance = np.sum((a.T @ a) ** 2) + np.sum((b.T @ b) ** 2) - 2 * np.sum((a.T @ b) ** 2)
    differences = [np.diff(correlations(tables, genes))[0] for genes in sets]
    statistic = np.nansum([-counts[1] * differences[1], counts[2] * differences[2]])
    return np.array([*counts, round(statistic, 6), round(distance, 6), *differences])


def correlations(tables: Sequence[Table], genes: Indices) -> list[float]:
    """The mean size of those between these genes, in each table."""
    return [_mean_correlation(table, genes) for table in tables]


def _mean_correlation(table: Table, genes: Indices) -> float:
    if len(genes) < 2:
        return np.nan
    rows = unit_length(gene_rows(table.values, genes))
    sizes = np.abs(rows @ rows.T)
    return float((sizes.sum() - sizes.trace()) / (len(genes) * (len(genes) - 1)))


def _used(fits: Sequence[Fit]) -> Indices:
    return np.flatnonzero(sum(np.einsum("ij,ij->i", fit.factor, fit.factor) for fit in fits))
