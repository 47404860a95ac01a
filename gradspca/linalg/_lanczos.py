"""Levels that no eigenvalue of a symmetric operator B exceeds.

The k-th Lanczos vector is p_k(B) x and has norm at most 1. So an eigenvector u whose eigenvalue is
above a level s, itself above the roots of p_k, has |u'x| <= 1 / p_k(s). Once p_k(s) is large, u can
exist only if the random start x was nearly orthogonal to it. Several independent starts make that
chance negligible, whatever B is.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh_tridiagonal

from gradspca.linalg._arrays import Array, Floats, like, namespace, to_host
from gradspca.linalg._eigen import Operator, column_norms, random_vectors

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
        self._basis = [self._normalised(random_vectors(rng, STARTS, known))[0]]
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
        current, last = self._basis[-1], np.zeros(STARTS)
        image = self._times(current)
        if self._couplings:
            last = self._couplings[-1]
            image -= self._basis[-2] * like(last, current)
        diagonal = namespace(current).einsum("ij,ij->j", current, image)
        following, coupling = self._normalised(image - current * diagonal)
        self._basis.append(following)
        self._diagonals.append(to_host(diagonal).astype(np.float64))
        self._couplings.append(coupling)
        # Each pivot of s I - T, over its coupling, is the ratio of successive p_k(s).
        self._pivots = self._levels - self._diagonals[-1] - last**2 / self._pivots
        self.refuted |= (self._pivots <= 0).any(axis=1)
        self._pivots[self.refuted] = 1
        self._log_growth += np.log(self._pivots / coupling)
        self._cleared |= self._log_growth >= self._log_needed

    def highest_vectors(self) -> Array:
        """Each chain's leading Ritz vector."""
        diagonals, couplings = np.array(self._diagonals).T, np.array(self._couplings)[:-1].T
        top = (len(self._diagonals) - 1,) * 2
        weights = [
            eigh_tridiagonal(diagonal, coupling, select="i", select_range=top)[1]
            for diagonal, coupling in zip(diagonals, couplings, strict=True)
        ]
        rows = like(np.hstack(weights), self._known)
        return sum(vectors * row for vectors, row in zip(self._basis[:-1], rows, strict=True))

    def _normalised(self, vectors: Array) -> tuple[Array, Floats]:
        vectors -= self._known @ (self._known.T @ vectors)
        norms = column_norms(vectors)
        # A chain that has exhausted its space is left with rounding error, which must stay small.
        norms = namespace(norms).where(norms > self._noise, norms, self._noise)
        return vectors / norms, to_host(norms).astype(np.float64)
