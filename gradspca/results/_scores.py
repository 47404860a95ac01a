"""Samples on components."""

import numpy as np
import pandas as pd

from gradspca.data._checks import require_finite
from gradspca.data._reader import Reader
from gradspca.data._table import Table
from gradspca.linalg._arrays import Floats, Indices


def project(
    table: Table,
    columns: Indices,
    loadings: pd.DataFrame,
    center: Floats | None,
    scale: Floats | None,
) -> pd.DataFrame:
    """Scores of a table in which the selected genes stand at `columns`."""
    used = np.flatnonzero(loadings.to_numpy().any(axis=1))
    # Scaling the loadings saves a pass over the samples.
    weights = loadings.to_numpy()[used] / (1 if scale is None else scale[used, None])
    scores = Reader(table.values, columns, None if center is None else center[used]).times(weights)
    if not np.isfinite(scores).all():
        require_finite(table, columns)
    return pd.DataFrame(scores, index=table.samples, columns=loadings.columns)
