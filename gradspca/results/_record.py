"""The record of a result: its fields as plain arrays, tables and single values.

A kind of result is a dataclass, and its fields are the only list of what it holds. The archive,
`uns`, the JSON and R all take the record, so a new field reaches them by being declared. Give it a
default, which older records then take.
"""

from collections.abc import Mapping
from dataclasses import MISSING, field, fields
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd

Record: TypeAlias = dict[str, Any]
Result = TypeVar("Result")


def array(*axes: str, default: Any = MISSING) -> Any:
    """Declare an array, and what its first axes run over. With two, it is a DataFrame."""
    return field(default=default, metadata={"axes": axes})


def table(rows: str) -> Any:
    """Declare a DataFrame with columns of several types, and what its rows run over."""
    return field(metadata={"rows": rows})


def axes_of(kind: Any) -> dict[str, tuple[str, ...]]:
    """The arrays of a result or of its class, each with its axes."""
    return {
        entry.name: entry.metadata["axes"] for entry in fields(kind) if "axes" in entry.metadata
    }


def record_of(result: Any) -> Record:
    """Its fields, without labels, and then the properties that it lists as `_DERIVED`.

    Those are for readers who cannot work them out. A table becomes a list for each column.
    """
    record, arrays = Record(), axes_of(result)
    for name in [*(entry.name for entry in fields(result)), *result._DERIVED]:
        value = getattr(result, name)
        if isinstance(value, pd.DataFrame):
            value = value.to_numpy() if name in arrays else value.to_dict("list")
        elif isinstance(value, pd.Series):
            value = np.array(value.tolist(), str)
        record[name] = value.item() if isinstance(value, np.generic) else value
    return record


def single_values(result: Any) -> Record:
    """The numbers, flags and words of its record, apart from the study's, which names samples."""
    return {
        x: value for x, value in record_of(result).items() if np.isscalar(value) and x != "study"
    }


def from_record(kind: type[Result], record: Record, labels: Mapping[str, Any]) -> Result:
    """The inverse of `record_of`, given the labels of each axis."""
    declared: Any = kind
    values, arrays = Record(), axes_of(kind)
    for entry in (entry for entry in fields(declared) if entry.name in record):
        name, rows = entry.name, entry.metadata.get("rows")
        value, axes = record[name], arrays.get(name, ())
        if isinstance(value, dict):
            value = pd.DataFrame(value, labels[rows] if rows else None)
        elif len(axes) == 2 and value is not None:
            value = pd.DataFrame(value, *(labels[axis] for axis in axes))
        values[name] = value
    return kind(**values)
