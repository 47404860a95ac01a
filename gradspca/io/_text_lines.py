"""Lines of text as cells: one row at a time, or a whole block of a regular table at once."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gradspca.io._text_numbers import MISSING, Marks

Row: TypeAlias = list[str]


class Parsed(NamedTuple):
    """The values of some rows, and by their places the cells of all other columns."""

    values: NDArray[np.float64]
    texts: dict[int, Row]


@dataclass(frozen=True)
class Grid:
    """The places of the columns. A regular row is named, and has numbers or gaps for values."""

    width: int
    names: list[int]
    values: list[int]
    unused: list[int]
    marks: Marks


class Lines:
    """The lines that are yet to be read, after `number` others."""

    def __init__(self, lines: Iterator[str], sep: str, number: int) -> None:
        self.lines, self.sep, self.number, self.width = lines, sep, number, 0

    def rows(self, taken: Sequence[str] = ()) -> Iterator[Row]:
        """All of them, or those that start in the lines that were `taken` already."""
        reader = csv.reader(chain(taken, self.lines), delimiter=self.sep, skipinitialspace=True)
        passed = self.number
        try:
            for row in reader:
                if passed + reader.line_num > self.number + 1 and self._swallows_rows(row):
                    raise csv.Error("a cell runs on into other rows")
                self.number, self.width = passed + reader.line_num, len(row) or self.width
                yield row
                if 0 < len(taken) <= reader.line_num:
                    return
        except csv.Error as error:
            raise ValueError(
                f"line {self.number + 1:,} does not split into cells ({error}). Look there for an "
                "unclosed quote."
            ) from error

    def blocks(self, size: int, grid: Grid) -> Iterator[Parsed | list[Row]]:
        """Where a block is not regular, its rows, so that what is amiss can be named."""
        while taken := list(islice(self.lines, size)):
            if parsed := _parse(taken, self.sep, grid):
                self.number += len(taken)
            yield parsed or list(self.rows(taken))

    def _swallows_rows(self, row: Row) -> bool:
        return any("\n" in cell and cell.count(self.sep) >= max(self.width - 1, 2) for cell in row)


def _parse(lines: list[str], sep: str, grid: Grid) -> Parsed | None:
    """NumPy rounds as Python does, and is several times faster as it makes no strings."""
    n_separators = [line.count(sep) for line in lines]
    # Lines may end in separators. Spaces run together, so they leave no empty cells.
    width = max(grid.width, min(n_separators) + 1)
    is_padded = sep == " " and any("  " in line for line in lines)
    if min(n_separators) + 1 < width or is_padded or not grid.names:
        return None
    others = sorted(set(range(width)).difference(grid.values))
    try:
        texts = dict(zip(others, _load(lines, sep, others, object).T.tolist(), strict=True))
        text = "".join(chain.from_iterable(texts.values()))
        values = _numbers(lines, sep, grid, text)
    except ValueError:
        return None
    spare = (texts[place] for place in chain(grid.unused, range(grid.width, width)))
    is_regular = (
        len(values) == len(lines)
        and sum(n_separators) - text.count(sep) == len(lines) * (width - 1)
        and not re.search('["\n]', text)
        and MISSING.issuperset(chain.from_iterable(spare))
        and all(map(str.strip, texts[grid.names[0]]))
    )
    return Parsed(values, texts) if is_regular else None


def _numbers(lines: list[str], sep: str, grid: Grid, text: str) -> NDArray[np.float64]:
    """`text` is that of the other columns."""
    # Whole numbers are read four times as fast, but some versions of NumPy would round others.
    is_whole = _count_marks("".join(lines)) == _count_marks(text)
    if grid.marks != Marks():
        if sep in (".", ",", " ", grid.marks.decimal, grid.marks.thousands):
            raise ValueError("Marks can be told from separators only cell by cell.")
        lines = [grid.marks.plain(line) for line in lines]
    try:
        dtype = np.int64 if is_whole and grid.marks == Marks() else np.float64
        return np.asarray(_load(lines, sep, grid.values, dtype), np.float64)
    except ValueError:
        spellings, mark = "|".join(map(re.escape, MISSING)), re.escape(sep)
        gap = re.compile(rf"{mark}(?:{spellings})(?={mark}|$)")
        return _load([gap.sub(f"{sep}nan", line) for line in lines], sep, grid.values, np.float64)


def _count_marks(text: str) -> int:
    """Of which a number has one unless it is a count."""
    return len(spelled := text.encode()) - len(spelled.translate(None, b".-eEnN"))


def _load(lines: list[str], sep: str, places: list[int], dtype: type) -> NDArray[Any]:
    return np.loadtxt(
        lines, dtype, comments=None, delimiter=sep, usecols=places, ndmin=2, quotechar='"'
    )
