"""The few largest entries of each row of a matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradspca.linalg._arrays import Array, Indices, device_of, to_host

_GROUPS_PER_ENTRY = 6


def largest_in_rows(matrix: Array, count: int) -> tuple[Indices, NDArray[Any]]:
    """Their columns and their values, on the host and in no order."""
    if device_of(matrix) is not None:
        values, columns = matrix.topk(count, dim=1, sorted=False)
        return to_host(columns), to_host(values)
    (height, width), groups = matrix.shape, _GROUPS_PER_ENTRY * count
    if width < 4 * groups:
        columns = np.argpartition(matrix, -count, axis=1)[:, -count:]
        return columns, np.take_along_axis(matrix, columns, axis=1)
    # The largest entries lie in the groups with the largest peaks, which one fast pass finds.
    depth = width // groups
    peaks = matrix[:, : depth * groups].reshape(height, depth, groups).max(axis=1)
    floors = np.partition(peaks, -count, axis=1)[:, -count, None]
    places = np.flatnonzero(matrix >= floors)
    rows, columns = np.divmod(places, width)
    starts = np.searchsorted(rows, np.arange(height))
    ranks = np.arange(len(rows)) - starts[rows]
    packed = np.full((height, ranks.max() + 1), -np.inf, matrix.dtype)
    packed[rows, ranks] = matrix[rows, columns]
    best = np.argpartition(packed, -count, axis=1)[:, -count:]
    return columns[starts[:, None] + best], np.take_along_axis(packed, best, axis=1)
