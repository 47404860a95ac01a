"""Trees by average linkage, as line segments that matplotlib and ggplot2 both draw."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from scipy.cluster.hierarchy import leaves_list, linkage

from gradspca._types import Floats, Indices

_MOST_SORTED = 300  # Turning the branches to bring like leaves together takes cubic time.


class Tree(NamedTuple):
    """Its leaves stand at the places 0, 1 and so on, in this `order`.

    Attributes:
        branches: A row for each straight line, from `place` and `height` to `to_place` and
            `to_height`.
    """

    order: Indices
    branches: pd.DataFrame


def tree_of(distances: Floats) -> Tree:
    """From the square matrix of distances between its leaves."""
    n, lines = len(distances), list[tuple[float, ...]]()
    order, merges = np.arange(n), np.zeros((0, 4))
    if n > 1:
        merges = linkage(distances[np.triu_indices(n, 1)], "average", "", n <= _MOST_SORTED)
        order = leaves_list(merges)
    nodes = [(float(place), 0.0) for place in np.argsort(order)]
    for first, second, height, _ in merges:
        left, right = nodes[int(first)], nodes[int(second)]
        lines += [(*left, left[0], height), (*right, right[0], height)]
        lines += [(left[0], height, right[0], height)]
        nodes.append(((left[0] + right[0]) / 2, height))
    columns = ["place", "height", "to_place", "to_height"]
    return Tree(order, pd.DataFrame(lines, columns=columns, dtype=float))


def branch_lines(branches: pd.DataFrame, is_upright: bool) -> LineCollection:
    """With the leaves along the horizontal axis if `is_upright`, and else along the vertical."""
    ends = branches.to_numpy().reshape(-1, 2, 2)
    ends = ends if is_upright else ends[:, :, ::-1]
    return LineCollection(list(ends), colors="#333333", linewidths=0.8, capstyle="projecting")
