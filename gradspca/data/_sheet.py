"""Which row of a sample sheet belongs to each sample.

1. A column that holds every sample's name decides, and so does an index that does.
2. Failing that, a column or an index that plainly holds ids is refused, for what it lacks.
3. Otherwise rows are matched by position. If both sides seem to have ids, that is refused.

Small numbers can equal the samples' names by chance, so they count only under a heading for ids.
"""

import difflib
import re
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd

from gradspca._messages import caller, counted, warn
from gradspca._types import Indices
from gradspca.data._ids import Ids, find_ids
from gradspca.data._table import describe, has_names

# Headings, as words in lower case: of the samples' own ids, and of any ids.
_OF_SAMPLES = re.compile(
    r"(samples?|barcodes?) ?(ids?|names?|number|no)?|(cell|library) ?(id|name)"
)
_OF_IDS = re.compile(r"(.* )?(id|name)s?|(subject|patient|donor|individual|specimen|cell) ?(id)?")
_SMALL = 1000  # Ages, days and ranks lie below this.
_FEWEST_DISTINCT = 8  # Fewer rows may all differ in a group's label too.


def sheet_rows(frame: pd.DataFrame, samples: pd.Index, argument: str) -> tuple[Indices, list[int]]:
    """Each sample's row, and the positions of the columns that are not ids."""
    # R's integer row names are ids if read.csv() made them, and row numbers after sorting.
    is_numbered = caller() == "r" and frame.index.dtype.kind == "i"
    names = Ids(samples)
    index = _IdColumn(frame.index, names, None)
    columns = [
        _IdColumn(frame.iloc[:, place], names, place)
        for place in range(frame.shape[1])
        if frame.shape[1] > 1 and _could_be_ids(frame.iloc[:, place], len(samples))
    ]
    columns = [
        x for x in columns if not x.is_number or names.have_numbers or x.is_headed(_OF_SAMPLES)
    ]
    is_indexed = has_names(samples) and has_names(frame.index)
    if is_numbered and is_indexed:
        is_indexed = index.is_complete and not index.may_be_chance
    found = [column for column in columns if column.is_complete and not column.may_be_chance]
    if is_indexed and frame.index.equals(samples):
        index.rows = np.arange(len(samples))
    # Integers that sorting or filtering left in the index give way to a column.
    gives_way = found and index.is_number and frame.index.name is None
    if is_indexed and index.is_complete and not gives_way:
        # Another order under another heading is a trait, such as each sample's matched control.
        found = [index, *(x for x in found if x.is_headed(_OF_SAMPLES) or x.agrees_with(index))]
    if found:
        _require_agreement(found, argument)
        rows, ids = found[0].rows, [column.place for column in found]
    else:
        if has_names(samples) and not _are_positions(names):
            _refuse_partial(columns, argument)
        if is_indexed:
            index.refuse(argument)
        rows, ids = _by_position(index, columns, argument, is_numbered)
    return rows, [place for place in range(frame.shape[1]) if place not in ids]


class _IdColumn:
    """A column at some `place`, or the index, as a possible holder of the samples' names."""

    def __init__(self, values: pd.Index | pd.Series, samples: Ids, place: int | None) -> None:
        self.ids, self.samples, self.place = Ids(values), samples, place
        self.is_number = values.dtype.kind in "iuf"
        own_index = "the names" if caller() == "r" else "the index"
        self.title = own_index if place is None else f"column {values.name!r}"

    @cached_property
    def rows(self) -> Indices:
        return find_ids(self.samples, self.ids)

    @property
    def is_complete(self) -> bool:
        return bool((self.rows >= 0).all())

    @cached_property
    def share(self) -> float:
        """Of the samples that it holds, even if misspelt or twice."""
        return float(((self.rows >= 0) | self.samples.outline.isin(self.ids.outline)).mean())

    @property
    def is_distinct(self) -> bool:
        return bool(self.ids.labels.dropna().is_unique)

    @property
    def may_be_chance(self) -> bool:
        """Whether it could be a number that was measured, or that counts the rows."""
        if not self.is_number or self.is_headed(_OF_SAMPLES, _OF_IDS):
            return False
        if self.is_complete and self.is_distinct:
            return self.ids.counts_from(0) or self.ids.counts_from(1)
        return bool(self.ids.labels.max() < _SMALL) or self.share <= 0.5

    def is_headed(self, *kinds: re.Pattern[str]) -> bool:
        name = self.ids.labels.name
        heading = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", str(name)).strip().lower()
        is_same = name is not None and name == self.samples.labels.name
        return is_same or any(kind.fullmatch(heading) for kind in kinds)

    def agrees_with(self, other: "_IdColumn") -> bool:
        return np.array_equal(self.rows, other.rows)

    def refuse(self, argument: str) -> NoReturn:
        """Name a sample that it lacks."""
        first = int((self.rows < 0).argmax())
        name, unused = self.samples.text[first], np.delete(self.ids.text, self.rows[self.rows >= 0])
        near = difflib.get_close_matches(name, unused[:10_000].tolist(), 1, 0)
        if name in unused:
            cause = f"stands twice in {self.title} of {argument}. Keep one row for each sample"
        else:
            lacking = counted(int((self.rows < 0).sum()), "sample")
            cause = f"is missing from {self.title} of {argument} ({lacking} in all)"
            cause += f", where the nearest unused name is {near[0]!r}" if near else ""
            cause += ". Give every sample a row under its own name, or leave it out of the data"
        removal = "remove the names" if caller() == "r" else "use reset_index(drop=True)"
        raise ValueError(
            f"Sample {describe(self.samples.labels, first)} {cause}. To match by position instead, "
            f"{removal if self.place is None else 'drop that column'}."
        )


