"""Tables for a spreadsheet."""

from typing import Any

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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
