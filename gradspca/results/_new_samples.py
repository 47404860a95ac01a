"""New samples for a result: brought to its scale and adjusted for its covariates, or refused."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gradspca._messages import term
from gradspca._types import Floats, Indices
from gradspca.data._cohorts import Cohorts, read_cohorts
from gradspca.data._covariates import design_of, warn_of_unremoved
from gradspca.data._formula import Formula
from gradspca.data._infer_study import DEPTH_TERMS, depth_columns, study_of
from gradspca.data._samples import sample_frame, sheet_of
from gradspca.data._scale import LARGEST_LOGARITHM, Scale, preview, require_logarithms
from gradspca.data._study_record import StudyRecord, find_rows, join_columns, read_record
from gradspca.data._table import Table, as_rows, as_table, has_names
from gradspca.results._scores import Scoring

# Where a target is known only roughly, the totals must differ by this factor to count as another.
_OTHER_TARGET = 2.0
_MOST_GENES = 0.9
_STANDARD = 0.02  # How near the means of scaled genes are to 0, and their deviations to 1.
_NEARLY_STANDARD = 0.15  # The same in a hundred of their samples.
_FEWEST_VALUES = 200
AS_FITTED: Any = object()  # The layer that a result was made from.
_SAME_SCORES = 0.25  # Their typical difference, where a score has the deviation 1.


class NewSamples(NamedTuple):
    """Their study, and what puts their values on the fitted scale if they are on another."""

    study: StudyRecord
    rescale: Callable[[Floats], Floats] | None


def new_table(result: Any, data: Any, layer: str | None) -> Table:
    """The data to score. A Series or a vector is one sample."""
    given, default = (None, result.layer) if layer is AS_FITTED else (layer, None)
    return as_table(as_rows(data), given, lazily=True, default_layer=default)


def new_cohorts(result: Any, data: Any, layer: Any, cohorts: Any) -> Cohorts:
    """The same for data that may be several cohorts."""
    given, default = (None, result.layer) if layer is AS_FITTED else (layer, None)
    return read_cohorts(as_rows(data), cohorts, given, default_layer=default)


def new_samples(
    result: Any, known: pd.Index, table: Table, columns: Indices, genes: Indices
) -> NewSamples:
    """For a `Fit` or `Modules` of the `known` genes, of which `genes` stand in these columns."""
    fitted, scoring = read_record(result.study), Scoring.of(result)
    study = study_of(table, with_depths=fitted.depths is not None)
    if result.check_input and scoring.center is not None and len(columns):
        if np.abs(scoring.center[genes]).max() <= LARGEST_LOGARITHM:
            require_logarithms(table.values, columns, has_option=False)
        _require_like_scaling(scoring, fitted, study, table, columns, genes)
    if not (fitted.scale and study.scale and (fitted.of_cells or study.of_cells)):
        return NewSamples(study, None)
    wanted, own = fitted.scale, _comparable(fitted, study, table, known)
    if study.depths is not None:
        study = replace(study, depths=study.depths * (own.target / study.scale.target))
    ends = [(x.base, x.target, x.offset) for x in (own, wanted)]
    if np.allclose(ends[0], ends[1], rtol=1e-4):
        return NewSamples(study, None)
    return NewSamples(study, lambda values: wanted.values(own.shares(values)))


def _comparable(fitted: StudyRecord, study: StudyRecord, table: Table, known: pd.Index) -> Scale:
    """The new cells' scale. Totals that lack genes are compared only over the same genes."""
    wanted, own = fitted.scale, study.scale
    assert wanted
    assert own
    if (wanted.is_exact and own.is_exact) or not (fitted.of_cells and study.of_cells):
        return own
    is_shared = table.genes.isin(known) | (not has_names(known) or not has_names(table.genes))
    ratio = max(own.target / wanted.target, 1) if wanted.is_exact else 1.0
    if wanted.total and is_shared.sum() >= _MOST_GENES * len(known):
        shares = own.shares(preview(table.values, np.flatnonzero(is_shared)))
        ratio = float(np.median(shares.sum(axis=1))) * own.target / wanted.total
    is_other = max(ratio, 1 / ratio) > _OTHER_TARGET
    return replace(own, target=wanted.target * (ratio if is_other else 1))


