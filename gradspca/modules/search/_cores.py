"""The tightest group among a module's genes, with its certificate."""

from dataclasses import dataclass

import numpy as np

from gradspca.covariance._given import GivenCovariance
from gradspca.covariance._partial import PartialCorrelations
from gradspca.linalg._arrays import Floats, Indices
from gradspca.linalg._box import Box
from gradspca.model._components import components_of
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._climb import heights_of
from gradspca.modules.search._members import Module
from gradspca.solvers._problem import Problem, Settings
from gradspca.solvers._rank_one import solve_from


@dataclass(frozen=True)
class Core:
    """Unit `loadings` on a few `genes`, with the two sides of the problem that gave them."""

    lam: float
    objective: float
    dual_bound: float
    genes: Indices
    loadings: Floats


def solve_core(module: Module, partial: PartialCorrelations, settings: Settings) -> Core:
    """Step 6: the non-negative component of the correlations among the leading members.

    They count only a little beyond the level that a gene reaches with four others, so that one
    tight pair is no core.
    """
    order = np.argsort(-module.weights, kind="stable")[: constants.CORE_CANDIDATES]
    candidates = module.genes[order]
    matrix = partial.block(candidates)
    levels = heights_of(matrix)
    level = max(float(levels.max()), constants.LEAST_HEIGHT**2)
    matrix, lam = np.minimum(matrix, constants.CAP_SHARE * level), constants.LAM_SHARE * level
    start = np.maximum(matrix[levels.argmax()].clip(max=level) - lam, 0)
    np.fill_diagonal(matrix, 1)
    problem = Problem(GivenCovariance(matrix, unit=1.0), 1, lam, Box(nonnegative=True))
    solution = solve_from(problem, start, settings)
    features, loadings = solution.features, solution.factor
    if solution.n_iter:
        found = components_of(problem, solution)
        features, loadings = found.features, found.loadings
    return Core(lam, solution.objective, solution.dual_bound, candidates[features], loadings[:, 0])
