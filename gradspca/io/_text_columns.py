"""Which columns hold names, annotation and values."""

import re
from dataclasses import dataclass
from functools import cached_property

from gradspca._messages import term
from gradspca.io import _headings as known
from gradspca.io._text_numbers import Kind, Marks, kind_of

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
        kinds = list(map(kind_of, self.cells))
        return kinds.count(Kind.WORD) > kinds.count(Kind.NUMBER) + kinds.count(Kind.FLAWED)

    @property
    def counts_rows(self) -> bool:
        counts = (range(start, start + len(self.cells)) for start in (0, 1))
        return len(self.cells) > 2 and any(self.cells == tuple(map(str, x)) for x in counts)

    def is_a(self, *patterns: re.Pattern[str]) -> bool:
        return any(pattern.fullmatch(self.key) for pattern in patterns)


def columns_of_names(
    columns: list[Column], row_names: bool | None, has_header: bool, annotation: tuple[str, ...]
) -> list[Column]:
    """The first, unless it is something else and another has ids. A region's name takes three."""
    if row_names is not None:
        return columns[:row_names]
    first = columns[0]
    if first.is_a(known.IDS, known.SYMBOLS, known.SAMPLE_IDS) and first.heading not in annotation:
        return [first]
    others = [x for x in columns[1:] if x.heading not in annotation]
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
        found = text_ids  # The numbers of some rows of a larger table, or else Entrez ids.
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


def known_annotation(columns: list[Column], genes_in_rows: bool) -> list[Column]:
    """Those whose heading says that they describe the rows, be they numbers or text."""
    if not genes_in_rows:
        # The fly has genes called rin and run.
        facts = [x for x in columns if x.is_a(known.SAMPLE_FACTS, known.SAMPLE_IDS)]
        return [x for x in facts if x.heading != "run"] + [x for x in columns if x.heading == "RIN"]
    patterns = [known.IDS, *_POSITIONS, known.GENE_FACTS, known.GENE_MEASURES, known.SUMMARIES]
    if any(x.is_a(known.CHROMOSOME) for x in columns):
        patterns.append(known.POSITION)
    # Without a p-value, many columns of fold changes are the samples.
    if any(x.is_a(known.P_VALUES) for x in columns):
        patterns += [known.P_VALUES, known.FOLD_CHANGES]
        # B and F are statistics, unless the samples go by letters.
        if all(x.heading.lower() != "a" for x in columns):
            patterns.append(known.STATISTICS)
    elif sum(x.is_a(known.FOLD_CHANGES) for x in columns) == 1:
        patterns.append(known.FOLD_CHANGES)
    any_of = re.compile("|".join(pattern.pattern for pattern in patterns))
    return [
        x
        for x in columns
        if (x.is_a(any_of) and not _is_a_sample_called_gc(x))
        or (x.is_a(known.SYMBOLS) and any(kind_of(cell) is not Kind.NUMBER for cell in x.cells))
    ]


def _is_a_sample_called_gc(column: Column) -> bool:
    """GC is also gastric cancer or a germinal centre, whose values are no share or percentage."""
    if column.heading.lower() != "gc":
        return False
    values = Marks().to_floats([cell.replace(",", ".") for cell in column.cells])
    return bool((values > 100).any() or ((values > 1) & (values < 10)).any())
