"""The sheets of a workbook, as the rows of text that a CSV of them would hold."""

import datetime
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from gradspca._messages import term
from gradspca.io._text_lines import Grid
from gradspca.io._text_numbers import Kind, kind_of
from gradspca.io._text_rows import Row, ending, filled, first_rows, unpacked

_ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".ods")
_XLS_SIGNATURES = (b"\xd0\xcf\x11\xe0", b"PK\x03\x04")


@dataclass
class SheetRows:
    """The rows of one sheet."""

    cells: list[list[Any]]
    skip_rows: int
    usual_decimal: str
    # An error such as #DIV/0! is read as an empty cell.
    hides_errors: bool = True

    def __iter__(self) -> Iterator[Row]:
        rows = islice(self.cells, self.skip_rows, None)
        return filled([self._text(cell) for cell in row] for row in rows)

    def count(self, most: float) -> int:
        return len(self.cells)

    def blocks(self, start: int, size: int, grid: Grid) -> Iterator[list[Row]]:
        rows = islice(self, start, None)
        return iter(lambda: list(islice(rows, size)), [])

    def _text(self, cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", self.usual_decimal)
        if isinstance(cell, datetime.datetime):
            return str(cell).removesuffix(" 00:00:00")
        return str(cell)


def is_workbook(path: Path) -> bool:
    """Sequencing providers also give the ending .xls to tab-separated text."""
    if ending(path) != ".xls":
        return ending(path) in _ENDINGS
    with unpacked(path) as (stream, _):
        return stream.read(4) in _XLS_SIGNATURES


def read_sheets(
    path: Path, sheet: str | int | None = None, skip_rows: int = 0, decimal: str = "."
) -> dict[str, SheetRows]:
    """The sheet of this name or position, or else all that are not hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with unpacked(path) as (stream, _):
            book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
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
        return {x: SheetRows(_cells(book, x, has_merges), skip_rows, decimal) for x in names}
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


def sheet_of_values(sheets: dict[str, SheetRows]) -> SheetRows:
    """The only one that is more than notes."""
    names = [name for name, rows in sheets.items() if _has_numbers(rows)] or list(sheets)
    if len(names) != 1:
        raise ValueError(f"it has the sheets {names}. Choose one with {term('sheet')}.")
    return sheets[names[0]]


def _has_numbers(rows: SheetRows) -> bool:
    counts = (sum(kind_of(cell) is Kind.NUMBER for cell in row) for row in first_rows(rows))
    return sum(count > 1 for count in counts) > 1
