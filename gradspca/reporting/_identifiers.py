"""Keeping the names of samples, donors and files out of what is sent around."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from gradspca.data._blocks import FEWEST_DONORS
from gradspca.data._columns import DONORS, LIBRARIES, is_number
from gradspca.data._study_record import StudyRecord
from gradspca.io._headings import is_a
from gradspca.results._modules import Modules

WITHHELD = "[withheld]"
_QUOTED = re.compile(r"(?<!\w)'([^']*)'(?!\w)")
_PATH = re.compile(r"(?<![\w)])(~|\.\.?|[A-Za-z]:)?[/\\][^\s,;:]*[^\s,;:.]|\S+[/\\]\S*\.\w{2,5}\b")
_OF_IDS = re.compile(r"\w*(id|name|barcode|mrn|code)s?")
_SHORTEST_NAME = 3  # Shorter ones are words and numbers of the text too, and are in quotes.
_MOST_PER_DONOR = 3


def without_identifiers(text: str, names: Iterable[Any], harmless: Collection[str] = ()) -> str:
    """A warning less these names, any path, and all that it quotes unless that is `harmless`."""
    found = [name for name in map(str, names) if len(name) >= _SHORTEST_NAME and name in text]
    for name in sorted(found, key=len, reverse=True):
        text = re.sub(rf"['\"]?(?<![\w,]){re.escape(name)}(?!\w|[,.]\d)['\"]?", WITHHELD, text)
    text = _QUOTED.sub(lambda quoted: quoted[0] if quoted[1] in harmless else WITHHELD, text)
    return _PATH.sub(WITHHELD, text)


def anonymous_groups(labels: pd.Series, blocks: Collection[Any]) -> pd.Series:
    """The labels, or numbers in their place if they name donors."""
    is_measured = is_number(labels) and not is_a(DONORS, str(labels.name))
    if is_measured or not _name_donors(labels.name, labels.nunique(), labels.count(), blocks):
        return labels
    codes, levels = pd.factorize(labels)
    names = [_stand_in(labels.name, number) for number in range(len(levels))]
    return pd.Series(
        pd.Categorical.from_codes(codes, pd.Index(names)), labels.index, name=labels.name
    )


def anonymous_levels(tests: pd.DataFrame, blocks: Collection[Any]) -> pd.DataFrame:
    """A table of tests, with numbers for the levels of any trait that names donors."""
    columns = [name for name in ("reference", "level", "highest") if name in tests]
    tests = tests.astype(dict.fromkeys(columns, object)).reset_index(drop=True)
    for trait, own in tests.groupby("trait") if columns else []:
        levels = pd.Series(own[columns].to_numpy().ravel("F")).dropna().unique()
        # An overall test shows only the highest groups, so their number says nothing.
        count = len(levels) if "level" in own else FEWEST_DONORS
        if _name_donors(trait, count, own["n"].max(), blocks):
            names = {level: _stand_in(trait, number) for number, level in enumerate(levels)}
            tests.loc[own.index, columns] = own[columns].map(names.get)
    return tests


def anonymous_cohorts(
    result: Modules | None,
    effects: pd.DataFrame | None,
    study: StudyRecord,
    blocks: Collection[Any],
) -> tuple[Modules | None, pd.DataFrame | None]:
    """Modules and their effects, with numbers for the cohorts if those may be donors."""
    names = _cohort_stand_ins(study, blocks)
    if effects is not None and "cohort" in effects:
        effects = effects.assign(cohort=[names.get(name, name) for name in effects["cohort"]])
    if names and result is not None and result.cohort_table is not None:
        labels = study.cohorts.apply(lambda column: column.cat.rename_categories(names))
        table = result.cohort_table.assign(cohort=result.cohort_table["cohort"].map(names))
        result = replace(result, cohort_table=table, study=replace(study, cohorts=labels).to_text())
    return result, effects


def _cohort_stand_ins(study: StudyRecord, blocks: Collection[Any]) -> dict[str, str]:
    """What to call each cohort, if they are headed as donors or are the blocks of cells."""
    if (labels := study.cohort_labels) is None:
        return {}
    is_headed = any(is_a(kind, str(labels.name)) for kind in (DONORS, LIBRARIES, _OF_IDS))
    if not (is_headed or labels.name in [*blocks, *study.blocks]):
        return {}
    return {name: _stand_in(labels.name, i) for i, name in enumerate(labels.unique())}


def _name_donors(heading: Any, n_levels: int, n_samples: int, blocks: Collection[Any]) -> bool:
    """By their heading, or by having hardly more than one sample each."""
    if heading in blocks:
        return True
    is_headed = any(is_a(kind, str(heading)) for kind in (DONORS, LIBRARIES, _OF_IDS))
    is_fine = n_levels > 2 * FEWEST_DONORS and n_samples <= _MOST_PER_DONOR * n_levels
    return n_levels >= FEWEST_DONORS and (is_headed or is_fine)


def _stand_in(heading: Any, number: int) -> str:
    return f"{heading if isinstance(heading, str) else 'group'} {number + 1}"
