"""The Fantope: symmetric matrices with eigenvalues between 0 and 1 that sum to d."""

import math
import sys
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import TypeAlias

import numpy as np

from gradspca._types import Array, Floats
from gradspca.linalg._arrays import cast, like, namespace, precision_of, to_host
from gradspca.linalg._eigen import (
    Operator,
    Ritz,
    eigenpairs,
    extension,
    krylov,
    outside_of,
    power_steps,
    random_vectors,
)
from gradspca.linalg._threads import product
from gradspca.linalg._tiled import TiledMatrix

Spectrum: TypeAlias = Callable[[Floats, float], Floats]

_EXACT_SIZE = 40  # Up to here a full decomposition costs less than following a few pairs.
_FEWEST_SPARE, _USUAL_SPARE = 3, 6
_SPARE_SHARE = 0.2  # Of the rank, on top of those: the higher it is, the more crowded the values.
# Values within this share of the spectrum below the cut are a crowd, from which the vectors part
# slowly. So many of them are followed too. Below the second share, one power step cannot keep up.
_CROWDED, _MOST_CROWD, _SLUGGISH = 0.03, 40, 0.04
_MOST_SEEDS, _SEARCH_DEPTH = 24, 3
_MIXED_SEEDS = 8  # Random mixtures of the vectors' images stand for them all.
_APART = 0.1  # The squared sine of an angle.
# As shares of the way up the unwanted spectrum: Chebyshev's roots for one step and for two, lowered
# since the spectrum's lower end is only estimated.
_ONE_SHIFT, _TWO_SHIFTS = (0.25,), (0.0, 0.82)


def capped_simplex(values: Floats, d: float) -> Floats:
    """The projection's eigenvalues: `clip(values - t, 0, 1)`, with t such that they sum to d."""
    if len(values) == d:
        return np.ones(len(values))
    return np.minimum(np.maximum(values - capped_simplex_shift(values, d), 0.0), 1.0)


def capped_simplex_shift(values: Floats, d: float) -> float:
    """That t."""
    ascending = np.sort(values)
    tail_sums = np.concatenate([np.cumsum(ascending[::-1])[::-1], [0.0]])
    knots = np.sort(np.concatenate([ascending - 1, ascending]))
    positive, capped = np.searchsorted(ascending, knots), np.searchsorted(ascending, knots + 1)
    sums = tail_sums[positive] - tail_sums[capped] - (capped - positive) * knots
    sums += len(values) - capped
    return float(np.interp(-d, -sums, knots))


def feasible_factor(factor: Array, d: int) -> Array:
    """A float64 factor of the Fantope's nearest point to `factor @ factor.T`, in the same range."""
    xp = namespace(factor)
    factor = cast(factor, np.float64)
    values, vectors = xp.linalg.eigh(factor.T @ factor)
    values = to_host(values)
    # Directions this faint have lost their digits in the Gram matrix.
    first = min(int(np.searchsorted(values, 1e-10)), len(values) - d)
    weights = capped_simplex(values[first:], d)
    first += int(np.count_nonzero(weights == 0))
    stretch = np.sqrt(weights[weights > 0] / values[first:])
    return xp.flip(factor @ (vectors[:, first:] * like(stretch, factor)), axis=1)


