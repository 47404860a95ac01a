"""The correlations between the genes of modules, of the kind that they were found with."""

from typing import Any

import numpy as np

from gradspca._messages import counted, silenced, warn
from gradspca.data._checks import require_finite
from gradspca.data._converted import convert
from gradspca.data._covariates import basis_of
from gradspca.data._matrix import gene_rows
from gradspca.data._reader import unit_length
from gradspca.data._table import Table, describe
from gradspca.linalg._arrays import Floats, Indices
from gradspca.modules._module_set import as_module_set
from gradspca.statistics._cohort import Cohort, read_cohort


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
