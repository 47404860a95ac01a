"""A text as rows of cells, which show a table's layout, or as chunks of a regular table."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import pandas as pd

from gradspca.io._text import lines_of, open_text

Row: TypeAlias = list[str]

_SAMPLED_LINES, _SAMPLED_ROWS, _SAMPLED_CELLS = 30, 1000, 100_000
_WIDE, _FEW = 1000, 8  # Of rows with this many cells, a few must do.
# After this many bytes, their share of the file tells its length well enough.
_ENOUGH_TO_ESTIMATE, _ESTIMATE_MARGIN = 2**24, 1.2


@dataclass
class Rows:
    """The rows that are not blank, of a file or of the text of a workbook's sheet."""

    source: Path | str
    sep: str = ""
    encoding: str = "utf-8"
    skip_rows: int = 0
    most_separators: int = 0  # In one line, once the rows are counted.

    def __post_init__(self) -> None:
        with self._opened() as (text, _):
            self.sep = self.sep or _separator(islice(lines_of(text), self.skip_rows, None))

    @property
    def is_sheet(self) -> bool:
        """Then an error such as #DIV/0! has become an empty cell."""
        return isinstance(self.source, str)

    @property
    def usual_decimal(self) -> str:
        """Where nothing else shows it."""
        return "," if self.sep == ";" else "."

    def __iter__(self) -> Iterator[Row]:
        with self._opened() as (text, _):
            yield from self._split(text)

    def chunks(self, start: int, **options: Any) -> Iterator[pd.DataFrame]:
        """The rows from `start` on, with any blank ones, by `pandas.read_csv`."""
        options |= {"sep": self.sep, "skipinitialspace": True, "skip_blank_lines": False}
        with self._opened() as (text, _):
            list(islice(self._split(text), start) if start else islice(text, self.skip_rows))
            with pd.read_csv(text, header=None, low_memory=False, **options) as chunks:
                yield from chunks

    def count(self, most: float) -> int:
        """An upper bound on the number of rows, or an estimate if it is well above `most`."""
        count, size = -self.skip_rows, 0 if self.is_sheet else Path(self.source).stat().st_size
        with self._opened() as (text, file):
            for line in lines_of(text):
                self.most_separators = max(self.most_separators, line.count(self.sep))
                count, passed = count + 1, size and file.tell()
                if (
                    passed >= _ENOUGH_TO_ESTIMATE
                    and count * size > _ESTIMATE_MARGIN * most * passed
                ):
                    return int(count * size // passed)
        return count

    def _opened(self) -> AbstractContextManager[tuple[TextIO, Any]]:
        if isinstance(self.source, str):
            return nullcontext((StringIO(self.source), None))
        return open_text(self.source, self.encoding)

    def _split(self, text: TextIO) -> Iterator[Row]:
        """By `csv`, since pandas would pad the rows to one length. It reads no further ahead."""
        lines = islice(lines_of(text), self.skip_rows, None)
        reader, passed, width = csv.reader(lines, delimiter=self.sep, skipinitialspace=True), 0, 0
        try:
            for row in reader:
                long_cells = [x for x in row if "\n" in x] if reader.line_num > passed + 1 else []
                if any(cell.count(self.sep) >= max(width - 1, 2) for cell in long_cells):
                    raise csv.Error("a cell runs on into other rows")
                passed, width = reader.line_num, len(row) or width
                if any(map(str.strip, row)):
                    yield row
        except csv.Error as error:
            raise ValueError(
                f"line {self.skip_rows + passed + 1:,} does not split into cells ({error}). Look "
                "there for an unclosed quote."
            ) from error


def trimmed(row: Row) -> Row:
    """Without spaces around its cells, or empty cells at its end."""
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def first_rows(rows: Rows, start: int = 0) -> list[Row]:
    """Enough to judge a table by, not counting the comments above it."""
    head: list[Row] = []
    count = cells = n_wide = 0
    for row in islice(rows, start, None):
        head.append(trimmed(row))
        if not row[0].startswith(("#", "!")):
            count, cells, n_wide = count + 1, cells + len(row), n_wide + (len(row) > _WIDE)
        if count >= _SAMPLED_ROWS or (cells >= _SAMPLED_CELLS and n_wide not in range(1, _FEW)):
            break
    return head


def _separator(lines: Iterable[str]) -> str:
    """The one that most lines have equally often, or once less as in R's header."""
    sample = islice((x for x in lines if x.strip() and x[0] not in "#!"), _SAMPLED_LINES)
    bare = [re.sub(r'"[^"]*"| (?= )', "", line) for line in sample]

    def n_agreeing(sep: str) -> int:
        counts = Counter(line.count(sep) for line in bare)
        most = max((counts[n] + counts[n - 1] * (n > 1) for n in counts if n), default=0)
        # Titles are words, so spaces must not win by the few lines above the header.
        return min(most, len(bare) // 2) if sep == " " else most

    return max("\t;, |", key=n_agreeing)
