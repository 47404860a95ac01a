"""How a text table is laid out, judged from its first lines. What is ambiguous is refused."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from gradspca._messages import term

MISSING = ["", "NA", "NaN", "nan", "N/A", "#N/A", "NULL"]
_SEPARATORS = "\t;, |"
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_NAMES_HEADING = re.compile(
    r"|\D*(gene|entrez|probe|feature|transcript|name|symbol|index|id\b)\D*|sample|cell", re.I
)


@dataclass(frozen=True)
class Layout:
    """Where the values start, what separates them, and the headings above them."""

    sep: str
    first_line: int
    headings: list[str] | None
    has_row_names: bool
    decimal: str


def judge_layout(
    lines: list[str],
    sep: str | None,
    header: bool | None,
    row_names: bool | None,
    decimal: str | None,
    thousands: str | None,
) -> Layout:
    """Settle whatever was not given."""
    sep = sep or _separator(lines)
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    numbered = [(reader.line_num, row) for row in map(_trimmed, reader) if row]
    width = Counter(len(row) for _, row in numbered[-20:]).most_common(1)[0][0] if numbered else 0
    start = 0
    while numbered and _is_comment(numbered, width):
        start = numbered.pop(0)[0]
    rows = [row for _, row in numbered]
    if len(rows) < 2:
        raise ValueError("it has fewer than two rows. Check that it is the right file.")
    if header is not False:
        _refuse_title(rows[0], max(map(len, rows[1:])), numbered[0][0])
    is_short = _is_short(rows[0], rows[1:])
    header = (is_short or _has_header(rows[0])) if header is None else header
    headings, body = ([""] * is_short + rows[0], rows[1:]) if header else (None, rows)
    if row_names is None:
        row_names = _has_row_names(headings[0] if headings else None, [row[0] for row in body])
    cells = [cell for row in body for cell in row[row_names:] if _NUMBER.fullmatch(cell)]
    decimal = decimal or {",": ".", ".": ","}.get(thousands or "") or _decimal(cells, sep)
    return Layout(sep, numbered[0][0] if header else start, headings, row_names, decimal)


def _trimmed(row: list[str]) -> list[str]:
    fields = [field.strip() for field in row]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _separator(lines: list[str]) -> str:
    """The one that splits most lines into the same number of fields, or one fewer."""
    sample = [line for line in lines if line.strip() and not line.startswith("#")][:30]

    def agreement(sep: str) -> int:
        widths = Counter(map(len, csv.reader(sample, delimiter=sep, skipinitialspace=True)))
        return max((widths[n] + widths[n - 1] * (n > 2) for n in widths if n > 1), default=0)

    scores = {sep: agreement(sep) for sep in _SEPARATORS}
    # Titles are words, so spaces must not win by the few lines above the header.
    scores[" "] = min(scores[" "], len(sample) // 2)
    if sample and not max(scores.values()):
        raise ValueError(
            f"its lines do not split into columns. Name the separator with {term('sep')}."
        )
    return max(scores, key=scores.__getitem__)


def _is_comment(numbered: list[tuple[int, list[str]]], width: int) -> bool:
    """A line that starts with #, unless it is a header, with numbers straight below it."""
    row, below = numbered[0][1], numbered[1][1] if numbered[1:] else []
    is_header = len(row) >= width and len(below) > 1 and _NUMBER.fullmatch(below[-1])
    return row[0].startswith("#") and not is_header


def _refuse_title(row: list[str], width: int, line: int) -> None:
    if len(row) < width - 1 or (len(row) == 1 and width > 1):
        raise ValueError(
            f"its header would be {' '.join(row)[:50]!r}, which does not name its {width} columns. "
            f"If that is a title, skip the lines above the header, {line} or more, with "
            f"{term('skip_rows')}."
        )


def _is_short(first: list[str], body: list[list[str]]) -> bool:
    """Whether it lacks a heading for the names, as in R. A few overlong rows do not show that."""
    widths = [len(row) for row in body]
    return max(widths) == len(first) + 1 and widths.count(max(widths)) > len(body) / 2


def _has_header(row: list[str]) -> bool:
    is_numbers = _NUMBER.fullmatch(row[-1]) and sum(not _is_value(cell) for cell in row[1:]) == 0
    if is_numbers and not _NAMES_HEADING.fullmatch(row[0]):
        raise ValueError(
            f"its first row, {row[:4]}, could be numbered columns or values. Say which with "
            f"{term('header=True')} or {term('header=False')}."
        )
    return True


def _has_row_names(heading: str | None, cells: list[str]) -> bool:
    is_named = heading is not None and _NAMES_HEADING.fullmatch(heading)
    if not is_named and all(map(_is_value, cells)):
        raise ValueError(
            f"its first column, {cells[:3]}, could be numeric ids or values. Say which with "
            f"{term('row_names=True')} or {term('row_names=False')}."
        )
    return True


def _is_value(cell: str) -> bool:
    return cell in MISSING or bool(_NUMBER.fullmatch(cell))


def _decimal(cells: list[str], sep: str) -> str:
    """The usual mark for this separator, unless only the other occurs and it cannot be grouping."""
    usual, other = ",." if sep == ";" else ".,"
    marked = [cell for cell in cells if other in cell]
    if not marked:
        return usual
    grouped = re.compile(rf"[-+]?[1-9]\d?\d?([{other}]\d\d\d)+([{usual}]\d+)?")
    if all(map(grouped.fullmatch, marked)):
        raise ValueError(
            f"in {marked[0]!r}, {other!r} could mark decimals or thousands. Say which, by giving "
            f"it as {term('decimal')} or as {term('thousands')}."
        )
    return other
