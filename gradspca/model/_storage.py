"""The file format of a saved fit, which docs/formats.md specifies."""

import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

FORMAT = "gradspca-fit"
VERSION = 1
_SCALARS = ("lam", "objective", "dual_bound", "tol", "n_iter", "solver", "layer")
_ARRAYS = ("factor", "explained_variance_ratio", "center", "scale")
_FRAMES = ("loadings", "scores")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError)


def write(fields: Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    """Write beside `path` and then rename, so that a failure leaves any older file whole."""
    path = Path(path).expanduser()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {path}: create the folder {path.parent} first.")
    frames = {name: fields[name] for name in _FRAMES if fields[name] is not None}
    header = {
        "format": FORMAT,
        "version": VERSION,
        **{name: fields[name] for name in _SCALARS},
        "history": fields["history"].to_dict("list"),
        "components": fields["loadings"].columns.tolist(),
        "labels": {name: _encode_labels(frame.index) for name, frame in frames.items()},
    }
    arrays = {name: fields[name] for name in (*_ARRAYS, *_FRAMES) if fields[name] is not None}
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr("fit.json", json.dumps(header, default=str))
                for name, array in arrays.items():
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                        np.save(member, np.asarray(array), allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The fields of a saved fit."""
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            header = json.loads(archive.read("fit.json"))
            if header["format"] != FORMAT:
                raise ValueError(f"its format is {header['format']!r}")
            if header["version"] <= VERSION:
                return _read_fields(archive, header)
    except _DAMAGE as error:
        raise ValueError(
            f"{path} is not a whole gradspca fit ({error}). It may be truncated, or another kind "
            "of file. Copy it again, or save the fit again with Fit.save."
        ) from error
    raise ValueError(
        f"{path} has format version {header['version']}, and this gradspca reads up to {VERSION}. "
        "Upgrade gradspca to open it."
    )


def _read_fields(archive: zipfile.ZipFile, header: Mapping[str, Any]) -> dict[str, Any]:
    fields = {name: header[name] for name in _SCALARS}
    fields["history"] = pd.DataFrame(header["history"])
    for name in (*_ARRAYS, *_FRAMES):
        fields[name] = None
        if name not in ("scores", "center", "scale") or f"{name}.npy" in archive.namelist():
            with archive.open(f"{name}.npy") as member:
                fields[name] = np.lib.format.read_array(member, allow_pickle=False)
    for name, labels in header["labels"].items():
        fields[name] = pd.DataFrame(fields[name], _decode_labels(labels), header["components"])
    return fields


def _encode_labels(labels: pd.Index) -> list[dict[str, Any]]:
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


def _decode_labels(levels: list[dict[str, Any]]) -> pd.Index:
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
