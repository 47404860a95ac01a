"""One non-negative component of a small matrix, where X = vv' is nearly always optimal.

Projected power steps find a v, and U is written down from it, so the proof is one eigenvalue. If
that leaves the gap open, the default solver takes over.
"""

import numpy as np

from gradspca._types import Floats
from gradspca.covariance._screen import Screen
from gradspca.linalg._arrays import roundoff, to_host
from gradspca.solvers._problem import Problem, Settings, Solution
from gradspca.solvers._solve import solve
from gradspca.solvers._stopping import StoppingRule, feasible_dual

_MOST_STEPS = 300
_SHIFT = 0.3  # Of lam, on the diagonal at first.
_SETTLED, _ROUNDING = 1e-4, 1e-12
_ATTEMPTS = 2


def solve_from(problem: Problem, start: Floats, settings: Settings) -> Solution:
    """For d = 1 and a non-negative X, from a guess of v."""
    features, rule = np.arange(len(start)), StoppingRule(1, problem.lam, settings.tol)
    matrix = to_host(problem.covariance.block(features))
    for _ in range(_ATTEMPTS):
        vector = _climb(matrix - problem.lam, start, _SHIFT * problem.lam)
        objective = float(vector @ matrix @ vector - problem.lam * vector.sum() ** 2)
        slack = matrix - feasible_dual(problem, _dual_around(matrix, problem.lam, vector))
        bound = _largest_eigenvalue(slack) + 4 * len(matrix) ** 2 * roundoff(np.float64)
        if rule.is_met(objective, bound):
            support = np.flatnonzero(vector)
            return Solution(support, vector[support, None], objective, bound)
        start = np.abs(np.linalg.eigh(slack).eigenvectors[:, -1])
    screen = Screen(problem.covariance, settings.max_memory_gb * 1e9, box=problem.box)
    return solve(problem, screen, settings)


def _climb(excess: Floats, vector: Floats, shift: float) -> Floats:
    """A local maximum of v' excess v over unit v >= 0."""
    excess[np.diag_indices(len(excess))] -= excess.diagonal().min()
    vector = vector / np.linalg.norm(vector)
    pull = excess @ vector
    for _ in range(_MOST_STEPS):
        moved = np.maximum(pull + shift * vector, 0)
        moved /= (moved @ moved) ** 0.5 or 1
        moved_pull = excess @ moved
        if not moved.any() or moved @ moved_pull < vector @ pull - _ROUNDING:
            # A larger shift is a shorter step, and one that is short enough cannot lose.
            shift *= 2
            continue
        step, vector, pull = moved - vector, moved, moved_pull
        if step @ step < _SETTLED**2:
            break
    return vector


def _dual_around(matrix: Floats, lam: float, vector: Floats) -> Floats:
    """A U <= lam that makes v an eigenvector of S - U, and leaves little else of S.

    Between v's features and another, S - U keeps the entries above lam, and of those below it as
    much as cancels them.
    """
    inside, dual = vector > 0, np.minimum(matrix, lam)
    border = matrix[np.ix_(~inside, inside)] - lam
    above, below = np.maximum(border, 0), np.maximum(-border, 0)
    pull, push = above @ vector[inside], below @ vector[inside]
    share = pull / np.maximum(np.maximum(push, pull), np.finfo(float).tiny)
    rows = dual[np.ix_(~inside, inside)] + share[:, None] * below
    dual[np.ix_(~inside, inside)], dual[np.ix_(inside, ~inside)] = rows, rows.T
    dual[np.ix_(inside, inside)] = lam
    return dual


def _largest_eigenvalue(slack: Floats) -> float:
    """Most features have only their diagonal entry, which is then an eigenvalue."""
    linked = np.flatnonzero(np.count_nonzero(slack, axis=0) > (slack.diagonal() != 0))
    return float(
        np.linalg.eigvalsh(slack[np.ix_(linked, linked)]).max(initial=slack.diagonal().max())
    )
