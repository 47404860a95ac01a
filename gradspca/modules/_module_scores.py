"""The scores of modules in samples."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import check_flag
from gradspca.data._checks import require_finite
from gradspca.data._cohort_record import joint_record
from gradspca.data._cohorts import Cohorts, in_cohort, read_cohorts
from gradspca.data._covariates import basis_of, read_covariates
from gradspca.data._infer_study import study_of
from gradspca.data._maps import linear_moments
from gradspca.data._matrix import gene_columns
from gradspca.data._samples import sheet_of
from gradspca.data._scale import require_logarithms
from gradspca.data._study_record import read_record
from gradspca.data._table import STUDY, Table, as_rows
from gradspca.modules._module_set import ModuleSet, as_module_set, count_present
from gradspca.results._names import labels_of, with_score_labels
from gradspca.results._new_samples import AS_FITTED
from gradspca.results._scores import Scoring, with_study


def module_scores(
    data: Any,
    modules: Any,
    *,
    layer: str | None = None,
    covariates: Any = None,
    new_cohort: bool = False,
    cohorts: Any = None,
) -> pd.DataFrame:
    """Score each module in each sample. Genes are matched by name.

    For the result of `discover_modules`, this is its `transform`: scores on the scale of the
    samples that it was found in. For any other modules it is the weighted mean of their genes,
    standardised in this data. Genes that the data lacks are left out, with a warning, and so are
    missing values.

    Args:
        data: Samples by genes, as for `fit`.
        modules: The result of `discover_modules` or of `find_modules`, a table with the columns
            `gene` and `module`, WGCNA's labels by gene, or a mapping from names to lists of genes.
        layer: The AnnData layer to read. By default, the one that the modules were found in. A
            table that has lost that in a join or a file needs it named, as "X" for `.X`.
        covariates: For the result of `discover_modules`, the samples' values of those that it
            removed; by default from `obs`. For other modules, what to remove from every gene.
        new_cohort: For the result of `discover_modules`, standardise the genes within this data
            and fit the `covariates` there, which removes another laboratory's offsets.
        cohorts: What divides the samples into cohorts that are each standardised so, as for
            `discover_modules`. `data` may also be a mapping of them.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells[:200], n_modules=2)
        >>> gradspca.module_scores(cells[200:], modules).shape
        (71, 2)
        >>> list(gradspca.module_scores(cells, {"mitosis": ["ANLN", "BIRC5", "TPX2"]}))
        ['mitosis']
    """
    given = as_module_set(modules)
    check_flag("new_cohort", new_cohort)
    if not isinstance(data, Mapping):
        data, layer = given.table_of(as_rows(data), layer, lazily=True), None
    if given.result is not None:
        options = {"covariates": covariates, "new_cohort": new_cohort, "cohorts": cohorts}
        return given.result.transform(data, layer=layer or AS_FITTED, **options)
    if cohorts is None and not isinstance(data, Mapping):
        scores = weighted_means(data.in_memory(), given, covariates)
    else:
        parts = read_cohorts(data, cohorts, layer, default_layer=given.origin.layer)
        scores = _weighted_means_by_cohort(parts, given, covariates)
    return with_score_labels(scores, labels_of(given))


def _weighted_means_by_cohort(
    cohorts: Cohorts, modules: ModuleSet, covariates: Any
) -> pd.DataFrame:
    scores, records = [], []
    for name, own in cohorts.covariates(covariates).items():
        with in_cohort(name):
            scores.append(part := weighted_means(cohorts.tables[name].in_memory(), modules, own))
        records.append(read_record(part.attrs.get(STUDY, "")).of_samples(part.index))
    return with_study(cohorts.stacked(scores), joint_record(cohorts, records))


def weighted_means(table: Table, modules: ModuleSet, covariates: Any = None) -> pd.DataFrame:
    """Samples by modules, of genes that are standardised in this table."""
    if len(table.samples) < 2:
        raise ValueError("Standardising genes takes at least 2 samples. Pass more.")
    frame = read_covariates(sheet_of(table, table.samples), covariates).frame
    columns, labels, basis = (
        modules.columns_in(table.genes),
        modules.member_modules,
        basis_of(frame),
    )
    genes = np.unique(columns[columns >= 0])
    require_finite(table, genes, allows_missing=True)
    if modules.origin.settings.get("check_input") is not False:
        require_logarithms(table.values, genes, has_option=False)
    center, scale, effects = linear_moments(table.values, genes, basis)
    rows = pd.Index(genes).get_indexer(pd.Index(columns))
    is_usable = np.append(scale > 0, False)[rows]
    count_present(modules, is_usable)
    weights = np.zeros((len(genes), len(labels.categories)))
    weights[rows[is_usable], labels.codes[is_usable]] = modules.members["weight"][is_usable]
    totals, every = np.abs(weights).sum(axis=0), np.arange(len(genes))
    scoring = Scoring(center, np.where(scale > 0, scale, 1), "impute", effects)
    own = Table(gene_columns(table.values, genes), table.samples, table.genes[genes])
    sums = scoring.sums(own, every, every, weights, np.abs(weights), basis)
    scores = pd.DataFrame(sums / np.where(totals > 0, totals, np.nan), table.samples)
    study = replace(study_of(table).with_covariates(frame), formula="")
    return with_study(scores.set_axis(labels.categories.tolist(), axis=1), study)
