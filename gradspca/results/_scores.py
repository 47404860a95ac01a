"""Samples on components."""

import numpy as np
import pandas as pd

from gradspca.data._checks import require_finite
from gradspca.data._genes import match_genes
from gradspca.data._reader import Reader
from gradspca.data._table import Table
from gradspca.linalg._arrays import Floats, Indices


def project(
    table: Table, loadings: pd.DataFrame, center: Floats | None, scale: Floats | None
) -> pd.DataFrame:
    """Scores of a table that has the selected genes."""
    used = np.flatnonzero(loadings.to_numpy().any(axis=1))
    columns = match_genes(loadings.index, used, table.genes, "the new data")
    # Scaling the loadings saves a pass over the samples.
    weights = loadings.to_numpy()[used] / (1 if scale is None else scale[used, None])
    offsets = np.zeros(len(used)) if center is None else center[used]
    scores = weighted_sums(table, columns, offsets, weights)
    return pd.DataFrame(scores, index=table.samples, columns=loadings.columns)


def weighted_sums(table: Table, columns: Indices, center: Floats, weights: Floats) -> Floats:
    """(values - center) @ weights for some columns, which must be finite."""
    if not len(columns):
        return np.zeros((len(table.samples), weights.shape[1]))
    scores = Reader(table.values, columns).scores(center, weights)
    if not np.isfinite(scores).all():
        require_finite(table, columns)
    return scores
