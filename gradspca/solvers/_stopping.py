"""What every solver's certificate rests on: a feasible dual point, and the rule for stopping.

Any symmetric U in the problem's box bounds the optimum from above, by the sum of the d largest
eigenvalues of S - U. Ritz values estimate that sum from below, and `linalg/_ceiling.py` proves it.
"""

from dataclasses import dataclass

from gradspca._types import Array
from gradspca.linalg._arrays import precision_of, set_diagonal, zeros
from gradspca.linalg._threads import each_band
from gradspca.solvers._problem import Problem

# The share of the allowed gap that is kept for a proof, which always ends above the estimate.
PROOF_RESERVE = 0.06
# A proof aims at this share, since the allowed gap moves a little with the bound.
_PROOF_AIM = 0.99


def feasible_dual(problem: Problem, guess: Array, out: Array = None) -> Array:
    """A U near the guess, clear of lam by the rounding error in a block of S.

    A larger diagonal lowers every eigenvalue of S - U, so the diagonal is as large as it may be.
    """
    limit = problem.box.narrowed(problem.lam, problem.covariance.block_error(precision_of(guess)))
    dual = zeros(guess.shape, guess) if out is None else out

    def fill(band: slice) -> None:
        later = slice(band.start, None)
        strip = problem.box.clip((guess[band, later] + guess[later, band].T) / 2, limit)
        dual[later, band], dual[band, later] = strip.T, strip

    each_band(fill, guess)
    set_diagonal(dual, limit)
    return dual


@dataclass(frozen=True)
class StoppingRule:
    """A fit is done once the distance from its objective to its bound is `tol` of the bound."""

    d: int
    lam: float
    tol: float

    def gap_scale(self, bound: float) -> float:
        """What a gap is measured against. The second term serves an optimum near zero."""
        return max(abs(bound), 0.01 * self.d * self.lam)

    def relative_gap(self, objective: float, bound: float) -> float:
        """The distance between the two sides, without units. It is NaN for an infinite bound."""
        return (bound - objective) / self.gap_scale(bound)

    def allowed_gap(self, bound: float) -> float:
        """The distance that `tol` allows."""
        return self.tol * self.gap_scale(bound)

    def is_met(self, objective: float, bound: float) -> bool:
        """Whether the gap is within `tol`."""
        return self.relative_gap(objective, bound) <= self.tol

    def is_worth_proving(self, objective: float, estimate: float) -> bool:
        """Whether an estimated bound leaves room for its proof."""
        return self.relative_gap(objective, estimate) <= (1 - PROOF_RESERVE) * self.tol

    def proof_aim(self, objective: float, estimate: float) -> float:
        """A bound that would meet the rule."""
        return objective + _PROOF_AIM * self.allowed_gap(estimate)
