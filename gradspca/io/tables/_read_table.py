"""Expression tables in text files and workbooks.

The first rows give the layout and a plan for the columns. pandas then reads the rest, in chunks.
"""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gradspca._messages import counted, listed, term, warn
from gradspca._types import Floats, Mask
from gradspca.io import _headings as known
from gradspca.io._text import errors_naming
from gradspca.io.tables._layout import Layout, declared_layout, judge_layout
from gradspca.io.tables._numbers import MISSING, Kind, Marks, given_decimal, kind_of, typed
from gradspca.io.tables._other_tables import (
    refuse_one_sample,
    refuse_summary,
    warn_of_mixed_measures,
)
from gradspca.io.tables._plan import Plan, plan_reading
from gradspca.io.tables._plan import TextOptions as TextOptions
from gradspca.io.tables._rows import Row, Rows, first_rows
from gradspca.io.tables._values import Body
from gradspca.io.tables._workbook import is_workbook, read_sheets, sheet_of_values

_PADDED_NUMBER = re.compile(r"0\d+")  # An id, such as a donor's.
_TOTALS = {"total", "totals", "sum", "grand total"}
_MEANS = {"mean", "average"}
_TOTAL_TOLERANCE = 1e-3  # Totals are often those of values with more digits.
_NOTE = re.compile(r"^\W|^$|\s")
_DATE = re.compile(
    r"\d\d?[-. ]+(Mar|Sep|Oct|Dec|Nov|Feb|Apr)\w*|(Mar|Sep|Oct|Dec)-\d\d|\d{4}-\d\d-\d\d"
    r"|\d\d?/\d\d?/\d{2,4}"
)
_MOST_NUMBERS_IN_TEXT = 0.1


class ParsedTable(NamedTuple):
    """Samples by genes, and what describes each."""

    values: Floats
    samples: pd.DataFrame
    genes: pd.DataFrame


def read_table(path: Path, options: TextOptions, max_bytes: float = math.inf) -> ParsedTable:
    """Read a text file, or a sheet of a workbook."""
    with errors_naming(path):
        rows = _rows_of(path, options)
        head = first_rows(rows)
        refuse_one_sample(head, options.annotation)
        layout = declared_layout(rows, head)
        layout = layout or judge_layout(head, options.header, options.annotation)
        # Footnotes say nothing about the columns.
        sample = first_rows(rows, layout.start)
        sample = [row for row in sample if sum(map(bool, row)) > 1] or sample
        plan = plan_reading(rows, sample, layout, options, max_bytes)
        body = Body(plan, rows, layout.start)
        _require_whole(body.names, layout)
        return _assemble(body, plan, layout)


def _rows_of(path: Path, options: TextOptions) -> Rows:
    if not is_workbook(path):
        return Rows(path, options.sep or "", options.encoding, options.skip_rows)
    decimal = given_decimal(options.decimal, options.thousands) or "."
    return sheet_of_values(read_sheets(path, options.sheet, options.skip_rows, decimal))


def _require_whole(names: Row, layout: Layout) -> None:
    """Where a format says how its table ends, a file that was cut short shows."""
    if layout.end and layout.end not in names:
        raise ValueError(f"it stops before {layout.end}, so it was cut short. Download it again.")
    if layout.n_rows not in (None, count := len(names)):
        raise ValueError(
            f"its second line announces {layout.n_rows:,} genes, but it has {count:,}. Copy it "
            "again, or mend that line."
        )


def _assemble(body: Body, plan: Plan, layout: Layout) -> ParsedTable:
    check_guessed(body)
    rows, columns = _describe_rows(body, plan), _describe_columns(plan, layout)
    kept = without_notes(body)
    counters = [x.heading for x in plan.counters]
    end = int(np.flatnonzero(kept)[-1]) + 1 if kept.any() else 1
    kept[end - 1] &= not is_total("row", body.names[end - 1], body.values[:end])
    n_columns = len(columns) - is_total("column", columns.index[-1], body.values[:end].T)
    if plan.genes_in_rows:
        is_tally = known.is_counter(rows.index)
        counters, kept = rows.index[is_tally].tolist(), kept & ~is_tally
    else:
        for row, name in enumerate(body.names):
            if known.is_a(known.GENE_MEASURES, name) and known.key(name) != "gc":
                columns[name], kept[row] = body.values[row].copy(), False
    if not kept.any():
        refuse_summary(counters)
        raise ValueError("it has no rows of values. Check that it is the right file.")
    if counters:
        warn(f"Left out the read counter's own tallies, which are not genes: {listed(counters)}.")
    values, rows, columns = body.matrix(kept, n_columns), rows[kept], columns[:n_columns]
    samples, genes = (columns, rows) if plan.genes_in_rows else (rows, columns)
    warn_of_mixed_measures(samples.index.tolist())
    if not any(body.names):
        warn("The rows have no names, as their column is empty. Check the file.")
    warn_of_dates(genes.index)
    return ParsedTable(values, samples, genes)


