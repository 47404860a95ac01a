"""The model of all scores on one trait."""

import numpy as np
import pandas as pd

from gradspca._types import Floats, Indices, Mask
from gradspca.data._blocks import MANY_ROWS
from gradspca.data._cohort_record import by_cohort
from gradspca.data._columns import is_number
from gradspca.data._covariates import basis_of
from gradspca.data._study_record import join_columns
from gradspca.statistics.traits._linear_models import Estimates, LinearModel
from gradspca.statistics.traits._trait_study import TraitStudy

_NEGLIGIBLE = 1e-7  # Of a column of length 1: the other columns explain all of it.


def usable_samples(study: TraitStudy, name: object) -> list[tuple[Indices, Mask]]:
    """The modules that have scores in the same samples, with those that also have all else."""
    known = join_columns(study.scores.index, study.traits[[name]], study.covariates, study.removed)
    is_known = known.notna().all(axis=1).to_numpy() & (study.blocks >= 0)
    has_score = ~np.isnan(study.scores.to_numpy(float).T) & is_known
    kinds = pd.factorize(np.array([row.tobytes() for row in has_score], object))[0]
    groups = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
    return [(modules, has_score[modules[0]]) for modules in groups]


def fit_trait(
    study: TraitStudy,
    name: object,
    modules: Indices,
    used: Mask,
    columns: Floats,
    contrasts: Floats,
) -> Estimates:
    """Some `contrasts` of the coefficients of the trait's `columns`, in the `used` samples."""
    given = study.covariates.drop(columns=[name], errors="ignore")
    adjusted = join_columns(study.scores.index, given, study.removed)[used]
    if study.cohorts is not None and used.any():
        adjusted = by_cohort(adjusted, study.cohorts[used])
    scores, blocks = study.scores.to_numpy(float)[np.ix_(used, modules)], study.blocks[used]
    found = Estimates(*np.full((4, contrasts.shape[1], len(modules)), np.nan))
    if len(columns) < 3 or not np.ptp(columns, axis=0).any():
        return found
    varies = np.flatnonzero(np.ptp(scores, axis=0))
    scores, columns, adjusted, blocks = _replicates(scores[:, varies], columns, adjusted, blocks)
    model, kept = _model(columns, contrasts, adjusted, blocks)
    if model and len(varies):
        for whole, part in zip(found, model.fit(scores), strict=True):
            whole[np.ix_(kept, varies)] = part
    return found


def _replicates(
    scores: Floats, columns: Floats, adjusted: pd.DataFrame, blocks: Indices
) -> tuple[Floats, Floats, pd.DataFrame, Indices]:
    """Cells of one donor and condition as their mean, since they share a library's own errors.

    Numbers that vary among such cells, such as depth, are removed by their slopes among them.
    """
    is_label = np.array([not is_number(column) for _, column in adjusted.items()], bool)
    labels = [pd.factorize(column)[0] for _, column in adjusted.loc[:, is_label].items()]
    keys = pd.DataFrame(np.column_stack([blocks, columns, *labels]))
    replicates = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
    firsts = np.unique(replicates, return_index=True)[1]
    if len(scores) < MANY_ROWS * len(firsts):
        return scores, columns, adjusted, blocks
    arrays = (column.to_numpy() for _, column in adjusted.items())
    is_fixed = np.array([(x == x[firsts][replicates]).all() for x in arrays], bool)
    varying = basis_of(adjusted.loc[:, ~is_fixed])
    means = [pd.DataFrame(x).groupby(replicates).mean().to_numpy() for x in (scores, varying)]
    within = scores - means[0][replicates], varying - means[1][replicates]
    slopes = np.linalg.lstsq(within[1], within[0], rcond=_NEGLIGIBLE)[0]
    fixed = adjusted.loc[:, is_fixed].iloc[firsts]
    return means[0] - means[1] @ slopes, columns[firsts], fixed, blocks[firsts]


def _model(
    columns: Floats, contrasts: Floats, adjusted: pd.DataFrame, blocks: Indices
) -> tuple[LinearModel | None, Indices]:
    """The model if any, and the contrasts that it can estimate."""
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
        return None, kept
    on_design = np.zeros((design.shape[1], len(kept)))
    on_design[-is_left.sum() :] = mixes[is_left] @ contrasts[:, kept] / values[is_left, None]
    return LinearModel(design, on_design, blocks), kept
