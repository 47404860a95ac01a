"""Expression tables in text files and workbooks.

The first rows give the layout and a plan for the columns. pandas then reads the rest, in chunks.
"""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gradspca._messages import warn
from gradspca.io import _headings as known
from gradspca.io._counters import is_counter
from gradspca.io._text import errors_naming
from gradspca.io.tables._formats import declared_layout
from gradspca.io.tables._layout import Layout, judge_layout
from gradspca.io.tables._non_genes import (
    check_guessed,
    is_total,
    warn_of_counters,
    warn_of_dates,
    without_notes,
)
from gradspca.io.tables._numbers import Marks, given_decimal, typed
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


class ParsedTable(NamedTuple):
    """Samples by genes, and what describes each."""

    values: NDArray[np.float64]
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
        is_tally = is_counter(rows.index)
        counters, kept = rows.index[is_tally].tolist(), kept & ~is_tally
    else:
        for row, name in enumerate(body.names):
            if known.is_a(known.GENE_MEASURES, name) and known.key(name) != "gc":
                columns[name], kept[row] = body.values[row].copy(), False
    if not kept.any():
        refuse_summary(counters)
        raise ValueError("it has no rows of values. Check that it is the right file.")
    warn_of_counters(counters)
    values, rows, columns = body.matrix(kept, n_columns), rows[kept], columns[:n_columns]
    table = (
        ParsedTable(values, columns, rows)
        if plan.genes_in_rows
        else ParsedTable(values, rows, columns)
    )
    warn_of_mixed_measures(table.samples.index.tolist())
    if not any(body.names):
        warn("The rows have no names, as their column is empty. Check the file.")
    warn_of_dates(table.genes.index)
    return table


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
