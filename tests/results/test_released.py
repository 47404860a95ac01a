"""What each release saved still opens. scripts/record_release.py wrote these files with it."""

import pickle
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import gradspca
from tests.oracles import assert_as_saved, assert_identical

RELEASES = sorted((Path(__file__).parents[1] / "released").iterdir())
pytestmark = pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)


@pytest.fixture
def data(folder):
    return pd.read_csv(folder / "data.csv", index_col=0)


@pytest.fixture
def objects(folder):
    return pickle.loads((folder / "objects.pickle").read_bytes())


def assert_whole(fit, data, layer=None):
    now = gradspca.fit(data, 2, lam=0.5, tighten=True, tol=1e-4)
    assert (fit.lam, fit.tol, fit.solver, fit.layer) == (0.5, 1e-4, "ppg", layer)
    assert (fit.tighten, fit.deflate, fit.converged) == (True, False, True)
    assert fit.certificate.objective == pytest.approx(now.objective, rel=1e-4)
    assert fit.certificate.dual_bound == pytest.approx(now.dual_bound, rel=1e-4)
    assert fit.history["iteration"].iloc[-1] == fit.n_iter
    assert list(fit.history) == list(now.history)
    assert_as_saved(fit.loadings, now.loadings)
    assert_as_saved(fit.transform(data), fit.scores)
    np.testing.assert_allclose(fit.factor @ fit.factor.T, now.factor @ now.factor.T, atol=1e-2)
    for name in ("center", "scale", "fitted", "explained_variance_ratio"):
        np.testing.assert_allclose(getattr(fit, name), getattr(now, name))
    assert gradspca.find_modules(fit)["module"].value_counts().tolist() == [7, 5]


def test_a_fit(folder, data, tmp_path):
    fit = gradspca.load(folder / "fit.zip")
    assert_whole(fit, data)
    fit.save(tmp_path / "again")
    assert_identical(gradspca.load(tmp_path / "again"), fit)


def test_a_fit_inside_an_h5ad(folder, data):
    fit = gradspca.tl.stored_fit(anndata.read_h5ad(folder / "cells.h5ad"))
    assert_whole(fit, data, "logcounts")


def test_a_pickled_estimator(objects, data):
    model = objects["estimator"]
    assert_whole(model.result_, data)
    expected = gradspca.FantopePCA(2, lam=0.5, tighten=True, tol=1e-4)
    assert model.get_params() == expected.get_params()
    np.testing.assert_allclose(model.transform(data), clone(model).fit_transform(data))


def test_a_pickled_path(objects):
    assert objects["path"].table["genes"].tolist() == [12, 12]


@pytest.mark.parametrize("solver", ["auto", "subgradient", "mirror"])
def test_a_stream_goes_on_from_its_checkpoint_and_its_pickle(folder, objects, data, solver):
    whole = gradspca.OnlineFantopePCA(2, lam=0.5, solver=solver).fit(data[:40], batch_size=2)
    before = whole.loadings_
    whole.partial_fit(data[40:])
    checkpoint = gradspca.OnlineFantopePCA.load(folder / f"{solver}.zip")
    for model in (checkpoint, objects["streams"][solver]):
        assert_as_saved(model.loadings_, before, atol=1e-2)
        assert_as_saved(model.partial_fit(data[40:]).loadings_, whole.loadings_, atol=1e-2)
        np.testing.assert_allclose(model.scale_, data.std())


@pytest.mark.parametrize("name", ["modules", "spearman", "bicor"])
def test_modules_open_and_score_linearly(folder, data, name, tmp_path):
    if not (folder / f"{name}.zip").exists():
        pytest.skip("This release had no modules")
    found = gradspca.load(folder / f"{name}.zip")
    assert sorted(found.table["size"]) == [5, 7]
    batch = pd.Series(np.arange(60) % 2, data.index, name="batch") if found.covariates else None
    base, near, far = (found.transform(data + x, covariates=batch) for x in (0, 1, 4))
    assert base.corrwith(found.scores).min() > 0.95
    np.testing.assert_allclose(far - base, 4 * (near - base), atol=1e-9)
    assert (near > base).all(axis=None)
    assert gradspca.model_traits(found, data["g0"], covariates=batch)["p"].min() < 1e-6
    found.save(tmp_path / "again")
    assert_identical(gradspca.load(tmp_path / "again"), found)
