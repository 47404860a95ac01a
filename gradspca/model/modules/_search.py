"""One factor after another, each from what those before it leave."""

from typing import NamedTuple

import numpy as np

from gradspca._messages import counted
from gradspca._progress import Report
from gradspca.covariance._partial import PartialCorrelations
from gradspca.model.modules import _constants as constants
from gradspca.model.modules._cores import Factor, factor_of, solve_core
from gradspca.model.modules._null import Null
from gradspca.model.modules._seeds import Neighbours
from gradspca.solvers._problem import Settings


class Search(NamedTuple):
    """The factors in the order found, and why there are no more."""

    factors: list[Factor]
    stopped: str


def search_factors(
    partial: PartialCorrelations, null: Null, n_free: int, settings: Settings, report: Report
) -> Search:
    """Steps 2 to 4, with the worth of `n_free` samples."""
    factors, n_faint, most = list[Factor](), 0, min(n_free // 2, constants.MOST_CORES)
    report("Finding neighbours", 0)
    neighbours, next_scan = Neighbours(partial), constants.FIRST_RESCAN
    for count in range(most):
        if count == next_scan:
            neighbours, next_scan = Neighbours(partial), constants.RESCAN_GROWTH * count
        strengths, limits = neighbours.strengths(partial), null.strengths(n_free - count)
        if not (neighbours.is_fresh or np.any(strengths > limits)):
            neighbours = Neighbours(partial)
            strengths = neighbours.strengths(partial)
        if not np.any(strengths > limits):
            best = np.argmax(strengths - limits)
            return Search(factors, _no_seed(count, strengths[best], limits[best]))
        seed = int(np.argmax(strengths * (strengths > limits)))
        report(f"Core {count + 1}", max(count / most, limits[seed] / strengths[seed]))
        core = solve_core(partial, seed, float(strengths[seed]), float(limits[seed]), settings)
        factor = factor_of(core, partial, n_free - count)
        if factor.variance > constants.LEAST_VARIANCE:
            factors, n_faint = [*factors, factor], 0
        elif (n_faint := n_faint + 1) == constants.PATIENCE:
            return Search(factors, "what is left is so faint that its scores are mostly noise")
        partial = partial.without(factor.covariances)
        neighbours.remove(factor.covariances)
    if most == constants.MOST_CORES:
        return Search(factors, f"it takes at most {most} cores")
    return Search(factors, f"the samples can tell at most {counted(most, 'core')} apart")


def _no_seed(count: int, strength: float, limit: float) -> str:
    return (
        f"no {'further ' if count else ''}genes are more correlated than in shuffled data (the "
        f"best seed has strength {strength:.2f}, and needs {limit:.2f})"
    )
