"""What `preservation` asks beside the mean correlation, and its verdict."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import stdtr

from gradspca._types import Floats, Indices
from gradspca.modules.search._membership import LEAST_SHARE
from gradspca.results._module_table import incidence
from gradspca.statistics._cohesion import Cohesion, cohesion_of
from gradspca.statistics._set_correlations import FromMatrix, FromSamples
from gradspca.statistics._significance import LEVEL
from gradspca.statistics._standardised_members import StandardisedMembers

VERDICT_TYPES = dict.fromkeys(["share_held", "cohesion", "hub_correlation"], float) | {
    "preserved": bool,
    "reason": str,
}
_FEWEST_LEADING, _MOST_GENES = 10, 300  # For the cohesion.
_FEWEST_RANKED = 5
_BY_CHANCE = 0.01


def with_verdicts(
    tests: pd.DataFrame,
    measured: StandardisedMembers,
    correlations: FromSamples | FromMatrix,
    members: pd.DataFrame,
) -> pd.DataFrame:
    """The `tests` of the mean correlation, with the further columns."""
    has = incidence(measured.genes, len(measured.residuals.reader.genes))
    signs = sp.csr_array((np.concatenate(measured.signs), has.indices, has.indptr), has.shape)
    membership, q_values = correlations.membership(signs), tests["q"].to_numpy()
    weights = members["weight"].abs().to_numpy(float)
    before = members["kme" if "kme" in members else "weight"].abs().to_numpy(float)

    def verdict(module: int) -> tuple[float, float, float, bool, str]:
        genes, own, q = measured.genes[module], measured.signs[module], q_values[module]
        cohesion = _cohesion(correlations, genes, own, weights[measured.rows[module]])
        share = membership.share_held(module, genes)
        hubs, chance = _hubs(before[measured.rows[module]], membership.kme(module)[genes] * own)
        failures = {
            "not tested": np.isnan(q),
            "no tighter than random genes": q > LEVEL,
            "most members do not hold": share < LEAST_SHARE,
            "splits in two": cohesion.is_split,
            "hubs have changed": chance < _BY_CHANCE,
        }
        reason = next((words for words, fails in failures.items() if fails), "")
        if reason and not np.isnan(q) and cohesion.is_opposed:
            reason = "has two opposed parts"
        return share, cohesion.value, hubs, not reason, reason

    rows = list(map(verdict, range(len(tests))))
    return tests.join(pd.DataFrame(rows, tests.index, list(VERDICT_TYPES)))


def _cohesion(
    correlations: FromSamples | FromMatrix, genes: Indices, signs: Floats, weights: Floats
) -> Cohesion:
    """That of the members that carry half of the weight, unless all members split clearly.

    The many weak members of a large module lean to other modules too, in any samples.
    """

    def spread_over(count: int) -> Indices:
        return np.linspace(0, count - 1, min(count, _MOST_GENES)).astype(int)

    def among(rows: Indices) -> Floats:
        return correlations.among(genes[rows]) * np.outer(signs[rows], signs[rows])

    order = np.argsort(-weights, kind="stable")
    matrix = among(order[spread_over(len(order))]) if len(order) else np.eye(0)
    if (whole := cohesion_of(matrix)).is_clear or len(order) <= _FEWEST_LEADING:
        return whole
    last = max(
        int(np.searchsorted(weights[order].cumsum(), weights.sum() / 2)), _FEWEST_LEADING - 1
    )
    count = int(np.count_nonzero(weights >= weights[order[last]]))
    if count == len(order):
        return whole
    is_held = len(matrix) == len(order)
    return cohesion_of(matrix[:count, :count] if is_held else among(order[spread_over(count)]))


def _hubs(before: Floats, now: Floats) -> tuple[float, float]:
    """The correlation of the members' kME then and now, and the chance of one as negative."""
    is_known = np.isfinite(before)
    before, now = before[is_known], now[is_known]
    if len(before) < _FEWEST_RANKED or not (np.ptp(before) > 1e-9 and np.ptp(now) > 1e-9):
        return np.nan, np.nan
    r, df = float(np.corrcoef(before, now)[0, 1]), len(before) - 2
    return r, float(stdtr(df, r * np.sqrt(df / max(1 - r**2, np.finfo(float).eps))))
