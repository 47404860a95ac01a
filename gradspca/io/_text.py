"""Opening a text file. Tables, sample sheets, lists and gene sets all come through here."""

import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from pandas.io.common import get_handle

from gradspca._messages import term

TOO_LARGE = "keep fewer genes or samples, or save the data as .h5ad, which can be fitted from disk"
_COMPRESSIONS: dict[str, Any] = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz"}


def ending(path: Path) -> str:
    """That of the format, before any of compression."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in _COMPRESSIONS else suffix


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Put the file's name before the cause of a refusal."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Cannot read {path}: {error}") from error


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[tuple[Any, Any]]:
    """As `pandas.read_csv` opens it, and the file underneath, which tells how far it is read."""
    compression = _COMPRESSIONS.get(path.suffix.lower())
    with path.open("rb") as file:
        try:
            if compression and not file.peek(1):
                raise EOFError("it is empty")
            with get_handle(file, "r", encoding=encoding, compression=compression) as opened:
                opened.handle.reconfigure(newline=None)
                yield opened.handle, file
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise ValueError(
                f"it is damaged, or not a whole {compression} file ({error}). Copy it again."
            ) from error
        except (UnicodeError, LookupError) as error:
            raise UnicodeError(
                f"it is not text in {encoding}, or it is damaged ({error}). Name its encoding, "
                f"such as cp1252 or utf-16, with {term('encoding')}, or save it in UTF-8."
            ) from error


def lines_of(text: TextIO) -> Iterator[str]:
    """Without a byte-order mark."""
    for line in text:
        if "\0" in line:
            raise UnicodeError("it holds zero bytes")
        yield line.removeprefix("\ufeff")
