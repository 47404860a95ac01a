"""From the arguments of a test of traits to its scores, traits, covariates and blocks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from gradspca._messages import listed, term, warn
from gradspca._types import Indices
from gradspca.data._blocks import block_numbers, donor_columns, read_blocks
from gradspca.data._checks import require_finite
from gradspca.data._cohort_record import with_constants
from gradspca.data._cohorts import described, gathered, warn_of_unknown
from gradspca.data._columns import is_number
from gradspca.data._covariates import basis_of, read_covariates
from gradspca.data._formula import Formula, is_formula
from gradspca.data._infer_study import depth_columns
from gradspca.data._samples import column_names, given_columns, sample_frame, sheet_of, sheet_with
from gradspca.data._score_columns import holds_all_scores, without_scores
from gradspca.data._study_record import StudyRecord, join_columns, read_record
from gradspca.data._table import STUDY, as_table, open_table
from gradspca.modules._module_scores import module_scores
from gradspca.results._modules import Modules
from gradspca.results._names import labels_of, with_score_labels
from gradspca.statistics._independence import require_independence

_MOST_LEVELS = 100
_NEGLIGIBLE = 1e-7


@dataclass(frozen=True)
class TraitStudy:
    """The tables have a row for each sample.

    Attributes:
        covariates: Those given. A trait among them is adjusted for the others.
        removed: Those that the preparation or the search took out, and the depth of cells.
        blocks: Each sample's, or -1 if it is unknown.
        cohorts: Each sample's, if they were standardised apart.
        facts: What the result's `attrs` say of all this.
    """

    scores: pd.DataFrame
    traits: pd.DataFrame
    covariates: pd.DataFrame
    removed: pd.DataFrame
    blocks: Indices
    cohorts: pd.Series | None
    facts: dict[str, Any]

    def of_cohort(self, rows: Indices) -> "TraitStudy":
        """Alone. If all its samples are of one donor, they are all that there is to compare."""
        names = ("scores", "traits", "covariates", "removed")
        frames = {name: getattr(self, name).iloc[rows] for name in names}
        blocks = self.blocks[rows]
        if blocks.min() == blocks.max() >= 0:
            blocks = np.arange(len(rows))
        return replace(self, **frames, blocks=blocks, cohorts=None)


def read_trait_study(
    scores: Any, traits: Any, data: Any, samples: Any, covariates: Any, blocks: Any
) -> TraitStudy:
    """The arguments are those of `model_traits`."""
    data = data if data is None or isinstance(data, Mapping) else open_table(data)
    values = scores_of(scores, data)
    study = read_record(values.attrs.get(STUDY, "")).of_samples(values.index)
    cohorts = study.cohort_labels
    sheet = sheet_of(None if data is None else described(data), values.index)
    sheet = sheet_with(sheet, gathered(samples, "samples", cohorts, sheet))
    traits = gathered(traits, "traits", cohorts, sheet)
    covariates = gathered(covariates, "covariates", cohorts, sheet)
    blocks = gathered(blocks, "blocks", cohorts, sheet)
    if isinstance(covariates, pd.DataFrame) and holds_all_scores(covariates, values):
        # Each score would explain itself. To adjust for only some of them makes sense.
        covariates = without_scores(covariates, values, "covariates")
    names = column_names(traits, sheet)
    if names is None:
        table = given_columns(sheet, traits, "traits")
        table = table.set_axis(["trait"], axis=1) if list(table) == [0] else table
        if table.columns.has_duplicates:
            raise ValueError("traits has two columns of one name. Keep or rename one.")
        sheet = sheet_with(sheet, table, is_aligned=True)
        names = _left_to_test(table, sheet, covariates, blocks, study)
        names = without_scores(table[names], values, "traits").columns.tolist()
    elif blocks is None and not is_formula(traits):
        donors = donor_columns(given_columns(sheet, names, "traits"))
        names = [name for name in names if name not in donors] or names
    frame = sample_frame(sheet, traits if is_formula(traits) else names, "traits", complete=False)
    units = read_blocks(sheet, blocks, study, tested=names)
    numbers = block_numbers(units, complete=False)
    given = read_covariates(sheet, covariates, complete=False, blocks=numbers).frame
    # A vector without a name must not be taken for a trait without one.
    given = given.rename(columns=lambda x: x if isinstance(x, str) else f"covariates {x}")
    if is_formula(traits):
        frame = Formula(traits).columns(frame)
        given = join_columns(sheet.index, given.drop(columns=list(frame), errors="ignore"), frame)
        # As in limma's design, a formula may name what was removed only to adjust for it.
        frame = frame[[name for name in frame if name not in study.removed] or list(frame)]
    removed, depth = _removed(study, sheet, covariates is not None), depth_columns(study)
    if cohorts is not None:
        warn_of_unknown(given, cohorts)
        given, removed = with_constants(given, cohorts), with_constants(removed, cohorts)
    if blocks is None and not units.shape[1]:
        known = join_columns(sheet.index, given, removed, depth, study.cohorts)
        others = sheet.drop(columns=study.cohorts.columns, errors="ignore")
        require_independence(values.to_numpy(float), frame, others, known)
        _warn_of_cells(study)
    frame = _testable(frame)
    _refuse_between_cohorts(frame, cohorts)
    _refuse_explained(frame, removed)
    removed = join_columns(sheet.index, removed, depth)
    adjusted = [*map(str, given), *study.removed, *list(depth)[:1]]
    facts = {
        "traits": list(map(str, frame)),
        "covariates": list(dict.fromkeys(adjusted)),
        "blocks": units.columns[0] if units.shape[1] else None,
        "n_blocks": len(np.setdiff1d(numbers, -1)) if units.shape[1] else None,
    }
    facts |= {} if cohorts is None else {"cohorts": str(cohorts.name)}
    return TraitStudy(values, frame, given, removed, numbers, cohorts, facts)


def scores_of(scores: Any, data: Any) -> pd.DataFrame:
    """Samples by modules, which are scored in the data if there is any."""
    data = data if data is None or isinstance(data, Mapping) else open_table(data)
    is_table = isinstance(scores, pd.DataFrame) and "module" not in scores
    if data and (isinstance(data, Mapping) or len(data.genes)) and not is_table:
        return module_scores(data, scores)
    if isinstance(scores, Modules):
        # The user may have edited the table's labels in place, which the scores do not follow.
        return with_score_labels(scores.scores.copy(deep=False), labels_of(scores))
    if not is_table:
        raise TypeError(
            "scores must be the result of discover_modules, or a table of samples by modules such "
            f"as that of module_scores, but it is a {type(scores).__name__} without scores. For "
            f"other modules, pass what to score them in as {term('data')}."
        )
    require_finite(as_table(scores), np.arange(scores.shape[1]), allows_missing=True)
    return cast(pd.DataFrame, scores)


def _left_to_test(
    table: pd.DataFrame, sheet: pd.DataFrame, covariates: Any, blocks: Any, study: StudyRecord
) -> list[Any]:
    """The columns of a table of traits that have no other part."""
    as_covariates, as_blocks = (column_names(x, sheet) or [] for x in (covariates, blocks))
    if as_covariates:
        given_columns(sheet, covariates, "covariates")  # Refuses a name that is not there.
    if as_blocks:
        given_columns(sheet, blocks, "blocks")
    is_independent = isinstance(blocks, list | tuple) and not blocks
    known = [
        *study.removed,
        *study.cohorts,
        *([] if is_independent else [*study.blocks, *donor_columns(table)]),
    ]
    names = [name for name in table if name not in [*as_covariates, *as_blocks]]
    # Blocks such as ["donor", "condition"] name the libraries, and then the second is the trait.
    beside = [name for name in as_blocks if len(as_blocks) > 1 and name in table]
    for choice in (names, beside):
        if own := [name for name in choice if name not in known]:
            return own
    if not names:
        raise ValueError("traits has no column to test. Add one that is no covariate or block.")
    return names


def _removed(study: StudyRecord, sheet: pd.DataFrame, has_given: bool) -> pd.DataFrame:
    """Their recorded values. If those are lost, as in an older saved result, the sheet's."""
    lost = [name for name in study.removed if name not in study.covariates]
    if (unknown := [name for name in lost if name not in sheet]) and not has_given:
        raise ValueError(
            f"{listed(unknown)} was removed from these scores, so the test must adjust for it, but "
            f"its values are not known for these samples. Pass them as {term('covariates')}."
        )
    found = read_covariates(sheet, [name for name in lost if name in sheet], complete=False)
    return join_columns(sheet.index, study.covariates, found.frame)


