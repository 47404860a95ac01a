"""The sheets of a workbook, as the text that a CSV of them would hold."""

import csv
import datetime
import io
from pathlib import Path
from typing import Any

from gradspca._messages import term
from gradspca.io._text import ending, open_text
from gradspca.io.tables._numbers import Kind, kind_of
from gradspca.io.tables._rows import Rows, first_rows

_ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".ods")
_XLS_SIGNATURES = (b"\xd0\xcf\x11\xe0", b"PK\x03\x04")


def is_workbook(path: Path) -> bool:
    """Sequencing providers also give the ending .xls to tab-separated text."""
    if ending(path) != ".xls":
        return ending(path) in _ENDINGS
    return _content(path, 4) in _XLS_SIGNATURES


def _content(path: Path, size: int = -1) -> bytes:
    """GEO gzips workbooks too."""
    with open_text(path, "utf-8") as (text, _):
        return bytes(text.buffer.read(size))


def read_sheets(
    path: Path, sheet: str | int | None = None, skip_rows: int = 0, decimal: str = "."
) -> dict[str, Rows]:
    """The sheet of this name or position, or else all that are not hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(_content(path)))
        sheets = [x for x in book.sheets_metadata if x.typ == SheetTypeEnum.WorkSheet]
        if sheet is None:
            names = [x.name for x in sheets if x.visible == SheetVisibleEnum.Visible]
        elif not (names := [x.name for i, x in enumerate(sheets) if sheet in (x.name, i)]):
            raise ValueError(
                f"it has no sheet {sheet!r}. Choose from {[x.name for x in sheets]} with "
                f"{term('sheet')}."
            )
        # The library cannot tell which cells of an .ods are merged.
        has_merges = ending(path) != ".ods"
        return {x: _as_rows(_cells(book, x, has_merges)[skip_rows:], decimal) for x in names}
    except CalamineError as error:
        raise ValueError(
            f"it is not a whole workbook ({error}). Copy it again, or save it without a password. "
            "If it is text, give it the ending .csv."
        ) from error


def _cells(book: Any, name: str, has_merges: bool) -> list[list[Any]]:
    """A cell that is merged over several rows, such as a donor's, holds for each of them."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    cells: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if has_merges else []:
        for row in cells[top + 1 : bottom + 1]:
            if column < len(row) and any(cell != "" for cell in row):
                row[column] = cells[top][column]
    return cells


def _as_rows(cells: list[list[Any]], decimal: str) -> Rows:
    def spelt(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", decimal)
        return str(cell).removesuffix(" 00:00:00" if isinstance(cell, datetime.datetime) else "")

    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(map(spelt, row) for row in cells)
    return Rows(text.getvalue(), "\t")


def sheet_of_values(sheets: dict[str, Rows]) -> Rows:
    """The only one that is more than notes."""
    names = [name for name, rows in sheets.items() if _has_numbers(rows)] or list(sheets)
    if len(names) != 1:
        raise ValueError(f"it has the sheets {names}. Choose one with {term('sheet')}.")
    return sheets[names[0]]


def _has_numbers(rows: Rows) -> bool:
    counts = (sum(kind_of(cell) is Kind.NUMBER for cell in row) for row in first_rows(rows))
    return sum(count > 1 for count in counts) > 1
