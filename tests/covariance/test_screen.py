import numpy as np
import pytest

import gradspca
from gradspca._progress import ignore_progress
from gradspca.covariance._first_pass import first_pass
from gradspca.covariance._screen import Screen
from gradspca.data._reader import Reader
from gradspca.linalg import _tiled
from gradspca.linalg._arrays import device_of, to_host
from tests.synthetic import modules


def operator(values, scale=True, device=None):
    reader = Reader(values, np.arange(values.shape[1]))
    _, moments, make_covariance = first_pass(reader, 4e9, ignore_progress)
    return make_covariance(reader.standardised(scale, moments), device)


@pytest.mark.parametrize("lam", [0.1, 0.4, 0.75], ids=["dense", "sparse", "few"])
def test_the_graph_is_the_soft_thresholded_matrix(backend, lam, monkeypatch):
    monkeypatch.setattr(_tiled, "_DEVICE_HEIGHT", 256)
    values = modules(40, 1100, [30, 10], seed=0).to_numpy(copy=True)
    values[:, -1] = -values[:, 0]
    S = np.corrcoef(values.T)
    graph = Screen(operator(values, device=device_of(backend(values))), 4e9).graph(2, lam)
    linked = np.flatnonzero((np.abs(S) > lam).sum(axis=0) > 1)
    assert set(linked) <= set(graph.features)
    assert len(graph) <= len(linked) + 2
    expected = (S - S.clip(-lam, lam))[np.ix_(graph.features, graph.features)]
    found = to_host(graph.times(backend(np.eye(len(graph)))))
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert np.abs(S[np.ix_(graph.features, graph.features)] - found).max() <= lam + 1e-12


def test_a_scan_in_double_precision_serves_a_graph_in_single(monkeypatch):
    values = modules(40, 300, [30, 10], seed=0).to_numpy()
    screen, S = Screen(operator(values), 4e9), np.corrcoef(values.T)
    screen._scan(0.3, np.float64)
    monkeypatch.setattr(screen.covariance, "pairs_above", None)
    graph = screen.graph(2, 0.5)
    expected = (S - S.clip(-0.5, 0.5))[np.ix_(graph.features, graph.features)]
    assert graph.precision is np.float32
    np.testing.assert_allclose(graph.times(np.eye(len(graph))), expected, atol=1e-5)


@pytest.mark.parametrize("n", [20, 200], ids=["wide", "tall"])
@pytest.mark.parametrize("scale", [True, False])
def test_a_large_mean_costs_no_digits(n, scale):
    values = 1e4 + 0.1 * modules(n, 30, [5], seed=0).to_numpy()
    covariance = operator(values, scale)
    found = covariance.rough_block(slice(30), slice(30), np.float32) * covariance.unit
    expected = np.corrcoef(values.T) if scale else np.cov(values.T)
    np.testing.assert_allclose(found, expected, atol=1e-6 * expected.max())


def test_the_largest_isolated_variance_survives_screening(backend, quiet):
    S = np.array([[2, 1.8, 0], [1.8, 2, 0], [0, 0, 1.5]])
    fit = gradspca.fit_covariance(backend(S), 2, lam=0.1, tol=1e-6)
    assert fit.objective == pytest.approx(5.0, rel=1e-6)


def test_an_entry_just_above_lam_is_not_lost_to_rounding():
    values = modules(50, 6, [2], seed=0).to_numpy()
    edge = np.corrcoef(values.T)[0, 1]
    assert Screen(operator(values), 4e9).graph(1, edge - 1e-10) is not None
    assert Screen(operator(values), 4e9).graph(1, edge + 1e-10) is None


def test_too_low_a_lam_is_refused_with_one_that_fits(quiet):
    values = modules(30, 3000, [20], seed=0)
    with pytest.raises(
        ValueError, match=r"max_memory_gb = 0.01. Raise lam to about 0\.\d+"
    ) as error:
        gradspca.fit(values, 1, lam=0.05, max_memory_gb=0.01)
    named = float(str(error.value).split("about ")[1].split(",")[0])
    assert gradspca.fit(values, 1, lam=named, max_memory_gb=0.01).converged


def test_a_solution_too_large_is_refused_before_any_scan(monkeypatch, quiet):
    rng = np.random.default_rng(0)
    values = rng.standard_normal((100, 1)) * rng.exponential(0.6, 2500)
    values += rng.standard_normal(values.shape)
    with monkeypatch.context() as patch:
        patch.delattr(Screen, "graph")
        with pytest.raises(ValueError, match=r"would have about [12],\d00 genes") as error:
            gradspca.fit(values, 1, lam=0.05, max_memory_gb=0.05)
    named = float(str(error.value).split("to about ")[1].split(",")[0])
    fit = gradspca.fit(values, 1, lam=named, max_memory_gb=0.05)
    assert fit.converged
    assert len(fit.selected) > 50
