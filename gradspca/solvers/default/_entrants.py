"""Features that plainly belong in the solution, found for far less than a certificate costs.

Row j of (S - U) v cannot be zero if |(S v)_j| > lam |v|_1, whatever U is. The objective then gains
about the square of that excess, over the eigenvalue of v.
"""

import numpy as np

from gradspca.covariance._graph import Graph
from gradspca.linalg._arrays import cast, precision_of, to_host
from gradspca.solvers._problem import Problem
from gradspca.solvers.default._dual_matrix import quiet_dual
from gradspca.solvers.default._working_set import WorkingSet

_NEAR = 0.95  # Features this close to entering often do once the others have.


def with_entrants(
    problem: Problem, graph: Graph, working: WorkingSet, least: float, most: int
) -> WorkingSet | None:
    """The set with up to `most` of them, if their squared excesses sum to more than `least`."""
    outside, splitting = graph.neighbours(working.members), working.splitting
    if not len(outside) or not most:
        return None
    covariance, inside = problem.covariance, graph.features[working.members]
    factor = cast(splitting.factor[:, : problem.d], graph.precision)
    pulls = np.abs(to_host(covariance.rough_times(graph.features[outside], inside, factor)))
    limits = problem.lam * np.abs(to_host(factor)).sum(axis=0)
    if (np.maximum(pulls - limits, 0) ** 2).sum() <= least:
        return None
    ratios = (pulls[:, limits > 0] / limits[limits > 0]).max(axis=1)
    new = outside[np.argsort(-ratios, kind="stable")[: min(np.sum(ratios > _NEAR), most)]]
    precision = precision_of(splitting.block)
    rows = cast(covariance.rough_block(graph.features[new], inside, graph.precision), precision)
    border = quiet_dual(rows, splitting.projector.leading, problem.lam)
    return working.grown(problem, graph, new, border, precision)