def _could_be_ids(column: pd.Series, n_samples: int) -> bool:
    """Text or whole numbers, with too many values for the labels of groups."""
    if column.dtype.kind not in "iufO" or (column.dtype.kind == "f" and (column % 1).any()):
        return False
    return 2 * column.nunique() > min(n_samples, column.count())


def _are_positions(names: Ids) -> bool:
    """As are those that an AnnData makes up."""
    return all(text == str(place) for place, text in enumerate(names.text))


def _require_agreement(found: list[_IdColumn], argument: str) -> None:
    for other in found[1:]:
        if not other.agrees_with(found[0]):
            raise ValueError(
                f"Both {found[0].title} and {other.title} of {argument} hold the samples' names, "
                "in different orders. Keep only the one that says whose row it is."
            )


def _refuse_partial(columns: list[_IdColumn], argument: str) -> None:
    """Refuse the column that comes nearest to holding the samples' names, if any plainly does."""
    plain = [
        column
        for column in columns
        if not column.may_be_chance
        and (column.share > 0.5 or (column.is_distinct and column.share > 0))
    ] or [column for column in columns if column.is_distinct and column.is_headed(_OF_SAMPLES)]
    if plain:
        max(plain, key=lambda column: column.share).refuse(argument)


def _by_position(
    index: _IdColumn, columns: list[_IdColumn], argument: str, is_numbered: bool
) -> tuple[Indices, list[int | None]]:
    samples, count = index.samples, len(index.samples)
    if len(index.ids) != count:
        raise ValueError(
            f"{argument} has {counted(len(index.ids), 'row')}, but the data has "
            f"{counted(count, 'sample')}. Pass one for each sample, or name the samples in the "
            "data and list those names in a column 'sample'."
        )
    ids = [x for x in columns if x.is_distinct and x.is_headed(_OF_SAMPLES)]
    is_named = has_names(samples.labels)
    # Row numbers in another order: the sheet was sorted, perhaps to fit the data.
    suspects = [index] if index.is_number and has_names(index.ids.labels) else []
    for column in [*columns, *(suspects if is_named or not is_numbered else [])]:
        if column in ids or (not column.is_number and column.is_distinct):
            is_doubtful = column in ids or count >= _FEWEST_DISTINCT
        else:
            is_moved = ((column.rows >= 0) & (column.rows != np.arange(count))).any()
            is_doubtful = (is_named or column is index) and is_moved and column.share > 0.9
        if is_doubtful and is_named and not _are_positions(samples) and not column.is_number:
            raise ValueError(
                f"In {argument}, {column.title} holds ids such as {column.ids.text[0]!r}, but the "
                "data's samples have names such as "
                f"{samples.text[0]!r}, so the rows cannot be matched. List those names in a column "
                "'sample'. If the rows are in the data's order, drop the column of ids."
            )
        if is_doubtful:
            why = "" if is_named else ", as the data does not name its samples"
            warn(
                f"The rows of {argument} are matched by position{why}, though {column.title} may "
                "hold ids. Check their order, or list the data's own names for its samples in a "
                "column 'sample'."
            )
            break
    return np.arange(count), [column.place for column in ids]
