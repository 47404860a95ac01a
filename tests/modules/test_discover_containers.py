"""Every container gives the modules of a plain array."""

import tracemalloc

import anndata
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import gradspca
from tests.oracles import module_sets
from tests.synthetic import modules, planted_sets

SIZES = [20, 9]


@pytest.fixture(scope="module", params=[(80, 150), (420, 60)], ids=["wide", "tall"])
def case(request):
    values = modules(*request.param, SIZES, seed=0).to_numpy().clip(0)
    batch = np.arange(len(values)) % 2 == 0
    values[batch, 40:] *= 3
    return values, batch, gradspca.discover_modules(values, covariates=batch)


def assert_same(found, expected):
    np.testing.assert_array_equal(found.weights != 0, expected.weights != 0)
    np.testing.assert_allclose(found.scores, expected.scores, atol=1e-4)
    np.testing.assert_allclose(found.table["null_strength"], expected.table["null_strength"], 1e-4)
    np.testing.assert_allclose(found.table["stability"], expected.table["stability"], atol=0.02)


@pytest.mark.parametrize("kind", [sp.csr_matrix, sp.csc_array, lambda x: da.from_array(x, 50)])
@pytest.mark.parametrize("max_memory_gb", [4, 2e-5])
def test_sparse_and_dask_arrays_within_any_budget(case, kind, max_memory_gb):
    values, batch, expected = case
    assert sorted(expected.table["size"]) == sorted(SIZES)
    found = gradspca.discover_modules(kind(values), covariates=batch, max_memory_gb=max_memory_gb)
    assert_same(found, expected)


def test_tensors(case, backend):
    values, batch, expected = case
    assert_same(gradspca.discover_modules(backend(values), covariates=batch), expected)


def test_a_file_that_stays_on_disk(case, tmp_path):
    values, batch, expected = case
    cells = anndata.AnnData(sp.csr_matrix(values))
    cells.obs["batch"] = batch
    cells.write_h5ad(tmp_path / "cells.h5ad")
    backed = gradspca.read(tmp_path / "cells.h5ad", backed=True)
    found = gradspca.discover_modules(backed, covariates="batch")
    assert_same(found, expected)
    pd.testing.assert_frame_equal(found.transform(backed), found.scores)


@pytest.mark.parametrize("max_memory_gb", [4, 0.01])
def test_a_rare_cell_type_is_found_whether_or_not_the_cells_are_held(max_memory_gb):
    rng = np.random.default_rng(0)
    rates = np.tile(rng.lognormal(-3, 1.5, 200), (6000, 1))
    rates[:, :12] = 0.002
    rates[:25, :12] = 3
    cells = pd.DataFrame(np.log1p(rng.poisson(rates))).add_prefix("g")
    assert module_sets(
        gradspca.discover_modules(cells, max_memory_gb=max_memory_gb)
    ) == planted_sets([12])


@pytest.mark.usefixtures("quiet")
def test_covariates_leave_sparse_data_sparse():
    values = sp.random_array((150_000, 150), density=0.01, format="csr", random_state=0)
    tracemalloc.start()
    gradspca.discover_modules(values, covariates=np.arange(150_000) % 2 == 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * np.prod(values.shape)
