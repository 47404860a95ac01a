"""What `preservation` asks beside the mean correlation, and its verdict."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy import stats

from gradspca._types import Floats, Indices
from gradspca.modules.search._membership import LEAST_SHARE, Membership
from gradspca.modules.search._residuals import Residuals
from gradspca.results._module_table import incidence
from gradspca.statistics._cohesion import Cohesion, cohesion_of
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
    tests: pd.DataFrame, measured: StandardisedMembers, members: pd.DataFrame
) -> pd.DataFrame:
    """The `tests` of the mean correlation, with the further columns."""
    residuals = measured.residuals
    has = incidence(measured.genes, len(residuals.reader.genes))
    signs = sp.csr_array((np.concatenate(measured.signs), has.indices, has.indptr), has.shape)
    membership, rows = Membership.of(signs, residuals), []
    weights = members["weight"].abs().to_numpy(float)
    before = members["kme" if "kme" in members else "weight"].abs().to_numpy(float)
    for module, (genes, own) in enumerate(zip(measured.genes, measured.signs, strict=True)):
        cohesion = _cohesion(residuals, genes, own, weights[measured.rows[module]])
        share = membership.share_held(module, genes)
        hubs, chance = _hubs(before[measured.rows[module]], membership.kme(module)[genes] * own)
        q = tests["q"].iloc[module]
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
        rows.append((share, cohesion.value, hubs, not reason, reason))
    return tests.join(pd.DataFrame(rows, tests.index, list(VERDICT_TYPES)))


def _cohesion(residuals: Residuals, genes: Indices, signs: Floats, weights: Floats) -> Cohesion:
    """That of the members that carry half of the weight, unless all members split clearly.

    The many weak members of a large module lean to other modules too, in any samples.
    """

    def among(rows: Indices) -> Cohesion:
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_GENES)).astype(int)]
        units = residuals.unit_rows(genes[rows]) * signs[rows, None] if len(rows) else np.eye(0)
        return cohesion_of(units @ units.T)

    order = np.argsort(-weights, kind="stable")
    if (whole := among(order)).is_clear or len(order) <= _FEWEST_LEADING:
        return whole
    last = max(
        int(np.searchsorted(weights[order].cumsum(), weights.sum() / 2)), _FEWEST_LEADING - 1
    )
    leading = order[weights[order] >= weights[order[last]]]
    return whole if len(leading) == len(order) else among(leading)


def _hubs(before: Floats, now: Floats) -> tuple[float, float]:
    """The correlation of the members' kME then and now, and the chance of one as negative."""
    is_known = np.isfinite(before)
    before, now = before[is_known], now[is_known]
    if len(before) < _FEWEST_RANKED or not (np.ptp(before) > 1e-9 and np.ptp(now) > 1e-9):
        return np.nan, np.nan
    test = stats.pearsonr(before, now, alternative="less")
    return float(test.statistic), float(test.pvalue)