class Projector:
    """Follows the eigenvectors that the projection needs, and a few spare ones below them.

    The result is always in the Fantope. It is the nearest point only as far as the vectors have
    caught up with the matrix, which they do as an iteration settles.

    Attributes:
        d: The trace, which need not be whole.
        vectors: Orthonormal columns, the leading ones first.
        weights: Their eigenvalues in the last projection.
        rank: How many of those are not zero.
        fewest: The fewest vectors to follow.
        most: The most vectors to follow, which then caps the rank.
    """

    def __init__(
        self, d: float, vectors: Array, rng: np.random.Generator, spectrum: Spectrum | None = None
    ) -> None:
        """A `spectrum` maps the eigenvalues and the scale to other weights than the Fantope's."""
        self.d, self.vectors, self.rng, self.rank = d, vectors, rng, math.ceil(d)
        self.weights, self.fewest, self.most = np.ones(self.rank), 0, sys.maxsize
        self._spectrum = spectrum or (lambda values, _: capped_simplex(values, d))
        self._lowest = self._last_value = 0.0
        self._clearance = 1.0  # Of the spare values below the cut, as a share of the spectrum.

    @property
    def leading(self) -> Array:
        """The vectors that the last projection used."""
        # NumPy multiplies a single column without BLAS, seven times slower than two.
        return self.vectors[:, : max(self.rank, 2)]

    def moved(self, vectors: Array) -> "Projector":
        """One that goes on from these vectors, on a related matrix."""
        other = copy(self)
        other.vectors = vectors
        return other

    def widen(self, candidates: Array) -> None:
        """Also follow the candidates' directions that are far from the vectors."""
        xp, vectors = namespace(candidates), self.vectors
        fresh = outside_of(vectors, cast(candidates, precision_of(vectors)))
        apart = eigenpairs(fresh.T @ fresh, fresh.shape[1])
        count = int(np.count_nonzero(apart.values > _APART))
        if count:
            added = extension(vectors, fresh @ apart.vectors[:, :count])
            self.vectors = xp.concat([vectors, added], axis=1)

    def restart(self, matrix: Array, scale: float) -> Array:
        """A factor of the projection of `matrix / scale`, after a fresh look for its vectors."""
        has_room = self.vectors.shape[1] < min(self.rank + _MOST_CROWD, self.most)
        extra = _MOST_SEEDS if has_room and self._clearance < _CROWDED / 2 else 4
        return self._factor(matrix, scale, self._search(matrix, self.vectors, extra))

    def follow(self, matrix: Array, scale: float, images: Array, hurries: bool = False) -> Array:
        """The same after a small change, given `images = matrix @ vectors`.

        If it `hurries` and needs to, a second product makes the vectors catch up far sooner.
        """
        if len(matrix) <= max(_EXACT_SIZE, 1.25 * self.vectors.shape[1]):
            dense = matrix.dense() if isinstance(matrix, TiledMatrix) else matrix
            return self._factor(matrix, scale, eigenpairs(dense, len(matrix)))
        shares = _TWO_SHIFTS if hurries and self._clearance < _SLUGGISH else _ONE_SHIFT
        shifts = [self._lowest + share * (self._last_value - self._lowest) for share in shares]
        ritz = power_steps(_times(matrix), self.vectors, images, shifts)
        self._lowest = min(self._lowest, ritz.lowest)
        return self._factor(matrix, scale, ritz)

    def _search(self, matrix: Array, vectors: Array, extra: int) -> Ritz:
        times, count = _times(matrix), vectors.shape[1] + extra
        seeds = images = times(vectors)
        if images.shape[1] > _MIXED_SEEDS:
            # Mixed so that the vectors' signs, which rounding decides, play no part.
            seeds = images @ (vectors.T @ random_vectors(self.rng, _MIXED_SEEDS, vectors))
        seeds = namespace(vectors).concat([seeds, random_vectors(self.rng, extra, vectors)], axis=1)
        ritz = krylov(times, vectors, images, seeds, _SEARCH_DEPTH, count)[0]
        self._lowest = ritz.lowest
        return ritz

    def _factor(self, matrix: Array, scale: float, ritz: Ritz) -> Array:
        while True:
            self.weights = weights = self._spectrum(ritz.values / scale, scale)
            self.rank = rank = int(np.count_nonzero(weights > 1e-9))
            least = int(rank * (1 + _SPARE_SHARE / 3)) + _FEWEST_SPARE
            usual = min(int(rank * (1 + _SPARE_SHARE)) + _USUAL_SPARE, self.most)
            if len(weights) >= min(least, self.most, len(matrix)):
                break
            ritz = self._search(matrix, ritz.vectors, max(4, usual - len(weights)))
        self._keep(ritz, usual, ritz.values[rank - 1] - scale * weights[rank - 1])
        leading = self.leading
        return leading * like(np.sqrt(weights[: leading.shape[1]]), leading)

    def _keep(self, ritz: Ritz, usual: int, cut: float) -> None:
        """Drop spare vectors if there are well over the usual number, and over the crowd."""
        kept, span = len(ritz.values), max(cut - self._lowest, np.finfo(float).tiny)
        crowd = int(np.count_nonzero(ritz.values > cut - _CROWDED * span)) + 1
        usual = min(max(usual, min(crowd, self.rank + _MOST_CROWD), self.fewest), self.most)
        if kept > 1.05 * usual + _FEWEST_SPARE:
            kept = max(usual, self.rank, math.ceil(self.d))
        self.vectors, self._last_value = ritz.vectors[:, :kept], float(ritz.values[kept - 1])
        self._lowest = min(self._lowest, self._last_value)
        # The last vectors may be fresh, and their values far too low.
        typical = ritz.values[min((self.rank + kept) // 2, kept - 1)]
        self._clearance = (cut - typical) / max(cut - self._lowest, np.finfo(float).tiny)


def _times(matrix: Array) -> Operator:
    return matrix.__matmul__ if isinstance(matrix, TiledMatrix) else partial(product, matrix)
