"""Online fits for R, which holds the state itself so that `saveRDS` keeps it."""

from typing import Any

import numpy as np
import pandas as pd

from gradspca._messages import from_r_terms
from gradspca.data._table import as_table
from gradspca.frontends.r._results import fit_for_r
from gradspca.online._snapshot import take_snapshot
from gradspca.online._stream import Stream
from gradspca.online._stream_options import check_stream_options
from gradspca.results._archive import Arrays


def check_online(options: dict[str, Any]) -> dict[str, Any]:
    """Refuse bad options before any data comes, and give them the names that a stream keeps."""
    options = from_r_terms(options)
    check_stream_options(**options)
    return options


def update_online(values: Any, options: dict[str, Any], state: Arrays | None) -> Arrays:
    """The state after a batch of genes by samples."""
    stream = (
        _stream(options, state)
        if state
        else Stream.empty(check_stream_options(**options), values.shape[0])
    )
    stream.absorb(as_table(values.T))
    return stream.state


def read_online(options: dict[str, Any], state: Arrays) -> dict[str, Any]:
    """The record of a fit, with a missing certificate where the solver gives none."""
    stream = _stream(options, state)
    result = take_snapshot(stream, pd.RangeIndex(len(stream.running.means)))
    return fit_for_r(result, stream.running.count)


def _stream(options: dict[str, Any], state: Arrays) -> Stream:
    # The arrays may be views of R's own, which must not change.
    copies = {name: np.array(array, float, ndmin=1) for name, array in state.items()}
    return Stream(check_stream_options(**options), copies)
