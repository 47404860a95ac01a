"""The proximal-proximal-gradient method with an exact penalty, which is Douglas-Rachford splitting.

With S the block of one working set, a step is

    X = project((Y + S - U) / rho),  T = a rho X + (1 - a) Y + U,  U = clip(T, lam),  Y = T - U.

U is a dual point, Y / rho is a sparse copy of X, and a is the over-relaxation.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from gradspca.linalg._arrays import Array, clip, namespace
from gradspca.linalg._eigen import eigenpairs
from gradspca.linalg._projector import EXACT_SIZE, Projector
from gradspca.linalg._threads import each_band, product

_RELAXATION = 1.7
_STEPS_PER_READING = 10
_RHO_CHANGE = 1.3


class Reading(NamedTuple):
    """The two sides of the problem on the working set, and <S - U, X>, which lies between them.

    `dual` comes from Ritz values, so it guides the solver but proves nothing.
    """

    objective: float
    linear: float
    dual: float

    @property
    def gap(self) -> float:
        """The distance between the two sides."""
        return self.dual - self.objective


@dataclass
class Splitting:
    """The iterates on one working set.

    Attributes:
        block: S.
        sparse: Y.
        dual: U.
        factor: X = factor factor', once a step has been taken.
    """

    block: Array
    lam: float
    rho: float
    sparse: Array
    dual: Array
    projector: Projector
    factor: Array = field(init=False, default=None)

    @property
    def step_effort(self) -> float:
        """Roughly the arithmetic in a step. Unlike time, it is the same in every run."""
        size, count = self.projector.vectors.shape
        return float(size**2 * (count + 20) + 8 * size * count**2)

    def run(
        self,
        steps: int,
        dual_weight: float | None,
        is_done: Callable[[Reading], bool],
        on_step: Callable[[], None],
    ) -> Reading:
        """Take up to so many steps. A larger `dual_weight` favours the bound; None fixes rho."""
        target = self.sparse - self.dual
        target += self.block
        self.factor = self.projector.restart(target, self.rho)
        for step in range(1, steps + 1):
            images = self._advance(target)
            on_step()
            if step == steps:
                break
            if step % _STEPS_PER_READING == 0:
                reading = self._read()
                if is_done(reading):
                    return reading
                if dual_weight and self._rebalance(reading, dual_weight, target):
                    images = product(target, self.projector.vectors)
            self.factor = self.projector.follow(target, self.rho, images)
        return self._read()

    def _advance(self, target: Array) -> Array:
        """Update U, Y and the matrix to project, whose product with the vectors is returned.

        All passes over a band happen while it is in the cache.
        """
        xp, vectors = namespace(target), self.projector.vectors
        left, right = self.factor * (_RELAXATION * self.rho), self.factor.T

        def advance(band: slice) -> Array:
            sparse, dual, rows = self.sparse[band], self.dual[band], target[band]
            xp.matmul(left[band], right, out=rows)
            sparse *= 1 - _RELAXATION
            sparse += rows
            sparse += dual
            clip(sparse, self.lam, out=dual)
            sparse -= dual
            xp.subtract(sparse, dual, out=rows)
            rows += self.block[band]
            return rows @ vectors

        return xp.concat(each_band(advance, target))

    def _read(self) -> Reading:
        xp, vectors = namespace(self.block), self.projector.vectors

        def read(band: slice) -> tuple[float, float, Array]:
            solution = self.factor[band] @ self.factor.T
            slack = self.block[band] - self.dual[band]
            variance = float(xp.sum(self.block[band] * solution))
            size = float(xp.sum(xp.abs(solution)))
            return variance - self.lam * size, float(xp.sum(slack * solution)), slack @ vectors

        objectives, linears, images = zip(*each_band(read, self.block), strict=True)
        is_small = len(self.block) <= EXACT_SIZE
        reduced = self.block - self.dual if is_small else vectors.T @ xp.concat(images)
        dual = eigenpairs(reduced, self.projector.d).values.sum()
        return Reading(sum(objectives), sum(linears), float(dual))

    def _rebalance(self, reading: Reading, dual_weight: float, target: Array) -> bool:
        """Raise rho if X disagrees with the signs of U, and lower it if with its eigenvectors."""
        eigen_part = dual_weight * (reading.dual - reading.linear)
        sign_part = reading.linear - reading.objective
        if max(eigen_part, sign_part) <= 2 * max(min(eigen_part, sign_part), 0):
            return False
        change = _RHO_CHANGE if sign_part > eigen_part else 1 / _RHO_CHANGE
        target += (change - 1) * self.sparse
        self.sparse *= change
        self.rho *= change
        return True
