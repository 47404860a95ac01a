"""The Fantope: symmetric matrices with eigenvalues between 0 and 1 that sum to d."""

import numpy as np

from gradspca.linalg._arrays import Array, Floats, cast, like, namespace, to_host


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
