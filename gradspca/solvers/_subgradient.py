"""The paper's incremental proximal subgradient method, which needs only two eigenpairs a step."""

import math
from collections.abc import Callable

import numpy as np

from gradspca.linalg._arrays import Array, clip, index_for, like, namespace
from gradspca.linalg._eigen import improve_pairs
from gradspca.linalg._extremes import rough_extremes
from gradspca.linalg._projector import Projector
from gradspca.linalg._threads import product
from gradspca.solvers._penalty import Weights, penalty_weights
from gradspca.solvers._whole import Iterate, Whole

_FIRST_STEP = 0.03  # Over the scale of the problem.
_STEPS_AT_ONE_SIZE = 10
_FAINTEST = 1e-8
_NOISE = 0.01  # Eigenvalues of an iterate below this are left by the steps, not by the solution.


class Subgradient:
    """The paper's steps, restarted from the iterate's projection whenever their size changes.

    A step mends one negative eigenvalue, while all of them drift. Left alone, they hold the
    objective a tenth below the optimum for many thousands of steps.
    """

    def __init__(self, whole: Whole) -> None:
        self.whole, self.count = whole, 0
        self.weights = penalty_weights(whole.mu, len(whole.block), whole.d)
        self.matrix = whole.start[:, : whole.d] @ whole.start[:, : whole.d].T
        self.projector = Projector(whole.d, whole.start, whole.rng)
        self.ends: Array = None

    def advance(self, steps: int, on_step: Callable[[], None]) -> Iterate:
        """Take this many steps."""
        whole, d = self.whole, self.whole.d
        for step in range(1, steps + 1):
            size = whole.settings.step or _FIRST_STEP / whole.norm
            size /= math.sqrt(self.count // _STEPS_AT_ONE_SIZE + 1)
            self.ends = pull_toward_fantope(
                self.matrix, d, self.weights, size, self.ends, whole.rng
            )
            self.matrix += size * whole.block
            shrink(self.matrix, d, size * whole.lam)
            self.count += 1
            on_step()
            if step == steps or self.count % _STEPS_AT_ONE_SIZE == 0:
                factor, outside = self.projector.restart(self.matrix, 1.0), self.matrix
                self.matrix = factor @ factor.T
        return Iterate(factor, float(namespace(factor).linalg.norm(outside - self.matrix)))


def pull_toward_fantope(
    matrix: Array, d: int, weights: Weights, size: float, ends: Array, rng: np.random.Generator
) -> Array:
    """Move the extreme eigenvalues and the trace, in place. Returns the next guess of `ends`."""
    found = rough_extremes(matrix, ends, rng)
    raised = np.clip(-found.lowest, 0, size * weights.below_zero)
    lowered = np.clip(found.highest - 1, 0, size * weights.above_one)
    matrix += (found.vectors * like(np.array([raised, -lowered]), matrix)) @ found.vectors.T
    missing, most = (d - float(matrix.trace())) / len(matrix), size * weights.trace
    diagonal = index_for(np.arange(len(matrix)), matrix)
    matrix[diagonal, diagonal] += min(max(missing, -most), most)
    return found.vectors


def shrink(matrix: Array, d: int, threshold: float) -> None:
    """Soft-threshold, and scale into the ball that holds the Fantope, in place."""
    matrix -= clip(matrix, threshold)
    excess = float(namespace(matrix).linalg.norm(matrix)) / math.sqrt(d)
    if excess > 1:
        matrix /= excess


def leading_part(
    matrix: Array, d: int, guess: Array, rng: np.random.Generator
) -> tuple[Array, Iterate]:
    """The eigenvectors of an iterate that stand out, and a factor made of them."""
    ritz = improve_pairs(lambda vectors: product(matrix, vectors), guess, 4, rng)
    weights = ritz.values[: max(int(np.count_nonzero(ritz.values > _NOISE)), d)].clip(_FAINTEST)
    vectors = ritz.vectors[:, : len(weights)]
    remainder = float(namespace(matrix).linalg.norm(matrix)) ** 2 - float(weights @ weights)
    factor = vectors * like(np.sqrt(weights), matrix)
    return vectors, Iterate(factor, math.sqrt(max(remainder, 0.0)))
