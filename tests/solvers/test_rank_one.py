"""The short way to one non-negative component, against an interior-point solver."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gradspca.covariance._given import GivenCovariance
from gradspca.linalg._box import Box
from gradspca.solvers._problem import Problem, Settings
from gradspca.solvers._rank_one import solve_from
from tests.oracles import assert_in_fantope, value_at
from tests.solvers.test_nonnegative import nonnegative_optimum, opposed


def solved(S, lam, first):
    problem = Problem(GivenCovariance(S.copy(), unit=1.0), 1, lam, Box(nonnegative=True))
    return solve_from(problem, np.eye(len(S))[first], Settings(solver="ppg", max_iter=5000))


@settings(max_examples=20)
@given(st.integers(0, 999), st.floats(0.05, 0.9), st.floats(0.3, 1), st.integers(0, 11))
def test_the_optimum_lies_between_its_two_sides_from_any_start(seed, lam, cap, first):
    S = np.minimum(np.corrcoef(opposed(15, 12, [5, 4], seed).T), cap)
    np.fill_diagonal(S, 1)
    solution, optimum = solved(S, lam, first), nonnegative_optimum(S, 1, lam)
    assert solution.objective - 1e-7 <= optimum <= solution.dual_bound + 1e-7
    assert solution.dual_bound - solution.objective <= 1e-3 * solution.dual_bound
    assert_in_fantope(solution.factor, 1)
    own = S[np.ix_(solution.features, solution.features)]
    assert value_at(own, lam, solution.factor) == pytest.approx(solution.objective)


def test_a_start_in_the_weaker_of_two_groups_ends_in_the_stronger_without_steps():
    S = np.eye(9)
    S[:4, :4], S[4:, 4:] = 0.6, 0.8
    np.fill_diagonal(S, 1)
    solution = solved(S, 0.5, 0)
    assert (solution.features.tolist(), solution.n_iter) == ([4, 5, 6, 7, 8], 0)
    assert solution.objective == pytest.approx(0.5 + 4 * 0.3)


def test_where_no_vector_is_optimal_the_default_solver_closes_the_gap():
    # On a five-cycle the relaxation beats every non-negative vector.
    ring = np.roll(np.eye(5), 1, axis=0)
    S = np.eye(5) + 0.9 * (ring + ring.T) - 0.9 * (ring @ ring + ring.T @ ring.T)
    solution = solved(S, 0.1, 0)
    assert solution.n_iter > 0
    assert solution.objective == pytest.approx(nonnegative_optimum(S, 1, 0.1), rel=1e-3)
