"""Results as the plain numbers that R puts names on."""

from collections.abc import Iterable
from dataclasses import is_dataclass
from typing import Any

import pandas as pd

from gradspca._messages import term
from gradspca.data._study_record import read_record
from gradspca.results._fit import Fit, is_nearly_tied
from gradspca.results._modules import Modules
from gradspca.results._record import Record, axes_of, record_of
from gradspca.results._remarks import matrix_in_words, note_on_copies

# As prcomp and Bioconductor call them.
FIELDS_IN_R = {"loadings": "rotation", "scores": "x", "lam": "lambda", "layer": "assay.type"}


def for_r(value: Any) -> Any:
    """A result of any kind, with its fields under R's names."""
    if isinstance(value, Fit):
        return fit_for_r(value)
    if is_dataclass(value):
        return {term(name): for_r(part) for name, part in vars(value).items()}
    if isinstance(value, dict):
        return {name: for_r(part) for name, part in value.items()}
    if isinstance(value, pd.DataFrame):
        return columns_of(value)
    return value.to_numpy() if isinstance(value, pd.Series) else value


def fit_for_r(fit: Fit, n_samples: int = 0) -> dict[str, Any]:
    """Its record, with what R needs to print it without Python, and the axes of its arrays."""
    study = read_record(fit.study)
    record = record_of(fit) | {
        "nearly_tied": is_nearly_tied(fit),
        "n_samples": n_samples if fit.scores is None else len(fit.scores),
        "remarks": remarks_on(fit),
        "cell_total": study.scale.total if study.of_cells and study.scale else None,
    }
    about_scores = {} if fit.scores is None else fit.scores.attrs
    return {"record": _renamed(record), "axes": _renamed(axes_of(fit)), "scores": about_scores}


def remarks_on(result: Fit | Modules) -> dict[str, str]:
    """Parts of its summary, or "", which R keeps so that it can print without Python."""
    return {
        "matrix": matrix_in_words(result.correlation, result.n_imputed),
        "copies": result.copies and note_on_copies(result.copies),
    }


def text_of(values: Iterable[Any]) -> list[str | None]:
    """Text, with None for what is missing."""
    return [None if pd.isna(value) is True else str(value) for value in values]


def columns_of(table: pd.DataFrame) -> dict[str, Any]:
    """Arrays of numbers, and lists of text."""
    return {
        str(name): column.to_numpy() if column.dtype.kind in "biuf" else text_of(column)
        for name, column in table.items()
    }


def _renamed(record: Record) -> Record:
    return {FIELDS_IN_R.get(name, name): value for name, value in record.items()}