def _require_like_scaling(
    scoring: Scoring,
    fitted: StudyRecord,
    study: StudyRecord,
    table: Table,
    columns: Indices,
    genes: Indices,
) -> None:
    """Centring cannot be undone, so refuse it on one side alone."""
    assert scoring.center is not None
    whole, center = np.nan_to_num(preview(table.values)), scoring.center[genes]
    block, size = whole[:, columns], np.linalg.norm
    if not block.size:
        return
    # Some of the fitted samples, such as one batch, can lie about 0 too, unless all lie far off.
    spread = size(block.std(axis=0) if scoring.scale is None else scoring.scale[genes])
    if scoring.effects is not None and scoring.effects.size:
        spread += size(np.ptp(scoring.effects[genes], axis=1))
    is_standard = np.median(np.abs(block.std(axis=0) - 1)) < _NEARLY_STANDARD
    is_centred = (
        size(block.mean(axis=0)) < size(center) / 3
        and size(center) > spread * (0.5 if is_standard else 2)
        and np.mean(block < 0) > 0.25
        and block.size >= _FEWEST_VALUES
    )
    has_lost_zeros = fitted.of_cells and fitted.scale and not study.scale and block.min() < 0
    was_scaled = scoring.scale is not None and all(
        np.median(np.abs(x)) < _STANDARD for x in (center, scoring.scale[genes] - 1)
    )
    if is_centred or has_lost_zeros:
        cause = "are centred or scaled, and the fitted ones were not"
    elif was_scaled and whole.min() >= 0 and whole.size >= _FEWEST_VALUES:
        cause = "are not scaled, and the fitted ones were"
    else:
        return
    raise ValueError(
        f"The new values {cause}, so their scores would be far off. Pass values that were prepared "
        "like the fitted ones. To standardise the genes within the new data instead, score "
        f"modules with {term('new_cohort=True')}."
    )


def adjusted_scores(
    modules: Any, table: Table, study: StudyRecord, given: Any, score: Callable[[Floats], Floats]
) -> tuple[Floats, StudyRecord]:
    """The `score` of the samples' design under the terms of a `Modules`, and their record."""
    searched, names = read_record(modules.study), modules.covariates
    # Effects of depth are not known beyond the depths that were seen.
    depths = depth_columns(study, searched.depths)

    def with_values(frame: pd.DataFrame) -> Floats:
        frame, terms = join_columns(table.samples, frame, depths), modules.terms
        is_known = terms["covariate"].isin(DEPTH_TERMS) & bool(depths.size)
        is_known |= terms["covariate"].isin(names) & (frame.shape[1] > depths.shape[1])
        design = np.zeros((len(frame), len(terms)))
        design[:, is_known] = design_of(frame, terms[is_known].reset_index(drop=True))
        return score(design)

    own, rows = searched.of_samples(table.samples), find_rows(modules.scores.index, table.samples)

    def are_same_samples(scores: Floats) -> bool:
        """Names alone cannot tell."""
        if rows is None or not scores.size:
            return rows is not None
        differences = np.nan_to_num(scores - modules.scores.to_numpy()[rows])
        return bool(np.sqrt(np.mean(differences**2)) < _SAME_SCORES)

    frame = _values(table, names, searched, given)
    is_recorded = frame is None and set(names) <= set(own.covariates)
    if (frame := own.covariates[names] if is_recorded else frame) is not None:
        scores, adjusted = with_values(frame), study.with_covariates(frame.filter(names))
        if are_same_samples(scores):
            return scores, replace(adjusted, blocks=own.blocks) if own.blocks.size else adjusted
        if not is_recorded:
            return scores, adjusted
    warn_of_unremoved(names)
    return with_values(pd.DataFrame()), study


def _values(
    table: Table, names: list[str], searched: StudyRecord, given: Any
) -> pd.DataFrame | None:
    """Those that are given, or else in the sample table. None if they are in neither."""
    sheet, formula = sheet_of(table, table.samples), searched.formula and Formula(searched.formula)
    needed = formula.variables if formula else names
    if given is None and not set(needed) <= set(sheet):
        return None
    frame = sample_frame(sheet, needed if given is None else given, "covariates").rename(
        columns=str
    )
    if frame.size and not names:
        raise ValueError(
            f"The modules were found without covariates, so leave {term('covariates')} out."
        )
    if len(needed) == frame.shape[1] == 1:
        frame = frame.set_axis(needed, axis=1)
    if frame.size and (lacking := [name for name in needed if name not in frame]):
        raise ValueError(
            f"{term('covariates')} has the columns {list(frame)}, but lacks {lacking[0]!r}, which "
            "was removed when the modules were found. Add it."
        )
    return formula.columns(frame, searched.variables) if formula and frame.size else frame
