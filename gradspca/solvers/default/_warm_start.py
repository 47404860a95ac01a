"""Carrying the iterates from one problem to a nearby one, along a path or a stream."""

from dataclasses import replace

import numpy as np

from gradspca.linalg._arrays import like, namespace, to_host
from gradspca.linalg._eigen import Ritz
from gradspca.linalg._threads import each_band
from gradspca.solvers._problem import WarmStart
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._stepper import Point
from gradspca.solvers.default._working_set import WorkingSet


def warm_start(working: WorkingSet, best: Point) -> WarmStart | None:
    """None for a set that is mostly noise, which would only slow the next problem."""
    if len(working) > max(schedule.CHEAP_SIZE, schedule.MOST_IDLE * working.n_used):
        return None
    splitting, covariance = working.splitting, working.problem.covariance
    factor = np.zeros((len(covariance), best.factor.shape[1]))
    factor[best.features], unit = to_host(best.factor), covariance.unit
    slack = np.empty(splitting.block.shape)

    def fill(band: slice) -> None:
        rows = to_host(splitting.block[band] - splitting.dual[band])
        np.multiply(rows, unit, out=slack[band], dtype=np.float64)

    each_band(fill, splitting.block)
    return WarmStart(working.features, factor[working.features], slack, splitting.rho * unit)


def resumed(start: WarmStart, first: WorkingSet, leading: Ritz) -> WorkingSet:
    """The set of the start together with the `first` one, or that alone if too little is left."""
    problem, graph, unit = first.problem, first.graph, first.problem.covariance.unit
    kept = np.flatnonzero(np.isin(start.features, graph.features))
    if len(kept) < schedule.LEAST_RESUMED * len(first):
        return first
    old = np.searchsorted(graph.features, start.features[kept])
    members = np.concatenate([old, np.setdiff1d(first.members, old)])
    block = problem.covariance.for_size(len(members)).block(
        graph.features[members], first.precision
    )
    dual, size = block * 1, len(old)
    known = dual[:size, :size]

    def subtract(band: slice) -> None:
        known[band] -= like(start.slack[kept[band]].take(kept, axis=1) / unit, block)

    each_band(subtract, known)
    factor = like(np.pad(start.factor[kept], ((0, len(members) - size), (0, 0))), block)
    rows = like(to_host(leading.vectors)[members], block)
    xp, rho = namespace(block), start.rho / unit
    vectors = xp.linalg.qr(xp.concat([factor, rows], axis=1))[0]
    sparse, dual = (rho * factor) @ factor.T, problem.box.clip(dual, problem.lam, out=dual)
    splitting = first.splitting.moved(block, sparse, dual, vectors, rho=rho)
    return replace(first, members=members, splitting=splitting).grouped()
