"""Ordinary online PCA methods to compare with. Each takes centred samples one at a time."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


def first_pairs(samples: Matrix, d: int) -> tuple[Matrix, Matrix]:
    """PCA of the first few samples: the variances and the axes."""
    _, singular, axes = np.linalg.svd(samples, full_matrices=False)
    return singular[:d] ** 2 / len(samples), axes[:d].T


def oja(samples: Matrix, d: int, first: int, rate: float = 1.0) -> Matrix:
    """Oja's rule, with the step rate / t."""
    axes = first_pairs(samples[:first], d)[1]
    for t, sample in enumerate(samples[first:], first + 1):
        axes = np.linalg.qr(axes + rate / t * np.outer(sample, sample @ axes)).Q
    return axes


def incremental(samples: Matrix, d: int, first: int) -> Matrix:
    """Incremental PCA: the best rank-d summary of the last summary and the new sample."""
    variances, axes = first_pairs(samples[:first], d)
    root = axes * np.sqrt(first * variances)
    for sample in samples[first:]:
        axes, singular, _ = np.linalg.svd(np.column_stack([root, sample]), full_matrices=False)
        root = axes[:, :d] * singular[:d]
    return axes[:, :d]


def ccipca(samples: Matrix, d: int, first: int, amnesia: float = 2.0) -> Matrix:
    """Candid covariance-free incremental PCA."""
    variances, axes = first_pairs(samples[:first], d)
    vectors = (axes * variances).T
    for t, sample in enumerate(samples[first:], first + 1):
        for vector in vectors:
            reach = sample @ vector / np.linalg.norm(vector)
            vector += (1 + amnesia) / t * (reach * sample - vector)
            sample = sample - (sample @ vector) * vector / (vector @ vector)
    return np.asarray(np.linalg.qr(vectors.T).Q)


BASELINES: dict[str, Callable[[Matrix, int, int], Matrix]] = {
    "Oja": oja,
    "incremental PCA": incremental,
    "CCIPCA": ccipca,
}
