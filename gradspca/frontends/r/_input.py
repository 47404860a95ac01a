"""R's genes by samples, as the samples by genes that the core reads, and R's columns."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from gradspca.data._stored import Stored
from gradspca.data._table import Table, as_table


class _Delayed:
    """R's DelayedMatrix, with samples in rows. `read` takes the first and last, counted from 1."""

    dtype = np.float64

    def __init__(self, dim: list[int], read: Callable[[int, int], Any]) -> None:
        self.shape, self._read = tuple(dim[::-1]), read

    def __getitem__(self, samples: slice) -> Any:
        return self._read(samples.start + 1, samples.stop).T


def table_from_r(matrix: dict[str, Any]) -> Table:
    """From R's `labelled`: a dense or sparse matrix, or the reader of a delayed one."""
    values = matrix["values"]
    values = Stored(_Delayed(**values)) if isinstance(values, dict) else values.T
    samples = names_from_r(matrix["samples"], values.shape[0])
    genes, sheet = (
        names_from_r(matrix["genes"], values.shape[1]),
        frame_from_r(matrix["sheet"], samples),
    )
    return Table(
        as_table(values, lazily=True).values, samples, genes, sheet, matrix["record"] or ""
    )


def names_from_r(names: list[str | None] | None, count: int) -> pd.Index:
    """Those of rows or columns, or their positions if they have none."""
    return pd.RangeIndex(count) if names is None else pd.Index(names, dtype=object)


def frame_from_r(columns: Any, rows: pd.Index | None = None) -> pd.DataFrame:
    """From R's `frame_for_python`."""
    return pd.DataFrame({name: _column(x) for name, x in (columns or {}).items()}, rows)


def arguments_from_r(by_sample: Any, samples: pd.Index) -> dict[str, Any]:
    """From R's `sample_argument`: text as it is, and columns that R has lined up already."""
    return {
        name: frame_from_r(x["columns"], samples) if isinstance(x, dict) else x
        for name, x in (by_sample or {}).items()
    }


def _column(column: Any) -> Any:
    if not isinstance(column, dict):
        return column
    if "codes" in column:
        return pd.Categorical.from_codes(column["codes"], column["levels"], column["ordered"])
    spans = pd.to_timedelta(column["seconds"], unit="s")
    return pd.Timestamp(0) + spans if column["is_date"] else spans
