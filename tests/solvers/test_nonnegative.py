"""The problem with X >= 0 in every entry, against an interior-point solver and dense algebra."""

from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import gradspca
from gradspca.covariance._given import GivenCovariance
from gradspca.covariance._screen import Screen
from gradspca.linalg._box import Box
from gradspca.solvers._problem import Problem, Settings
from gradspca.solvers._solve import solve
from gradspca.solvers.default import _solver
from gradspca.solvers.default._dual_matrix import DualMatrix
from tests.covariance.test_screen import operator
from tests.oracles import (
    assert_in_fantope,
    assert_same_fit,
    gene_sets,
    nonnegative_optimum,
    sdp_optimum,
    value_at,
)
from tests.synthetic import modules

pytestmark = pytest.mark.usefixtures("quiet")
BOX = Box(nonnegative=True)


def opposed(n, p, sizes, seed, **options):
    """Modules in which every third gene falls as the others rise."""
    return modules(n, p, sizes, seed, **options).to_numpy() * np.where(np.arange(p) % 3, 1, -1)


@cache
def small(d, lam):
    S = np.corrcoef(opposed(25, 14, [7, 4], seed=0, strength=(0.7, 2)).T)
    return S, nonnegative_optimum(S, d, lam)


def assert_feasible(found, S, d, lam):
    assert_in_fantope(found.factor, d)
    assert (found.factor @ found.factor.T).min() >= -1e-14
    assert found.objective == pytest.approx(value_at(S, lam, found.factor), rel=1e-10, abs=1e-12)


def assert_brackets(fit, S, optimum):
    d, loadings = fit.n_components, fit.loadings.to_numpy()
    oracle_error = 1e-7 * max(abs(optimum), np.abs(S).max())
    assert_feasible(fit, S, d, fit.lam)
    assert fit.objective - oracle_error <= optimum <= fit.dual_bound + oracle_error
    assert loadings.min() >= 0
    np.testing.assert_allclose(loadings.T @ loadings, np.eye(d), atol=1e-12)


@pytest.mark.parametrize("lam", [0, 0.3])
@pytest.mark.parametrize("d", [1, 2, 3])
def test_the_gap_closes_on_an_optimum_below_the_signed_one(d, lam):
    S, optimum = small(d, lam)
    fit = gradspca.fit_covariance(S, d, lam=lam, nonnegative=True, tol=1e-6)
    assert fit.converged
    assert_brackets(fit, S, optimum)
    assert fit.dual_bound < 0.95 * sdp_optimum(S, d, lam)


def test_the_gap_closes_where_no_projection_is_optimal(backend):
    # Around a ring of five, the optimum has a rank above d.
    S = np.eye(5) + 0.5 * (np.roll(np.eye(5), 1, 0) + np.roll(np.eye(5), -1, 0))
    fit = gradspca.fit_covariance(backend(S), 2, lam=0.1, nonnegative=True, tol=1e-6)
    assert fit.converged
    assert_brackets(fit, S, nonnegative_optimum(S, 2, 0.1))
    assert np.linalg.eigvalsh(fit.factor @ fit.factor.T)[-3] > 0.1


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(2, 8), st.floats(0, 1.1))
def test_any_small_problem_is_certified(seed, p, share):
    rng = np.random.default_rng(seed)
    root = rng.standard_normal((rng.integers(1, 12), p)) * np.exp(rng.normal(0, 1, p))
    S, d = root.T @ root, int(rng.integers(1, p + 1))
    lam = share * np.abs(np.triu(S, 1)).max()
    fit = gradspca.fit_covariance(S, d, lam=lam, nonnegative=True)
    assert fit.converged
    assert_brackets(fit, S, nonnegative_optimum(S, d, lam))


@pytest.mark.parametrize("max_iter", [1, 5])
def test_a_fit_that_is_cut_short_is_feasible_and_its_bound_holds(max_iter):
    S, optimum = small(3, 0)
    with pytest.warns(gradspca.ConvergenceWarning):
        fit = gradspca.fit_covariance(S, 3, lam=0, nonnegative=True, tol=1e-9, max_iter=max_iter)
    assert_brackets(fit, S, optimum)


def test_the_matrix_may_be_indefinite():
    upper = np.triu(np.random.default_rng(0).uniform(-1, 1, (12, 12)), 1)
    S = upper + upper.T
    covariance = GivenCovariance(S, unit=1.0)
    asked = Settings(solver="ppg", max_iter=2000, tol=1e-5)
    found = solve(Problem(covariance, 1, 0.1, BOX), Screen(covariance, 1e9, box=BOX), asked)
    assert_feasible(found, S[np.ix_(found.features, found.features)], 1, 0.1)
    optimum = nonnegative_optimum(S, 1, 0.1)
    assert found.objective - 1e-7 <= optimum <= found.dual_bound + 1e-7
    assert found.objective >= (1 - 1e-5) * found.dual_bound


@pytest.mark.parametrize(("d", "lam"), [(1, 0.1), (3, 0.3)])
def test_the_bound_on_many_genes_belongs_to_a_feasible_dual_point(d, lam, monkeypatch):
    values, matrices = opposed(80, 600, [150, 90, 60], seed=3, strength=(0.3, 1.5)), []
    monkeypatch.setattr(
        _solver, "DualMatrix", lambda *given: matrices.append(DualMatrix(*given)) or matrices[-1]
    )
    covariance, S = operator(values), np.corrcoef(values.T)
    asked = Settings(solver="ppg", max_iter=2000)
    found = solve(Problem(covariance, d, lam, BOX), Screen(covariance, 1e9, box=BOX), asked)

    matrix = matrices[-1]
    assert len(matrix.graph) > len(matrix.members)
    slack, U = matrix.times(np.eye(len(matrix.graph))), S.copy()
    U[np.ix_(matrix.graph.features, matrix.graph.features)] -= (slack + slack.T) / 2
    dense_bound = np.linalg.eigvalsh(S - np.minimum(U, lam))[-d:].sum()
    assert (1 - asked.tol) * found.dual_bound <= found.objective <= dense_bound <= found.dual_bound
    assert_feasible(found, S[np.ix_(found.features, found.features)], d, lam)


