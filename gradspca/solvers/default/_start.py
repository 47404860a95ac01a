"""The first working set, from the leading eigenvectors of G."""

import math

import numpy as np

from gradspca.covariance._graph import Graph
from gradspca.linalg._arrays import Precision, like, namespace, to_device, to_host
from gradspca.linalg._eigen import Ritz, extension, krylov, random_vectors
from gradspca.linalg._placement import device_for
from gradspca.linalg._projector import Projector
from gradspca.solvers._problem import Problem
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._splitting import Splitting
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