def _testable(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that name the samples rather than describe them."""
    ids = [
        name
        for name, column in frame.items()
        if not is_number(column)
        and column.nunique() > min(_MOST_LEVELS, max(column.count() - 1, 1))
    ]
    if ids:
        warn(
            f"Left out {listed(list(map(repr, ids)))}, with over {_MOST_LEVELS} levels or one for "
            "every sample. Convert numbers that are held as text."
        )
    return frame.drop(columns=ids)


def _refuse_between_cohorts(traits: pd.DataFrame, cohorts: pd.Series | None) -> None:
    for name, trait in traits.items() if cohorts is not None else []:
        assert cohorts is not None
        if trait.nunique() > 1 and trait.groupby(cohorts.array, observed=True).nunique().max() == 1:
            raise ValueError(
                f"The trait {name!r} cannot be tested: it varies only between the cohorts, and the "
                "scores have the mean 0 in each. If the cohorts were measured alike, as patients "
                "may be, pass the modules' lists of genes instead, with all samples as one table. "
                "Or leave this trait out."
            )


def _refuse_explained(traits: pd.DataFrame, removed: pd.DataFrame) -> None:
    for name, trait in traits.items() if removed.shape[1] else []:
        used = trait.notna().to_numpy() & removed.notna().all(axis=1).to_numpy()
        if trait[used].nunique() < 2:
            continue
        own, basis = basis_of(trait[used].to_frame()), basis_of(removed[used])
        if np.abs(own - basis @ (basis.T @ own)).max() < _NEGLIGIBLE:
            raise ValueError(
                f"The trait {name!r} cannot be tested: {listed(list(removed.columns))} was removed "
                "from every gene and explains all of it, so its effect went too. Find the modules "
                f"without that among the {term('covariates')}, and name donors as "
                f"{term('blocks')} instead. Or leave this trait out."
            )


def _warn_of_cells(study: StudyRecord) -> None:
    if study.of_cells:
        warn(
            "No donors are known for these cells, so the p-values hold for these very cells and "
            f"not for other donors. Pass the donors as {term('blocks')}, or {term('blocks=[]')} "
            "if there is only one."
        )