def test_screening_keeps_only_the_genes_with_a_positive_entry_above_lam():
    # So many genes take the packed scan, which flags entries of both signs.
    values = np.random.default_rng(0).standard_normal((60, 4100))
    values[:, [10, 3000, 4000]] = values[:, [5, 2000, 7]] * [1, 1, -1]
    graph = Screen(operator(values), 1e9, box=Box(nonnegative=True)).graph(1, 0.85)
    linked = graph.features[graph.times(np.ones((len(graph), 1)))[:, 0] > 0.2]
    assert linked.tolist() == [5, 10, 2000, 3000]
    assert len(graph) == 5


@pytest.fixture(scope="module")
def values():
    return opposed(50, 90, [15, 9], seed=1)


@pytest.fixture(scope="module")
def expected(values):
    return gradspca.fit(values, 2, lam=0.5, nonnegative=True)


def test_a_module_loses_the_genes_that_oppose_it(values, expected, tmp_path):
    assert gene_sets(expected) == [{j for j in run if j % 3} for run in (range(15), range(15, 24))]
    assert_feasible(expected, np.corrcoef(values.T), 2, 0.5)
    expected.save(tmp_path / "fit")
    assert "all components together, with non-negative entries." in str(
        gradspca.load(tmp_path / "fit")
    )


@pytest.mark.parametrize("kind", ["sparse", "tall", "dask", "tall dask"])
def test_every_kind_of_input_gives_the_same_fit(values, expected, kind):
    values = np.vstack([values, values]) if "tall" in kind else values
    if "dask" in kind:
        values = pytest.importorskip("dask.array").from_array(values, (50, 45))
    values = sp.csr_array(values) if kind == "sparse" else values
    assert_same_fit(gradspca.fit(values, 2, lam=0.5, nonnegative=True), expected, atol=1e-4)


def test_so_does_every_back_end(values, expected, backend):
    assert_same_fit(gradspca.fit(backend(values), 2, lam=0.5, nonnegative=True), expected, 1e-4)


def test_deflation_solves_a_non_negative_problem_at_each_turn():
    S, first = small(1, 0.3)
    fit = gradspca.fit_covariance(S, 2, lam=0.3, nonnegative=True, deflate=True, tol=1e-6)
    away = np.eye(len(S)) - np.outer(fit.loadings["SPC1"], fit.loadings["SPC1"])
    assert fit.objective == pytest.approx(first + nonnegative_optimum(away @ S @ away, 1, 0.3))
    assert fit.loadings.to_numpy().min() >= 0


@pytest.mark.parametrize(("deflate", "lam"), [(False, 0.3), (False, 0), (True, 0)])
def test_tightened_loadings_are_principal_axes_without_a_negative_entry(deflate, lam):
    S = small(3, lam)[0]
    fit = gradspca.fit_covariance(S, 3, lam=lam, nonnegative=True, deflate=deflate, tighten=True)
    assert np.count_nonzero(fit.loadings, axis=1).max() == 1
    for loading in fit.loadings.to_numpy().T:
        genes = np.flatnonzero(loading)
        axis = np.linalg.eigh(S[np.ix_(genes, genes)]).eigenvectors[:, -1]
        np.testing.assert_allclose(loading[genes], np.abs(axis), atol=1e-9)


def test_the_search_the_path_and_resampling_keep_to_it(values, expected):
    assert gradspca.fit(values, 2, n_selected=16, nonnegative=True).selected.equals(
        expected.selected
    )
    path = gradspca.fit_path(values, 2, lams=[0.6, 0.5, 0], nonnegative=True)
    assert path[1].objective == pytest.approx(expected.objective, rel=expected.tol)
    for fit in path:
        assert_feasible(fit, np.corrcoef(values.T), 2, fit.lam)
    frequency = gradspca.stability(values, 1, lam=0.5, n_subsamples=2, nonnegative=True)
    assert not frequency[::3].any()
    tried = gradspca.cross_validate(values, 1, lams=[0.5], n_folds=2, nonnegative=True)
    assert tried.table["genes"].item() <= 10


@pytest.mark.parametrize("lam", [0, 0.2])
def test_genes_that_only_oppose_each_other_stay_apart(lam):
    with pytest.warns(gradspca.GradspcaWarning, match="No genes covary positively"):
        fit = gradspca.fit_covariance(
            np.array([[1, -0.9], [-0.9, 2]]), 1, lam=lam, nonnegative=True
        )
    assert fit.loadings["SPC1"].tolist() == [0, 1]
    assert fit.objective == fit.dual_bound == pytest.approx(2 - lam)


@pytest.mark.parametrize(
    "other", [{"solver": "admm"}, {"solver": "adam"}, {"solver": "subgradient"}, {"mu": 5}]
)
def test_the_other_solvers_are_refused(values, other):
    with pytest.raises(ValueError, match=rf"{next(iter(other))} is .* only the default solver"):
        gradspca.fit(values, nonnegative=True, **other)
