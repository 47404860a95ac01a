"""A result's record as the header and the arrays of an archive."""

from typing import Any

import numpy as np
import pandas as pd

from gradspca.results._archive import Arrays
from gradspca.results._record import Record, Result, axes_of, from_record, record_of


def archive_parts(result: Any) -> tuple[Record, Arrays]:
    """The rows of each DataFrame are named under `labels`, and its columns under their axis."""
    header, arrays = record_of(result), Arrays()
    header["labels"] = {}
    for name, axes in axes_of(result).items():
        if (values := header.pop(name)) is None:
            continue
        arrays[name] = values
        if len(axes) == 2:
            header["labels"][name] = encode_labels(getattr(result, name).index)
            header[axes[1]] = getattr(result, name).columns.tolist()
    return header, arrays


def from_archive_parts(kind: type[Result], header: Record, arrays: Arrays) -> Result:
    """The inverse of `archive_parts`."""
    record, labels = header | arrays, dict(header)
    for name, axes in axes_of(kind).items():
        # An array that has labels must be there, even if its field has a default.
        if levels := header["labels"].get(name):
            record[name], labels[axes[0]] = arrays[name], decode_labels(levels)
    return from_record(kind, record, labels)


def encode_labels(labels: pd.Index) -> list[dict[str, Any]]:
    """An index as JSON: each level with its name and type."""
    levels = (labels.get_level_values(level) for level in range(labels.nlevels))
    return [
        {
            "name": level.name,
            "dtype": str(level.dtype),
            "values": [
                None if blank else value
                for value, blank in zip(level.tolist(), level.isna(), strict=True)
            ],
        }
        for level in levels
    ]


def decode_labels(levels: list[dict[str, Any]]) -> pd.Index:
    """The inverse."""
    indexes = [
        pd.Index(
            [_decode_label(value) for value in level["values"]],
            dtype=level["dtype"],
            name=_decode_label(level["name"], blank=None),
            tupleize_cols=False,
        )
        for level in levels
    ]
    return indexes[0] if len(indexes) == 1 else pd.MultiIndex.from_arrays(indexes)


def _decode_label(value: Any, blank: Any = np.nan) -> Any:
    if isinstance(value, list):
        return tuple(value)
    return blank if value is None else value
