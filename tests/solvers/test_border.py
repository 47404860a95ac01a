"""U between the working set and the other genes."""

import cvxpy as cp
import numpy as np
import pytest

from gradspca.linalg._arrays import to_host
from gradspca.linalg._box import Box
from gradspca.solvers.default._dual_matrix import _quieten

LAM = 0.5


def quietened(backend, rows, vectors, box):
    slack = backend(rows.copy())
    _quieten(slack, backend(vectors), LAM, box, 1e-12)
    return to_host(slack)


@pytest.mark.parametrize("nonnegative", [False, True])
def test_each_row_is_the_shortest_that_misses_the_vectors(backend, nonnegative):
    rng = np.random.default_rng(0)
    # The weakest rows are finished at once, and set aside while the others go on.
    rows = rng.standard_normal((12, 60)) * np.linspace(0.05, 0.4, 12)[:, None]
    vectors = np.linalg.qr(rng.standard_normal((60, 4))).Q
    dual = cp.Variable(rows.shape)
    limits = [(dual if nonnegative else cp.abs(dual)) <= LAM, (rows - dual) @ vectors == 0]
    cp.Problem(cp.Minimize(cp.sum_squares(rows - dual)), limits).solve()
    found = quietened(backend, rows, vectors, Box(nonnegative))
    np.testing.assert_allclose(found, rows - dual.value, atol=1e-4)


def test_a_row_that_belongs_in_the_solution_keeps_its_excess(backend):
    rows, vectors = np.full((1, 16), 0.8), np.full((16, 1), 0.25)
    np.testing.assert_allclose(quietened(backend, rows, vectors, Box()), rows - LAM)
