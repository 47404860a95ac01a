"""The values that new samples have of the covariates that a search removed."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gradspca._messages import term
from gradspca.data._covariates import design_of, warn_of_unremoved
from gradspca.data._formula import Formula
from gradspca.data._infer_study import DEPTH_TERMS, depth_columns
from gradspca.data._samples import sample_frame, sheet_of
from gradspca.data._study_record import StudyRecord, find_rows, join_columns, read_record
from gradspca.data._table import Table
from gradspca.linalg._arrays import Floats

_SAME_SCORES = 0.25  # Their typical difference, where a score has the deviation 1.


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
