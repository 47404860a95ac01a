"""From a table's first rows to a plan for reading all of them."""

from dataclasses import dataclass, replace
from itertools import compress, islice, zip_longest

import pandas as pd

from gradspca._messages import term
from gradspca.io import _headings as known
from gradspca.io._budget import require_room
from gradspca.io._counters import is_counter
from gradspca.io.tables._annotation_columns import known_annotation, other_measures
from gradspca.io.tables._genes_in_rows import has_genes_in_rows
from gradspca.io.tables._layout import Layout
from gradspca.io.tables._name_columns import Column, columns_of_names
from gradspca.io.tables._numbers import Marks, given_decimal, judge_marks
from gradspca.io.tables._other_tables import (
    refuse_headless_sample,
    refuse_other_kinds,
    refuse_summary,
)
from gradspca.io.tables._rows import Row, Rows


@dataclass(frozen=True, kw_only=True)
class TextOptions:
    """What `read` takes for a table."""

    genes_in_rows: bool | None = True
    sheet: str | int | None = None
    sep: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str = "utf-8"
    skip_rows: int = 0
    header: bool | None = None
    row_names: bool | None = None
    annotation: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    """What each column holds. One that is not listed must be empty."""

    names: list[Column]
    annotation: list[Column]
    guessed: list[Column]  # The annotation that only its words show to be such.
    values: list[Column]
    counters: list[Column]
    marks: Marks
    genes_in_rows: bool
    most_rows: int
    width: int  # Of the longest of the first rows, with any empty cells at its end.


def plan_reading(
    rows: Rows, body: list[Row], layout: Layout, options: TextOptions, max_bytes: float
) -> Plan:
    """Settle whatever was not given, from the first rows of the body."""
    columns, has_header = _columns(body, layout, options), layout.headings is not None
    is_declared = layout.n_leading and not (layout.n_leading > 2 and columns[0].numbers_rows)
    row_names = True if is_declared and options.row_names is None else options.row_names
    names = columns_of_names(columns, row_names, has_header, options.annotation)
    others, genes_in_rows = _without(columns, names), options.genes_in_rows
    if genes_in_rows is None:
        headings = [x.heading for x in others if not x.is_text]
        is_open = names and has_header and headings and not layout.n_leading
        genes_in_rows = not is_open or has_genes_in_rows(names[0], headings, rows)
    described = [x for x in others if x.heading in options.annotation]
    if layout.n_leading:
        described, guessed = described + [x for x in others if x.place < layout.n_leading], []
    else:
        described += other_measures(_without(others, described))
        described += known_annotation(others, genes_in_rows)
        if names and (columns[0].counts_rows or columns[0].is_a(known.UNNAMED)):
            described.append(columns[0])
        guessed = [x for x in _without(others, described) if x.is_text]
    values = _without(others, described + guessed)
    annotation = _without(others, values)
    values, counters = _name_values(values, layout, options, genes_in_rows)
    most_rows = rows.count(max_bytes / 8 / len(values) + layout.start) - layout.start
    size = f"about {most_rows:,} rows of {len(values):,} values"
    require_room(8 * most_rows * len(values), max_bytes, size)
    marks = _marks(values, rows.usual_decimal, options)
    width = max(
        columns[-1].place + 1, *map(len, islice(rows, layout.start, layout.start + len(body)))
    )
    return Plan(
        names, annotation, guessed, values, counters, marks, genes_in_rows, most_rows, width
    )


def _name_values(
    columns: list[Column], layout: Layout, options: TextOptions, genes_in_rows: bool
) -> tuple[list[Column], list[Column]]:
    """The columns of values, each with a heading, and those that are tallies of reads."""
    if layout.headings is None:
        refuse_headless_sample(len(columns), options.header)
        columns = [replace(x, heading=x.heading or str(i + 1)) for i, x in enumerate(columns)]
    elif not options.annotation:
        refuse_other_kinds(layout.headings, [x.heading for x in columns])
    is_tally = is_counter(pd.Index([x.heading for x in columns])) & (not genes_in_rows)
    counters = list(compress(columns, is_tally))
    if not (values := [x for x in _without(columns, counters) if x.heading]):
        refuse_summary([x.heading for x in counters])
        raise ValueError("it has no columns of values. Check that it is the right file.")
    return values, counters


def _columns(body: list[Row], layout: Layout, options: TextOptions) -> list[Column]:
    """Those with a heading or a cell, without the empty ones that spreadsheets leave."""
    if not body:
        raise ValueError("it has no rows of values. Check that it is the right file.")
    cells, headings = list(zip_longest(*body, fillvalue="")), layout.headings
    if len(cells) == 1 and len(headings or []) < 2 and options.row_names is not False:
        raise ValueError(
            f"its lines do not split into columns. Name the separator with {term('sep')}."
        )
    cells += [("",) * len(body)] * (len(headings or []) - len(cells))
    pairs = enumerate(zip(headings or [""] * len(cells), cells, strict=False))
    columns = [Column(place, *pair) for place, pair in pairs if pair[0] or any(pair[1])]
    found = [x.heading or str(x.place) for x in columns]
    if unknown := [x for x in options.annotation if x not in found and x not in layout.traits]:
        raise ValueError(f"it has no column {unknown[0]!r}, only {found[:8]}...")
    if headings is None and options.annotation:  # They are named by number, after the names.
        offset = int(options.row_names is False)
        return [Column(x.place, str(x.place + offset), x.cells) for x in columns]
    return columns


def _without(columns: list[Column], others: list[Column]) -> list[Column]:
    places = {x.place for x in others}
    return [x for x in columns if x.place not in places]


def _marks(values: list[Column], usual: str, options: TextOptions) -> Marks:
    if decimal := given_decimal(options.decimal, options.thousands):
        return Marks(decimal, options.thousands)
    marks = judge_marks([cell for column in values for cell in column.cells], usual)
    return replace(marks, thousands=options.thousands)
