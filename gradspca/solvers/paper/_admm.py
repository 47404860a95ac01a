"""The ADMM of Vu, Cho, Lei and Rohe: the baseline, with a full eigendecomposition at every step."""

from collections.abc import Callable

import numpy as np

from gradspca.linalg._arrays import clip, like, namespace, to_host
from gradspca.linalg._fantope import capped_simplex
from gradspca.solvers.paper._whole import Iterate, Whole

_IMBALANCE = 1.5  # Between the two residuals, above which rho is doubled or halved.


class Admm:
    """X lies in the Fantope, Y is sparse, and the multiplier U draws them together."""

    def __init__(self, whole: Whole) -> None:
        self.whole, vectors = whole, whole.start[:, : whole.d]
        self.rho = 1 / whole.step if whole.step else whole.norm
        self.sparse, self.dual = vectors @ vectors.T, clip(whole.block, whole.lam)

    def advance(self, steps: int, on_step: Callable[[], None]) -> Iterate:
        """Take this many steps, and then balance the two residuals unless the step was given."""
        whole, xp = self.whole, namespace(self.dual)
        for _ in range(steps):
            values, vectors = xp.linalg.eigh(self.sparse + (whole.block - self.dual) / self.rho)
            weights = capped_simplex(to_host(values), whole.d)
            rank = int(np.count_nonzero(weights))
            factor = vectors[:, -rank:] * like(np.sqrt(weights[-rank:]), vectors)
            solution, before = factor @ factor.T, self.sparse
            total = self.rho * solution + self.dual
            self.dual = clip(total, whole.lam)
            self.sparse = (total - self.dual) / self.rho
            on_step()
        apart, moved = (float(xp.linalg.norm(self.sparse - other)) for other in (solution, before))
        if not whole.step and max(apart, moved) > _IMBALANCE * min(apart, moved):
            self.rho *= 2 if apart > moved else 0.5
        return Iterate(factor, dual=self.dual)
