"""Which samples the search for some modules has seen, since a test in those is circular.

Names alone cannot tell, since two cohorts may both count their samples from 1. So samples are the
same only if the score that they had in the search comes back as well.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from gradspca.data._reader import unit_length
from gradspca.linalg._arrays import Floats

_FEWEST_MATCHED = 5
_LEAST_CORRELATION, _BY_CHANCE = 0.8, 1e-3


def seen_samples(marker: pd.Series, samples: pd.Index, scores: Floats) -> NDArray[np.bool_]:
    """They are paired by name, or else by position if they are as many as were searched.

    `marker` is a score from the search, and `scores` has all modules' in these samples.
    """
    once = marker[~marker.index.duplicated()]
    pairings = [once.reindex(samples.map(str)).to_numpy()]
    if len(samples) == len(marker):
        pairings.append(marker.to_numpy())
    for known in pairings:
        is_paired = ~np.isnan(known)
        if is_paired.sum() >= _FEWEST_MATCHED and _recurs(known[is_paired], scores[is_paired]):
            return np.asarray(is_paired)
    return np.zeros(len(samples), bool)


def _recurs(marker: Floats, scores: Floats) -> bool:
    best = float(np.abs(unit_length(scores.T) @ unit_length(marker[None])[0]).max())
    chance = stats.beta.sf(best**2, 1 / 2, (len(marker) - 2) / 2) * scores.shape[1]
    return bool(best > _LEAST_CORRELATION and chance < _BY_CHANCE)
