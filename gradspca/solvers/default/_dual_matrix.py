"""S - U on all features, for a dual point built around the one on the working set.

Inside the set U is the solver's. Outside it is clip(S, lam), which leaves G. On the border between
them it is chosen to keep the solver's eigenvectors V nearly eigenvectors of the whole.
"""

import numpy as np

from gradspca.linalg._arrays import (
    Array,
    Indices,
    cast,
    index_for,
    namespace,
    precision_of,
    roundoff,
    zeros,
)
from gradspca.linalg._box import Box
from gradspca.linalg._threads import each_band, product
from gradspca.solvers._certificate import feasible_dual
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._working_set import WorkingSet


class DualMatrix:
    """The operator S - U. Every entry of U keeps clear of lam by the rounding error in S."""

    def __init__(self, working: WorkingSet) -> None:
        self.working, self.graph, self.members = working, working.graph, working.members
        block = working.splitting.block
        inner_dual = feasible_dual(working.problem, working.splitting.dual)
        # Beyond the frontier no entry of the border exceeds lam, so U = S there.
        self.frontier = self.graph.neighbours(self.members)
        self.columns = zeros((len(self.members) + len(self.frontier), len(self.members)), block)
        self.border = self.columns[len(self.members) :]
        namespace(block).subtract(block, inner_dual, out=self.columns[: len(self.members)])
        self._fill_border(working.splitting.projector.leading)
        self._inside, self._outside = (index_for(i, block) for i in (self.members, self.frontier))

    def times(self, vectors: Array) -> Array:
        """(S - U) @ vectors."""
        rest, size = vectors * 1, len(self.members)
        rest[self._inside] = 0
        result, images = self.graph.times(rest), product(self.columns, vectors[self._inside])
        result[self._outside] += images[size:]
        result[self._inside] = images[:size] + product(self.border.T, vectors[self._outside])
        return result

    def padded(self, vectors: Array) -> Array:
        """Vectors on the working set, as vectors on all features."""
        full = zeros((len(self.graph), vectors.shape[1]), vectors)
        full[self._inside] = vectors
        return full

    def border_dual(self, features: Indices) -> Array:
        """U between these outside features and the working set."""
        dual = cast(self._border_block(features), precision_of(self.border))
        near = np.flatnonzero(np.isin(features, self.frontier))
        rows = np.searchsorted(self.frontier, features[near])
        dual[index_for(near, dual)] -= self.border[index_for(rows, dual)]
        return dual

    def _fill_border(self, vectors: Array) -> None:
        # The threshold allows for the rounding in S, and this for that of the subtraction.
        box = self.working.problem.box
        limit = box.narrowed(self.graph.threshold, 4 * roundoff(precision_of(vectors)))

        def fill(band: slice) -> None:
            rows = self.border[band]
            rows[...] = self._border_block(self.frontier[band])
            rows -= _quiet_dual(rows, vectors, limit, box)

        each_band(fill, self.border)

    def _border_block(self, rows: Indices) -> Array:
        features, covariance = self.graph.features, self.working.problem.covariance
        return covariance.rough_block(features[rows], features[self.members], self.graph.precision)


def _quiet_dual(rows: Array, vectors: Array, limit: float, box: Box) -> Array:
    """For rows C of S, the U nearest to C in the box at this limit, with (C - U) V = 0.

    That U is clip(C + P V'), and Nesterov's ascent finds the few multipliers P of each row. Where
    no such U exists, the steps make (C - U) V small.
    """
    xp = namespace(rows)
    wanted, dual = rows @ vectors, box.clip(rows, limit)
    multipliers = ahead = xp.zeros_like(wanted)
    misses: list[float] = []
    for step in range(schedule.BORDER_STEPS):
        missed = wanted - dual @ vectors
        misses.append(float(xp.sum(missed * missed)))
        is_stalled = step > 1 and misses[-1] > schedule.BORDER_STALLED * misses[-2]
        if is_stalled or misses[-1] <= schedule.BORDER_QUIET * misses[0]:
            break
        moved = ahead + missed
        multipliers, ahead = moved, moved + step / (step + 3) * (moved - multipliers)
        xp.matmul(ahead, vectors.T, out=dual)
        dual += rows
        box.clip(dual, limit, out=dual)
    return dual
