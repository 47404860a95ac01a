"""A sample sheet in a file, lined up with the samples by name."""

import unicodedata
from collections.abc import Iterable
from itertools import takewhile, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from gradspca._messages import counted
from gradspca._types import Indices
from gradspca.data._ids import Ids, find_ids
from gradspca.data._table import has_names
from gradspca.io._text import errors_naming
from gradspca.io.tables._layout import usual_width
from gradspca.io.tables._numbers import Kind, Marks, judge_marks, kind_of, typed
from gradspca.io.tables._rows import Row, Rows, trimmed
from gradspca.io.tables._workbook import is_workbook, read_sheets


def read_sample_sheet(path: Path, samples: pd.Index) -> pd.DataFrame:
    """Its columns, with a row for each of these samples. It may list others too, in any order."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}. Check the path of the sample sheet.")
    if not has_names(samples):
        raise ValueError(
            f"The data does not name its samples, so the rows of {path} cannot be matched. Name "
            "them, or read the sheet yourself and pass it in the data's order."
        )
    wanted = Ids(samples)
    with errors_naming(path):
        rows, decimal = _rows_of(path, set(wanted.stripped))
    cells = _cells(rows, set(wanted.stripped), path)
    heading, places = _column_of_names(cells, wanted, path)
    cells = cells.drop(columns=heading).iloc[places]
    columns = {name: _typed(column.tolist(), decimal).array for name, column in cells.items()}
    return pd.DataFrame(columns, samples)


def _composed(texts: Iterable[str]) -> Row:
    """An accent is one character or two, depending on the system that wrote it."""
    return [unicodedata.normalize("NFC", text) for text in texts]


def _rows_of(path: Path, samples: set[str]) -> tuple[list[Row], str]:
    """All as text, so that 007 keeps its name. Of a workbook, the sheet that names the samples."""
    try:
        sheets = read_sheets(path) if is_workbook(path) else {"": Rows(path)}
        rows = {name: [_composed(trimmed(row)) for row in x] for name, x in sheets.items()}
    except UnicodeError as error:
        raise ValueError("it is not text in UTF-8. Save it as a CSV in UTF-8, or .xlsx.") from error
    columns = {name: zip_longest(*rows[name]) for name in rows}
    counts = {x: max((len(samples & set(y)) for y in columns[x]), default=0) for x in rows}
    best = [name for name in rows if counts[name] == max(counts.values())]
    if len(best) > 1 and counts[best[0]]:
        raise ValueError(f"the sheets {best} all list the samples. Save one as a file of its own.")
    return rows[best[0]], sheets[best[0]].usual_decimal


def _cells(rows: list[Row], samples: set[str], path: Path) -> pd.DataFrame:
    if len(rows) < 2:
        raise ValueError(f"{path} needs a header and a row for each sample. Check the file.")
    headings, *body = rows[_place_of_header(rows, samples) :]
    # R writes no heading above the names of the rows.
    widths = [len(row) - len(headings) for row in body if len(row) > 1]
    if widths and max(widths) == 1 and widths.count(1) > len(widths) / 2:
        headings = ["", *headings]
    if overlong := [row for row in body if len(row) > len(headings)]:
        raise ValueError(
            f"In {path}, the row of {overlong[0][0]!r} has more cells than the header, "
            f"{headings[:6]}. Mend that row, or delete any lines above the header."
        )
    names = pd.Index([heading or f"column {i + 1}" for i, heading in enumerate(headings)])
    if names.has_duplicates:
        raise ValueError(f"{path} has two columns {names[names.duplicated()][0]!r}. Rename one.")
    cells = pd.DataFrame([row + [""] * (len(names) - len(row)) for row in body], columns=names)
    # Spreadsheets leave empty columns beside a table.
    return cells.loc[:, names.isin(headings) | cells.ne("").any().to_numpy()]


def _place_of_header(rows: list[Row], samples: set[str]) -> int:
    """Above the first sample, the first row of distinct words that is as wide as the table."""
    above = list(takewhile(samples.isdisjoint, rows[:-1]))
    width = usual_width([row for row in rows if not samples.isdisjoint(row)] or rows)
    wide = [i for i, row in enumerate(above) if len(row) >= max(width - 1, 2)]
    n_columns = sum(map(bool, rows[len(above)]))
    for place in wide:
        row = rows[place]
        is_full = len(row) >= width and len(set(row) - {""}) >= n_columns - (not row[0])
        if is_full and (place == 0 or _could_head(row, rows[place + 1 :])):
            return place
    return wide[0] if wide else 0


def _could_head(row: Row, below: list[Row]) -> bool:
    """A row for a sample that is not in the data has numbers, or shares a cell with others."""
    cells = {pair for other in below for pair in enumerate(other) if pair[1]}
    return Kind.NUMBER not in map(kind_of, row) and cells.isdisjoint(enumerate(row))


def _column_of_names(cells: pd.DataFrame, samples: Ids, path: Path) -> tuple[str, Indices]:
    """The first of those that name the most samples, and each sample's row."""
    found = {str(name): find_ids(samples, Ids(column)) for name, column in cells.items()}
    held = {name: samples.stripped.isin(cells[name]) for name in found}
    # Names as they are written come first, since row numbers can match others by chance.
    name = max(found, key=lambda x: (np.sum(held[x] | (found[x] >= 0)), held[x].sum()))
    absent = samples.text[found[name] < 0]
    if len(twice := samples.text[held[name] & (found[name] < 0)]):
        raise ValueError(f"Sample {twice[0]!r} has several rows in {path}. Keep one.")
    if len(absent) == len(samples):
        raise ValueError(
            f"No column of {path} has the samples' names, which look like {absent[:3].tolist()}. "
            "Add one. If those are genes, the data is transposed."
        )
    if len(absent):
        raise ValueError(
            f"Column {name!r} of {path} lacks {counted(len(absent), 'sample')}, such as "
            f"{absent[0]!r}. Give the sheet a header, and a row for each sample."
        )
    return name, found[name]


def _typed(cells: Row, usual_decimal: str) -> pd.Series:
    """Each column has its own marks, since sheets are pasted together."""
    if usual_decimal == ",":
        cells_with_points = [cell.replace(",", ".") for cell in cells]
        if (column := typed(cells_with_points, Marks())).dtype.kind in "if":
            return column
    try:
        return typed(cells, judge_marks(cells, usual_decimal))
    except ValueError:  # 1,234 could be either number, and as text it is reported as a group.
        return typed(cells, Marks())
