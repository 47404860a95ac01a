"""An upper bound on the sum of the d largest eigenvalues of a symmetric operator M.

Split the space into Ritz vectors V and the rest, so that M = [[H, R'], [R, B]]. For any c > 0,

    M <= [[H + R'R / c, 0], [0, B + c I]].

H and R are known, so a level above the eigenvalues of B gives a bound, however rough V is.

The roundings of equal entries add up rather than cancel, and their worst case in float32 would be
most of the allowed gap. So H and R are computed in float64. The level is found in float32 only if
the spectrum leaves room to raise it by that worst case.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gradspca.linalg._arrays import (
    Array,
    Floats,
    Precision,
    cast,
    index_for,
    like,
    precision_of,
    roundoff,
    to_host,
)
from gradspca.linalg._eigen import Operator, Ritz, column_norms, eigenpairs, orthonormal_in_order
from gradspca.linalg._lanczos import STARTS, LevelTest

_EXACT_SIZE = 100
_FEWEST_STEPS, _MOST_STEPS = 25, 400  # Even when late: fewer leave a bound of no use.
_LEAST_ROUNDING = 1e-13
_SPARE_ROOM = 0.05  # Of the way from the d-th Ritz value to the last.
_LEVELS = 160  # On each side of the d-th Ritz value.


class Ceiling(NamedTuple):
    """The bound and, if it missed its aim, directions that the Ritz vectors may have overlooked."""

    bound: float
    overlooked: Array | None


def rounding_allowance(ritz: Ritz, precision: Precision = np.float64) -> float:
    """What two products do to one eigenvalue if all roundings in their sums go one way."""
    norm = max(abs(ritz.values[0]), abs(ritz.lowest), np.finfo(np.float32).eps)
    share = 2 * len(ritz.vectors) * roundoff(precision)
    return float(max(share, _LEAST_ROUNDING) * norm)


def prove_ceiling(
    times: Operator,
    ritz: Ritz,
    d: int,
    aim: float | None,
    rng: np.random.Generator,
    is_late: Callable[[], bool] = lambda: False,
    is_patient: bool = True,
) -> Ceiling:
    """Bound the sum. It stops once `aim` is met or out of reach, and without one does its best.

    `times` must keep the precision of the vectors that it is given. If `is_patient`, a failure is
    followed by a much longer attempt with only the good vectors. `is_late` is asked at every step,
    and then any bound will do.
    """
    size, rounding = len(ritz.vectors), rounding_allowance(ritz)
    vectors = cast(ritz.vectors, np.float64)
    if size <= max(_EXACT_SIZE, vectors.shape[1] + STARTS):
        exact = eigenpairs(times(like(np.eye(size), vectors)), d)
        return Ceiling(float(exact.values.sum() + 4 * d * rounding), exact.vectors)
    known = orthonormal_in_order(vectors)
    images, level = times(known), float(ritz.values[d - 1])
    precision = precision_of(ritz.vectors)
    if is_patient or rounding_allowance(ritz, precision) > _SPARE_ROOM * (level - ritz.values[-1]):
        precision = np.float64
    margin = rounding_allowance(ritz, precision)

    def attempt(known: Array, images: Array) -> Ceiling:
        levels, bounds = _bounds_by_level(known, images, d, level, rounding)
        test = LevelTest(times, cast(known, precision), levels - margin, margin, rng)
        return _run(test, bounds, aim, d * rounding, is_late)

    first = attempt(known, images)
    if first.overlooked is None or aim is None or not is_patient or is_late():
        return first
    # Amid a crowd of eigenvalues a rough vector costs its whole residual, and within B nothing.
    share = (aim - ritz.values[:d].sum()) / (2 * d)
    norms = to_host(column_norms(images - known * like(ritz.values, known)))
    kept = np.flatnonzero((norms < share) | (ritz.values > level + share))
    if len(kept) == len(norms):
        return first
    columns = index_for(kept, known)
    second = attempt(known[:, columns], images[:, columns])
    return second._replace(bound=min(first.bound, second.bound))


def _run(
    test: LevelTest, bounds: Floats, aim: float | None, noise: float, is_late: Callable[[], bool]
) -> Ceiling:
    for step in range(_MOST_STEPS):
        test.step()
        bound = float(bounds[test.proved].min(initial=np.inf))
        hope = float(bounds[~test.refuted].min(initial=np.inf))
        if bound <= (hope + noise if aim is None else aim):
            return Ceiling(bound, None)
        if is_late() and step >= _FEWEST_STEPS and bound < np.inf:
            return Ceiling(bound, None)
        if aim is not None and hope > aim:
            break
    return Ceiling(bound, None if aim is None else test.highest_vectors())


def _bounds_by_level(
    known: Array, images: Array, d: int, centre: float, rounding: float
) -> tuple[Floats, Floats]:
    """Levels for B, dense near the centre, and the bound that each would give."""
    inner = known.T @ images
    residuals = images - known @ inner
    inner, spill = to_host(inner), to_host(residuals.T @ residuals)
    # No entry of S - U exceeds 2 if |U| <= lam, so the highest level is above every eigenvalue.
    # A U without a lower limit could pass it, which would only leave the bound infinite.
    offsets = np.geomspace(rounding, 8 * len(known), _LEVELS)
    levels = centre + np.concatenate([-offsets[::-1], offsets])
    widths = offsets[::4, None]
    lifted = np.linalg.eigvalsh(inner + spill / widths[:, :, None])
    lifted = np.pad(lifted, ((0, 0), (d, 0)), constant_values=-np.inf)[:, -d:]
    sums = np.maximum(lifted, levels[:, None, None] + widths).sum(axis=2)
    return levels, sums.min(axis=1) + d * rounding
