"""S - U on all features, for a dual point built around the one on the working set.

Inside the set U is the solver's. Outside it is clip(S, lam), which leaves G. On the border between
them it is chosen to keep the solver's eigenvectors V nearly eigenvectors of the whole, in the rows
where G would not. V includes the spare vectors, which the border would otherwise lift to the top.
"""

import numpy as np

from gradspca._types import Array, Indices
from gradspca.linalg._arrays import (
    cast,
    index_for,
    namespace,
    precision_of,
    roundoff,
    to_host,
    zeros,
)
from gradspca.linalg._box import Box
from gradspca.linalg._threads import each_band, inner_products, product
from gradspca.solvers._stopping import feasible_dual
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._working_set import WorkingSet

_TINY = 1e-30  # Still a normal float32.


class DualMatrix:
    """The operator S - U. Every entry of U keeps clear of lam by the rounding error in S.

    Attributes:
        inner: Its block on the working set.
        frontier: The rows of the border that do not keep G.
        border: Those rows.
    """

    def __init__(self, working: WorkingSet, level: float, negligible: float) -> None:
        """Rows keep G as long as they raise the eigenvalues above a `level` by a negligible sum."""
        self.working, self.graph, self.members = working, working.graph, working.members
        block, vectors = working.splitting.block, working.splitting.projector.vectors
        self.frontier = self.graph.pulling(self.members, vectors, level, negligible)
        self._rest = self.graph.times_without(self.members, self.frontier, working.device)
        self._columns = zeros((len(self.members) + len(self.frontier), len(self.members)), block)
        self.inner, self.border = self._columns[: len(block)], self._columns[len(block) :]
        feasible_dual(working.problem, working.splitting.dual, out=self.inner)
        namespace(block).subtract(block, self.inner, out=self.inner)
        room = max(level - float(self.graph.diagonal[self.frontier].max(initial=-np.inf)), 0)
        self._fill_border(vectors, negligible * room / max(len(self.frontier), 1))
        self._inside, self._outside = (index_for(i, block) for i in (self.members, self.frontier))

    def times(self, vectors: Array) -> Array:
        """(S - U) @ vectors."""
        result, size = self._rest(vectors), len(self.members)
        images = product(self._columns, vectors[self._inside])
        result[self._outside] += images[size:]
        result[self._inside] += images[:size] + inner_products(self.border, vectors[self._outside])
        return result

    def padded(self, vectors: Array) -> Array:
        """Vectors on the working set, as vectors on all features."""
        full = zeros((len(self.graph), vectors.shape[1]), vectors)
        full[self._inside] = vectors
        return full

    def border_dual(self, features: Indices) -> Array:
        """U between these outside features and the working set."""
        problem = self.working.problem
        dual = cast(self._border_block(features), precision_of(self.border))
        near = np.flatnonzero(np.isin(features, self.frontier))
        rows = np.searchsorted(self.frontier, features[near])
        dual[index_for(near, dual)] -= self.border[index_for(rows, dual)]
        return problem.box.clip(dual, problem.lam)

    def _fill_border(self, vectors: Array, enough: float) -> None:
        # The threshold allows for the rounding in S, and this for that of the subtraction.
        box = self.working.problem.box
        limit = box.narrowed(self.graph.threshold, 4 * roundoff(precision_of(vectors)))

        def fill(band: slice) -> None:
            rows = self.border[band]
            rows[...] = self._border_block(self.frontier[band])
            _quieten(rows, vectors, limit, box, enough)

        each_band(fill, self.border, schedule.BORDER_ROWS)

    def _border_block(self, rows: Indices) -> Array:
        features, covariance = self.graph.features, self.working.covariance
        return covariance.rough_block(features[rows], features[self.members], self.graph.precision)


def _quieten(rows: Array, vectors: Array, limit: float, box: Box, enough: float) -> None:
    """Turn rows C of S into C - U, for the nearest U in the box at this limit with (C - U) V = 0.

    That U is clip(C + P V'). Each row finds its few multipliers P by Barzilai-Borwein steps, until
    its squared miss is small `enough`. They are capped, since they diverge if there is no such U.
    """
    xp, entries, moving = namespace(rows), rows, np.arange(len(rows))
    slack = box.excess(entries, limit)
    missed = slack @ vectors
    multipliers, lengths = xp.zeros_like(missed), xp.ones_like(missed[:, :1])
    caps = schedule.BORDER_REACH**2 * _row_dots(missed, missed) + _TINY
    for _ in range(schedule.BORDER_STEPS):
        kept = np.flatnonzero(to_host(_row_dots(missed, missed)) > enough)
        if len(kept) <= schedule.BORDER_MOVING * len(moving):
            if not len(kept):
                break
            places = index_for(kept, rows)
            entries = entries[places]
            rows[index_for(moving, rows)] = slack
            moving, slack, missed = moving[kept], slack[places], missed[places]
            multipliers, lengths, caps = multipliers[places], lengths[places], caps[places]
        moved = multipliers + lengths * missed
        moved /= xp.sqrt((_row_dots(moved, moved) / caps).clip(1, np.inf))
        xp.matmul(moved, vectors.T, out=slack)
        slack += entries
        xp.subtract(entries, box.clip(slack, limit, out=slack), out=slack)
        before, missed = missed, slack @ vectors
        change = before - missed
        lengths = _row_dots(moved - multipliers, change) / (_row_dots(change, change) + _TINY)
        multipliers, lengths = moved, lengths.clip(1, schedule.BORDER_REACH)
    rows[index_for(moving, rows)] = slack


def _row_dots(left: Array, right: Array) -> Array:
    return namespace(left).einsum("ij,ij->i", left, right)[:, None]
