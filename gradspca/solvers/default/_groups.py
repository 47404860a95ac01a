"""Groups of features with no entry of S above lam between them.

Some optimal X is zero between such groups, where U = S is a dual optimum. So the steps can skip
those entries, and the groups share only the level at which the projection cuts their eigenvalues.
"""

from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from gradspca.linalg._arrays import Indices, index_for, submatrix, to_host, zeros
from gradspca.linalg._connected import connected_parts
from gradspca.linalg._threads import each_band
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._splitting import Splitting


def joined_parts(links: NDArray[np.bool_], smallest: int) -> list[Indices]:
    """The connected parts, the largest first, with small ones joined up to this size."""
    parts = sorted(connected_parts(links), key=len, reverse=True)
    order, ends = np.concatenate(parts), [0]
    for end in accumulate(map(len, parts)):
        if end - ends[-1] >= smallest and end < len(order):
            ends.append(end)
    return np.split(order, ends[1:])


def separated(old: Splitting) -> tuple[Indices, Splitting]:
    """An order of the features by group, and the iterates in that order."""
    links = np.concatenate(
        each_band(lambda band: to_host(old.box.sizes(old.block[band]) > old.lam), old.block)
    )
    parts = joined_parts(links, schedule.SMALLEST_GROUP)
    if len(parts[0]) >= schedule.WHOLE_SHARE * len(links):
        return np.arange(len(links)), old
    order, ends = np.concatenate(parts), accumulate(map(len, parts), initial=0)
    groups = tuple(slice(start, stop) for start, stop in pairwise(ends))
    block = submatrix(old.block, order, order)
    sparse, dual = zeros(block.shape, block), block * 1
    for group in groups:
        sparse[group, group] = submatrix(old.sparse, order[group], order[group])
        dual[group, group] = submatrix(old.dual, order[group], order[group])
    new = old.moved(block, sparse, dual, old.projector.vectors[index_for(order, block)])
    new.groups = groups
    return order, new
