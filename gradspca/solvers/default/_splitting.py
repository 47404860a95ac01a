"""The proximal-proximal-gradient method with an exact penalty, which is Douglas-Rachford splitting.

With S the block of one working set, a step is

    X = project((Y + S - U) / rho),  T = a rho X + (1 - a) Y + U,  U = clip(T, lam),  Y = T - U.

U is a dual point, Y / rho is a sparse copy of X, and a is the over-relaxation.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from gradspca.linalg._arrays import Array, clip, namespace, to_host
from gradspca.linalg._eigen import eigenpairs
from gradspca.linalg._projector import EXACT_SIZE, Projector
from gradspca.linalg._threads import each_band
from gradspca.linalg._tiled import TiledMatrix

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
        groups: Features between which no entry of S exceeds lam, so that Y = 0 and U = S there.
        factor: X = factor factor', once a step has been taken.
    """

    block: Array
    lam: float
    rho: float
    sparse: Array
    dual: Array
    projector: Projector
    groups: tuple[slice, ...] = (slice(None),)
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
        matrices = self.block, self.sparse, self.dual
        block, sparse, dual = (TiledMatrix.from_blocks(whole, self.groups) for whole in matrices)
        tiles = _Tiles(block, sparse, dual, sparse - (dual - block))
        reading = self._take_steps(tiles, steps, dual_weight, is_done, on_step)
        sparse.written_into(self.sparse)
        dual.written_into(self.dual)
        return reading

    def _take_steps(
        self,
        tiles: _Tiles,
        steps: int,
        dual_weight: float | None,
        is_done: Callable[[Reading], bool],
        on_step: Callable[[], None],
    ) -> Reading:
        self.factor = self.projector.restart(tiles.target, self.rho)
        for step in range(1, steps + 1):
            images = self._advance(tiles)
            on_step()
            if step == steps:
                break
            if step % _STEPS_PER_READING == 0:
                reading = self._read(tiles)
                if is_done(reading):
                    return reading
                if dual_weight and self._rebalance(reading, dual_weight, tiles):
                    images = tiles.target @ self.projector.vectors
            self.factor = self.projector.follow(tiles.target, self.rho, images)
        return self._read(tiles)

    def _advance(self, tiles: _Tiles) -> Array:
        """Update U, Y and the matrix to project, whose product with the vectors is returned."""
        xp, left = namespace(self.block), self.factor * (_RELAXATION * self.rho)

        def advance(number: int) -> None:
            block, sparse, dual, target = (matrix.strips[number] for matrix in tiles)
            rows, columns = tiles.target.places[number]
            xp.matmul(left[rows], self.factor[columns].T, out=target)
            sparse *= 1 - _RELAXATION
            sparse += target
            sparse += dual
            clip(sparse, self.lam, out=dual)
            sparse -= dual
            xp.subtract(sparse, dual, out=target)
            target += block

        return tiles.target.updated_times(advance, self.projector.vectors)

    def _read(self, tiles: _Tiles) -> Reading:
        xp, vectors, slack = namespace(self.block), self.projector.vectors, tiles.block - tiles.dual

        def objective(band: slice) -> float:
            solution = self.factor[band] @ self.factor.T
            variance = xp.sum(self.block[band] * solution)
            return float(variance - self.lam * xp.sum(xp.abs(solution)))

        reduced = vectors.T @ (slack @ vectors)
        linear = to_host(reduced.diagonal()) @ self.projector.weights[: len(reduced)]
        is_small = len(self.block) <= EXACT_SIZE
        dual = eigenpairs(slack.dense() if is_small else reduced, self.projector.d).values.sum()
        return Reading(sum(each_band(objective, self.block)), float(linear), float(dual))

    def _rebalance(self, reading: Reading, dual_weight: float, tiles: _Tiles) -> bool:
        """Raise rho if X disagrees with the signs of U, and lower it if with its eigenvectors."""
        eigen_part = dual_weight * (reading.dual - reading.linear)
        sign_part = reading.linear - reading.objective
        if max(eigen_part, sign_part) <= 2 * max(min(eigen_part, sign_part), 0):
            return False
        change = _RHO_CHANGE if sign_part > eigen_part else 1 / _RHO_CHANGE
        for target, sparse in zip(tiles.target.strips, tiles.sparse.strips, strict=True):
            target += (change - 1) * sparse
            sparse *= change
        self.rho *= change
        return True
