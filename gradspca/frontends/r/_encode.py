"""From the types of the core to what R's `from_python` takes."""

import re
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gradspca._messages import term
from gradspca.data._study_record import read_record
from gradspca.data._table import STUDY, Table, has_names
from gradspca.io._r_values import encode_column
from gradspca.results._fit import Fit, is_nearly_tied
from gradspca.results._modules import Modules
from gradspca.results._record import axes_of, record_of
from gradspca.results._summaries import matrix_in_words, note_on_copies
from gradspca.tuning._path import FitPath

FIT_FIELDS_IN_R = {"loadings": "rotation", "scores": "x"}  # As prcomp calls them.


def encode(value: Any) -> Any:
    """With all its parts. A dataclass becomes a list of its fields, under R's names."""
    if isinstance(value, Fit | Modules):
        return _result(value)
    if isinstance(value, Table):
        parts = {"genes": value.container.gene_table, "notes": value.container.notes}
        return encode({"values": value.values.T, "sheet": value.sheet, **parts})
    if isinstance(value, FitPath):
        return encode(_in_r_terms({"fits": list(value), "table": value.table}))
    if is_dataclass(value):
        return encode(_in_r_terms(vars(value)))
    if isinstance(value, pd.DataFrame | pd.Series):
        columns = {str(name): x.array for name, x in pd.DataFrame(value).items()}
        rows = _names(value.index)
        return _kind("frame", columns=columns, rows=rows, count=len(value), about=value.attrs)
    if isinstance(value, dict):
        return _kind("list", names=list(map(str, value)), values=tuple(value.values()))
    if isinstance(value, tuple) or (isinstance(value, list) and not all(map(np.isscalar, value))):
        return tuple(map(encode, value))
    if pd.api.types.is_list_like(value) and getattr(value, "ndim", 1) == 1:
        return _vector(pd.Series(value, dtype=getattr(value, "dtype", None)))
    if isinstance(value, Path):
        return str(value)
    return value.item() if isinstance(value, np.generic) else value


def _kind(kind: str, **parts: Any) -> dict[str, Any]:
    return {"kind": kind} | {name: encode(part) for name, part in parts.items()}


def _vector(column: pd.Series) -> Any:
    values, storage, attributes = encode_column(column)
    if storage == "character":
        missing = column.isna().to_numpy()
        return {"kind": "text", "values": [x or "" for x in values], "missing": missing}
    return _kind("vector", storage=storage, attributes=attributes or None) | {"values": values}


def _names(index: pd.Index) -> Any:
    """Always as text, since R takes integers for row numbers."""
    return index.to_flat_index().astype(object).array if has_names(index) else None


def _in_r_terms(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        term(name): x.rename(columns=term) if isinstance(x, pd.DataFrame) else x
        for name, x in fields.items()
    }


def _result(result: Fit | Modules) -> dict[str, Any]:
    """Its record, with what R needs to print it without Python, and the names along its axes."""
    axes, scores = axes_of(result), pd.DataFrame() if result.scores is None else result.scores
    tables = {
        x: y for x, y in vars(result).items() if isinstance(y, pd.DataFrame) and x not in axes
    }
    record = record_of(result) | tables
    record["remarks"] = {
        "matrix": matrix_in_words(result.correlation, result.n_imputed),
        "copies": result.copies and note_on_copies(result.copies),
    }
    if isinstance(result, Fit):
        study, kind, weights = read_record(result.study), "fit", result.loadings
        record |= {"nearly_tied": is_nearly_tied(result), "n_samples": len(scores)}
        record["cell_total"] = study.scale.total if study.of_cells and study.scale else None
        record = {FIT_FIELDS_IN_R.get(name, name): x for name, x in record.items()}
        axes = {FIT_FIELDS_IN_R.get(name, name): x for name, x in axes.items()}
    else:
        kind, weights = "modules", result.weights
        record["certifies"] = re.sub(r"\blam\b", term("lam"), result.certifies)
        record["covariates"] = result.covariates
        if result.cohorts:
            record |= {"cohorts": result.cohorts, "by_cohort": result.by_cohort}
    labels = {"genes": _names(weights.index), "samples": _names(scores.index)}
    labels |= dict.fromkeys(["components", "modules"], weights.columns.array)
    return _kind(
        kind, record=_in_r_terms(record), axes=axes, labels=labels, study=scores.attrs.get(STUDY)
    )
