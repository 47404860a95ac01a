"""Expression tables in text files."""

import csv
import gzip
import io
import warnings
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from gradspca._messages import term
from gradspca.io._text_layout import MISSING, Layout, judge_layout

_FEATURE_COUNTS = {"chr", "start", "end", "strand", "length"}
_TOTALS = {"total", "totals", "sum", "grand total"}
_SAMPLED_LINES, _SAMPLED_CHARACTERS = 30, 1_000_000


@dataclass(frozen=True, kw_only=True)
class TextOptions:
    """What `read` takes for a text table."""

    genes_in_rows: bool = True
    sep: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str = "utf-8"
    skip_rows: int = 0
    header: bool | None = None
    row_names: bool | None = None
    annotation: Sequence[str] = ()


def read_text(path: Path, options: TextOptions) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The numbers as the file lays them out, and the columns that describe its rows."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(
            path, "rt", encoding=options.encoding
        ) as file:
            lines = file.read().removeprefix("\ufeff").split("\n")[options.skip_rows :]
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path} is not text in {options.encoding} ({error}). Name its encoding, such as "
            f"cp1252 or utf-16, with {term('encoding')}, or save it as a CSV in UTF-8."
        ) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file ({error}). Copy it again.") from error
    try:
        return _parse(lines, options)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"Cannot read {path}: {str(error).strip()}") from error


def _parse(lines: list[str], options: TextOptions) -> tuple[pd.DataFrame, pd.DataFrame]:
    if "\0" in lines[0]:
        raise ValueError(f"it holds zero bytes. If it is UTF-16, say so with {term('encoding')}.")
    count = max(_SAMPLED_LINES, _SAMPLED_CHARACTERS // (len(lines[len(lines) // 2]) + 1))
    given = (options.sep, options.header, options.row_names, options.decimal, options.thousands)
    layout = judge_layout(lines[:count], *given)
    frame = _labelled(_cells(lines, layout, options), layout)
    if unknown := [name for name in options.annotation if name not in frame]:
        raise ValueError(f"it has no column {unknown[0]!r}, only {frame.columns[:8].tolist()}...")
    is_annotation = frame.columns.isin(options.annotation)
    if options.genes_in_rows:
        is_annotation |= frame.columns.str.lower().isin(_FEATURE_COUNTS)
    values = frame.loc[:, ~is_annotation]
    _require_numbers(values, layout)
    return values.astype(np.float64), frame.loc[:, is_annotation]


def _cells(lines: list[str], layout: Layout, options: TextOptions) -> pd.DataFrame:
    body = lines[layout.first_line :]
    # An upper bound, so that pandas takes rows of any length and never guesses at an index.
    width = max(max(line.count(layout.sep) for line in body) + 1, len(layout.headings or []))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        return pd.read_csv(
            io.BytesIO("\n".join(body).encode()),
            sep=layout.sep,
            names=list(map(str, range(width))),
            dtype={"0": str} if layout.has_row_names else None,
            keep_default_na=False,
            na_values={str(place): MISSING for place in range(layout.has_row_names, width)},
            decimal=layout.decimal,
            thousands=options.thousands,
            skipinitialspace=True,
            float_precision="round_trip",
        )


def _labelled(cells: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Without blank rows and columns, and with names."""
    names = cells.pop("0").fillna("").str.strip() if layout.has_row_names else None
    filled = cells.notna().any(axis=1) | (names is not None and names.ne(""))
    headings = {str(place): text for place, text in enumerate(layout.headings or []) if text}
    cells = cells.loc[filled, cells.notna().any().to_numpy() | cells.columns.isin(headings)]
    if headings and (unnamed := [place for place in cells.columns if place not in headings]):
        line = cells[unnamed[0]].first_valid_index()
        raise ValueError(
            f"column {int(unnamed[0]) + 1} has no heading, but has a value in row "
            f"{line if names is None else names[line]!r}. Name the column, or mend that row."
        )
    numbered = [str(number + 1) for number in range(max(cells.shape))]
    cells.index = pd.Index(numbered[: len(cells)] if names is None else names[filled].tolist())
    cells.columns = pd.Index(
        [headings[x] for x in cells.columns] if headings else numbered[: cells.shape[1]]
    )
    return cells


def _require_numbers(values: pd.DataFrame, layout: Layout) -> None:
    if values.empty:
        raise ValueError("it has no columns of values. Check that it is the right file.")
    for kind, names in (("row", values.index), ("column", values.columns)):
        if names[-1].lower().rstrip(":") in _TOTALS:
            raise ValueError(f"its last {kind}, {names[-1]!r}, looks like a total. Delete it.")
    for name, column in values.items():
        if column.dtype.kind not in "iuf":
            raise ValueError(_explain_text(str(name), column.dropna().astype(str), layout))
    if (empty := values.isna().all(axis=1)).any() and values.index[-1] == empty.idxmax():
        raise ValueError(f"its last row, {values.index[-1]!r}, has no values. Delete it.")


def _explain_text(name: str, cells: pd.Series, layout: Layout) -> str:
    marks = str.maketrans(",.", ".,") if layout.decimal == "," else {}
    bad = cells[pd.to_numeric(cells.str.translate(marks), errors="coerce").isna()]
    bad = cells if bad.empty else bad
    remedy = (
        f"Mend it, or name the marks in numbers with {term('decimal')} and {term('thousands')}."
    )
    if len(bad) > len(cells) / 2:
        remedy = f"If the column describes the rows, name it with {term('annotation')}."
    elif bad.index[0] == cells.index[0]:
        remedy = f"If that row is the header, skip the lines above it with {term('skip_rows')}."
    return f"{bad.iloc[0]!r} in row {bad.index[0]!r}, column {name!r} is not a number. {remedy}"