def _describe_rows(body: Body, plan: Plan) -> pd.DataFrame:
    described = {}
    for column in plan.annotation:
        label = column.heading or f"column {column.place + 1}"
        label = f"{label} {column.place + 1}" if label in described else label
        described[label] = body.annotation[column.place]
    return _frame(described, body.names, plan.marks)


def _describe_columns(plan: Plan, layout: Layout) -> pd.DataFrame:
    described = {
        label: [row[x.place] if x.place < len(row) else "" for x in plan.values]
        for label, row in layout.traits.items()
    }
    frame = _frame(described, [x.heading for x in plan.values], plan.marks)
    for label, cells in described.items():
        if any(map(_PADDED_NUMBER.fullmatch, cells)):
            frame[label] = [cell or np.nan for cell in cells]
    return frame


def _frame(columns: dict[str, Row], names: Row, marks: Marks) -> pd.DataFrame:
    frame = pd.DataFrame({label: _flags(typed(cells, marks)) for label, cells in columns.items()})
    return frame.set_axis(names) if columns else pd.DataFrame(index=pd.Index(names))


def _flags(column: pd.Series) -> pd.Series:
    truths = ["True", "TRUE", "true"]
    is_flags = column.isin([*truths, "False", "FALSE", "false"]).all()
    return column.isin(truths) if is_flags else column


def without_notes(body: Body) -> Mask:
    """Which rows are not comments, or footnotes below the table."""
    kept, last = np.ones(len(body.names), bool), len(body.names) - 1
    for row in sorted(body.notes, reverse=True):
        name = body.names[row]
        if name.startswith(("#", "!")) or (row == last and _NOTE.search(name)):
            kept[row], last = False, last - (row == last)
            if name[:1].isalnum():
                warn(f"Left out the note below the table, {name[:50]!r}.")
    return kept


def is_total(kind: str, name: str, values: Floats) -> bool:
    """Whether the last of these rows sums up the others. One only named a total is refused."""
    label, others = name.lower().rstrip(":"), values[:-1]
    if label not in {*_TOTALS, *_MEANS, ""} or len(others) < 2:
        return False
    present = ~np.isnan(others)
    expected, what = others.sum(axis=0, where=present), "mean" if label in _MEANS else "sum"
    if what == "mean":
        expected /= np.maximum(present.sum(axis=0), 1)
    margin = _TOTAL_TOLERANCE * np.abs(expected).max()
    if np.allclose(values[-1], expected, rtol=0, atol=margin):
        warn(f"Left out the last {kind}, {name!r}, which is the {what} of the others.")
        return True
    if label in _TOTALS:
        raise ValueError(
            f"its last {kind}, {name!r}, looks like a total, but is not the sum of the others. "
            "Delete it, or rename it."
        )
    return False


def check_guessed(body: Body) -> None:
    """A column that began with words may yet be a sample, which must not vanish in silence."""
    values = body.plan.values
    stems = {known.stem(x.heading) for x in values} if body.plan.guessed else set()
    for column in body.plan.guessed:
        cells = body.annotation[column.place]
        kinds = [kind_of(cell) for cell in cells]
        row, n_numbers = kinds.index(Kind.WORD), kinds.count(Kind.NUMBER)
        cell = f"{cells[row].strip()[:50]!r} in row {body.names[row]!r}, column {column.heading!r}"
        if n_numbers > _MOST_NUMBERS_IN_TEXT * len(cells):
            raise ValueError(
                f"{cell} is not a number, as others there are. Mend it, or if the column "
                f"describes the rows, name it with {term('annotation')}."
            )
        is_among_values = values[0].place < column.place < values[-1].place
        is_one_word = len(set(cells) - MISSING) == 1
        is_headed_alike = column.heading and known.stem(column.heading) in stems
        if n_numbers or is_headed_alike or (is_among_values and is_one_word):
            warn(
                f"{cell} is not a number, nor is most of that column, so it was read as "
                f"annotation. Mend it if it has values, or confirm that with {term('annotation')}."
            )


def warn_of_dates(genes: pd.Index) -> None:
    """They are not turned back, since 1 March was MARCH1 or MARC1."""
    if dates := list(filter(_DATE.fullmatch, genes.tolist())):
        warn(
            f"A spreadsheet seems to have turned {counted(len(dates), 'gene name')}, such as "
            f"MARCH1 or SEPT2, into dates: {', '.join(dates[:3])}. They keep those names. Mend "
            "them in the file, in a column formatted as text."
        )
