"""Where a table's header and values are, judged from its first rows. Doubt leads to a refusal."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile, zip_longest

from gradspca._messages import term
from gradspca.io import _headings as known
from gradspca.io.tables._numbers import Kind, kind_of
from gradspca.io.tables._rows import Row, Rows, trimmed

_TYPICAL_ROWS = 20
_GCT_VERSIONS = ("#1.2", "#1.3")
_GCT_MISSING = ("na", "-666")
_GEO_BEGIN, _GEO_END = "!series_matrix_table_begin", "!series_matrix_table_end"
_GEO_FIELD = re.compile(
    r"!Sample_(title|source_name|organism|description|platform_id|characteristics)(_ch\d+)?"
)


@dataclass(frozen=True)
class Layout:
    """The headings, the first row of values, and what a format says beyond them."""

    headings: Row | None
    start: int
    # Rows that describe the columns, under their labels, with a cell for each heading.
    traits: dict[str, Row] = field(default_factory=dict)
    # Where a format fixes them: how many columns of names and annotation come first, how many
    # rows of values there are, and the row that follows the last.
    n_leading: int | None = None
    n_rows: int | None = None
    end: str | None = None


def usual_width(rows: list[Row]) -> int:
    """That of most of the last rows, which are not titles."""
    widths = Counter(len(row) for row in rows[-_TYPICAL_ROWS:])
    return max(widths, key=lambda width: (widths[width], width))


def _is_short(first: Row, body: list[Row]) -> bool:
    """Whether it lacks a heading for the names, as in R. A few overlong rows do not show that."""
    widths = [len(row) for row in body]
    return max(widths) == len(first) + 1 and widths.count(max(widths)) > len(body) / 2


def judge_layout(head: list[Row], header: bool | None, annotation: Sequence[str]) -> Layout:
    """Pass over comments and titles, and pick the header among the rows of words."""
    if len(head) < 2:
        raise ValueError("it has fewer than two rows. Check that it is the right file.")
    shape = _Shape(head)
    if header is False:
        return Layout(None, len(list(takewhile(lambda row: row[0].startswith("#"), head))))
    top = len(list(takewhile(shape.is_comment, range(len(head) - 1))))
    first = shape.below_titles(top)
    words = list(takewhile(lambda i: shape.is_words(head[i]), range(first, len(head) - 1)))
    place = max(words, key=lambda i: shape.merit(head[i]), default=first)
    row, body = head[place], head[place + 1 :]
    if not body:
        raise ValueError("it has no rows below its header. Check that it is the right file.")
    if _is_short(row, body):
        row = ["", *row]
    elif header is None and place == top and shape.is_values(row, annotation):
        return Layout(None, top)
    elif (header is None or place > top) and not shape.is_header(row, annotation):
        raise ValueError(_explain_numbers(row, head[top] if place > top else None))
    below = list(takewhile(lambda x: shape.is_trait(x, annotation), body[:-1]))
    traits = [x for x in head[first:place] + below if shape.is_complete(x)]
    labelled = {x[0] or f"row {i + 1}": x for i, x in enumerate(traits)}
    return Layout(row, place + 1 + len(below), labelled)


def _explain_numbers(row: Row, title: Row | None) -> str:
    if title:
        return (
            f"its header would be {' '.join(title)[:50]!r}, which does not name its {len(row)} "
            f"columns. If that is a title, skip the lines above the table with {term('skip_rows')}."
        )
    return (
        f"its first row, {row[:4]}, could be numbered columns or values. Say which with "
        f"{term('header=True')} or {term('header=False')}."
    )


class _Shape:
    """The width of the rows of values and the columns that hold numbers, to hold other rows to."""

    def __init__(self, head: list[Row]) -> None:
        numeric = [row for row in head if Kind.NUMBER in map(kind_of, row[1:])]
        typical = (numeric or head)[-_TYPICAL_ROWS:]
        self.head, self.width = head, usual_width(typical)
        columns = enumerate(zip_longest(*typical, fillvalue=""))
        self.places = [i for i, cells in columns if 0 < i < self.width and _is_numeric(cells)]

    def cells(self, row: Row) -> Row:
        return [row[i] for i in self.places if i < len(row)]

    def has_numbers(self, row: Row) -> bool:
        return Kind.NUMBER in map(kind_of, self.cells(row))

    def is_words(self, row: Row) -> bool:
        """Words where the values have numbers, or anything under a plain heading of names."""
        kinds = set(map(kind_of, self.cells(row)))
        return (Kind.WORD in kinds and Kind.NUMBER not in kinds) or _is_corner(row[0])

    def is_comment(self, place: int) -> bool:
        """A row that starts with #, unless it is a header, with values or units straight below."""
        row, below = self.head[place : place + 2]
        if not row[0].startswith("#") or below[0].startswith("#") or len(row) < self.width:
            return row[0].startswith("#")
        if self.has_numbers(below):
            return self.is_words(below)
        is_units = kind_of(below[0]) is not Kind.WORD or known.is_a(known.SAMPLE_FACTS, below[0])
        return not is_units or self.merit(below)[0] >= self.merit(row)[0]

    def below_titles(self, top: int) -> int:
        """Titles are narrower than the table. So is R's header, but values follow that."""
        rows = self.head[top:]
        full = next((i for i, row in enumerate(rows) if len(row) >= self.width), 0)
        if self.is_words(rows[full]):
            return top + full - (full > 0 and self.is_words(rows[full - 1]))
        return top + next((i for i, row in enumerate(rows) if len(row) >= self.width - 1), 0)

    def merit(self, row: Row) -> tuple[int, bool, bool]:
        """A header tells the samples apart, as a row of groups or units does not."""
        is_full = len(row) >= self.width
        names = set(self.cells(row if is_full else ["", *row])) - {""}
        return len(names), is_full, bool(row[0] and known.NAMES_HEADING.fullmatch(row[0]))

    def is_header(self, row: Row, annotation: Sequence[str]) -> bool:
        return (
            not self.has_numbers(row)
            or Kind.WORD in map(kind_of, self.cells(row))
            or bool(known.NAMES_HEADING.fullmatch(row[0]))
            or known.is_a(known.SAMPLE_IDS, row[0])
            or any(x in annotation or known.is_a(known.IDS, x) for x in row)
            or any(known.is_a(known.SYMBOLS, x) for x in row)
        )

    def is_values(self, row: Row, annotation: Sequence[str]) -> bool:
        """A gene's id before numbers, or the name and count that HTSeq writes."""
        is_count = len(row) == 2 and row[1].isdigit() and not self.is_header(row, annotation)
        return is_count or (self.has_numbers(row) and known.is_gene_name(row[0]))

    def is_trait(self, row: Row, annotation: Sequence[str]) -> bool:
        """A row of groups or units. Under any other label, its words are bad values of a gene."""
        label = row[0]
        is_known = known.is_a(known.SAMPLE_FACTS, label) or known.is_a(known.SAMPLE_IDS, label)
        if not label:
            return not self.has_numbers(row) and any(self.cells(row))
        return label in annotation or _is_corner(label) or (is_known and self.is_words(row))

    def is_complete(self, row: Row) -> bool:
        return len(row) >= self.width and all(self.cells(row))


