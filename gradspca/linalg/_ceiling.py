"""An upper bound on the sum of the d largest eigenvalues of a symmetric operator M.

Split the space into Ritz vectors V and the rest, so that M = [[H, R'], [R, B]]. For any c > 0,

    M <= [[H + R'R / c, 0], [0, B + c I]].

H and R are known, so a level above the eigenvalues of B gives a bound, however rough V is.

The roundings of equal entries add up rather than cancel, and their worst case in float32 would be
most of the allowed gap. So H and R are computed in float64. The level is found in float32 only if
the spectrum leaves room to raise it by that worst case.

The k-th Lanczos vector is p_k(B) x and has norm at most 1. So an eigenvector u whose eigenvalue is
above a level s, itself above the roots of p_k, has |u'x| <= 1 / p_k(s). Once p_k(s) is large, u can
exist only if the random start x was nearly orthogonal to it. Several independent starts make that
chance negligible, whatever B is.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh_tridiagonal

from gradspca._types import Array, Floats, Mask, Precision
from gradspca.linalg._arrays import (
    cast,
    index_for,
    like,
    namespace,
    precision_of,
    roundoff,
    to_host,
)
from gradspca.linalg._eigen import (
    Operator,
    Ritz,
    column_norms,
    eigenpairs,
    orthonormal_in_order,
    outside_of,
    random_vectors,
)

_EXACT_SIZE = 100
_FEWEST_STEPS, _MOST_STEPS = 25, 400  # Even when late: fewer leave a bound of no use.
_LEAST_ROUNDING = 1e-13
_SPARE_ROOM = 0.2  # Of the way from the d-th Ritz value to the last.
_WIDEST = 3  # Times the spectrum that has been seen below the d-th Ritz value.
_LEVELS = 160  # On each side of the d-th Ritz value.
FAILURE_CHANCE = 1e-9
STARTS = 8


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
        levels, bounds = _bounds_by_level(known, images, ritz, d, aim)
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
    test: "LevelTest", bounds: Floats, aim: float | None, noise: float, is_late: Callable[[], bool]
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
    known: Array, images: Array, ritz: Ritz, d: int, aim: float | None
) -> tuple[Floats, Floats]:
    """Levels for B, dense near the d-th Ritz value, and the bound that each would give."""
    centre, rounding = float(ritz.values[d - 1]), rounding_allowance(ritz)
    inner = known.T @ images
    residuals = images - known @ inner
    inner, spill = to_host(inner), to_host(residuals.T @ residuals)
    # No entry of S - U exceeds 2 if |U| <= lam, so the highest level is above every eigenvalue.
    # A U without a lower limit could pass it, which would only leave the bound infinite.
    offsets = np.geomspace(rounding, 8 * len(known), _LEVELS)
    levels = centre + np.concatenate([-offsets[::-1], offsets])
    widths, bounds = offsets[::4][::-1], np.full(len(levels), np.inf)
    if aim is not None:
        # Each c costs a decomposition. Too wide a one lifts B past the aim, and too narrow a one H.
        widths = widths[widths <= max(_WIDEST * (centre - ritz.lowest), widths[-1])]
    for width in widths:
        lifted = np.pad(np.linalg.eigvalsh(inner + spill / width), (d, 0), constant_values=-np.inf)
        bounds = np.minimum(bounds, np.maximum(lifted[-d:], levels[:, None] + width).sum(axis=1))
        if aim is not None and lifted[-d:].sum() > aim:
            break
    return levels, bounds + d * rounding


class LevelTest:
    """Lanczos chains on an operator, away from some orthonormal `known` vectors.

    Attributes:
        refuted: For each level, whether an eigenvalue at or above it has shown itself.
    """

    def __init__(
        self, times: Operator, known: Array, levels: Floats, noise: float, rng: np.random.Generator
    ) -> None:
        self._times, self._known, self._levels, self._noise = times, known, levels[:, None], noise
        self._start = _normalised(random_vectors(rng, STARTS, known), known, noise)[0]
        self._steps = _chains(times, known, self._start, noise)
        self._diagonals: list[Floats] = []
        self._couplings: list[Floats] = []
        self._pivots = np.ones((len(levels), STARTS))
        self._log_growth = np.zeros((len(levels), STARTS))
        self._cleared = np.zeros((len(levels), STARTS), bool)
        # A random unit vector has |u'x| < g with a chance below g sqrt(2 size / pi).
        self._log_needed = np.log(2 * len(known) / np.pi) / 2 - np.log(FAILURE_CHANCE) / STARTS
        self.refuted = np.zeros(len(levels), bool)

    @property
    def proved(self) -> Mask:
        """For each level, whether every eigenvalue is below it."""
        return np.asarray(self._cleared.all(axis=1) & ~self.refuted)

    def step(self) -> None:
        """Lengthen every chain by one."""
        last = self._couplings[-1] if self._couplings else np.zeros(STARTS)
        _, diagonal, coupling = next(self._steps)
        self._diagonals.append(diagonal)
        self._couplings.append(coupling)
        # Each pivot of s I - T, over its coupling, is the ratio of successive p_k(s).
        self._pivots = self._levels - self._diagonals[-1] - last**2 / self._pivots
        self.refuted |= (self._pivots <= 0).any(axis=1)
        self._pivots[self.refuted] = 1
        self._log_growth += np.log(self._pivots / coupling)
        self._cleared |= self._log_growth >= self._log_needed

    def highest_vectors(self) -> Array:
        """Each chain's leading Ritz vector. They run again, being too large to keep."""
        diagonals, couplings = np.array(self._diagonals).T, np.array(self._couplings)[:-1].T
        top = (len(self._diagonals) - 1,) * 2
        weights = [
            eigh_tridiagonal(diagonal, coupling, select="i", select_range=top)[1]
            for diagonal, coupling in zip(diagonals, couplings, strict=True)
        ]
        rows = like(np.hstack(weights), self._known)
        steps = _chains(self._times, self._known, self._start, self._noise)
        return sum(step[0] * row for row, step in zip(rows, steps, strict=False))


def _chains(
    times: Operator, known: Array, start: Array, noise: float
) -> Iterator[tuple[Array, Floats, Floats]]:
    """Each Lanczos vector, its entry on the diagonal of T, and its coupling to the next."""
    before, current, coupling = start, start, np.zeros(STARTS)
    while True:
        image = times(current)
        image -= before * like(coupling, current)
        diagonal = namespace(current).einsum("ij,ij->j", current, image)
        following, coupling = _normalised(image - current * diagonal, known, noise)
        yield current, to_host(diagonal).astype(np.float64), coupling
        before, current = current, following


def _normalised(vectors: Array, known: Array, noise: float) -> tuple[Array, Floats]:
    vectors = outside_of(known, vectors)
    norms = column_norms(vectors)
    # A chain that has exhausted its space is left with rounding error, which must stay small.
    norms = namespace(norms).where(norms > noise, norms, noise)
    return vectors / norms, to_host(norms).astype(np.float64)
