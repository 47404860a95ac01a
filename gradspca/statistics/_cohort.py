"""Modules in a set of samples, which need not be those that they were found in.

Names alone cannot tell, since two cohorts may both count their samples from 1. So samples are the
same only if the score that they had in the search comes back as well.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy import stats

from gradspca._options import Options, check_options
from gradspca._types import Floats, Indices, Mask, Matrix
from gradspca.data._blocks import block_numbers, read_blocks
from gradspca.data._cohort_record import by_cohort, with_constants
from gradspca.data._cohorts import own_names
from gradspca.data._converted import among_all
from gradspca.data._covariates import basis_of, read_covariates, warn_of_unremoved
from gradspca.data._formula import Formula
from gradspca.data._infer_study import DEPTH, depth_columns, study_of
from gradspca.data._maps import linear_moments
from gradspca.data._matrix import as_dense, gene_columns
from gradspca.data._reader import unit_length
from gradspca.data._samples import group_rows, sample_labels, sheet_of
from gradspca.data._scale import require_logarithms
from gradspca.data._study_record import StudyRecord, join_columns
from gradspca.data._table import Table
from gradspca.modules._module_set import ModuleSet, loaded
from gradspca.results._origin import Origin

_TELLING_GENES = 100  # Of a module, which give its score well enough to know the samples by.
_FEWEST_MATCHED = 5
_LEAST_CORRELATION, _BY_CHANCE = 0.8, 1e-3


@dataclass(frozen=True)
class Cohort:
    """A table, and where the members of the `modules` stand in it.

    Attributes:
        study: The record of these samples.
        searched: That of the search, with its covariates and blocks if it has seen these samples.
        columns: Each member's column of the table, or -1 if it is absent.
        background: The columns of the genes that could have been members.
        covariates: What is to be removed beside the depth of cells, with a row for each sample.
        cohorts: Each sample's, if the search had cohorts and this table is divided likewise.
        options: The `correlation` and `missing` to measure with.
    """

    table: Table
    study: StudyRecord
    searched: StudyRecord
    modules: ModuleSet
    columns: Indices
    background: Indices
    covariates: pd.DataFrame
    cohorts: pd.Series | None
    options: Options

    def of_samples(self, rows: Indices) -> "Cohort":
        """The cohort of some samples, in increasing order. With all of them, nothing is copied."""
        if len(rows) == len(self.table.samples):
            return self
        table, covariates = self.table.of_samples(rows), self.covariates.iloc[rows]
        study, searched = self.study.of_rows(rows), self.searched.of_rows(rows)
        cohorts = None if self.cohorts is None else self.cohorts.iloc[rows]
        return replace(
            self,
            table=table,
            study=study,
            searched=searched,
            covariates=covariates,
            cohorts=cohorts,
        )

    def of_members(self) -> "Cohort":
        """With sparse values quick to read by gene, and 0 in the genes that no module needs."""
        table, genes = self.table, np.setdiff1d(self.columns, -1)
        if sp.issparse(table.values) and self.options.missing != "impute":
            own = sp.csc_array(gene_columns(table.values, genes))
            table = replace(table, values=among_all(own, genes, len(table.genes)))
        return replace(self, table=table.in_memory())

    def removed(self) -> pd.DataFrame:
        """The covariates, and the depth of cells unless the search was told to leave it."""
        design = by_cohort(with_constants(self.covariates, self.cohorts), self.cohorts)
        return join_columns(self.table.samples, design, self.depth())

    def depth(self) -> pd.DataFrame:
        """The columns that stand for it, if it is to be removed."""
        is_kept = self.modules.origin.settings.get("remove_depth") is False
        return pd.DataFrame(index=self.table.samples) if is_kept else depth_columns(self.study)

    def rough_scores(self) -> Floats:
        """Enough to know the samples of the search by."""
        covariates = self.searched.covariates if self.searched.covariates.size else self.covariates
        removed = join_columns(self.table.samples, covariates, self.depth())
        return _rough_scores(self.table, self.modules, self.columns, removed, self.cohorts)

    def blocks(self, given: Any, tested: list[Any]) -> Indices:
        """Each sample's. By default they are those of the search, or of the data."""
        sheet = sheet_of(self.table, self.table.samples)
        return block_numbers(read_blocks(sheet, given, self.searched, self.study, tested=tested))

    def require_samples(self, fewest: int) -> None:
        """Refuse fewer, apart from those that the covariates use up."""
        n = len(self.table.samples)
        used = basis_of(self.removed()).shape[1] if n else 0
        if n - used < fewest:
            raise ValueError(
                f"This needs at least {fewest} samples, and a few dozen to find much, but the data "
                f"has {n:,}"
                + (f", of which the covariates use up {used:,}. Remove fewer." if used else ".")
            )

    def facts(self) -> dict[str, Any]:
        """What a result's `attrs` say of the data."""
        names = [] if self.cohorts is None else [str(self.cohorts.name)]
        names += [*map(str, self.covariates), *[DEPTH] * (DEPTH in self.depth())]
        return {"n_samples": len(self.covariates), "covariates": names}


def read_cohort(
    data: Any, modules: ModuleSet, layer: str | None, covariates: Any, missing: str | None = None
) -> Cohort:
    """Match the genes."""
    origin, table = modules.origin, loaded(modules.table_of(data, layer, lazily=True))
    options = check_options(correlation=origin.correlation, missing=missing or origin.missing)
    columns = modules.columns_in(table.genes)
    if origin.settings.get("check_input") is not False:
        require_logarithms(table.values, np.setdiff1d(columns, -1), has_option=False)
    background = np.union1d(modules.background_in(table.genes), columns[columns >= 0])
    searched, options = _searched(table, modules, columns), replace(options, max_memory_gb=np.inf)
    labels, study = _cohorts(table, origin, searched), study_of(table)
    frame = _covariates(table, origin.covariates, searched, covariates, labels)
    return Cohort(table, study, searched, modules, columns, background, frame, labels, options)


