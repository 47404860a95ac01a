"""The members of modules in a cohort, standardised for their correlations."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gradspca._messages import counted, silenced, warn
from gradspca._types import Floats, Indices
from gradspca.data._checks import require_finite
from gradspca.data._converted import convert
from gradspca.data._covariates import basis_of
from gradspca.data._maps import linear_moments
from gradspca.data._matrix import gene_rows
from gradspca.data._moments import Moments
from gradspca.data._reader import Standardised, unit_length
from gradspca.data._table import Table, describe
from gradspca.modules._module_set import as_module_set, count_present
from gradspca.modules.search._residuals import Residuals
from gradspca.statistics._cohort import Cohort, read_cohort

_NEGLIGIBLE = 1e-9  # Of a gene's variance: the covariates leave only rounding.


@dataclass(frozen=True)
class StandardisedMembers:
    """The genes that vary in a cohort, each of length 1 once the covariates are removed.

    Attributes:
        residuals: Those genes.
        genes: For each module, the positions of its members among them.
        rows: For each module, where those members stand in the table of members.
        signs: For each module, the signs of those members' weights.
        counts: A row for each module, with its genes `present` and `absent`.
    """

    residuals: Residuals
    genes: list[Indices]
    rows: list[Indices]
    signs: list[Floats]
    counts: pd.DataFrame


def standardise_members(cohort: Cohort, with_background: bool) -> StandardisedMembers:
    """Under the correlation that the modules were found with. Absent genes are warned of."""
    cohort = cohort if with_background else cohort.of_members()
    imputes, own = cohort.options.missing == "impute", np.setdiff1d(cohort.columns, -1)
    genes, basis = (
        cohort.background if with_background or imputes else own,
        basis_of(cohort.removed()),
    )
    require_finite(cohort.table, genes, allows_missing=imputes, names_option=True)
    # Members that too few samples have count as absent.
    with silenced():
        converted = convert(cohort.table, genes, cohort.options, basis)
    genes = converted.genes if with_background else np.intersect1d(converted.genes, own)
    residuals, genes = _at_unit_length(converted.table, genes, basis)

    labels = cohort.modules.member_modules
    places = pd.Index(genes).get_indexer(pd.Index(cohort.columns))
    signs = np.where(cohort.modules.members["weight"].to_numpy(float) < 0, -1.0, 1.0)
    rows = [np.flatnonzero((labels == name) & (places >= 0)) for name in labels.categories]
    counts = count_present(cohort.modules, places >= 0)
    return StandardisedMembers(
        residuals, [places[x] for x in rows], rows, [signs[x] for x in rows], counts
    )


def _at_unit_length(table: Table, genes: Indices, basis: Floats) -> tuple[Residuals, Indices]:
    """Those of the genes that are not constant once the basis is removed."""
    n, (means, deviations, effects) = len(basis), linear_moments(table.values, genes, basis)
    left = deviations**2 * (n - 1)
    squares = left + (effects**2).sum(axis=1)
    varies = Moments(n, means, squares).deviations > 0
    if not varies.any():
        raise ValueError(
            "None of the modules' genes varies in this data. Check the layer, and that it is not "
            "transposed."
        )
    kept = varies & (left > _NEGLIGIBLE * squares)
    weights, variances = left[kept] ** -0.5, squares[kept] / left[kept]
    reader = Standardised(table.values, genes[kept], means[kept], weights, variances, 1.0)
    return Residuals(reader, basis, effects[kept].T * weights), genes[kept]


def member_correlations(
    data: Table, modules: Any, columns: Indices, parts: list[Indices], covariates: Any
) -> list[Floats]:
    """Among these columns, in each part of the samples. 0 for a constant gene."""
    if len(data.samples) < 2:
        raise ValueError("Correlations take at least 2 samples. Pass more.")
    cohort = read_cohort(data, as_module_set(modules), None, covariates)
    basis = basis_of(cohort.removed())
    if basis.size:
        rows = _mapped_rows(cohort, columns, basis)
        units = [unit_length((rows - rows @ basis @ basis.T)[:, part]) for part in parts]
    else:
        centres = cohort.options.correlation != "bicor"
        mapped = (_mapped_rows(cohort.of_samples(part), columns, None) for part in parts)
        units = [unit_length(rows, centres) for rows in mapped]
    return [unit @ unit.T for unit in units]


def _mapped_rows(cohort: Cohort, columns: Indices, basis: Floats | None) -> Floats:
    """Genes by samples. Missing values are imputed from all genes, as in a fit."""
    table, options, genes = cohort.table, cohort.options, np.unique(columns)
    require_finite(table, genes, allows_missing=options.missing == "impute")
    has_gaps = np.isnan(gene_rows(table.values, genes)).any()
    # What becomes of the genes that only help is of no interest here.
    with silenced():
        converted = convert(table, cohort.background if has_gaps else genes, options, basis)
    if len(lost := np.setdiff1d(genes, converted.genes)):
        warn(
            f"Left out {counted(len(lost), 'gene')} of the modules, missing in too many of these "
            f"{len(table.samples):,} samples to impute; the first is gene "
            f"{describe(table.genes, lost[0])}."
        )
    return np.asarray(gene_rows(converted.table.values, columns) + converted.offsets[columns, None])
