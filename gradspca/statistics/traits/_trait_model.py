"""The model of one trait, and its fit to the scores of modules."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gradspca._types import Floats, Indices, Mask
from gradspca.data._cohort_record import by_cohort
from gradspca.data._covariates import basis_of
from gradspca.data._study_record import join_columns
from gradspca.statistics.traits._linear_models import LinearModel
from gradspca.statistics.traits._replicates import Replicates, replicates_of
from gradspca.statistics.traits._sandwich import Estimates
from gradspca.statistics.traits._trait_study import TraitStudy

_NEGLIGIBLE = 1e-7  # Of a column of length 1: the other columns explain all of it.


@dataclass(frozen=True)
class TraitDesign:
    """A trait and all that it is adjusted for, as the orthonormal columns of `matrix`.

    Attributes:
        contrasts: Of its coefficients. They are those that were asked for and can be estimated.
        kept: Where those stand among all that were asked for.
        replicates: What makes the rows from the samples, if they are means of cells.
    """

    matrix: Floats
    contrasts: Floats
    kept: Indices
    blocks: Indices
    replicates: Replicates | None

    def model(self, present: Mask | None = None) -> LinearModel:
        """Of all rows, or one for each row of `present`."""
        return LinearModel(self.matrix, self.contrasts, self.blocks, present)


def usable_samples(study: TraitStudy, name: object) -> list[tuple[Indices, Mask]]:
    """The modules that have scores in the same samples, with those that also have all else."""
    has_score = ~np.isnan(study.scores.to_numpy(float).T) & has_all_values(study, name)
    kinds = pd.factorize(np.array([row.tobytes() for row in has_score], object))[0]
    groups = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
    return [(modules, has_score[modules[0]]) for modules in groups]


def has_all_values(study: TraitStudy, name: object) -> Mask:
    """The samples that have the trait, all covariates and a block."""
    known = join_columns(study.scores.index, study.traits[[name]], study.covariates, study.removed)
    return np.asarray(known.notna().all(axis=1).to_numpy() & (study.blocks >= 0))


def fit_trait(
    study: TraitStudy,
    name: object,
    modules: Indices,
    used: Mask,
    columns: Floats,
    contrasts: Floats,
) -> Estimates:
    """Some `contrasts` of the coefficients of the trait's `columns`, in the `used` samples."""
    found = Estimates(*np.full((4, contrasts.shape[1], len(modules)), np.nan))
    if (design := trait_design(study, name, used, columns, contrasts)) is None:
        return found
    scores = study.scores.to_numpy(float)[np.ix_(used, modules)]
    scores = scores if design.replicates is None else design.replicates.means(scores)[0]
    for whole, part in zip(found, design.model().fit(scores), strict=True):
        whole[design.kept] = part
    return found


def trait_design(
    study: TraitStudy, name: object, used: Mask, columns: Floats, contrasts: Floats
) -> TraitDesign | None:
    """For the same arguments, or None if nothing can be estimated."""
    if len(columns) < 3 or not np.ptp(columns, axis=0).any():
        return None
    given = study.covariates.drop(columns=[name], errors="ignore")
    adjusted = join_columns(study.scores.index, given, study.removed)[used]
    adjusted = by_cohort(adjusted, None if study.cohorts is None else study.cohorts[used])
    blocks = study.blocks[used]
    if (replicates := replicates_of(columns, adjusted, blocks)) is None:
        return _design(columns, contrasts, adjusted, blocks, None)
    firsts = replicates.firsts
    return _design(columns[firsts], contrasts, replicates.fixed, blocks[firsts], replicates)


def _design(
    columns: Floats,
    contrasts: Floats,
    adjusted: pd.DataFrame,
    blocks: Indices,
    replicates: Replicates | None,
) -> TraitDesign | None:
    columns = columns - columns.mean(axis=0)
    lengths, others = np.linalg.norm(columns, axis=0), basis_of(adjusted)
    columns, contrasts = columns / lengths, contrasts / lengths[:, None]
    # A contrast cannot be estimated if it has a part in a mix that the covariates explain.
    own, values, mixes = np.linalg.svd(columns - others @ (others.T @ columns), full_matrices=False)
    is_left = values > _NEGLIGIBLE
    lost = np.linalg.norm(mixes[~is_left] @ contrasts, axis=0) / np.linalg.norm(contrasts, axis=0)
    kept = np.flatnonzero(lost < np.sqrt(_NEGLIGIBLE))
    intercept = np.full((len(columns), 1), len(columns) ** -0.5)
    design = np.hstack([intercept, others, own[:, is_left]])
    if not len(kept) or len(design) <= design.shape[1]:
        return None
    on_design = np.zeros((design.shape[1], len(kept)))
    on_design[-is_left.sum() :] = mixes[is_left] @ contrasts[:, kept] / values[is_left, None]
    return TraitDesign(design, on_design, kept, blocks, replicates)