def _cohorts(table: Table, origin: Origin, searched: StudyRecord) -> pd.Series | None:
    """From the column that divided the searched table, or else as the search recorded them."""
    headings = origin.record.cohorts.columns
    if headings.isin(sheet_of(table, table.samples).columns).any():
        return sample_labels(table, table.samples, headings[0], "cohorts")
    return searched.cohort_labels


def _searched(table: Table, modules: ModuleSet, columns: Indices) -> StudyRecord:
    """What the search recorded of single samples holds only if their scores show them to be it."""
    record = modules.origin.record.of_samples(table.samples)
    is_by_sample = record.covariates.size or record.blocks.size or record.cohorts.size
    if not is_by_sample or not len(columns):
        return record
    removed = join_columns(table.samples, record.covariates, depth_columns(record))
    scores = _rough_scores(table, modules, columns, removed, record.cohort_labels)
    if seen_samples(modules.origin, table.samples, scores).any():
        return record
    unknown = pd.DataFrame(index=table.samples)
    return replace(record, covariates=unknown, blocks=unknown, cohorts=unknown)


def _rough_scores(
    table: Table,
    modules: ModuleSet,
    columns: Indices,
    removed: pd.DataFrame,
    cohorts: pd.Series | None,
) -> Floats:
    """Samples by modules. They are linear, as the search's were under any correlation."""
    members = modules.members
    is_telling = (members["hub_rank"].to_numpy() <= _TELLING_GENES) & (columns >= 0)
    if not is_telling.any() or modules.origin.marker.empty:
        return np.zeros((len(table.samples), 1))
    genes, places = np.unique(columns[is_telling], return_inverse=True)
    codes = np.unique(modules.member_modules.codes[is_telling], return_inverse=True)[1]
    weights = np.zeros((len(genes), codes.max() + 1))
    np.add.at(weights, (places, codes), members["weight"].to_numpy(float)[is_telling])
    values, scores = _filled(table.values, genes), np.zeros((len(removed), weights.shape[1]))
    for rows in [np.arange(len(removed))] if cohorts is None else group_rows(cohorts).values():
        own, n = values if cohorts is None else values[rows], len(rows)
        basis = basis_of(removed.iloc[rows].dropna(axis=1, how="all"))
        deviations = linear_moments(own, np.arange(len(genes)), basis[:, :0])[1]
        lengths = np.where(deviations > 0, deviations * (max(n - 1, 1) / n) ** 0.5, np.inf)
        sums = own @ (weights / lengths[:, None])
        sums -= sums.mean(axis=0)
        scores[rows] = sums - basis @ (basis.T @ sums)
    return scores


def _filled(values: Matrix, genes: Indices) -> Matrix:
    """These genes, with each one's mean for its missing values."""
    values = gene_columns(values, genes)
    if np.isfinite(values.data if sp.issparse(values) else values).all():
        return values
    frame = pd.DataFrame(as_dense(values))
    frame = frame.where(np.isfinite(frame))
    return frame.fillna(frame.mean()).fillna(0).to_numpy()


def _covariates(
    table: Table, removed: list[str], searched: StudyRecord, given: Any, cohorts: pd.Series | None
) -> pd.DataFrame:
    """Those given. Or else those of the search, from the sample table or from its own record."""
    sheet = sheet_of(table, table.samples)
    if given is not None:
        return read_covariates(sheet, given).frame
    if searched.formula and set(Formula(searched.formula).variables) <= set(sheet):
        return read_covariates(sheet, searched.formula).frame
    recorded = searched.covariates
    # A cohort may lack a column, or have had another.
    if set(removed) <= set(recorded) and (cohorts is not None or not set(removed) <= set(sheet)):
        return recorded[removed]
    if unknown := [name for name in removed if name not in sheet]:
        warn_of_unremoved(unknown)
    return read_covariates(sheet, [name for name in removed if name in sheet]).frame


def seen_samples(origin: Origin, samples: pd.Index, scores: Floats) -> Mask:
    """Those that the search has seen. `scores` has all modules' in these samples.

    Each cohort of the search is looked for on its own, under its samples' own names.
    """
    marker, labels = origin.marker, origin.record.cohort_labels
    is_seen = _seen_by(marker, samples, scores)
    if labels is not None and len(labels) == len(marker) and not is_seen.all():
        for name, rows in group_rows(labels).items():
            own = marker.iloc[rows]
            for names in (own.index, own_names(own.index, name).map(str)):
                is_seen |= _seen_by(own.set_axis(names), samples, scores)
    return is_seen


def _seen_by(marker: pd.Series, samples: pd.Index, scores: Floats) -> Mask:
    """They are paired by name, or else by position if they are as many as were searched."""
    once = marker[~marker.index.duplicated()]
    pairings = [once.reindex(samples.map(str)).to_numpy()]
    if len(samples) == len(marker):
        pairings.append(marker.to_numpy())
    for known in pairings:
        is_paired = ~np.isnan(known)
        if is_paired.sum() >= _FEWEST_MATCHED and _recurs(known[is_paired], scores[is_paired]):
            return np.asarray(is_paired)
    return np.zeros(len(samples), bool)


def _recurs(marker: Floats, scores: Floats) -> bool:
    best = float(np.abs(unit_length(scores.T) @ unit_length(marker[None])[0]).max())
    chance = stats.beta.sf(best**2, 1 / 2, (len(marker) - 2) / 2) * scores.shape[1]
    return bool(best > _LEAST_CORRELATION and chance < _BY_CHANCE)
