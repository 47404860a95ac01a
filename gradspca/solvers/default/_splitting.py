"""The proximal-proximal-gradient method with an exact penalty, which is Douglas-Rachford splitting.

With S the block of one working set, a step is

    X = project((Y + S - U) / rho),  T = a rho X + (1 - a) Y + U,  U = clip(T, lam),  Y = T - U.

U is a dual point, Y / rho is a sparse copy of X, and a is the over-relaxation. The clip is to
the box of the problem. If that keeps Y non-negative, X is only nearly so, and is repaired.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gradspca._types import Array
from gradspca.linalg._arrays import namespace, to_host
from gradspca.linalg._box import SIGNED, Box
from gradspca.linalg._eigen import eigenpairs
from gradspca.linalg._fantope import Projector
from gradspca.linalg._threads import each_band, inner_products
from gradspca.linalg._tiled import TiledMatrix
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._repair import repaired


class LocalValues(NamedTuple):
    """The two sides of the problem on the working set, and <S - U, X>, which lies between them.

    The `estimate` of the bound comes from Ritz values, so it guides the solver but proves nothing.
    """

    objective: float
    lagrangian: float
    estimate: float
    level: float  # The last eigenvalue that counts in the estimate.
    sign_gap: float  # Zero once U is lam times the sign of each non-zero entry of X.

    @property
    def gap(self) -> float:
        """The sum of the sign gap, the eigenvector gap and the cost of any repair."""
        return self.estimate - self.objective

    @property
    def eigenvector_gap(self) -> float:
        """Zero once X lies on the leading eigenvectors of S - U."""
        return self.estimate - self.lagrangian


class Pace(NamedTuple):
    """How a run steps.

    Attributes:
        relaxation: The a above.
        bound_weight: A larger one keeps rho smaller, which favours the bound. None fixes rho.
        rise: The factor by which rho may rise at a check.
        hurries: Whether the projection takes a second product to keep up, as the bound needs.
        leaps: Whether rho rises twice over if the sign gap is far ahead.
    """

    relaxation: float
    bound_weight: float | None = None
    rise: float = 1.0
    hurries: bool = False
    leaps: bool = False


class _Tiles(NamedTuple):
    """S, Y, U and the matrix to project, without the entries that need no work."""

    block: TiledMatrix
    sparse: TiledMatrix
    dual: TiledMatrix
    target: TiledMatrix


@dataclass
class Splitting:
    """The iterates on one working set.

    Attributes:
        block: S.
        sparse: Y.
        dual: U.
        box: Where U lies.
        groups: Features between which no entry of S exceeds lam, so that Y = 0 and U = S there.
        factor: X = factor factor', once a step has been taken.
        feasible: The same for the point whose objective was last given.
    """

    block: Array
    lam: float
    rho: float
    sparse: Array
    dual: Array
    projector: Projector
    box: Box = SIGNED
    groups: tuple[slice, ...] = (slice(None),)
    factor: Array = field(init=False, default=None)
    feasible: Array = field(init=False, default=None)

    @classmethod
    def started(
        cls, block: Array, lam: float, rho: float, projector: Projector, box: Box = SIGNED
    ) -> "Splitting":
        """From X on the projector's d leading vectors, and U = clip(S)."""
        vectors = projector.vectors[:, : projector.rank]
        sparse, dual = (rho * vectors) @ vectors.T, box.clip(block, lam)
        return cls(block, lam, rho, sparse, dual, projector, box)

    def moved(
        self, block: Array, sparse: Array, dual: Array, vectors: Array, rho: float | None = None
    ) -> "Splitting":
        """The iterates of the same problem on other features."""
        projector = self.projector.moved(vectors)
        return Splitting(block, self.lam, rho or self.rho, sparse, dual, projector, self.box)

    @property
    def step_effort(self) -> float:
        """Roughly the arithmetic in a step. Unlike time, it is the same in every run.

        The terms are a product with the vectors, the passes over the entries, and making the
        vectors orthonormal.
        """
        size, count = self.projector.vectors.shape
        return float(size**2 * (count + 20) + 8 * size * count**2)

    def run(
        self,
        steps: int,
        pace: Pace,
        is_done: Callable[[LocalValues], bool],
        on_step: Callable[[], bool | None],
    ) -> LocalValues:
        """Take up to so many steps. One after which `on_step` is true is the last."""
        matrices = self.block, self.sparse, self.dual
        block, sparse, dual = (TiledMatrix.from_blocks(whole, self.groups) for whole in matrices)
        tiles = _Tiles(block, sparse, dual, block - dual)
        for target, strip in zip(tiles.target.strips, sparse.strips, strict=True):
            target += strip
        self.factor = self.projector.restart(tiles.target, self.rho)
        for step in range(1, steps + 1):
            images = self._advance(tiles, pace.relaxation)
            is_last = on_step() or step == steps
            if is_last or step % schedule.STEPS_PER_CHECK == 0:
                local = self._values(tiles)
                if is_done(local) or is_last:
                    break
                if self._rebalance(local, pace, tiles):
                    images = tiles.target @ self.projector.vectors
            self.factor = self.projector.follow(tiles.target, self.rho, images, pace.hurries)
        sparse.written_into(self.sparse)
        dual.written_into(self.dual)
        return local

    def _advance(self, tiles: _Tiles, relaxation: float) -> Array:
        """Update U, Y and the matrix to project, whose product with the vectors is returned."""
        xp, left = namespace(self.block), self.factor * (relaxation * self.rho)

        def advance(number: int) -> None:
            block, sparse, dual, target = (matrix.strips[number] for matrix in tiles)
            rows, columns = tiles.target.places[number]
            xp.matmul(left[rows], self.factor[columns].T, out=target)
            sparse *= 1 - relaxation
            sparse += target
            sparse += dual
            self.box.clip(sparse, self.lam, out=dual)
            sparse -= dual
            xp.subtract(sparse, dual, out=target)
            target += block

        return tiles.target.updated_times(advance, self.projector.vectors)

    def _values(self, tiles: _Tiles) -> LocalValues:
        vectors, slack = self.projector.vectors, tiles.block - tiles.dual
        reduced = inner_products(vectors, slack @ vectors)
        lagrangian = float(to_host(reduced.diagonal()) @ self.projector.weights[: len(reduced)])
        values = eigenpairs(reduced, math.ceil(self.projector.d)).values
        estimate = values @ np.minimum(self.projector.d - np.arange(len(values)), 1)
        if self.box.nonnegative:
            links, d = to_host(tiles.sparse.dense() > 0), int(self.projector.d)
            self.feasible, objective = repaired(self.block, self.lam, d, self.factor, links)
            # The cost of the repair hardly falls with rho, so it must not raise rho.
            dual = tiles.dual.written_into(self.dual)
            sign_gap = self._sum_over(dual, lambda u, x: (self.lam - u) * abs(x))
        else:
            self.feasible = self.factor
            objective = self._sum_over(self.block, lambda s, x: s * x - self.lam * abs(x))
            sign_gap = lagrangian - objective
        return LocalValues(objective, lagrangian, float(estimate), float(values[-1]), sign_gap)

    def _sum_over(self, matrix: Array, terms: Callable[[Array, Array], Array]) -> float:
        """The sum of the `terms` that the entries of a symmetric matrix make with those of X."""

        def band_sum(band: slice) -> float:
            later = slice(band.start, None)
            strip = terms(matrix[band, later], self.factor[band] @ self.factor[later].T)
            # The square on the diagonal counts once, and the rest also for its mirror image.
            return float(2 * strip.sum() - strip[:, : len(strip)].sum())

        return sum(each_band(band_sum, matrix, self.factor.shape[1]))

    def _rebalance(self, local: LocalValues, pace: Pace, tiles: _Tiles) -> bool:
        """A larger rho closes the sign gap sooner, and a smaller one the eigenvector gap."""
        if pace.bound_weight is None:
            return False
        parts = local.sign_gap, pace.bound_weight * local.eigenvector_gap
        if max(parts) <= schedule.IMBALANCE * max(min(parts), 0):
            return False
        change = pace.rise if local.sign_gap == max(parts) else 1 / schedule.RHO_CHANGE
        if pace.leaps and parts[0] > schedule.WIDE_IMBALANCE * parts[1]:
            change **= 2
        for target, sparse in zip(tiles.target.strips, tiles.sparse.strips, strict=True):
            target += (change - 1) * sparse
            sparse *= change
        self.rho *= change
        return True
