import itertools
import subprocess
import sys

import numpy as np
import pytest

import gradspca
from gradspca import ConvergenceWarning, GradspcaWarning
from gradspca.covariance import _sampled
from tests.oracles import assert_in_fantope, assert_same_fit, value_at
from tests.synthetic import modules

CROWDED = modules(30, 700, [60, 40], seed=0, strength=(1, 2)).to_numpy()
S = np.corrcoef(CROWDED.T)


@pytest.fixture
def _ticking(monkeypatch):
    """Every look at the clock takes a second, so that no test depends on the machine's speed."""
    monkeypatch.setattr("gradspca.solvers._problem.monotonic", itertools.count().__next__)


@pytest.fixture(scope="module")
def optimum():
    fit = gradspca.fit(CROWDED, 6, lam=0.45)
    assert fit.converged
    return fit


@pytest.mark.usefixtures("_ticking")
@pytest.mark.parametrize("seconds", [1, 30, 100])
@pytest.mark.parametrize("solver", ["ppg", "admm", "subgradient"])
def test_a_fit_that_runs_out_of_time_is_feasible_and_bounded(optimum, solver, seconds):
    if solver != "ppg":
        seconds = min(seconds, 10)
    with pytest.warns(GradspcaWarning) as caught:
        fit = gradspca.fit(CROWDED, 6, lam=0.45, solver=solver, max_seconds=seconds)
    stops = [str(x.message) for x in caught if x.category is ConvergenceWarning]
    assert stops[0].startswith(f"Stopped at max_seconds = {seconds} with gap")
    assert_in_fantope(fit.factor, 6)
    assert fit.objective == pytest.approx(value_at(S, 0.45, fit.factor), rel=1e-9)
    assert optimum.objective <= fit.dual_bound < np.inf
    assert fit.n_iter < optimum.n_iter


@pytest.mark.usefixtures("_ticking")
@pytest.mark.parametrize("options", [{}, {"deflate": True}, {"nonnegative": True}])
def test_a_search_that_runs_out_of_time_says_so(options):
    with pytest.warns(GradspcaWarning) as caught:
        fit = gradspca.fit(CROWDED, 6, n_selected=600, max_seconds=20, **options)
    assert any("max_seconds" in str(x.message) for x in caught)
    assert_in_fantope(fit.factor, 6)
    assert fit.objective <= fit.dual_bound < np.inf


def test_enough_time_changes_nothing(optimum):
    assert_same_fit(gradspca.fit(CROWDED, 6, lam=0.45, max_seconds=3600), optimum, atol=0)


@pytest.mark.parametrize("seconds", [0, -1, np.nan, "5"])
def test_a_limit_that_is_no_time_is_refused(seconds):
    with pytest.raises((TypeError, ValueError), match="max_seconds"):
        gradspca.fit(CROWDED, max_seconds=seconds)


@pytest.mark.usefixtures("_ticking", "quiet")
@pytest.mark.parametrize(
    ("values", "d", "options", "cause"),
    [
        (CROWDED, 12, {"lam": 0.5}, "fewer clear modules than 12 components"),
        (CROWDED, 2, {"lam": 0.6, "tol": 1e-7}, "tol = 1e-07 takes many steps"),
        (modules(100, 1000, [], seed=0), 2, {"lam": 0.26}, "chance correlations rival"),
        (CROWDED[:, :120], 2, {"lam": 0.6, "solver": "admm"}, "Use the default solver"),
    ],
)
def test_a_slow_fit_says_why_once(values, d, options, cause, caplog, monkeypatch):
    monkeypatch.setattr("gradspca.model._warnings._LONG_SECONDS", 150 if "chance" in cause else 2)
    gradspca.fit(values, d, **options)
    (message,) = caplog.messages
    assert cause in message
    assert "max_seconds" in message


@pytest.mark.slow
def test_the_notice_needs_no_terminal():
    script = (
        "import gradspca, gradspca.model._warnings as slow; slow._LONG_SECONDS = 0;"
        "gradspca.fit(gradspca.datasets.myoblasts(), 2, lam=0.5)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stderr.startswith("This fit is slow at lam = 0.5: ")
    assert not done.stdout


def test_a_search_stops_where_memory_would_leave_no_useful_bound():
    with pytest.warns(GradspcaWarning) as caught:
        fit = gradspca.fit(modules(100, 3000, [], seed=0), 5, max_memory_gb=0.02)
    assert any("The search reached max_memory_gb" in str(x.message) for x in caught)
    assert fit.gap < 0.03


def test_data_that_is_too_large_to_copy_gives_the_same_fit(monkeypatch):
    values = modules(400, 1500, [40, 30], seed=0)
    expected = gradspca.fit(values, 2, lam=0.6, tol=1e-6)
    monkeypatch.setattr(_sampled, "DenseCovariance", None)
    assert_same_fit(gradspca.fit(values, 2, lam=0.6, tol=1e-6, max_memory_gb=0.004), expected, 1e-3)
