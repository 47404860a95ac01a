import math
import pickle
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import gradspca
from benchmarks.baselines import oja
from benchmarks.problems import simulate, subspace_error
from gradspca import OnlineFantopePCA
from gradspca.covariance._scatter import symmetric_scaled
from gradspca.data._moments import Moments
from gradspca.data._reader import Reader
from gradspca.online._stream import _add_scatter
from tests.oracles import assert_in_fantope, assert_same_fit
from tests.synthetic import modules

SOLVERS = {
    "auto": {},
    "subgradient": {"solver": "subgradient"},
    "stochastic": {"solver": "subgradient", "stochastic": True},
    "mirror": {"solver": "mirror"},
    "r-norm": {"solver": "mirror", "norm": "r"},
}
every_solver = pytest.mark.parametrize("options", SOLVERS.values(), ids=SOLVERS)


def feed(model, data, size):
    for start in range(0, len(data), size):
        model.partial_fit(data[start : start + size])
    return model


@given(st.lists(st.integers(1, 9), min_size=2, max_size=8), st.sampled_from([0, 1e7]))
def test_running_moments_equal_those_of_all_samples(sizes, offset):
    values = offset + np.random.default_rng(0).standard_normal((sum(sizes), 4))
    running, upper = Moments(0, np.zeros(4), np.zeros(4)), np.zeros((4, 4), order="F")
    for batch in np.split(values, np.cumsum(sizes)[:-1]):
        running, rows = Reader(batch, np.arange(4)).moments_after(running)
        _add_scatter(upper, rows)
    np.testing.assert_allclose(running.means, values.mean(axis=0), atol=1e-12, rtol=1e-14)
    np.testing.assert_allclose(running.deviations, values.std(axis=0, ddof=1), atol=1e-7)
    covariance = symmetric_scaled(upper, np.ones(4)) / (len(values) - 1)
    np.testing.assert_allclose(covariance, np.cov(values.T), atol=1e-7)


@pytest.mark.parametrize("size", [1, 7, 60])
@pytest.mark.parametrize(("scale", "lam"), [(True, 0.5), (False, 1.5), (True, None)])
def test_auto_is_the_batch_fit(frame, quiet, size, scale, lam):
    expected = gradspca.fit(frame, 3, lam=lam, scale=scale)
    model = feed(OnlineFantopePCA(3, lam=lam, scale=scale), frame, size)
    assert_same_fit(model.result_, expected, atol=1e-3)
    np.testing.assert_allclose(model.transform(frame), expected.scores, atol=1e-2)
    assert model.n_samples_seen_ == 60


def test_warm_starts_keep_the_answer_and_save_steps():
    cells, model = gradspca.datasets.myoblasts().X, OnlineFantopePCA(4, lam=0.3)
    for batch in (cells[:150], cells[150:270], cells[270:]):
        assert model.partial_fit(batch).result_.converged
    cold = gradspca.fit(cells, 4, lam=0.3)
    assert model.result_.objective <= cold.dual_bound
    assert cold.objective <= model.result_.dual_bound
    assert model.result_.n_iter < cold.n_iter


@every_solver
@pytest.mark.parametrize("d", [1, 4])
def test_components_are_readable_from_the_first_sample(frame, quiet, options, d):
    model = OnlineFantopePCA(d, lam=0.6, **options)
    for _, sample in frame.iloc[:5, :40].assign(g7=3.0).iterrows():
        components = model.partial_fit(sample).components_
        np.testing.assert_allclose(components @ components.T, np.eye(d), atol=5e-3)
        assert_in_fantope(model.factor_, d)


@every_solver
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_defaults_find_the_modules_in_any_units(quiet, options, unit):
    values = modules(600, 50, [12, 8], seed=0) * unit + 1000 * unit
    model = feed(OnlineFantopePCA(2, scale=False, **options), values, 5)
    leading = [set(model.loadings_[name].abs().nlargest(8).index) for name in model.loadings_]
    if "stochastic" in options:  # It keeps no covariance to order the components by.
        leading.sort(key=lambda genes: "g12" in genes)
    assert leading[0] < set(values.columns[:12])
    assert leading[1] == set(values.columns[12:20])


@pytest.mark.parametrize("solver", ["subgradient", "mirror"])
@pytest.mark.slow
def test_the_papers_stream_ends_with_under_half_of_ojas_error(solver):
    (samples, truth), lam = simulate(200, 800, 0), math.sqrt(math.log(800) / 200)
    model = feed(OnlineFantopePCA(2, lam=lam, solver=solver, scale=False), samples, 1)
    error = subspace_error(model.components_.T, truth)
    assert error < subspace_error(oja(samples, 2, 10), truth) / 2


