"""From an X in the Fantope that is nearly non-negative, to one that is.

Two points are made, and the better is taken.

Rounded: the projection on d vectors with disjoint supports, near the leading ones of X. It is the
optimum wherever that has rank d.

Lifted: X is cut into the connected pieces of its sparse copy. Each piece gains a term u u' with
u >= 0, which covers its negative entries and keeps it positive semidefinite. The pieces then share
the trace. This tends to the optimum whatever its rank.
"""

from typing import NamedTuple

import numpy as np

from gradspca._types import Array, Floats, Indices, Mask
from gradspca.linalg._arrays import like, to_host
from gradspca.linalg._connected import connected_parts
from gradspca.linalg._disjoint import disjoint_basis
from gradspca.linalg._threads import bands
from gradspca.solvers.default import _schedule as schedule


class _Piece(NamedTuple):
    """A factor of a non-negative matrix on some rows, whose largest eigenvalue is 1."""

    rows: Indices
    factor: Floats


def repaired(block: Array, lam: float, d: int, factor: Array, links: Mask) -> tuple[Floats, float]:
    """A float64 factor of a feasible X near `factor @ factor.T`, and its value on this block of S.

    The columns of the factor are orthogonal, the longest first. `links` marks the entries that the
    sparse copy of X has.
    """
    near = to_host(factor).astype(np.float64)
    rounded = disjoint_basis(near[:, :d] / np.linalg.norm(near[:, :d], axis=0))
    lifted = _shared_out(block, lam, d, _pieces(near, links))
    valued = ((option, float(_values(block, lam, option).sum())) for option in (rounded, lifted))
    return max(valued, key=lambda pair: pair[1])


def _values(block: Array, lam: float, factor: Floats) -> Floats:
    """What each column adds to the objective, which is linear where X is non-negative."""
    variances = (factor * to_host(block @ like(factor, block))).sum(axis=0)
    return np.asarray(variances - lam * factor.sum(axis=0) ** 2)


def _pieces(factor: Floats, links: Mask) -> list[_Piece]:
    linked = np.flatnonzero(links.sum(axis=1) > links.diagonal())
    pieces = []
    for part in connected_parts(links[linked][:, linked]):
        rows = linked[part]
        weights, rotation = np.linalg.eigh(factor[rows].T @ factor[rows])
        if weights[-1] > schedule.FAINTEST_PIECE:
            own = factor[rows] @ rotation[:, weights > schedule.FAINT_DIRECTION * weights[-1]]
            own = np.abs(own) if own.shape[1] == 1 else np.column_stack([own, _cover(own)])
            pieces.append(_Piece(rows, own / np.sqrt(np.linalg.eigvalsh(own.T @ own)[-1])))
    return pieces


def _cover(factor: Floats) -> Floats:
    """A small u >= 0 with X + u u' >= 0.

    From any positive u, the geometric mean of u_i and the largest -X_ij / u_j is one.
    """
    cover: Floats = np.linalg.norm(factor, axis=1)
    for _ in range(schedule.COVER_STEPS):
        scaled = (factor / -np.where(cover > 0, cover, np.inf)[:, None]).T
        parts = [(factor[band] @ scaled).max(axis=1) for band in bands(len(factor), len(factor))]
        cover = np.sqrt(cover * np.concatenate(parts).clip(0))
    return cover


def _shared_out(block: Array, lam: float, d: int, pieces: list[_Piece]) -> Floats:
    """The pieces and single features, by their value for each unit of trace, up to a trace of d."""
    variances, is_free = to_host(block.diagonal()), np.ones(len(block), bool)
    for piece in pieces:
        is_free[piece.rows] = False
    by_variance = np.argsort(-variances, kind="stable")
    singles = by_variance[is_free[by_variance]][:d]
    pieces = pieces + [_Piece(row, np.ones((1, 1))) for row in singles[:, None]]
    owners = np.repeat(np.arange(len(pieces)), [piece.factor.shape[1] for piece in pieces])
    factor = np.zeros((len(block), len(owners)))
    for number, piece in enumerate(pieces):
        factor[np.ix_(piece.rows, owners == number)] = piece.factor
    traces = np.bincount(owners, (factor**2).sum(axis=0))
    order = np.argsort(-np.bincount(owners, _values(block, lam, factor)) / traces, kind="stable")
    left = np.empty(len(pieces))
    left[order] = d - (np.cumsum(traces[order]) - traces[order])
    shares = np.where(left > schedule.FAINTEST_TRACE, np.minimum(left / traces, 1), 0)[owners]
    factor = (factor * np.sqrt(shares))[:, shares > 0]
    return _filled(factor, d, by_variance[: schedule.FILLERS_PER_COMPONENT * d])


def _filled(factor: Floats, d: int, rows: Indices) -> Floats:
    """X mixed with the identity on these rows, if it lacks trace. No eigenvalue then exceeds 1."""
    trace = float((factor**2).sum())
    if d - trace <= schedule.FAINTEST_TRACE:
        return factor
    share, identity = (d - trace) / (len(rows) - trace), np.zeros((len(factor), len(rows)))
    identity[rows, np.arange(len(rows))] = 1
    return np.hstack([np.sqrt(1 - share) * factor, np.sqrt(share) * identity])
