"""Scores of genes that are standardised within each cohort, less that cohort's own covariates."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gradspca._types import Floats, Indices
from gradspca.data._cohort_record import AS_NUMBER, joint_record
from gradspca.data._cohorts import Cohorts, in_cohort, read_cohorts
from gradspca.data._covariates import Covariates, basis_of, read_covariates, warn_of_unremoved
from gradspca.data._formula import Formula
from gradspca.data._infer_study import depth_columns, study_of
from gradspca.data._scale import require_logarithms
from gradspca.data._study_record import StudyRecord, find_rows, join_columns, read_record
from gradspca.data._table import Table
from gradspca.data._within import GeneMoments, gene_moments, require_large_cohorts
from gradspca.results._coverage import coverage_of, score_parts, worst_of
from gradspca.results._scores import Scoring, with_study

_SAME_SCORES = 0.9  # Their correlation with those of the search.


def scores_within(
    table: Table,
    columns: Indices,
    moments: GeneMoments,
    basis: Floats,
    weights: Floats,
    parts: Floats,
    missing: str,
) -> Floats:
    """The genes in these columns times their weights, in which they have these `parts`.

    A gene that does not vary here counts as at its mean.
    """
    means, deviations, effects = moments
    scoring = Scoring(means, np.where(deviations > 0, deviations, np.inf), missing, effects)
    return scoring.sums(table, columns, np.arange(len(columns)), weights, parts, basis)


def own_scores(modules: Any, given: Cohorts, is_divided: bool, covariates: Any) -> pd.DataFrame:
    """`Modules.transform` for cohorts that stand on their own.

    One table that `is_divided` by no argument is divided as the search's was, if that is known.
    """
    searched, table = read_record(modules.study), next(iter(given.tables.values()))
    if not is_divided and searched.cohorts.columns.isin(given.sheet.columns).any():
        given, is_divided = read_cohorts(table, searched.cohorts.columns[0]), True
    if (rows := find_rows(modules.scores.index, given.labels.index)) is not None:
        known, again = searched.of_samples(given.labels.index), given
        if known.cohorts.size and not is_divided:
            again = read_cohorts(table, known.cohorts)
        own = (
            _recorded(modules, again, known) if covariates is None else again.covariates(covariates)
        )
        scores = _scored(modules, again, own, known.blocks)
        # Names alone cannot tell that these are the samples of the search.
        pairs = [x.reset_index(drop=True) for x in (scores, modules.scores.iloc[rows])]
        if not pairs[0].corrwith(pairs[1]).median() < _SAME_SCORES:
            return scores
    own = given.covariates(covariates)
    for name, table in given.tables.items() if covariates is None else []:
        with in_cohort(name) if len(given) > 1 else nullcontext():
            own[name] = _in_sheet(modules.covariates, searched, table.sheet)
    return _scored(modules, given, own, pd.DataFrame())


def _recorded(modules: Any, cohorts: Cohorts, known: StudyRecord) -> dict[str, Covariates]:
    """What the search removed from each."""
    names = [x for x in known.covariates if str(x).removesuffix(AS_NUMBER) in modules.covariates]
    frames = {x: known.covariates[names].iloc[rows] for x, rows in cohorts.rows.items()}
    return {x: Covariates(y.dropna(axis=1, how="all"), pd.DataFrame()) for x, y in frames.items()}


def _in_sheet(names: list[str], searched: StudyRecord, sheet: pd.DataFrame) -> Any:
    """The search's covariates, as far as a cohort has them."""
    known = sheet.columns[sheet.notna().any()]
    if searched.formula and set(Formula(searched.formula).variables) <= set(known):
        return searched.formula
    if lacking := [name for name in names if name not in known]:
        warn_of_unremoved(lacking)
    return [name for name in names if name in known]


def _is_as_searched(modules: Any, cohort: str, present: pd.Series) -> bool:
    """Whether a cohort of the search has all the members that it had then."""
    if cohort not in modules.cohorts:
        return False
    rows = modules.cohort_table[modules.cohort_table["cohort"] == cohort]
    return bool((present.to_numpy() >= rows["present"].to_numpy()).all())


def _scored(
    modules: Any, cohorts: Cohorts, covariates: dict[str, Any], blocks: pd.DataFrame
) -> pd.DataFrame:
    require_large_cohorts({name: len(rows) for name, rows in cohorts.rows.items()})
    weights, scores, records, coverages = modules.weights.to_numpy(), [], [], []
    parts = score_parts(weights, modules.kme.to_numpy())
    for name, table in cohorts.tables.items():
        with in_cohort(name) if len(cohorts) > 1 else nullcontext():
            genes, columns, _ = coverage = coverage_of(modules, table.genes)
            if not _is_as_searched(modules, name, coverage.table["present"]):
                coverage.warn_of_absent(modules)
            if modules.check_input:
                require_logarithms(table.values, columns, has_option=False)
            frame = read_covariates(table.sheet, covariates[name]).frame
            study = study_of(table, with_depths=modules.remove_depth)
            study = study if modules.remove_depth else replace(study, depths=None)
            basis = basis_of(join_columns(table.samples, frame, depth_columns(study)))
            moments = gene_moments(table, columns, basis, modules.missing == "impute")
        require_large_cohorts({name: len(basis) - basis.shape[1]})
        own = weights[genes], parts[genes], modules.missing
        sums = scores_within(table, columns, moments, basis, *own)
        scores.append(sums / coverage.shares)
        records.append(study.with_covariates(frame))
        coverages.append(coverage.table)
    record = joint_record(cohorts, records) if len(cohorts) > 1 else records[0]
    values = cohorts.in_order(np.concatenate(scores))
    result = pd.DataFrame(values, cohorts.labels.index, modules.weights.columns)
    result = with_study(result, replace(record, blocks=blocks) if blocks.size else record)
    result.attrs["coverage"] = worst_of(coverages)["share"].to_dict()
    return result
