"""The lowest and the highest eigenpair of a symmetric matrix, from one Lanczos chain."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs

from gradspca.linalg._arrays import Array, namespace, precision_of, roundoff, zeros
from gradspca.linalg._eigen import Operator, eigenpairs, random_vectors

_STEPS = 16
_NUDGE = 0.1  # The weight of a random part in each start, so that no eigenvector stays hidden.
_MOST_RESTARTS = 100


class Extremes(NamedTuple):
    """The two values, and their unit vectors as the columns lowest and highest."""

    lowest: float
    highest: float
    vectors: Array


def rough_extremes(matrix: Array, guess: Array | None, rng: np.random.Generator) -> Extremes:
    """A few products' worth, which is enough to follow a matrix that changes little."""
    start = random_vectors(rng, 1, matrix)[:, 0] * (_NUDGE / len(matrix) ** 0.5)
    return _chain(matrix, start if guess is None else start + guess[:, 0] + guess[:, 1], _STEPS)


def extremes(matrix: Array) -> Extremes:
    """Restarted until both values have settled."""
    found = _chain(matrix, random_vectors(np.random.default_rng(0), 1, matrix)[:, 0], 4 * _STEPS)
    for _ in range(_MOST_RESTARTS):
        last, found = found, _chain(matrix, found.vectors[:, 0] + found.vectors[:, 1], 4 * _STEPS)
        change = abs(found.highest - last.highest) + abs(found.lowest - last.lowest)
        if change <= 100 * roundoff(precision_of(matrix)) * max(found.highest, -found.lowest):
            break
    return found


def _operator(matrix: Array) -> Operator:
    """A product with one vector waits on memory, and BLAS need read only one triangle."""
    if not isinstance(matrix, np.ndarray):
        return lambda vector: matrix @ vector
    return partial(get_blas_funcs("symv", [matrix]), 1.0, np.ascontiguousarray(matrix).T)


def _chain(matrix: Array, vector: Array, steps: int) -> Extremes:
    xp, steps = namespace(matrix), min(steps, len(matrix))
    basis, images = zeros((steps, len(matrix)), matrix), zeros((steps, len(matrix)), matrix)
    count, floor, times = 0, 0.0, _operator(matrix)
    while count < steps and (norm := float(vector @ vector) ** 0.5) > floor:
        basis[count] = vector / norm
        images[count] = vector = times(basis[count])
        floor = max(floor, 100 * roundoff(precision_of(matrix)) * float(vector @ vector) ** 0.5)
        count += 1
        for _ in range(2):
            vector = vector - (basis[:count] @ vector) @ basis[:count]
    small = eigenpairs(basis[:count] @ images[:count].T, count)
    ends = xp.stack([small.vectors[:, -1], small.vectors[:, 0]], axis=1)
    return Extremes(small.lowest, float(small.values[0]), basis[:count].T @ ends)
