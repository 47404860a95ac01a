"""The columns of a table, and which of them holds the names."""

import re
from dataclasses import dataclass
from functools import cached_property

from gradspca._messages import term
from gradspca.io import _headings as known
from gradspca.io.tables._numbers import Kind, are_mostly_words, kind_of

_POSITIONS = (known.CHROMOSOME, known.START, known.END)
_NOT_NAMES = (*_POSITIONS, known.GENE_FACTS, known.GENE_MEASURES, known.SAMPLE_FACTS)


@dataclass(frozen=True)
class Column:
    """Its place in a row, its heading if it has one, and its first cells."""

    place: int
    heading: str
    cells: tuple[str, ...]

    @cached_property
    def key(self) -> str:
        return known.key(self.heading)

    @cached_property
    def is_text(self) -> bool:
        """Mostly words. The whole column is checked once it has been read."""
        return are_mostly_words(self.cells)

    @property
    def counts_rows(self) -> bool:
        counts = (range(start, start + len(self.cells)) for start in (0, 1))
        return len(self.cells) > 2 and any(self.cells == tuple(map(str, x)) for x in counts)

    @property
    def numbers_rows(self) -> bool:
        return self.is_a(known.ROW_NUMBERS) and self.counts_rows

    @property
    def holds_names(self) -> bool:
        return self.is_a(known.IDS, known.SYMBOLS) and self.is_text

    def is_a(self, *patterns: re.Pattern[str]) -> bool:
        return bool(known.any_of(*patterns).fullmatch(self.key))


def columns_of_names(
    columns: list[Column], row_names: bool | None, has_header: bool, annotation: tuple[str, ...]
) -> list[Column]:
    """The first, unless it is something else and another has ids. A region's name takes three."""
    if row_names is not None:
        return columns[:row_names]
    first = columns[0]
    others = [x for x in columns[1:] if x.heading not in annotation]
    # GTEx numbers its rows under "id", before their names.
    if first.numbers_rows and others and others[0].holds_names:
        return others[:1]
    if first.is_a(known.IDS, known.SYMBOLS, known.SAMPLE_IDS) and first.heading not in annotation:
        return [first]
    ids = [x for x in others if x.is_a(known.IDS, known.SAMPLE_IDS)]
    text_ids = [x for x in ids if x.is_text]
    named = text_ids + [x for x in others if x.is_a(known.SYMBOLS) and x.is_text] + ids
    any_text = [x for x in others if x.is_text and not x.is_a(*_NOT_NAMES) and _is_distinct(x)]
    is_numbers = all(kind_of(cell) is not Kind.WORD for cell in first.cells)
    is_named = has_header and bool(known.NAMES_HEADING.fullmatch(first.heading))
    if first.heading in annotation or first.counts_rows or not any(first.cells):
        found = named + any_text
    elif first.is_a(*_NOT_NAMES):
        found = named + (any_text if is_numbers or not _is_distinct(first) else [])
        region = [x for pattern in _POSITIONS for x in columns if x.is_a(pattern)]
        if not found and len(region) == len(_POSITIONS):
            return region
    elif is_numbers and first.is_a(known.UNNAMED):
        found = [x for x in named if x.is_text]  # Some rows of a larger table, or Entrez ids.
    elif is_numbers:
        found = [] if is_named else named + any_text
    else:
        found = [] if _is_distinct(first) else named
    if is_numbers and not found and not is_named:
        raise ValueError(
            f"its first column, {list(first.cells[:3])}, could be numeric ids or values. Say which "
            f"with {term('row_names=True')} or {term('row_names=False')}."
        )
    return found[:1] or [first]


def _is_distinct(column: Column) -> bool:
    return len(set(column.cells)) > len(column.cells) / 2
