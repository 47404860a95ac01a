"""From what R's `to_python` sends to the types of the core."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import gradspca
from gradspca._messages import from_r_terms, term
from gradspca.data._stored import Stored
from gradspca.data._table import Container, Table, open_table
from gradspca.frontends.r._encode import FIT_FIELDS_IN_R
from gradspca.io._r_values import decode_column
from gradspca.modules._module_set import ModuleSet, as_module_set
from gradspca.results._fit import Fit, component_names
from gradspca.results._modules import Modules
from gradspca.results._origin import Origin, settings_of_fit, settings_of_search
from gradspca.results._record import Record, axes_of, from_record

# R cannot tell a list of one from a single value, so these notes and `attrs` are lists by name.
_LISTS = ("covariates", "levels", "protect", "sizes", "traits", "warnings")


def decode(value: Any) -> Any:
    """With all its parts."""
    if isinstance(value, dict):
        parts = {name: decode(part) for name, part in value.items()}
        return _KINDS[parts.pop("kind")](**parts)
    return list(map(decode, value)) if isinstance(value, list) else value


def _index(names: Any, count: int) -> pd.Index:
    dtype: Any = object if isinstance(names, list) else None
    return pd.RangeIndex(count) if names is None else pd.Index(names, dtype=dtype)


def _frame(names: list[str], columns: list[Any], rows: pd.Index, about: Any) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(columns)), rows).set_axis(names, axis=1)
    frame.attrs = _with_lists(about)
    return frame


def _with_lists(notes: dict[str, Any] | None) -> dict[Any, Any]:
    return {
        name: np.ravel(np.asarray(x, object)).tolist() if name in _LISTS else x
        for name, x in (notes or {}).items()
    }


@dataclass(frozen=True)
class _Delayed:
    """R's DelayedMatrix, with samples in rows. `read` takes the first and last, counted from 1."""

    shape: tuple[int, int]
    read: Callable[[int, int], Any]
    dtype = np.float64

    def __getitem__(self, samples: slice) -> Any:
        return self.read(samples.start + 1, samples.stop).T


def _table(values: Any, genes: pd.Index, sheet: pd.DataFrame, record: Any, **parts: Any) -> Table:
    """From genes by samples, or the reader of a delayed matrix. The `parts` are the container's."""
    values = Stored(_Delayed((len(sheet), len(genes)), values)) if callable(values) else values.T
    layers = dict(parts["layers"]).items()
    parts["layers"] = {name: partial(lambda read: read().T, read) for name, read in layers}
    parts["notes"]["prepare_counts"] = _with_lists(parts["notes"]["prepare_counts"])
    parts["notes"] = {name: note for name, note in parts["notes"].items() if note}
    return Table(
        open_table(values).values, sheet.index, genes, sheet, record or "", Container(**parts)
    )


def _record(kind: type, fields: Record) -> Record:
    """A vector of one has arrived as a single value, and an assay may go by its position."""
    record = {name: x for name, x in from_r_terms(fields).items() if x is not None}
    record["layer"] = record["layer"] if isinstance(record.get("layer"), str) else None
    return record | {name: np.atleast_1d(record[name]) for name in axes_of(kind) if name in record}


def _fit(fields: Record, **labels: Any) -> Fit:
    names = {r_name: name for name, r_name in FIT_FIELDS_IN_R.items()}
    # As in prcomp, FALSE stands for no scale.
    fields = {names.get(x, x): y for x, y in fields.items() if x != "scale" or y is not False}
    labels["components"] = component_names(fields["loadings"].shape[1])
    return from_record(Fit, _record(Fit, fields), labels)


def _modules(fields: Record, **labels: Any) -> Modules:
    record, table = _record(Modules, fields), fields["table"]
    record["table"] = table.set_axis(list(from_r_terms(dict(table))), axis=1)
    record["certifies"] = re.sub(rf"\b{term('lam')}\b", "lam", record["certifies"])
    return from_record(Modules, record, labels | {"modules": list(table.index)})


def _module_set(
    members: pd.DataFrame,
    genes: Any,
    rows: Any,
    source: Any,
    background: Any,
    conversion: Any,
    symbols: Any,
) -> ModuleSet:
    """Where names repeat, the members stood at `rows`, from 1, among the `genes` of their data."""
    origin = Origin(
        background=background,
        symbols=json.loads(symbols or "{}"),
        **(conversion or {}),
        **(_source(**source) if source else {}),
    )
    if rows is not None:
        places = pd.Series(rows - 1, members["hub_rank"]).groupby(members["module"].to_numpy())
        ranks = range(1, members["hub_rank"].max() + 1)
        positions = {str(name): x.reindex(ranks, fill_value=-1).tolist() for name, x in places}
        genes = pd.Index(genes, dtype=object)
        origin = replace(origin, genes=genes, fitted=genes.isin(background), positions=positions)
    return as_module_set(members, origin)


def _source(
    marker: Any, values: Record, covariates: Any, ncomponents: Any, is_scaled: bool, **rest: Any
) -> dict[str, Any]:
    """Fields of an `Origin`, from R's `source_of`."""
    values, is_fit = from_r_terms(values), ncomponents is not None
    return {
        "method": "fit" if is_fit else "discover_modules",
        "settings": settings_of_fit(values, ncomponents, is_scaled, rest["n_modules"])
        if is_fit
        else settings_of_search(values),
        "covariates": np.ravel(covariates or []).tolist(),
        "warnings": values.get("cautions", "").splitlines(),
        "study": values.get("study", ""),
        "marker": pd.Series([] if marker is None else marker, dtype=float).rename(str),
    }


_KINDS: dict[str, Callable[..., Any]] = {
    "dict": lambda names, values: dict(zip(names, values, strict=True)),
    "vector": decode_column,
    "durations": lambda seconds: pd.to_timedelta(seconds, unit="s"),
    "series": lambda values, names: pd.Series(values, pd.Index(names, dtype=object)),
    "index": _index,
    "frame": _frame,
    "table": _table,
    "fit": _fit,
    "modules": _modules,
    "module_set": _module_set,
    "module_stability": lambda **parts: gradspca.ModuleStability(**parts),
}
