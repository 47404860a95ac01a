"""The names of genes and samples, as JSON."""

from typing import Any

import numpy as np
import pandas as pd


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
