"""Writing files: whole or not at all, and tables that are safe in a spreadsheet."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import pandas as pd

from gradspca._arguments import check_save_path

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file beside `path` that takes its place once complete, so a failure leaves the older."""
    target = check_save_path(path).resolve()  # A link keeps pointing at the file.
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            if target.is_file():
                shutil.copymode(target, partial)  # A private file stays private.
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_table(table: pd.DataFrame, heading: str | None, path: Any) -> None:
    """With tabs, and `heading` above the names of the rows. Without one, those are left out."""
    table = table.set_axis([_as_text(str(name)) for name in table.index])
    words = table.select_dtypes(exclude=["number", "bool"]).astype(object).map(_as_text)
    table[words.columns] = words.to_numpy()
    table = table.rename(columns=_as_text)
    table.to_csv(path, sep="\t", index=bool(heading), index_label=heading, lineterminator="\n")


def _as_text(cell: Any) -> Any:
    """The apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
