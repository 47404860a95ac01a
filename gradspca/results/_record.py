"""The fields of a fit, to and from an archive."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from gradspca.results._archive import (
    FIT,
    Arrays,
    PathLike,
    decode_labels,
    encode_labels,
    pack,
    read_archive,
    write_archive,
)

_SCALARS = (
    "lam",
    "objective",
    "dual_bound",
    "tol",
    "n_iter",
    "solver",
    "deflate",
    "tighten",
    "layer",
)
_ARRAYS = ("loadings", "factor", "explained_variance_ratio", "fitted")
_OPTIONAL_ARRAYS = ("scores", "center", "scale")


def write(fields: Mapping[str, Any], path: PathLike) -> None:
    """Save a fit."""
    write_archive(path, FIT, *_parts(fields))


def to_bytes(fields: Mapping[str, Any]) -> bytes:
    """What `write` would save."""
    file = BytesIO()
    pack(file, FIT, *_parts(fields))
    return file.getvalue()


def _parts(fields: Mapping[str, Any]) -> tuple[dict[str, Any], Arrays]:
    present = [name for name in (*_ARRAYS, *_OPTIONAL_ARRAYS) if fields[name] is not None]
    frames = [name for name in present if isinstance(fields[name], pd.DataFrame)]
    header = {
        **{name: fields[name] for name in _SCALARS},
        "history": fields["history"].to_dict("list"),
        "components": fields["loadings"].columns.tolist(),
        "labels": {name: encode_labels(fields[name].index) for name in frames},
    }
    return header, {name: np.asarray(fields[name]) for name in present}


def read(path: PathLike | BytesIO) -> dict[str, Any]:
    """The fields of a saved fit."""
    with read_archive(path, FIT) as (header, arrays):
        fields = {name: header[name] for name in _SCALARS}
        fields |= {name: arrays[name] for name in _ARRAYS}
        fields |= {name: arrays.get(name) for name in _OPTIONAL_ARRAYS}
        for name, labels in header["labels"].items():
            fields[name] = pd.DataFrame(arrays[name], decode_labels(labels), header["components"])
        return fields | {"history": pd.DataFrame(header["history"])}
