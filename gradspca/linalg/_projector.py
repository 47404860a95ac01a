"""Projection onto the Fantope of a matrix that changes a little at a time."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from gradspca.linalg._arrays import Array, Floats, cast, like, namespace, precision_of
from gradspca.linalg._eigen import Ritz, eigenpairs, extension, krylov, power_step, random_vectors
from gradspca.linalg._fantope import capped_simplex
from gradspca.linalg._threads import product
from gradspca.linalg._tiled import TiledMatrix

Spectrum: TypeAlias = Callable[[Floats, float], Floats]

_EXACT_SIZE = 40  # Up to here a full decomposition costs less than following a few pairs.
_FEWEST_SPARE = 3
_USUAL_SPARE = 6
_APART = 0.1  # The squared sine of an angle.


class Projector:
    """Follows the eigenvectors that the projection needs, and a few spare ones below them.

    The result is always in the Fantope. It is the nearest point only as far as the vectors have
    caught up with the matrix, which they do as an iteration settles.

    Attributes:
        vectors: Orthonormal columns, the leading ones first.
        weights: Their eigenvalues in the last projection.
        rank: How many of those are not zero.
    """

    def __init__(
        self, d: int, vectors: Array, rng: np.random.Generator, spectrum: Spectrum | None = None
    ) -> None:
        """A `spectrum` maps the eigenvalues and the scale to other weights than the Fantope's."""
        self.d, self.vectors, self.rng, self.rank = d, vectors, rng, d
        self.weights, self._spectrum = np.ones(d), spectrum or (lambda w, _: capped_simplex(w, d))
        self._lowest = self._last_value = 0.0

    @property
    def leading(self) -> Array:
        """The vectors that the last projection used."""
        # NumPy multiplies a single column without BLAS, seven times slower than two.
        return self.vectors[:, : max(self.rank, 2)]

    def widen(self, candidates: Array) -> None:
        """Also follow the candidates' directions that are far from the vectors."""
        xp, vectors = namespace(candidates), self.vectors
        fresh = cast(candidates, precision_of(vectors))
        fresh = fresh - vectors @ (vectors.T @ fresh)
        apart = eigenpairs(fresh.T @ fresh, fresh.shape[1])
        count = int(np.count_nonzero(apart.values > _APART))
        if count:
            added = extension(vectors, fresh @ apart.vectors[:, :count])
            self.vectors = xp.concat([vectors, added], axis=1)

    def restart(self, matrix: Array, scale: float) -> Array:
        """A factor of the projection of `matrix / scale`, after a fresh look for its vectors."""
        return self._factor(matrix, scale, self._search(matrix, self.vectors, 4))

    def follow(self, matrix: Array, scale: float, images: Array) -> Array:
        """The same after a small change, given `images = matrix @ vectors`."""
        if len(matrix) <= max(_EXACT_SIZE, 2 * self.vectors.shape[1]):
            dense = matrix.dense() if isinstance(matrix, TiledMatrix) else matrix
            return self._factor(matrix, scale, eigenpairs(dense, len(matrix)))
        # Half-way up the unwanted spectrum is fastest, but its lower end is only estimated.
        ritz = power_step(self.vectors, images, 0.75 * self._lowest + 0.25 * self._last_value)
        self._lowest = min(self._lowest, ritz.lowest)
        return self._factor(matrix, scale, ritz)

    def _search(self, matrix: Array, vectors: Array, extra: int) -> Ritz:
        def times(block: Array) -> Array:
            return matrix @ block if isinstance(matrix, TiledMatrix) else product(matrix, block)

        images, count = times(vectors), vectors.shape[1] + extra
        seeds = namespace(vectors).concat(
            [images, random_vectors(self.rng, extra, vectors)], axis=1
        )
        ritz = krylov(times, vectors, images, seeds, 2, count)[0]
        self._lowest = ritz.lowest
        return ritz

    def _factor(self, matrix: Array, scale: float, ritz: Ritz) -> Array:
        while True:
            self.weights = weights = self._spectrum(ritz.values / scale, scale)
            self.rank = rank = int(np.count_nonzero(weights > 1e-9))
            if rank + _FEWEST_SPARE <= len(weights) or len(weights) == len(matrix):
                break
            ritz = self._search(matrix, ritz.vectors, max(4, rank // 3))
        kept = len(weights)
        if kept > 1.2 * rank + _USUAL_SPARE + _FEWEST_SPARE:
            kept = max(rank + _USUAL_SPARE, self.d)
        self.vectors, self._last_value = ritz.vectors[:, :kept], float(ritz.values[kept - 1])
        self._lowest = min(self._lowest, self._last_value)
        leading = self.leading
        return leading * like(np.sqrt(weights[: leading.shape[1]]), leading)
