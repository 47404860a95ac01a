"""The features that the solver iterates on, and its iterates as that set changes."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gradspca.covariance._graph import Graph
from gradspca.linalg._arrays import (
    Array,
    Floats,
    Indices,
    Precision,
    cast,
    device_of,
    index_for,
    keeps_float32,
    namespace,
    precision_of,
    roundoff,
    submatrix,
    to_host,
    zeros,
)
from gradspca.linalg._eigen import Ritz
from gradspca.solvers._certificate import StoppingRule
from gradspca.solvers._problem import Problem
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._groups import separated
from gradspca.solvers.default._splitting import Splitting


@dataclass(frozen=True)
class WorkingSet:
    """Some `members` of a problem's graph, by position in it, and the iterates among them."""

    problem: Problem
    graph: Graph
    members: Indices
    splitting: Splitting

    def __len__(self) -> int:
        return len(self.members)

    @property
    def features(self) -> Indices:
        """The members, by position in S."""
        return self.graph.features[self.members]

    @property
    def precision(self) -> Precision:
        """That of the iterates."""
        return precision_of(self.splitting.block)

    def leverages(self) -> Floats:
        """The diagonal of the sparse copy of X."""
        return np.asarray(to_host(self.splitting.sparse.diagonal()) / self.splitting.rho)

    def grouped(self) -> "WorkingSet":
        """The set, in an order that lets unconnected groups be solved apart."""
        order, splitting = separated(self.splitting)
        return replace(self, members=self.members[order], splitting=splitting)

    def restricted(self, kept: Indices, rho_change: float) -> "WorkingSet":
        """A copy on some of the members."""
        old = self.splitting
        block, sparse, dual = (submatrix(m, kept, kept) for m in (old.block, old.sparse, old.dual))
        sparse *= rho_change
        vectors = namespace(block).linalg.qr(old.projector.vectors[index_for(kept, block)])[0]
        splitting = old.moved(block, sparse, dual, vectors, rho=old.rho * rho_change)
        return replace(self, members=self.members[kept], splitting=splitting).grouped()

    def grown(self, new: Indices, precision: Precision, border: Array = None) -> "WorkingSet":
        """The set with more members. U between them and the others is `border`, or clip(S)."""
        old, size, members = self.splitting, len(self), np.concatenate([self.members, new])
        block = self.problem.covariance.block(self.graph.features[members], precision)
        sparse, dual = zeros(block.shape, block), old.box.clip(block, old.lam)
        sparse[:size, :size], dual[:size, :size] = old.sparse, old.dual
        if border is not None:
            dual[size:, :size], dual[:size, size:] = border, border.T
        vectors = zeros((len(members), old.projector.vectors.shape[1]), block)
        vectors[:size] = namespace(block).linalg.qr(cast(old.projector.vectors, precision))[0]
        return replace(
            self, members=members, splitting=old.moved(block, sparse, dual, vectors)
        ).grouped()


def precision_for(ritz: Ritz, rule: StoppingRule) -> Precision:
    """Float32, unless its rounding in these eigenvalues would take up much of the allowed gap."""
    norm = max(abs(ritz.values[0]), abs(ritz.lowest), rule.lam)
    roundings = rule.d * max(math.sqrt(len(ritz.vectors)), schedule.LEAST_ROUNDINGS)
    needed = schedule.FLOAT32_HEADROOM * roundings * roundoff(np.float32) * norm
    is_enough = needed < rule.allowed_gap(float(ritz.values[: rule.d].sum()))
    return np.float32 if is_enough and keeps_float32(device_of(ritz.vectors)) else np.float64
