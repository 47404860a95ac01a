"""The blocks into which X falls, read from an iterate that is not yet exactly zero between them."""

import math

import numpy as np

from gradspca.linalg._arrays import Floats, Indices, submatrix, to_host
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._groups import joined_parts
from gradspca.solvers.default._working_set import WorkingSet


def blocks_of(working: WorkingSet, support: Indices, loss: float) -> list[tuple[Indices, float]]:
    """The members of each and its trace, the largest last. Parting them costs at most `loss`."""
    splitting, d = working.splitting, working.problem.d
    if splitting.box.nonnegative or len(support) < 2 * schedule.SMALLEST_PART:
        return [(support, d)]
    slack = submatrix(splitting.block, support, support)
    slack -= submatrix(splitting.dual, support, support)
    gains = to_host(slack * submatrix(splitting.sparse, support, support)) / splitting.rho
    parts = [support[part] for part in _cut(gains, loss)]
    squares = to_host(splitting.factor).astype(np.float64) ** 2
    shares = np.array([squares[part].sum(axis=0) for part in parts])
    # A vector's faint traces in other blocks are the solver's noise.
    shares[shares < schedule.FAINT_SHARE * shares.max(axis=0)] = 0
    traces = shares @ (squares.sum(axis=0) / np.maximum(shares.sum(axis=0), math.ulp(1)))
    traces *= d / traces.sum()
    if any(trace > len(part) - 1 for part, trace in zip(parts, traces, strict=True)):
        return [(support, d)]
    return [(part, float(trace)) for part, trace in zip(parts, traces, strict=True) if trace][::-1]


def _cut(gains: Floats, loss: float) -> list[Indices]:
    """The finest of a few partitions between whose parts the entries gain at most `loss`."""
    np.fill_diagonal(gains, 0)
    best = gains.max(axis=1, keepdims=True).clip(np.finfo(gains.dtype).tiny)
    for share in schedule.LINK_SHARES:
        # Each feature keeps its best entry, however faint.
        links = gains >= np.minimum(best, share * loss)
        parts = joined_parts(links | links.T, schedule.SMALLEST_PART)
        within = sum(gains[np.ix_(part, part)].sum(dtype=np.float64) for part in parts)
        if gains.sum(dtype=np.float64) - within <= loss:
            return parts
    return [np.arange(len(gains))]
