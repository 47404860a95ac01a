"""Orthonormal columns without a negative entry, which are those with disjoint supports."""

import numpy as np
from scipy.linalg import qr

from gradspca._types import Floats

_MOST_ROTATIONS = 10
_MOST_POWER_STEPS = 1000
_SETTLED = 1e-12


def disjoint_basis(vectors: Floats) -> Floats:
    """Such columns near the span of some orthonormal ones, and exactly those if it has any.

    Rows of different supports are orthogonal, so pivoting picks one row of each. The rotation that
    turns those rows to the axes is then improved against its own rounding.
    """
    d = vectors.shape[1]
    anchors = qr(vectors.T, mode="r", pivoting=True, check_finite=False)[1][:d]
    basis, owners = np.zeros_like(vectors), np.full(len(vectors), -1)
    basis[anchors, np.arange(d)] = 1
    for _ in range(_MOST_ROTATIONS):
        left, _, right = np.linalg.svd(vectors.T @ basis)
        rotated = vectors @ (left @ right)
        before, owners = owners, rotated.argmax(axis=1)
        rounded = np.where(owners[:, None] == np.arange(d), rotated.clip(0), 0)
        lengths = np.linalg.norm(rounded, axis=0)
        if not lengths.all():
            break
        basis = rounded / lengths
        if np.array_equal(before, owners):
            break
    return basis


def nonnegative_axis(matrix: Floats, start: Floats) -> Floats:
    """A unit v >= 0 at which v'Mv has a local maximum, by projected power steps from `start`."""
    vector = start
    for _ in range(_MOST_POWER_STEPS):
        image = (matrix @ vector).clip(0)
        if not image.any():
            break
        before, vector = vector, image / np.linalg.norm(image)
        if np.abs(vector - before).max() <= _SETTLED:
            break
    return vector
