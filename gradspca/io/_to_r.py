"""An AnnData as an experiment in a running R."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gradspca.io._r_experiment import ORIGIN
from gradspca.io._r_live import call_r, rinterface
from gradspca.io._r_values import UnsupportedError, encode_column, lossless_type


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
    storage = lossless_type(flat, flat.dtype.kind, wanted)
    return call_r("vector_of", _doubles(flat), storage, _list({"dim": shape}))


def _vector(column: pd.Series) -> Any:
    column = column.convert_dtypes() if column.dtype == object else column
    values, storage, attributes = encode_column(column)
    if storage == "character" and not all(isinstance(x, str) for x in column.dropna()):
        raise UnsupportedError(pd.api.types.infer_dtype(column))
    values = _text(values) if storage == "character" else _doubles(values)
    return call_r("vector_of", values, storage, _list({x: _text(y) for x, y in attributes.items()}))


def _doubles(values: Any) -> Any:
    return rinterface.FloatSexpVector.from_memoryview(np.ascontiguousarray(values, np.float64).data)


def _integers(values: Any) -> Any:
    return rinterface.IntSexpVector.from_memoryview(np.ascontiguousarray(values, np.int32).data)


def _text(values: Any) -> Any:
    missing = rinterface.NA_Character
    return rinterface.StrSexpVector([missing if pd.isna(x) else str(x) for x in values])
