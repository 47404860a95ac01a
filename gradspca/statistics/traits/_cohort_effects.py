"""The effects of a trait in several cohorts, beside the one that they have together."""

import numpy as np
import pandas as pd
from scipy import stats

from gradspca._types import Indices

COMBINED = "combined"


def with_heterogeneity(combined: pd.DataFrame, each: pd.DataFrame, rows: Indices) -> pd.DataFrame:
    """The combined effects, with how far those of `each` cohort differ, which are of these `rows`.

    The test is Cochran's Q, with Welch's (1951) allowance for errors that are themselves estimates.
    """
    is_known = (each["se"] > 0).to_numpy()
    each, rows = each[is_known], rows[is_known]

    def total(values: pd.Series) -> pd.Series:
        return pd.Series(np.bincount(rows, values, len(combined)))

    weights = each["se"] ** -2
    k, shares = total(weights**0), weights / total(weights).to_numpy()[rows]
    deviations = each["estimate"] - total(shares * each["estimate"]).to_numpy()[rows]
    q = total(weights * deviations**2).where(k > 1)
    doubt = total((1 - shares) ** 2 / each["df"]) / (k**2 - 1)
    statistic = q / (k - 1) / (1 + 2 * (k - 2) * doubt)
    return combined.assign(
        n_cohorts=k.to_numpy(int),
        i2=(1 - (k - 1) / q).clip(lower=0).to_numpy(),
        p_heterogeneity=stats.f.sf(statistic, k - 1, 1 / (3 * doubt)),
    )


def combined_rows(effects: pd.DataFrame) -> pd.DataFrame:
    """Those of a table of effects that are about all samples."""
    return effects[effects["cohort"] == COMBINED] if "cohort" in effects else effects
