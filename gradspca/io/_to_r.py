"""An AnnData as an experiment in a running R."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gradspca.io._r_experiment import ORIGIN
from gradspca.io._r_live import call_r, rinterface
from gradspca.io._r_values import NA_INTEGER, NA_REAL, UnsupportedError


def to_experiment(adata: Any) -> tuple[Any, list[str]]:
    """The R object, and the names of any annotation that it cannot hold."""
    from rpy2.robjects.methods import RS4

    origin, skipped = adata.uns.get(ORIGIN, {}), list[str]()

    def convert(parts: Mapping[str, Any]) -> Any:
        converted = {}
        for name, part in parts.items():
            try:
                converted[name] = _value(part)
            except UnsupportedError as error:
                skipped.append(f"{name} ({error})")
        return _list(converted)

    experiment = call_r(
        "put_together",
        _list(_assays(adata, origin)),
        _names(adata.var_names, origin.get("has_genes", True)),
        _names(adata.obs_names, origin.get("has_samples", True)),
        convert(dict(adata.var.items())),
        convert(dict(adata.obs.items())),
        convert(adata.obsm),
        convert({name: x for name, x in adata.uns.items() if name not in (ORIGIN, "X_name")}),
        bool(origin.get("is_single_cell") or len(adata.obsm)),
    )
    return RS4(experiment), skipped


def _assays(adata: Any, origin: Mapping[str, Any]) -> dict[str, Any]:
    """In the order and the types that they had in R, if they came from there."""
    layers = {name: adata.layers[name] for name in adata.layers if name is not None}
    if adata.X is not None:
        name = adata.uns.get("X_name", "X")
        layers = {"X" if name in layers else name: adata.X} | layers
    if not layers:
        raise ValueError("This AnnData has neither X nor a layer. Add one.")
    types = dict(zip(origin.get("assays", []), origin.get("types", []), strict=True))
    order = [name for name in types if name in layers] if set(layers) <= set(types) else layers
    return {name: _matrix(layers[name].T, types.get(name)) for name in order}


def _names(index: pd.Index, had_names: bool) -> Any:
    if not had_names and index.str.isdigit().all():
        return rinterface.NULL
    return _text([None if name == "<NA>" else name for name in index])


def _list(members: Mapping[str, Any]) -> Any:
    vector = rinterface.ListSexpVector(list(members.values()))
    return call_r("names<-", vector, _text(list(members))) if members else vector


def _value(value: Any) -> Any:
    if value is None:
        return rinterface.NULL
    if isinstance(value, Mapping):
        return _list({name: _value(member) for name, member in value.items()})
    if isinstance(value, pd.DataFrame):
        columns = _list({str(name): _vector(column) for name, column in value.items()})
        names = rinterface.NULL if isinstance(value.index, pd.RangeIndex) else _text(value.index)
        return call_r("frame_of", columns, len(value), names)
    if sp.issparse(value) or (isinstance(value, np.ndarray) and value.ndim > 1):
        return _matrix(value)
    if isinstance(value, np.ndarray) and value.dtype.names:
        return _value(pd.DataFrame(value))
    return _vector(pd.Series(value if pd.api.types.is_list_like(value) else [value]))


def _matrix(matrix: Any, wanted: str | None = None) -> Any:
    shape = _integers(matrix.shape)
    if sp.issparse(matrix):
        matrix = sp.csc_array(matrix)
        values = _doubles(matrix.data)
        values = call_r("as.logical", values) if matrix.dtype == bool else values
        return call_r("sparse", values, _integers(matrix.indices), _integers(matrix.indptr), shape)
    flat = np.asarray(matrix).ravel(order="F")
    if flat.dtype.kind not in "biuf":
        raise UnsupportedError(f"a matrix of {flat.dtype}")
    return call_r("dense", _doubles(flat), shape, _lossless_type(flat, wanted))


def _lossless_type(values: Any, wanted: str | None = None) -> str:
    wanted = {"b": "logical", "i": "integer", "u": "integer"}.get(values.dtype.kind, wanted)
    if wanted not in ("logical", "integer"):
        return "double"
    known = values[~np.isnan(values)].astype(np.float64)
    low, high = (0, 1) if wanted == "logical" else (NA_INTEGER + 1, -NA_INTEGER - 1)
    return wanted if np.array_equal(known, known.round().clip(low, high)) else "double"


def _vector(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy(np.int64) + 1
        codes, levels = _integers(np.where(codes, codes, NA_INTEGER)), _text(column.cat.categories)
        return call_r("factor_of", codes, levels, bool(column.cat.ordered))
    if column.dtype.kind == "M":
        return _times(column)
    if column.dtype.kind == "O":
        column = column.convert_dtypes()
    if column.dtype.kind in "biuf":
        is_nullable = not isinstance(column.dtype, np.dtype)
        values = np.where(column.isna() & is_nullable, NA_REAL, column.astype(np.float64))
        return call_r("as.vector", _doubles(values), _lossless_type(column.dropna().to_numpy()))
    if not all(isinstance(value, str) for value in column.dropna()):
        raise UnsupportedError(pd.api.types.infer_dtype(column))
    return _text(column)


def _times(column: pd.Series) -> Any:
    seconds = (pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    values = np.where(seconds.isna(), NA_REAL, seconds)
    if column.dt.tz is None and not (seconds.dropna() % 86_400).any():
        return call_r(".Date", _doubles(values / 86_400))
    return call_r(".POSIXct", _doubles(values), str(column.dt.tz or "UTC"))


def _doubles(values: Any) -> Any:
    return rinterface.FloatSexpVector.from_memoryview(np.ascontiguousarray(values, np.float64).data)


def _integers(values: Any) -> Any:
    return rinterface.IntSexpVector.from_memoryview(np.ascontiguousarray(values, np.int32).data)


def _text(values: Any) -> Any:
    missing = rinterface.NA_Character
    return rinterface.StrSexpVector([missing if pd.isna(x) else str(x) for x in values])
