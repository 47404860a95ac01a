import os
import pickle
from pathlib import Path

import anndata
import dask.array as da
import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from distributed import Client, LocalCluster

import gradspca
from gradspca.covariance import _distributed
from tests.synthetic import modules

pytestmark = pytest.mark.slow
SHAPES = pytest.mark.parametrize(("n", "p"), [(600, 90), (50, 300)], ids=["tall", "wide"])


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with pytest.MonkeyPatch.context() as patch:
        # rpy2 sets this for R, and a worker would then load the system's libpython.
        patch.delenv("LD_LIBRARY_PATH", raising=False)
        cluster = LocalCluster(n_workers=2, threads_per_worker=1, **options)
        with cluster, Client(cluster) as client:
            yield client


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(_distributed, "_SIDE", 64)


def values_of(n, p):
    return modules(n, p, [12, 8], seed=0).to_numpy(copy=True)[:, ::-1] + 100


def assert_same(fit, expected):
    assert fit.converged
    assert fit.lam == pytest.approx(expected.lam, rel=1e-5)
    pd.testing.assert_frame_equal(fit.loadings, expected.loadings, atol=1e-4)
    pd.testing.assert_frame_equal(fit.scores, expected.scores, atol=1e-3)


@SHAPES
@pytest.mark.parametrize(
    "options",
    [{"lam": 0.5}, {"n_selected": 20}, {"lam": 0}, {"lam": 0.5, "scale": False, "deflate": True}],
    ids=["lam", "search", "pca", "deflated-covariance"],
)
def test_the_result_is_the_one_in_memory(client, n, p, options):
    values = values_of(n, p)
    fit = gradspca.fit(da.from_array(values, (n // 3, 70)), 2, **options)
    assert_same(fit, gradspca.fit(values, 2, **options))


@SHAPES
def test_an_anndata_may_hold_sparse_chunks(client, n, p):
    values = (values_of(n, p) - 100).clip(0)
    chunks = da.from_array(values, (n // 3, -1)).map_blocks(sp.csr_matrix)
    mask = np.arange(p) % 5 > 0
    fit = gradspca.fit(anndata.AnnData(chunks), 2, lam=0.5, mask=mask)
    assert_same(fit, gradspca.fit(anndata.AnnData(values), 2, lam=0.5, mask=mask))


@SHAPES
def test_only_the_screened_genes_come_back(client, n, p, monkeypatch):
    held, hold = set(), _distributed.DistributedCovariance.hold

    def watched(covariance, features):
        held.update(features)
        hold(covariance, features)

    monkeypatch.setattr(_distributed.DistributedCovariance, "hold", watched)
    values = values_of(n, p)
    gradspca.fit(da.from_array(values, (n // 3, -1)), 2, lam=0.6)
    linked = np.count_nonzero((np.abs(np.corrcoef(values.T)) > 0.6).sum(axis=0) > 1)
    assert linked <= len(held) <= linked + 2


@SHAPES
def test_a_worker_may_die_during_the_scan(client, n, p, tmp_path, monkeypatch):
    mark, scan_tile = str(tmp_path / "died"), _distributed._scan_tile

    def dying(parts, row, *others):
        if row and not Path(mark).exists():
            Path(mark).touch()
            os._exit(1)
        return scan_tile(parts, row, *others)

    values = values_of(n, p)
    client.wait_for_workers(2)
    monkeypatch.setattr(_distributed, "_scan_tile", dying)
    fit = gradspca.fit(da.from_array(values, (n // 3, -1)), 2, lam=0.5)
    assert Path(mark).exists()
    assert_same(fit, gradspca.fit(values, 2, lam=0.5))


def test_a_missing_value_is_named(client):
    values = values_of(50, 300)
    values[40, 7] = np.nan
    with pytest.raises(ValueError, match="gene at index 7, sample at index 40"):
        gradspca.fit(da.from_array(values, (20, 100)), 2)


def test_resampling_runs_on_the_cluster(client, frame):
    options = {"lam": 0.5, "n_subsamples": 6}
    client.wait_for_workers(2)
    with joblib.parallel_config(backend="dask"):
        frequency = gradspca.stability(frame, 2, n_jobs=-1, **options)
    pd.testing.assert_series_equal(frequency, gradspca.stability(frame, 2, **options))


def test_the_stability_of_modules_runs_on_the_cluster(client, frame, found):
    client.wait_for_workers(2)
    with joblib.parallel_config(backend="dask"):
        stable = gradspca.module_stability(frame, found, n_subsamples=4, n_jobs=-1)
    expected = gradspca.module_stability(frame, found, n_subsamples=4)
    pd.testing.assert_frame_equal(stable.members, expected.members)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("is_divided", [False, True])
def test_cohorts_of_cells_stay_on_the_workers(client, is_sparse, is_divided, monkeypatch):
    monkeypatch.setattr("gradspca.modules.search._held._MOST_SAMPLES", 400)
    values, labels = modules(6000, 60, [12, 8], seed=0).to_numpy().clip(0), np.arange(6000) % 2
    expected = gradspca.discover_modules(values, cohorts=labels.astype(str))
    fetched = []

    def counted(compute):
        def call(*args, **kwargs):
            result = compute(*args, **kwargs)
            fetched.append(len(pickle.dumps(result)))
            return result

        return call

    def remote(part):
        array = da.from_array(part, (1000, 60))
        return array.map_blocks(sp.csr_matrix) if is_sparse else array

    monkeypatch.setattr(client, "get", counted(client.get))
    if is_divided:
        found = gradspca.discover_modules(remote(values), cohorts=labels.astype(str))
    else:
        found = gradspca.discover_modules({x: remote(values[labels == x]) for x in (0, 1)})
    pd.testing.assert_frame_equal(found.weights, expected.weights, atol=1e-4)
    assert 0 < sum(fetched) < values.nbytes / 2
