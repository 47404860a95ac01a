"""A text table that describes the samples, lined up with them by name."""

import csv
import gzip
import io
import zlib
from pathlib import Path

import pandas as pd

from gradspca._messages import counted
from gradspca.io._text_layout import MISSING

_SEPARATORS = "\t;,"


def read_sample_sheet(path: Path, samples: pd.Index) -> pd.DataFrame:
    """Its columns, with a row for each of these samples. It may list others too, in any order."""
    text = _text_of(path)
    header = text.lstrip().partition("\n")[0]
    sep = max(_SEPARATORS, key=header.count)
    cells = _cells(text, sep if sep in header else " ", path)
    names = pd.Index(cells.pop(_column_of_names(cells, samples, path)))
    if len(repeated := names[names.duplicated() & names.isin(samples)]):
        raise ValueError(f"Sample {repeated[0]!r} has several rows in {path}. Keep one.")
    cells = cells.set_axis(names)[names.isin(samples)].loc[samples]
    return pd.DataFrame({name: _typed(column, sep) for name, column in cells.items()}, samples)


def _text_of(path: Path) -> str:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}. Check the path of --sample-sheet.")
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            return str(file.read())
    except (UnicodeError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(
            f"Cannot read {path} as text ({error}). Save the sample sheet as a CSV in UTF-8."
        ) from error


def _cells(text: str, sep: str, path: Path) -> pd.DataFrame:
    """All as text, so that a sample called 007 or NA keeps its name."""
    try:
        read = list(csv.reader(io.StringIO(text), delimiter=sep, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"Cannot read {path} ({error}). Look for an unclosed quote.") from error
    rows = [[cell.strip() for cell in row] for row in read if "".join(row).strip()]
    if len(rows) < 2:
        raise ValueError(f"{path} needs a header and a row for each sample. Check the file.")
    headings, cells = rows[0], pd.DataFrame(rows[1:]).fillna("")
    # R writes no heading above the names of the rows.
    if all(len(row) == len(headings) + 1 for row in rows[1:]) and any(cells.iloc[:, -1]):
        headings = ["", *headings]
    if overlong := [row for row in rows[1:] if any(row[len(headings) :])]:
        raise ValueError(
            f"In {path}, the row of {overlong[0][0]!r} has more cells than the header, "
            f"{headings[:6]}. Mend that row, or delete any lines above the header."
        )
    names = pd.Index([heading or f"column {i + 1}" for i, heading in enumerate(headings)])
    if names.has_duplicates:
        raise ValueError(f"{path} has two columns {names[names.duplicated()][0]!r}. Rename one.")
    return cells.reindex(columns=range(len(names)), fill_value="").set_axis(names, axis=1)


def _column_of_names(cells: pd.DataFrame, samples: pd.Index, path: Path) -> str:
    """The first of those that name the most samples."""
    name = str(max(cells, key=lambda name: samples.isin(cells[name]).sum()))
    absent = samples[~samples.isin(cells[name])]
    if len(absent) == len(samples):
        raise ValueError(
            f"No column of {path} has the samples' names, which look like {absent[:3].tolist()}. "
            "Add one. If those are genes, add or leave out --samples-in-rows."
        )
    if len(absent):
        raise ValueError(
            f"Column {name!r} of {path} lacks {counted(len(absent), 'sample')}, such as "
            f"{absent[0]!r}. Give the sheet a header, and a row for each sample."
        )
    return name


def _typed(column: pd.Series, sep: str) -> pd.Series:
    """Numbers if all its cells are. A semicolon between cells goes with decimal commas."""
    is_missing = column.isin(MISSING)
    spelled = column.str.replace(",", ".") if sep == ";" else column
    numbers = pd.to_numeric(spelled.mask(is_missing), errors="coerce")
    return numbers if (numbers.notna() | is_missing).all() else column.mask(is_missing)
