"""From a table's first rows to a plan for reading all of them."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, islice, zip_longest

import pandas as pd

from gradspca._arguments import check_flag, check_whole, require_room
from gradspca._messages import caller, term, warn
from gradspca._options import option
from gradspca.io import _headings as known
from gradspca.io._headings import is_counter
from gradspca.io._text import TOO_LARGE
from gradspca.io.tables._annotation_columns import known_annotation, other_measures
from gradspca.io.tables._layout import Layout
from gradspca.io.tables._name_columns import Column, columns_of_names
from gradspca.io.tables._numbers import Marks, given_decimal, judge_marks
from gradspca.io.tables._other_tables import (
    refuse_headless_sample,
    refuse_other_kinds,
    refuse_summary,
)
from gradspca.io.tables._rows import Row, Rows

# Fewer rows than this, under the heading "sample", could as well be samples as genes.
_MANY_GENES = 1000


def _check_mark(name: str, mark: object) -> str:
    mark = "\t" if mark == r"\t" else mark
    if not isinstance(mark, str) or len(mark) != 1:
        raise ValueError(f"{term(name)} must be one character, but it is {mark!r}.")
    return mark


@dataclass(frozen=True, kw_only=True)
class TextOptions:
    """What `read` takes for a table."""

    genes_in_rows: bool | None = option(None, check_flag)
    sheet: str | int | None = option(
        None, lambda name, x: x if isinstance(x, str) else check_whole(name, x, 0)
    )
    sep: str | None = option(None, _check_mark)
    decimal: str | None = option(None, _check_mark)
    thousands: str | None = option(None, _check_mark)
    encoding: str = "utf-8"
    skip_rows: int = option(0, partial(check_whole, least=0))
    header: bool | None = option(None, check_flag)
    row_names: bool | None = option(None, check_flag)
    annotation: tuple[str, ...] = option((), lambda _, x: (x,) if isinstance(x, str) else tuple(x))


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
    require_room(8 * most_rows * len(values), max_bytes, size, TOO_LARGE)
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


def has_genes_in_rows(names: Column, headings: Row, rows: Rows) -> bool:
    """Names count for more than the heading above them: UCSC Xena heads its genes "sample"."""
    is_of_genes = names.key.startswith(("gene", "probe", "symbol"))
    if is_of_genes or known.look_like_genes(names.cells) or known.look_like_samples(headings):
        return True
    signs = known.look_like_genes(headings) + known.look_like_samples(names.cells)
    is_of_samples = names.is_a(known.SAMPLE_IDS)
    if signs + is_of_samples != 1:
        return signs + is_of_samples == 0
    # On one sign alone, the shape decides, and the user is told.
    n_rows = rows.count(0) - 1
    is_tall = n_rows > len(headings)
    is_like_xena = names.key == "sample" and n_rows >= max(_MANY_GENES, 2 * len(headings))
    flags = "--samples-in-rows or --genes-in-rows" if caller() == "shell" else term("genes_in_rows")
    remedy = f"with {flags}, or by heading the names 'gene'"
    if is_tall and is_of_samples and not is_like_xena:
        raise ValueError(
            f"its rows, {list(names.cells[:2])} under {names.heading!r}, could be samples or "
            f"genes. Say which {remedy}."
        )
    of_rows, of_columns = ("genes", "samples") if is_tall else ("samples", "genes")
    warn(
        f"Took the rows, such as {names.cells[0]!r}, for {of_rows}, and the columns, such as "
        f"{headings[-1]!r}, for {of_columns}. Change or confirm that {remedy}."
    )
    return is_tall
