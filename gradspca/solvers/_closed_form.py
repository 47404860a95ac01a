"""The two ends of the range of lam, which need no iterations."""

import numpy as np

from gradspca.linalg._arrays import Floats, Indices
from gradspca.solvers._problem import Problem, Round, Solution


def solve_unpenalised(problem: Problem) -> Solution:
    """At lam = 0 the optimum is PCA, and U = 0 proves it."""
    covariance = problem.covariance
    return _exact(problem, np.arange(len(covariance)), covariance.principal_axes(problem.d))


def solve_diagonal(problem: Problem) -> Solution:
    """If no entry off the diagonal exceeds lam, the optimum is the d largest variances."""
    largest = np.argsort(-problem.covariance.variances, kind="stable")[: problem.d]
    return _exact(problem, np.sort(largest), np.eye(problem.d))


def _exact(problem: Problem, features: Indices, factor: Floats) -> Solution:
    variance = float(np.trace(problem.covariance.compress(features, factor)))
    value = variance - problem.lam * problem.d
    return Solution(features, factor, value, value, 0, [Round(0, len(features), value, value)])
