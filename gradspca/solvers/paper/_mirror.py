"""The inner problem of online mirror descent, by Douglas-Rachford splitting.

maximise <S, X> - lam |X|_1 - weight ||X||_r^2 / 2  over the Fantope, with an entry-wise norm.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from gradspca._types import Floats
from gradspca.linalg._arrays import clip
from gradspca.linalg._fantope import Projector
from gradspca.linalg._threads import product

_RELAXATION = 1.5  # Between 1, which is the plain method, and 2.
_NEWTON_STEPS = 8  # For each entry of the r-norm's proximal map.
_STEPS_PER_RESTART = 20  # Between fresh looks for the projection's eigenvectors.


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
        total, before = sparse + _RELAXATION * move + dual / rho, sparse
        sparse = _shrunk(total - clip(total, lam / rho), weight / rho, r)
        dual = rho * (total - sparse)
        residual = math.sqrt(max(np.vdot(x, x) for x in (move, sparse - before)) / projector.d)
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
    if not len(places):
        return matrix
    values = matrix.flat[places]
    given = np.abs(values)

    def log_pull(sizes: Floats) -> float:
        return math.log(weight) + (2 - r) * math.log(np.linalg.norm(sizes, r))

    def excess(guess: float) -> float:
        return guess - log_pull(_sizes_under(math.exp(guess), given, r))

    # The excess rises at least as fast as its argument, which brackets the root.
    high = log_pull(given) + 1e-6
    root = brentq(excess, high - 2 * excess(high), high, xtol=1e-9)
    matrix.flat[places] = np.sign(values) * _sizes_under(math.exp(root), given, r)
    return matrix


def _sizes_under(pull: float, given: Floats, r: float) -> Floats:
    # In u = y^(r - 1) the equation is convex, so Newton's steps fall to the root from above.
    power, exponent = np.minimum(given ** (r - 1), given / pull), 1 / (r - 1)
    for _ in range(_NEWTON_STEPS):
        slope = power ** (exponent - 1)
        power -= ((slope + pull) * power - given) / (exponent * slope + pull)
    return np.asarray(power**exponent)