def _is_numeric(cells: Sequence[str]) -> bool:
    """One of the words may be the heading."""
    kinds = list(map(kind_of, cells))
    return kinds.count(Kind.NUMBER) >= max(kinds.count(Kind.WORD), 1)


def _is_corner(cell: str) -> bool:
    is_name = known.is_a(known.IDS, cell) or known.is_a(known.SYMBOLS, cell)
    # Shorter ones, such as PID and tx, are genes too.
    return is_name and known.key(cell).startswith(("gene", "probe", "symbol", "ensembl", "id"))


def declared_layout(rows: Rows, head: list[Row]) -> Layout | None:
    """The layout, if the rows are in one of these formats."""
    if len(head) > 2 and head[0][0] in _GCT_VERSIONS and head[1][0].isdigit():
        return _gct(rows, head)
    if head and head[0][0].lower().startswith(("!series_", "!sample_")):
        return _series_matrix(head)
    return None


def _gct(rows: Rows, head: list[Row]) -> Layout:
    """The second row counts genes and samples, and in version 1.3 the fields of each."""
    counts, headings = " ".join(head[1]).split(), head[2]
    if len(counts) not in (2, 4) or not all(map(str.isdigit, counts)):
        raise ValueError(f"the second line of a GCT has 2 or 4 counts, not {counts[:5]}. Mend it.")
    n_genes, n_samples, n_gene_fields, n_sample_fields = [*map(int, counts), 1, 0][:4]
    if (found := len(headings) - 1 - n_gene_fields) != n_samples:
        raise ValueError(
            f"its second line announces {n_samples:,} samples, but its header has {found:,}. "
            "Mend that line."
        )
    start = 3 + n_sample_fields
    fields = map(trimmed, islice(rows, 3, start))
    traits = {row[0]: ["" if x in _GCT_MISSING else x for x in row] for row in fields}
    return Layout(headings, start, traits, n_leading=1 + n_gene_fields, n_rows=n_genes)


def _series_matrix(head: list[Row]) -> Layout:
    top = next((i for i, row in enumerate(head) if not row[0].startswith("!")), len(head))
    if len(head) < top + 2 or head[top + 1][0] == _GEO_END:
        raise ValueError(
            "it is a GEO series matrix without values, as those of sequencing studies are. Read "
            "the table of counts among the series' supplementary files."
        )
    headings = head[top]
    traits: dict[str, Row] = defaultdict(lambda: [""] * len(headings))
    accessions = next((row for row in head if row[0] == "!Sample_geo_accession"), headings)
    places = _places(accessions, headings)
    for row in head[:top]:
        if field := _GEO_FIELD.fullmatch(row[0]):
            for place, cell in zip(places, row[1:], strict=False):
                if cell and place:
                    label, value = _labelled(cell, *field.groups(""))
                    traits[label][place] = "; ".join(filter(None, [traits[label][place], value]))
    end = _GEO_END if head[top - 1][0] == _GEO_BEGIN else None
    return Layout(headings, top + 1, dict(traits), n_leading=1, end=end)


def _places(accessions: Row, headings: Row) -> list[int | None]:
    """The column of each sample that is described, in case some were moved or deleted."""
    places = {name: place for place, name in enumerate(headings) if place}
    if accessions is headings or places.keys().isdisjoint(accessions):
        return list(range(1, len(headings)))
    return [places.get(name) for name in accessions[1:]]


def _labelled(cell: str, field: str, channel: str) -> tuple[str, str]:
    """A characteristic names itself in each cell, since samples list theirs in any order."""
    label, colon, value = cell.partition(":")
    if field != "characteristics" or not colon:
        label, value = field, cell
    # A column of .h5ad cannot have a slash in its name.
    return label.strip().replace("/", "_") + channel.replace("_ch1", ""), value.strip()
