"""Annotation of samples, such as covariates, lined up with the rows of a table.

Each such argument takes names of columns in the data's sample table, a formula of them, the path
of a sample sheet, or the values.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gradspca._messages import caller, counted, term
from gradspca._types import Indices
from gradspca.data._columns import cleaned
from gradspca.data._formula import Formula, is_formula
from gradspca.data._sheet import sheet_rows
from gradspca.data._sheet_file import read_sample_sheet
from gradspca.data._study_record import join_columns, read_record
from gradspca.data._table import Table, describe, is_anndata

_SHEET_ENDINGS = (".tsv", ".csv", ".txt", ".tab", ".xlsx", ".xls", ".ods", ".gz")


def sheet_of(table: Table | None, samples: pd.Index) -> pd.DataFrame:
    """The data's sample table, with a row for each of these samples. It may have no columns."""
    own, record = (pd.DataFrame(), "") if table is None else (table.sheet, table.record)
    if not own.shape[1]:
        own = pd.DataFrame(index=samples)
    elif not own.index.equals(samples):
        own = aligned(own, samples, "the data's sample table")
    noted = read_record(record)
    return sheet_with(own, noted.of_samples(samples).sheet, True) if noted.sheet.size else own


def sheet_with(own: pd.DataFrame, samples: Any, is_aligned: bool = False) -> pd.DataFrame:
    """With the columns of a sample sheet, which win over those of the same name."""
    if samples is None:
        return own
    added = samples if is_aligned else aligned(samples, own.index, "samples")
    return join_columns(own.index, own.drop(columns=added.columns, errors="ignore"), added)


def column_names(values: Any, sheet: pd.DataFrame) -> list[str] | None:
    """The columns of the sheet that an argument reads, or None if it holds its own values."""
    if is_formula(values):
        return Formula(values).variables
    names = [values] if isinstance(values, str) else values
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        return None
    if all(name in sheet for name in names):
        return list(names)
    return None if _is_path(values) or len(names) == len(sheet) else list(names)


def given_columns(sheet: pd.DataFrame, values: Any, argument: str) -> pd.DataFrame:
    """What an argument names or holds, with a row for each of the sheet's, as it is written."""
    samples, names = sheet.index, column_names(values, sheet)
    if names is None:
        return aligned(values, samples, argument)
    if unknown := [name for name in names if name not in sheet]:
        known = (
            f"has {', '.join(map(str, sheet))}. Name some of those"
            if sheet.shape[1]
            else f"is not at hand. Give data that has {term('obs')}, or a sample sheet"
        )
        raise ValueError(
            f"{term(argument)} names {unknown[0]!r}, but the sample table {known}, or pass the "
            f"values, one for each of the {len(samples):,} samples."
        )
    return sheet[list(dict.fromkeys(names))]


def aligned(values: Any, samples: pd.Index, argument: str) -> pd.DataFrame:
    """A table, vector or file, matched by its index or by its column of names, which then goes."""
    if _is_path(values):
        return read_sample_sheet(Path(values).expanduser(), samples)
    if is_anndata(values):
        raise TypeError(f"{argument} is a whole AnnData. Pass columns of its .obs.")
    frame = pd.DataFrame(values).infer_objects()
    rows, columns = sheet_rows(frame, samples, argument)
    frame = frame.iloc[rows, columns].set_axis(samples).infer_objects()
    frame.attrs = {}
    return frame


def sample_frame(
    sheet: pd.DataFrame, values: Any, argument: str, complete: bool = True, as_labels: bool = False
) -> pd.DataFrame:
    """The same, checked for typing mistakes. A formula gives the columns that it reads."""
    frame = given_columns(sheet, [] if values is None else values, argument)
    meant = Formula(values).grouped if is_formula(values) else []
    columns = [
        (column if name in meant else cleaned(column, term(argument), not as_labels)).to_frame(name)
        for name, column in frame.items()
    ]
    frame = join_columns(sheet.index, *columns)
    if complete and (blank := frame.isna().to_numpy()).any():
        sample, column = np.argwhere(blank)[0]
        raise ValueError(
            f"{term(argument)} has {counted(int(blank.sum()), 'missing or infinite value')}; the "
            f"first is in column {frame.columns[column]!r}, sample "
            f"{describe(sheet.index, sample)}. Fill them in, or leave those samples out."
        )
    return frame


def sample_labels(
    table: Table | None, samples: pd.Index, values: Any, argument: str, complete: bool = True
) -> pd.Series:
    """One label for each sample. Several columns give their combinations."""
    frame = sample_frame(sheet_of(table, samples), values, argument, complete, as_labels=True)
    if frame.shape[1] == 0:
        raise ValueError(f"{argument} is empty. Pass one label for each sample.")
    return frame.iloc[:, 0] if frame.shape[1] == 1 else frame.map(str).agg(", ".join, axis=1)


def group_rows(labels: pd.Series) -> dict[Any, Indices]:
    """The samples of each label, in the order of the categories, or else sorted."""
    groups = pd.Categorical(labels).remove_unused_categories()
    return {name: np.flatnonzero(groups.codes == i) for i, name in enumerate(groups.categories)}


def chosen_groups(
    labels: pd.Series, levels: Any, fewest: int, allows_more: bool = False
) -> tuple[list[Any], Indices, Indices]:
    """Two labels or more, the samples that have any of them, and the number of each one's."""
    parts = group_rows(labels)
    # R gives its levels as text, and calls the group 1.0 "1".
    if caller() != "python":
        parts = {f"{x:.15g}" if isinstance(x, float) else str(x): rows for x, rows in parts.items()}
    names = list(parts) if levels is None else np.ravel(np.asarray(levels, object)).tolist()
    has_enough = len(names) == 2 or (allows_more and len(names) > 2)
    if not has_enough or len(set(names)) < len(names) or not all(name in parts for name in names):
        raise ValueError(
            f"A comparison needs two groups{' or more' * allows_more}, but got {names[:6]}. Name "
            f"{'them' if allows_more else 'two'} as levels, from the "
            f"{counted(len(parts), 'label')} in groups: {list(parts)[:6]}."
        )
    for name in names:
        if len(parts[name]) < fewest:
            raise ValueError(
                f"Group {name!r} has only {counted(len(parts[name]), 'sample')}. Each needs at "
                f"least {fewest}, and a few dozen for correlations to mean much."
            )
    numbers = np.full(len(labels), -1)
    for number, name in enumerate(names):
        numbers[parts[name]] = number
    return names, np.flatnonzero(numbers >= 0), numbers[numbers >= 0]


def _is_path(values: Any) -> bool:
    if isinstance(values, str):
        return values.lower().endswith(_SHEET_ENDINGS) or os.path.isfile(values)
    return isinstance(values, os.PathLike)
