"""A text file as rows of cells. Tables, sample sheets and lists of names all come through here."""

import bz2
import csv
import gzip
import io
import lzma
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol

from gradspca._messages import term
from gradspca.io._text_lines import Grid, Lines, Parsed
from gradspca.io._text_lines import Row as Row

_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_SEPARATORS = "\t;, |"
_SAMPLED_LINES, _SAMPLED_ROWS, _SAMPLED_CELLS = 30, 1000, 100_000
# Of rows with this many cells, a few must do.
_WIDE, _FEW = 1000, 8
_CHUNK = 2**22
# After this many characters, the share of the file that they took tells its length well enough.
_ENOUGH_TO_ESTIMATE, _ESTIMATE_MARGIN = 2**27, 1.2


class Rows(Protocol):
    """Rows of text without the blank ones, which can be gone through more than once."""

    usual_decimal: str
    hides_errors: bool

    def __iter__(self) -> Iterator[Row]: ...

    def count(self, most: float) -> int:
        """An upper bound on the number of rows, or an estimate if it is well above `most`."""

    def blocks(self, start: int, size: int, grid: Grid) -> Iterator[Parsed | list[Row]]:
        """The rows from `start` on, about `size` at a time, which may include blank ones."""


def ending(path: Path) -> str:
    """That of the format, before any of compression."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in _UNPACKERS else suffix


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[Any, Callable[[], float]]]:
    """The file's bytes, and a function that gives the share of it that has been read."""
    unpack, size = _UNPACKERS.get(path.suffix.lower()), path.stat().st_size
    with path.open("rb") as raw:
        try:
            yield unpack(raw) if unpack else raw, lambda: raw.tell() / size
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            kind = f"{unpack.__module__} " if unpack else ""
            raise ValueError(f"it is not a whole {kind}file ({error}). Copy it again.") from error


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before the cause of a refusal."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Cannot read {path}: {error}") from error


def trimmed(row: Row) -> Row:
    """Without spaces around its cells, or empty cells at its end."""
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    """Those that are not blank."""
    return (row for row in rows if any(map(str.strip, row)))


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


class TextRows:
    """The rows of a text file, which is never held whole."""

    hides_errors = False

    def __init__(
        self, path: Path, sep: str | None = None, encoding: str = "utf-8", skip_rows: int = 0
    ) -> None:
        self.path, self.encoding, self.skip_rows = path, encoding, skip_rows
        self.sep = sep or self._separator()
        self.usual_decimal = "," if self.sep == ";" else "."

    def __iter__(self) -> Iterator[Row]:
        return filled(Lines(self._lines(), self.sep, self.skip_rows).rows())

    def blocks(self, start: int, size: int, grid: Grid) -> Iterator[Parsed | list[Row]]:
        lines = Lines(self._lines(), self.sep, self.skip_rows)
        list(islice(filled(lines.rows()), start))
        return lines.blocks(size, grid)

    def count(self, most: float) -> int:
        lines, characters = 1, 0
        with self._opened() as (file, share_read):
            while chunk := file.read(_CHUNK):
                lines, characters = lines + chunk.count("\n"), characters + len(chunk)
                estimate = lines / share_read()
                if characters >= _ENOUGH_TO_ESTIMATE and estimate > _ESTIMATE_MARGIN * most:
                    return round(estimate)
        return lines - self.skip_rows

    @contextmanager
    def _opened(self) -> Iterator[tuple[io.TextIOWrapper, Callable[[], float]]]:
        try:
            with (
                unpacked(self.path) as (stream, share_read),
                io.TextIOWrapper(stream, self.encoding) as file,
            ):
                yield file, share_read
        except (UnicodeError, LookupError) as error:
            raise UnicodeError(
                f"it is not text in {self.encoding} ({error}). Name its encoding, such as cp1252 "
                f"or utf-16, with {term('encoding')}, or save it as a CSV in UTF-8."
            ) from error

    def _lines(self) -> Iterator[str]:
        with self._opened() as (file, _):
            first = file.readline().removeprefix("\ufeff")
            if "\0" in first:
                raise UnicodeError("it holds zero bytes")
            yield from islice(chain([first], file), self.skip_rows, None)

    def _separator(self) -> str:
        """The one that splits most lines into the same number of fields, or one fewer."""
        lines = (x for x in self._lines() if x.strip() and not x.startswith(("#", "!")))
        sample = list(islice(lines, _SAMPLED_LINES))

        def agreement(sep: str) -> int:
            reader = csv.reader(sample, delimiter=sep, skipinitialspace=True)
            try:
                widths = Counter(map(len, reader))
            except csv.Error:  # With the wrong separator, a long line is too long a cell.
                return 0
            return max((widths[n] + widths[n - 1] * (n > 2) for n in widths if n > 1), default=0)

        scores = {sep: any(sep in x for x in sample) and agreement(sep) for sep in _SEPARATORS}
        # Titles are words, so spaces must not win by the few lines above the header.
        scores[" "] = min(scores[" "], len(sample) // 2)
        return max(scores, key=scores.__getitem__)
