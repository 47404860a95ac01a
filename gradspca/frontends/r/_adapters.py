"""The calls from R that no public function answers as it stands."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

import gradspca
from gradspca.data._genes import in_order
from gradspca.data._samples import aligned, sheet_of, sheet_with
from gradspca.data._table import Table
from gradspca.online._snapshot import take_snapshot
from gradspca.online._stream import Stream
from gradspca.online._stream_options import check_stream_options
from gradspca.preparation._steps import describe_preparation, prepare
from gradspca.results._archive import Arrays
from gradspca.results._fit import Fit


def prepare_assay(data: Table, samples: Any, keeps_sheet: bool, **options: Any) -> dict[str, Any]:
    """What R puts in its container. One without a sample table `keeps_sheet` in its record."""
    added = None if samples is None else aligned(samples, data.samples, "samples")
    sheet = sheet_with(sheet_of(data, data.samples), added, is_aligned=True)
    prepared = prepare(replace(data, sheet=sheet), **options)
    values, study = prepared.values.T, prepared.study
    if sp.issparse(values):
        values = sp.csc_matrix(values) if sp.issparse(data.values) else values.toarray()
    record = (replace(study, sheet=sheet) if keeps_sheet else study).to_text()
    line = describe_preparation(prepared.report, prepared.kept)
    answer = {"values": values, "kept": prepared.kept, "report": prepared.report}
    return answer | {"line": line, "record": record, "columns": added}


def write_report(**arguments: Any) -> None:
    """Inside R, matplotlib has no window to open."""
    import matplotlib

    matplotlib.use("agg")
    gradspca.report(**arguments)


def stream_options(**options: Any) -> dict[str, Any]:
    """Checked before any data comes. R holds them and the state, so that `saveRDS` keeps both."""
    check_stream_options(**options)
    return options


def update_stream(options: Any, state: Arrays | None, genes: pd.Index, data: Table) -> Arrays:
    """The state after a batch."""
    stream = (
        _resumed(options, state)
        if state
        else Stream.empty(check_stream_options(**options), len(genes))
    )
    stream.absorb(in_order(data.in_memory(), genes))
    return stream.state


def read_stream(options: Any, state: Arrays, genes: pd.Index) -> Fit:
    """With a missing certificate where the solver gives none."""
    return take_snapshot(_resumed(options, state), genes)


def _resumed(options: Any, state: Arrays) -> Stream:
    # The arrays may be views of R's own, which must not change.
    copies = {name: np.array(array, float, ndmin=1) for name, array in state.items()}
    return Stream(check_stream_options(**options), copies)
