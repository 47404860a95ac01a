"""The proximal-proximal-gradient method with a finite penalty, as the paper has it.

It is the default's splitting, with the projection replaced by the penalty's proximal map.
"""

import math
from collections.abc import Callable

import numpy as np

from gradspca._types import Floats
from gradspca.linalg._arrays import like
from gradspca.linalg._fantope import Projector, capped_simplex_shift
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._splitting import Pace, Splitting
from gradspca.solvers.paper._penalty import PenaltyWeights, penalty_weights
from gradspca.solvers.paper._whole import FAINTEST, Iterate, Whole

_FIRST_RHO = 4.0  # Times the largest eigenvalue.
_BOUND_WEIGHT = 2.0  # One run serves both the bound and the solution.


class PenalisedPpg:
    """Where mu is too small, X leaves the Fantope, and what is reported is its projection."""

    def __init__(self, whole: Whole) -> None:
        self.d, self.is_adaptive = whole.d, not whole.step
        weights = penalty_weights(whole.mu, len(whole.block), whole.d)

        def spectrum(values: Floats, rho: float) -> Floats:
            return penalised_spectrum(values, whole.d, PenaltyWeights(*np.divide(weights, rho)))

        rho = 1 / whole.step if whole.step else _FIRST_RHO * whole.norm
        projector = Projector(whole.d, whole.start, whole.rng, spectrum)
        self.splitting = Splitting.started(whole.block, whole.lam, rho, projector)

    def advance(self, steps: int, on_step: Callable[[], None]) -> Iterate:
        """Take this many steps."""
        splitting, projector = self.splitting, self.splitting.projector
        weight = _BOUND_WEIGHT if self.is_adaptive else None
        pace = Pace(schedule.RELAXATION, weight, schedule.RHO_CHANGE)
        splitting.run(steps, pace, lambda _: False, on_step)
        count = max(projector.rank, self.d)
        lengths = like(np.sqrt(projector.weights[:count].clip(FAINTEST)), splitting.block)
        return Iterate(projector.vectors[:, :count] * lengths, dual=splitting.dual)


def penalised_spectrum(values: Floats, d: int, weights: PenaltyWeights) -> Floats:
    """The x >= 0 that minimises |x - values|^2 / 2 plus the penalties on its sum and its maximum.

    It is `clip(values - shift, 0, cap)`. Neither can move further than its penalty pays for.
    """
    shift = max(capped_simplex_shift(values, d), _level_that_cuts(values, d + weights.above_one))
    shifted = values - np.clip(shift, -weights.trace, weights.trace)
    spectrum = shifted.clip(0, max(_level_that_cuts(shifted, weights.above_one), 1))
    # With too small a penalty the loss has no minimum, so X is held within a ball.
    return np.asarray(spectrum / max(np.linalg.norm(spectrum) / (2 * math.sqrt(d)), 1))


def _level_that_cuts(values: Floats, total: float) -> float:
    """The level above which the values have this total."""
    return float(((np.cumsum(np.sort(values)[::-1]) - total) / np.arange(1, len(values) + 1)).max())
