"""Prepared counts for R."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import scipy.sparse as sp

from gradspca.data._matrix import as_dense
from gradspca.data._samples import aligned, sheet_of, sheet_with
from gradspca.frontends.r._input import arguments_from_r, table_from_r
from gradspca.frontends.r._results import columns_of
from gradspca.preparation._raw_counts import Container
from gradspca.preparation._steps import describe_preparation, prepare


def prepare_counts(
    counts: Any,
    container: dict[str, Any],
    by_sample: dict[str, Any],
    settings: dict[str, Any],
    keeps_sheet: bool,
) -> dict[str, Any]:
    """The values of the kept genes, the report and its line, the record, and any new columns.

    With `keeps_sheet`, the result has no sample table of its own, so the record holds it.
    """
    table = table_from_r(counts)
    given = arguments_from_r(by_sample, table.samples)
    added = (
        None if given["samples"] is None else aligned(given["samples"], table.samples, "samples")
    )
    sheet = sheet_with(sheet_of(table, table.samples), added, is_aligned=True)
    prepared = prepare(table, _container(sheet, **container), given, **settings)
    values, kept = prepared.values.T, prepared.kept
    if sp.issparse(values):
        values = sp.csc_matrix(values) if sp.issparse(counts["values"]) else as_dense(values)
    return {
        "values": values,
        "kept": kept,
        "report": prepared.report,
        "line": describe_preparation(prepared.report, kept),
        "record": (
            replace(prepared.study, sheet=sheet) if keeps_sheet else prepared.study
        ).to_text(),
        "columns": None if added is None else columns_of(added),
    }


def _container(
    sheet: Any,
    ignored: list[str],
    assays: list[str],
    read: Callable[[str], Any],
    assay: str | None,
    is_length_scaled: bool,
) -> Container:
    layers = {name: partial(lambda name: read(name).T, name) for name in assays}
    return Container(sheet.drop(columns=ignored, errors="ignore"), layers, assay, is_length_scaled)
