"""The paper's incremental proximal subgradient method, which needs only two eigenpairs a step."""

import math
from collections.abc import Callable

import numpy as np

from gradspca._types import Array
from gradspca.linalg._arrays import clip, index_for, like, namespace
from gradspca.linalg._eigen import improve_pairs, rough_extremes
from gradspca.linalg._fantope import Projector
from gradspca.linalg._threads import each_band, product
from gradspca.solvers.paper._penalty import penalty_weights
from gradspca.solvers.paper._whole import FAINTEST, Iterate, Whole

_FIRST_STEP = 0.03  # Over the scale of the problem.
_STEPS_AT_ONE_SIZE = 10  # As in the authors' benchmark.
_NOISE = 0.01  # Eigenvalues of an iterate below this are left by the steps, not by the solution.


class Subgradient:
    """The paper's steps, restarted from the iterate's projection whenever their size changes.

    A step mends one negative eigenvalue, while all of them drift. Left alone, they hold the
    objective a tenth below the optimum for many thousands of steps.
    """

    def __init__(self, whole: Whole) -> None:
        self.whole, self.count = whole, 0
        self.matrix = whole.start[:, : whole.d] @ whole.start[:, : whole.d].T
        self.projector = Projector(whole.d, whole.start, whole.rng)
        self.ends: Array = None

    def advance(self, steps: int, on_step: Callable[[], None]) -> Iterate:
        """Take this many steps."""
        whole, d = self.whole, self.whole.d
        for step in range(1, steps + 1):
            size = whole.step or _FIRST_STEP / whole.norm
            size /= math.sqrt(self.count // _STEPS_AT_ONE_SIZE + 1)
            self.matrix, self.ends = subgradient_step(
                self.matrix, self.ends, whole.block, d, whole.lam, whole.mu, size, whole.rng
            )
            self.count += 1
            on_step()
            if step == steps or self.count % _STEPS_AT_ONE_SIZE == 0:
                factor, outside = self.projector.restart(self.matrix, 1.0), self.matrix
                self.matrix = factor @ factor.T
        return Iterate(factor, float(namespace(factor).linalg.norm(outside - self.matrix)))


def subgradient_step(
    matrix: Array,
    ends: Array,
    covariance: Array,
    d: int,
    lam: float,
    mu: float,
    size: float,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """The next iterate, which is sparse, and the next guess of the extreme eigenvectors, `ends`.

    It mends the extreme eigenvalues and the trace, adds S, soft-thresholds, and scales into the
    ball that holds the Fantope.
    """
    xp, p, found = namespace(matrix), len(matrix), rough_extremes(matrix, ends, rng)
    weights, result = penalty_weights(mu, p, d), xp.empty_like(matrix)
    raised = np.clip(-found.lowest, 0, size * weights.below_zero)
    lowered = np.clip(found.highest - 1, 0, size * weights.above_one)
    moves = found.vectors * like(np.array([raised, -lowered]), matrix)
    missing = (d - float(matrix.trace()) - raised + lowered) / p
    shift = float(np.clip(missing, -size * weights.trace, size * weights.trace))

    def advance(band: slice) -> float:
        rows, places = result[band], index_for(np.arange(band.stop - band.start), matrix)
        xp.matmul(moves[band], found.vectors.T, out=rows)
        rows += matrix[band]
        rows += size * covariance[band]
        rows[places, places + band.start] += shift
        rows -= clip(rows, size * lam)
        return float(xp.linalg.norm(rows)) ** 2

    excess = math.sqrt(sum(each_band(advance, matrix)) / d)
    if excess > 1:
        result /= excess
    return result, found.vectors


def leading_part(
    matrix: Array, d: int, guess: Array, rng: np.random.Generator
) -> tuple[Array, Iterate]:
    """The eigenvectors of an iterate that stand out, and a factor made of them."""
    ritz = improve_pairs(lambda vectors: product(matrix, vectors), guess, 4, rng)
    weights = ritz.values[: max(int(np.count_nonzero(ritz.values > _NOISE)), d)].clip(FAINTEST)
    vectors = ritz.vectors[:, : len(weights)]
    remainder = float(namespace(matrix).linalg.norm(matrix)) ** 2 - float(weights @ weights)
    factor = vectors * like(np.sqrt(weights), matrix)
    return vectors, Iterate(factor, math.sqrt(max(remainder, 0.0)))
