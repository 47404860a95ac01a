"""The features that the solver iterates on, and its iterates as that set changes.

Some optimal X is zero between such groups, where U = S is a dual optimum. So the steps can skip
those entries, and the groups share only the level at which the projection cuts their eigenvalues.
"""

import math
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from gradspca._types import Array, Device, Floats, Indices, Mask, Precision
from gradspca.covariance._graph import Graph
from gradspca.covariance._operator import Covariance
from gradspca.linalg._arrays import (
    cast,
    device_for,
    device_of,
    index_for,
    keeps_float32,
    namespace,
    placed,
    precision_of,
    roundoff,
    submatrix,
    to_host,
    zeros,
)
from gradspca.linalg._connected import connected_parts
from gradspca.linalg._eigen import Ritz, eigenpairs, orthonormal_in_order
from gradspca.linalg._fantope import Projector
from gradspca.linalg._threads import each_band
from gradspca.solvers._problem import Problem
from gradspca.solvers._stopping import StoppingRule
from gradspca.solvers.default import _schedule as schedule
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

    @property
    def device(self) -> Device:
        """That of the iterates."""
        return device_of(self.splitting.block)

    @property
    def covariance(self) -> Covariance:
        """S, with its blocks on that device."""
        return self.problem.covariance.for_size(len(self))

    @property
    def n_used(self) -> int:
        """The members that X has any weight on."""
        return int(np.count_nonzero(self.leverages() > schedule.LEAST_LEVERAGE))

    def leverages(self) -> Floats:
        """The diagonal of the sparse copy of X."""
        return np.asarray(to_host(self.splitting.sparse.diagonal()) / self.splitting.rho)

    def grouped(self) -> "WorkingSet":
        """The set, in an order that lets unconnected groups be solved apart."""
        order, splitting = separated(self.splitting)
        return replace(self, members=self.members[order], splitting=splitting)

    def restricted(self, kept: Indices, trace: float) -> "WorkingSet":
        """A copy on some of the members, to be polished with this part of the trace."""
        old, device = self.splitting, device_for(len(kept), self.device)
        wholes = old.block, old.sparse, old.dual
        block, sparse, dual = (placed(submatrix(whole, kept, kept), device) for whole in wholes)
        sparse *= schedule.POLISH_RHO
        rows = placed(old.projector.vectors[index_for(kept, old.block)], device)
        shares, rotation, _ = eigenpairs(rows.T @ rows, rows.shape[1])
        count = max(int(np.count_nonzero(shares > schedule.OWN_SHARE)), math.ceil(trace))
        vectors = namespace(block).linalg.qr(rows @ rotation[:, :count])[0]
        projector = Projector(trace, vectors, old.projector.rng)
        projector.most = math.ceil(schedule.POLISH_RANK * count) + schedule.POLISH_SPARE
        rho = old.rho * schedule.POLISH_RHO
        splitting = Splitting(block, old.lam, rho, sparse, dual, projector, old.box)
        return replace(self, members=self.members[kept], splitting=splitting).grouped()

    def grown(self, new: Indices, precision: Precision, border: Array = None) -> "WorkingSet":
        """The set with more members. U between them and the others is `border`, or clip(S)."""
        old, size, members = self.splitting, len(self), np.concatenate([self.members, new])
        covariance = self.problem.covariance.for_size(len(members))
        block, device = covariance.block(self.graph.features[members], precision), covariance.device
        sparse, dual = zeros(block.shape, block), zeros(block.shape, block)

        def carry_over(band: slice) -> None:
            sparse[band, :size] = placed(old.sparse[band], device)
            dual[band, :size] = placed(old.dual[band], device)

        each_band(carry_over, dual[:size])
        dual[size:] = old.box.clip(block[size:], old.lam)
        if border is not None:
            dual[size:, :size] = placed(border, device)
        dual[:size, size:] = dual[size:, :size].T * 1
        vectors = zeros((len(members), old.projector.vectors.shape[1]), block)
        vectors[:size] = orthonormal_in_order(
            cast(placed(old.projector.vectors, device), precision)
        )
        return replace(
            self, members=members, splitting=old.moved(block, sparse, dual, vectors)
        ).grouped()


def precision_for(ritz: Ritz, rule: StoppingRule, device: Device) -> Precision:
    """Float32, unless its rounding in these eigenvalues would take up much of the allowed gap."""
    norm = max(abs(ritz.values[0]), abs(ritz.lowest), rule.lam)
    roundings = rule.d * max(math.sqrt(len(ritz.vectors)), schedule.LEAST_ROUNDINGS)
    needed = schedule.FLOAT32_HEADROOM * roundings * roundoff(np.float32) * norm
    is_enough = needed < rule.allowed_gap(float(ritz.values[: rule.d].sum()))
    return np.float32 if is_enough and keeps_float32(device) else np.float64


def joined_parts(links: Mask, smallest: int) -> list[Indices]:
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
