"""The features that the solver iterates on, and its iterates as that set changes."""

from dataclasses import dataclass

import numpy as np

from gradspca.covariance._graph import Graph
from gradspca.linalg._arrays import (
    Array,
    Floats,
    Indices,
    Precision,
    cast,
    clip,
    index_for,
    like,
    namespace,
    precision_of,
    submatrix,
    to_device,
    to_host,
    zeros,
)
from gradspca.linalg._eigen import Ritz, extension, krylov, random_vectors
from gradspca.linalg._projector import Projector
from gradspca.solvers._problem import Problem, WarmStart
from gradspca.solvers.default._groups import separated
from gradspca.solvers.default._splitting import Splitting

_FIRST_SIZE = 300
_SPARE_VECTORS = 8
_FIRST_DEPTH = 4
_FIRST_RHO = 4.0  # In units of the spread of the leading eigenvalues of G.


@dataclass(frozen=True)
class WorkingSet:
    """Some `members` of the graph, by position in it, and the iterates among them."""

    members: Indices
    splitting: Splitting

    @classmethod
    def of(cls, members: Indices, splitting: Splitting) -> "WorkingSet":
        """The set, in an order that lets unconnected groups be solved apart."""
        order, splitting = separated(splitting)
        return cls(members[order], splitting)

    def __len__(self) -> int:
        return len(self.members)

    def weights(self) -> Floats:
        """The diagonal of the sparse copy of X."""
        return np.asarray(to_host(self.splitting.sparse.diagonal()) / self.splitting.rho)

    def restricted(self, kept: Indices, rho_change: float) -> "WorkingSet":
        """A copy on some of the members."""
        old, xp = self.splitting, namespace(self.splitting.block)
        block, sparse, dual = (submatrix(m, kept, kept) for m in (old.block, old.sparse, old.dual))
        vectors = xp.linalg.qr(old.projector.vectors[index_for(kept, block)])[0]
        projector = Projector(old.projector.d, vectors, old.projector.rng)
        sparse *= rho_change
        splitting = Splitting(block, old.lam, old.rho * rho_change, sparse, dual, projector)
        return WorkingSet.of(self.members[kept], splitting)

    def grown(
        self, problem: Problem, graph: Graph, new: Indices, border: Array, precision: Precision
    ) -> "WorkingSet":
        """The set with more members, given U between them and the present ones."""
        old, size = self.splitting, len(self)
        members = np.concatenate([self.members, new])
        block = problem.covariance.block(graph.features[members], precision)
        sparse, dual = zeros(block.shape, block), clip(block, problem.lam)
        sparse[:size, :size], dual[:size, :size] = old.sparse, old.dual
        dual[size:, :size], dual[:size, size:] = border, border.T
        vectors = zeros((len(members), old.projector.vectors.shape[1]), block)
        vectors[:size] = namespace(block).linalg.qr(cast(old.projector.vectors, precision))[0]
        projector = Projector(problem.d, vectors, old.projector.rng)
        return WorkingSet.of(
            members, Splitting(block, problem.lam, old.rho, sparse, dual, projector)
        )


def leading_pairs(graph: Graph, d: int, rng: np.random.Generator) -> Ritz:
    """Rough leading eigenpairs of G, from a random start."""
    nothing = to_device(np.empty((len(graph), 0), graph.precision), graph.device)
    start = extension(nothing, random_vectors(rng, min(d + _SPARE_VECTORS, len(graph)), nothing))
    images = graph.times(start)
    return krylov(graph.times, start, images, images, _FIRST_DEPTH, d + _SPARE_VECTORS)[0]


def first_working_set(
    problem: Problem, graph: Graph, leading: Ritz, precision: Precision, rng: np.random.Generator
) -> WorkingSet:
    """The features that weigh most in the leading eigenvectors of G, started from those vectors."""
    d, members = problem.d, _heaviest(leading, problem.d)
    block = problem.covariance.block(graph.features[members], precision)
    rows = cast(leading.vectors[index_for(members, block)], precision)
    vectors = namespace(block).linalg.qr(rows)[0]
    # The floor keeps rho sensible when lam barely leaves an edge.
    rho = _FIRST_RHO * max(float(leading.values[0] - graph.diagonal.min()), 0.01 * problem.lam)
    sparse = (rho * vectors[:, :d]) @ vectors[:, :d].T
    dual, projector = clip(block, problem.lam), Projector(d, vectors, rng)
    return WorkingSet.of(members, Splitting(block, problem.lam, rho, sparse, dual, projector))


def resumed_working_set(
    problem: Problem, graph: Graph, leading: Ritz, start: WarmStart, first: WorkingSet
) -> WorkingSet:
    """The set of a nearby problem, or else the `first` one if that problem was too different."""
    kept, unit = np.flatnonzero(np.isin(start.features, graph.features)), problem.covariance.unit
    if abs((start.factor[kept] ** 2).sum() - problem.d) > 0.5 or len(kept) < len(first) / 2:
        return first
    old = np.searchsorted(graph.features, start.features[kept])
    members = np.concatenate([old, np.setdiff1d(first.members, old)])
    block = problem.covariance.block(graph.features[members], precision_of(first.splitting.block))
    dual, size = block * 1, len(old)
    dual[:size, :size] -= like(start.slack[np.ix_(kept, kept)] / unit, block)
    factor = like(np.pad(start.factor[kept], ((0, len(members) - size), (0, 0))), block)
    rows = cast(leading.vectors[index_for(members, block)], precision_of(block))
    xp, rho = namespace(block), start.rho / unit
    vectors = xp.linalg.qr(xp.concat([factor, rows], axis=1))[0]
    projector = Projector(problem.d, vectors, first.splitting.projector.rng)
    sparse, dual = (rho * factor) @ factor.T, clip(dual, problem.lam)
    return WorkingSet.of(members, Splitting(block, problem.lam, rho, sparse, dual, projector))


def _heaviest(leading: Ritz, d: int) -> Indices:
    heights = leading.values - leading.lowest
    scores = to_host(leading.vectors[:, : d + 3]) ** 2 @ heights[: d + 3]
    return np.argsort(-scores, kind="stable")[: max(_FIRST_SIZE, 4 * d)]
