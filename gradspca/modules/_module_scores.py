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
from gradspca.modules._module_set import ModuleSet, as_module_set, count_present, loaded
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
    """Compute each module's score, its overall expression, in each sample.

    Use it to score modules in new samples, or to score modules from another source, such as WGCNA
    or a published gene list. Genes are matched by name. Genes that the data lacks are left out,
    with a warning.

    For the result of `discover_modules`, this is the same as `Modules.transform`: the scores are on
    the scale of the samples in which the modules were found. For any other modules, each gene is
    standardised in `data`, and the score is the weighted mean of the module's genes. Genes count
    equally if they have no weights, and missing values are left out.

    Args:
        data: Expression on a log scale, with samples in rows, in any form that `discover_modules`
            accepts. For several cohorts, it may be a dictionary of data sets.
        modules: The modules to score. Give the result of `discover_modules` or `find_modules`, a
            dictionary from module names to gene lists, a Series with each gene's module (such as
            WGCNA's colours), or a table with the columns `gene`, `module` and optionally `weight`.
        layer: The AnnData layer to use. The default is the one in which the modules were found. A
            table of modules loses that information when it is joined to another or written to a
            file. In that case name the layer, or pass "X" for `.X`.
        covariates: For the result of `discover_modules`, these samples' values of the covariates
            that it removed. By default they are taken from `obs`. For other modules, any unwanted
            effects to remove from every gene first.
        new_cohort: For the result of `discover_modules`, whether to standardise the genes and
            estimate the covariates' effects within `data`. Use it for data from another laboratory
            or platform, to remove systematic differences from the original study.
        cohorts: Each sample's cohort, as the name of a column or one label per sample. The genes
            are then standardised separately in each cohort.

    Returns:
        A samples-by-modules table of scores, which you can pass to `model_traits` or
        `plot_module_scores`. It passes any labels of the modules on to them.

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
        scores = weighted_means(loaded(data), given, covariates)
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
            scores.append(part := weighted_means(loaded(cohorts.tables[name]), modules, own))
        records.append(read_record(part.attrs.get(STUDY, "")).of_samples(part.index))
    return with_study(cohorts.stacked(scores), joint_record(cohorts, records))


def weighted_means(table: Table, modules: ModuleSet, covariates: Any = None) -> pd.DataFrame:
    """Samples by modules, of genes that are standardised in this table."""
    if len(table.samples) < 2:
        raise ValueError("Standardising genes takes at least 2 samples. Pass more.")
    frame = read_covariates(sheet_of(table, table.samples), covariates).frame
    columns, labels = modules.columns_in(table.genes), modules.member_modules
    basis = basis_of(frame)
    genes = np.unique(columns[columns >= 0])
    require_finite(table, genes, allows_missing=True)
    if modules.origin.settings.get("check_input") is not False:
        require_logarithms(table.values, genes, has_option=False)
    own = Table(gene_columns(table.values, genes), table.samples, table.genes[genes])
    center, scale, effects = linear_moments(own.values, every := np.arange(len(genes)), basis)
    rows = pd.Index(genes).get_indexer(pd.Index(columns))
    is_usable = np.append(scale > 0, False)[rows]
    count_present(modules, is_usable)
    weights = np.zeros((len(genes), len(labels.categories)))
    weights[rows[is_usable], labels.codes[is_usable]] = modules.members["weight"][is_usable]
    totals, has_gaps = np.abs(weights).sum(axis=0), np.isnan(own.values.sum(axis=0)).any()
    missing = "impute" if has_gaps else "refuse"  # Without gaps, sparse values stay sparse.
    scoring = Scoring(center, np.where(scale > 0, scale, 1), missing, effects)
    sums = scoring.sums(own, every, every, weights, np.abs(weights), basis)
    scores = pd.DataFrame(sums / np.where(totals > 0, totals, np.nan), table.samples)
    study = replace(study_of(table).with_covariates(frame), formula="")
    return with_study(scores.set_axis(labels.categories.tolist(), axis=1), study)
