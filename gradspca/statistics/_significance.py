"""From draws to p-values, and from those to q-values."""

import numpy as np
import pandas as pd
from scipy import stats

from gradspca._messages import term, warn
from gradspca._types import Floats

LEVEL = 0.05
ROUGH_ERROR = 1e-4  # Draws in float32 that come so near the data are computed again in float64.
_TIE = 1e-9  # A draw that repeats the data must count, whatever the rounding.


def p_values(observed: Floats, draws: Floats) -> Floats:
    """For each row of draws, the share that reach the observed value, which counts as one."""
    reached = (draws >= observed[:, None] - _TIE).sum(axis=1)
    return np.where(np.isnan(observed), np.nan, (1 + reached) / (1 + draws.shape[1]))


def with_q(table: pd.DataFrame) -> pd.DataFrame:
    """With Benjamini and Hochberg's `q`, over the rows that have a `p`."""
    q, is_tested = np.full(len(table), np.nan), table["p"].notna().to_numpy()
    q[is_tested] = stats.false_discovery_control(table["p"].to_numpy()[is_tested])
    return table.assign(q=q)


def warn_of_too_few(table: pd.DataFrame, count: int, argument: str) -> None:
    """Say so if only the number of draws keeps a module from being significant."""
    held_back = table.index[(table["p"] <= 1 / (1 + count)) & (table["q"] > LEVEL)]
    if len(held_back):
        enough = 10 ** int(np.ceil(np.log10(table["p"].count() / LEVEL))) - 1
        warn(
            f"No draw of {count:,} reached {held_back[0]}, yet its q is above {LEVEL}, as p cannot "
            f"be smaller. Raise {term(argument)} to {enough}."
        )
