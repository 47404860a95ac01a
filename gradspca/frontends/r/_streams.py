"""Online fits for R, which holds the state itself so that `saveRDS` keeps it."""

import math
from typing import Any

import numpy as np
import pandas as pd

from gradspca.data._table import as_table
from gradspca.frontends.r._results import fit_numbers
from gradspca.online._options import check_stream_options
from gradspca.online._snapshot import read
from gradspca.online._stream import Stream
from gradspca.results._archive import Arrays
from gradspca.results._summary import is_nearly_tied


def check_online(options: dict[str, Any]) -> None:
    """Refuse bad options before any data comes."""
    check_stream_options(**options)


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
    """The numbers of a fit, with a missing certificate where the solver gives none."""
    stream = _stream(options, state)
    running = stream.running
    reading = read(stream, pd.RangeIndex(len(running.means)))
    numbers: dict[str, Any] = {
        "rotation": reading.loadings,
        "fitted": running.deviations > 0,
        "center": running.means,
        "scale": stream.scale,
        "factor": reading.factor,
        "explained_variance_ratio": reading.variance_ratio,
        "scalars": {
            "lambda": reading.lam,
            **dict.fromkeys(("objective", "dual_bound", "gap"), math.nan),
            "converged": False,
            "solver": stream.options.solver,
            "nearly_tied": is_nearly_tied(reading.factor, reading.loadings.shape[1]),
        },
    }
    numbers = numbers if reading.result is None else fit_numbers(reading.result)
    numbers["scalars"]["n_samples"] = running.count
    return numbers


def _stream(options: dict[str, Any], state: Arrays) -> Stream:
    # The arrays may be views of R's own, which must not change.
    copies = {name: np.array(array, float, ndmin=1) for name, array in state.items()}
    return Stream(check_stream_options(**options), copies)
