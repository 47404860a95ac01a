"""The inner problem of online mirror descent, by Douglas-Rachford splitting.

maximise <S, X> - lam |X|_1 - weight ||X||_r^2 / 2  over the Fantope, with an entry-wise norm.
"""

import math
from typing import NamedTuple

import numpy as np

from gradspca.linalg._arrays import Floats, clip
from gradspca.linalg._projector import Projector
from gradspca.linalg._threads import product

_RELAXATION = 1.5
_NEWTON_STEPS = 6
_STEPS_PER_RESTART = 20


class MirrorPoint(NamedTuple):
    """X as a factor, and the splitting's sparse copy of X and its multiplier."""

    factor: Floats
    sparse: Floats
    dual: Floats


def r_norm_order(p: int) -> float:
    """The r whose norm is within a constant of the sum of sizes, and still strongly convex."""
    return 2.0 if p < 8 else 1 + 1 / (math.log(p) - 1)


def solve_mirror(
    covariance: Floats,
    lam: float,
    weight: float,
    r: float,
    start: MirrorPoint,
    projector: Projector,
    rho: float,
    tol: float,
    max_iter: int,
) -> tuple[MirrorPoint, float]:
    """The solution, and the root-mean-square residual of a component, at most `tol` if solved."""
    factor, sparse, dual = start
    residual = math.inf
    for step in range(max_iter):
        target = rho * sparse + covariance - dual
        is_fresh = step % _STEPS_PER_RESTART == 0 or residual <= tol
        if is_fresh:
            factor = projector.restart(target, rho)
        else:
            factor = projector.follow(target, rho, product(target, projector.vectors))
        move = factor @ factor.T - sparse
        residual = float(np.linalg.norm(move)) / math.sqrt(projector.d)
        total = sparse + _RELAXATION * move + dual / rho
        sparse = _shrunk(total - clip(total, lam / rho), weight / rho, r)
        dual = rho * (total - sparse)
        if is_fresh and residual <= tol:
            break
    return MirrorPoint(factor, sparse, dual), residual


def _shrunk(matrix: Floats, weight: float, r: float) -> Floats:
    """The proximal map of weight ||.||_r^2 / 2, in place.

    Each size y solves y + c y^(r - 1) = z, where c = weight ||y||^(2 - r) is common to all.
    """
    if r == 2:
        return np.divide(matrix, 1 + weight, out=matrix)
    places = np.flatnonzero(matrix)
    values = matrix.flat[places]
    sizes = given = np.abs(values)
    for _ in range(_NEWTON_STEPS if len(places) else 0):
        pull = weight * np.linalg.norm(sizes, r) ** (2 - r)
        # In u = y^(r - 1) the equation is convex, so Newton's steps stay positive.
        power = np.minimum(sizes ** (r - 1), given / pull)
        for _ in range(2):
            sizes = power ** (1 / (r - 1))
            power -= (sizes + pull * power - given) / (sizes / power / (r - 1) + pull)
        sizes = np.maximum(power ** (1 / (r - 1)), 1e-150)
    matrix.flat[places] = np.sign(values) * sizes
    return matrix