@pytest.mark.parametrize(("norm", "r"), [("frobenius", 2), ("r", 1 + 1 / (math.log(10) - 1))])
def test_mirror_solves_its_regularised_problem(norm, r):
    values = modules(36, 10, [4, 3], seed=0)
    model = OnlineFantopePCA(2, lam=0.2, solver="mirror", norm=norm, beta=4, tol=1e-7)
    factor, X = feed(model, values, 4).factor_, cp.Variable((10, 10), PSD=True)
    size = cp.square(cp.pnorm(cp.vec(X, order="F"), r, approx=False))
    gain = cp.trace(values.corr().to_numpy() @ X) - 0.2 * cp.sum(cp.abs(X)) - 4 / 3 * size / 2
    cp.Problem(cp.Maximize(gain), [np.eye(10) - X >> 0, cp.trace(X) == 2]).solve(cp.CLARABEL)
    np.testing.assert_allclose(factor @ factor.T, X.value, atol=2e-4)


@every_solver
def test_a_checkpoint_resumes_to_the_uninterrupted_result(frame, options, tmp_path):
    model = OnlineFantopePCA(3, lam=0.5, **options)
    assert feed(model, frame[:30], 5).components_.any()
    before = feed(model, frame[30:40], 5).components_
    model.save(tmp_path / "stream")
    for resumed in (OnlineFantopePCA.load(tmp_path / "stream"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(resumed.components_, before)
        uninterrupted = feed(pickle.loads(pickle.dumps(model)), frame[40:], 5)
        pd.testing.assert_frame_equal(
            feed(resumed, frame[40:], 5).loadings_, uninterrupted.loadings_, check_exact=True
        )
    np.testing.assert_array_equal(feed(model, frame[40:], 5).components_, resumed.components_)


def test_a_version_1_checkpoint_goes_on(frame, reference):
    path = Path(__file__).with_name("checkpoint_version_1.zip")
    model = OnlineFantopePCA.load(path).partial_fit(frame.iloc[40:, :30])
    assert model.result_.selected.equals(reference.selected)
    with pytest.raises(ValueError, match=r"is a checkpoint, not a fit. Use OnlineFantopePCA.load"):
        gradspca.load(path)


@every_solver
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda batch: batch.assign(g3=np.nan), "gene 'g3', sample 's40'"),
        (lambda batch: batch.assign(g3=np.inf), "20 missing or infinite"),
        (lambda batch: batch.assign(g3=1e200), "'g3' overflows"),
        (lambda batch: batch.drop(columns="g100"), "'g100' is missing"),
        (lambda batch: batch.assign(new=1), "'new' was not in the first batch"),
        (lambda batch: batch.to_numpy().T, "Expected 120 genes"),
        (lambda batch: batch.assign(g3="a"), "Column 'g3'"),
        (lambda batch: batch[:0], "no samples"),
    ],
)
def test_a_bad_batch_changes_nothing(frame, options, change, message):
    model = OnlineFantopePCA(3, lam=0.5, **options).partial_fit(frame[:40])
    before = pickle.dumps(model)
    with pytest.raises((ValueError, TypeError), match=message):
        model.partial_fit(change(frame[40:]))
    assert pickle.dumps(model) == before


@every_solver
def test_the_state_does_not_grow(frame, options):
    model = feed(OnlineFantopePCA(3, lam=0.5, **options), frame, 30)
    size = len(pickle.dumps(model))
    assert len(pickle.dumps(feed(model, frame, 2))) == size


def test_batches_come_in_any_container_and_order(frame, reference):
    model = OnlineFantopePCA(3, lam=0.5).partial_fit(AnnData(frame[:20]))
    model.partial_fit(frame.iloc[20:40, ::-1]).partial_fit(sp.csr_array(frame[40:].to_numpy()))
    assert_same_fit(model.result_, reference, atol=1e-3)


def test_it_is_a_scikit_learn_estimator(frame, reference):
    pipeline = make_pipeline(OnlineFantopePCA(3, lam=0.5)).set_output(transform="pandas")
    pd.testing.assert_frame_equal(pipeline.fit_transform(frame), reference.scores, atol=1e-2)
    model = pipeline[0]
    assert model.set_params(n_components=2, lam=0.6).result_.lam == 0.6
    assert model.components_.shape == (2, 120)
    with pytest.raises(ValueError, match="mid-stream"):
        model.set_params(solver="mirror").partial_fit(frame)
    with pytest.raises(NotFittedError, match="partial_fit"):
        clone(model).transform(frame)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"solver": "ppg"}, "one of auto, subgradient, mirror"),
        ({"stochastic": True}, 'only solver "subgradient" has it'),
        ({"solver": "mirror", "norm": "l1"}, "one of frobenius, r"),
        ({"n_components": 121}, "only 120 genes"),
        ({"max_memory_gb": 1e-4}, "above max_memory_gb = 0.0001. Raise that"),
    ],
)
def test_bad_options(frame, options, message):
    with pytest.raises(ValueError, match=message):
        OnlineFantopePCA(**options).partial_fit(frame)
