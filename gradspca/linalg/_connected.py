"""The connected parts of a dense graph."""

import numpy as np

from gradspca._types import Indices, Mask


def connected_parts(links: Mask) -> list[Indices]:
    """Their nodes, in order. SciPy is several times slower, as it makes `links` sparse first."""
    parts, is_left = [], np.ones(len(links), bool)
    while is_left.any():
        found = [np.argmax(is_left, keepdims=True)]
        while len(found[-1]):
            is_left[found[-1]] = False
            found.append(np.flatnonzero(links[found[-1]].any(axis=0) & is_left))
        parts.append(np.sort(np.concatenate(found)))
    return parts
