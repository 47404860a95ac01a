"""Levels that no eigenvalue of a symmetric operator B exceeds.

The k-th Lanczos vector is p_k(B) x and has norm at most 1. So an eigenvector u whose eigenvalue is
above a level s, itself above the roots of p_k, has |u'x| <= 1 / p_k(s). Once p_k(s) is large, u can
exist only if the random start x was nearly orthogonal to it. Several independent starts make that
chance negligible, whatever B is.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh_tridiagonal

from gradspca.linalg._arrays import Array, Floats, like, namespace, to_host
from gradspca.linalg._eigen import Operator, column_norms, outside_of, random_vectors

FAILURE_CHANCE = 1e-9
STARTS = 8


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
    def proved(self) -> NDArray[np.bool_]:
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
