"""The first working set: from the leading eigenvectors of G, or from a nearby problem."""

import math
from dataclasses import replace

import numpy as np

from gradspca._types import Precision
from gradspca.covariance._graph import Graph
from gradspca.linalg._arrays import device_for, like, namespace, to_device, to_host
from gradspca.linalg._eigen import Ritz, extension, krylov, random_vectors
from gradspca.linalg._fantope import Projector
from gradspca.linalg._threads import each_band
from gradspca.solvers._problem import Problem, WarmStart
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._splitting import Splitting
from gradspca.solvers.default._stepper import Point
from gradspca.solvers.default._working_set import WorkingSet


def leading_pairs(graph: Graph, d: int, rng: np.random.Generator) -> Ritz:
    """Rough leading eigenpairs of G, from a random start."""
    count = d + schedule.SPARE_VECTORS
    device = device_for(math.isqrt(graph.nbytes // 4), graph.device)
    nothing = to_device(np.empty((len(graph), 0), graph.precision), device)
    start = extension(nothing, random_vectors(rng, min(count, len(graph)), nothing))
    images = graph.times(start)
    return krylov(graph.times, start, images, images, schedule.FIRST_DEPTH, count)[0]


def spread_of(graph: Graph, leading: Ritz) -> float:
    """How far the largest eigenvalue of G stands above that of an isolated feature."""
    return float(leading.values[0] - graph.diagonal.min())


def first_working_set(
    problem: Problem, graph: Graph, leading: Ritz, precision: Precision, rng: np.random.Generator
) -> WorkingSet:
    """The features that weigh most in those eigenvectors, with X the projection on them."""
    d, ranking = problem.d, slice(problem.d + schedule.RANKING_VECTORS)
    scores = to_host(leading.vectors[:, ranking]) ** 2 @ (leading.values - leading.lowest)[ranking]
    usual = np.clip(schedule.FIRST_SIZE_PER_COMPONENT * d, *schedule.FIRST_SIZES)
    size = max(int(usual), schedule.FEWEST_PER_COMPONENT * d)
    members = np.argsort(-scores, kind="stable")[:size]
    block = problem.covariance.for_size(len(members)).block(graph.features[members], precision)
    rows = like(to_host(leading.vectors)[members], block)
    projector = Projector(d, namespace(block).linalg.qr(rows)[0], rng)
    rho = schedule.FIRST_RHO * max(spread_of(graph, leading), schedule.LEAST_SPREAD * problem.lam)
    splitting = Splitting.started(block, problem.lam, rho, projector, problem.box)
    return WorkingSet(problem, graph, members, splitting).grouped()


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
