import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import gradspca
from gradspca.data import _stored
from tests.synthetic import modules

LAYOUTS = {"dense": np.asarray, "csr": sp.csr_matrix, "csc": sp.csc_matrix}
pytestmark = pytest.mark.filterwarnings("ignore:.*(zarr|Zarr|Consolidated)")


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(_stored, "_BLOCK_ENTRIES", 2000)
    monkeypatch.setattr(_stored, "_PASS_BYTES", 20_000)


def cells(n, p, layout="csr"):
    values = modules(n, p, [8, 6], seed=0).clip(lower=0)
    values.index = values.index.astype(str)
    adata = anndata.AnnData(values)
    adata.X = LAYOUTS[layout](adata.X)
    return adata


def on_disk(adata, path):
    (adata.write_zarr if path.suffix == ".zarr" else adata.write_h5ad)(path)
    return gradspca.read(path, backed=True)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("suffix", [".h5ad", ".zarr"])
@pytest.mark.parametrize(("n", "p"), [(700, 40), (60, 150)], ids=["tall", "wide"])
def test_a_file_gives_the_fit_of_its_correlations(tmp_path, layout, suffix, n, p):
    adata = cells(n, p, layout)
    backed, frame = on_disk(adata, tmp_path / f"cells{suffix}"), adata.to_df()
    assert not isinstance(backed.X, np.ndarray)
    assert not sp.issparse(backed.X)
    fit = gradspca.fit(backed, 2, lam=0.5, tol=1e-6)
    expected = gradspca.fit_covariance(frame.corr(), 2, lam=0.5, tol=1e-6)
    pd.testing.assert_frame_equal(fit.loadings, expected.loadings, atol=1e-3)
    np.testing.assert_allclose(fit.scores, (frame - frame.mean()) / frame.std() @ fit.loadings)
    np.testing.assert_allclose(fit.transform(backed), fit.scores)


def test_masks_layers_paths_and_streams_work_from_disk(tmp_path):
    adata = cells(700, 40)
    adata.layers["doubled"], adata.var["kept"] = 2 * adata.X, np.arange(40) % 7 > 0
    backed, options = on_disk(adata, tmp_path / "cells.zarr"), {"layer": "doubled", "mask": "kept"}
    for data in (backed, gradspca.read(tmp_path / "cells.zarr")):
        path = gradspca.fit_path(data, 2, lams=[0.4], **options)
        expected = gradspca.fit(adata.to_df() * 2, 2, lam=0.4, mask=adata.var["kept"])
        np.testing.assert_allclose(path[0].scores, expected.scores, atol=1e-4)
    stream = gradspca.OnlineFantopePCA(2, lam=0.4).fit(backed)
    np.testing.assert_allclose(
        stream.loadings_, gradspca.fit(adata, 2, lam=0.4).loadings, atol=1e-3
    )


def test_sorted_samples_a_large_mean_and_a_constant_gene_cost_no_digits():
    values = 1e6 + modules(900, 20, [5], seed=0).to_numpy()
    values[:100] += 50
    values[:, 3] = 0.1
    with pytest.warns(gradspca.GradspcaWarning, match="1 constant gene"):
        fit = gradspca.fit(values, 1, lam=0, scale=False)
    assert fit.objective == pytest.approx(np.linalg.eigvalsh(np.cov(values.T))[-1], rel=1e-10)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_value_in_a_late_block_is_named(tmp_path, value):
    adata = cells(700, 40, "dense").copy()
    fit = gradspca.fit(adata, 2, lam=0.5)
    adata.X[[650, 690], 2] = value
    backed = on_disk(adata, tmp_path / "cells.h5ad")
    message = f"2 missing .* {adata.var_names[2]!r}, sample {adata.obs_names[650]!r}"
    for call in (gradspca.fit, fit.transform):
        with pytest.raises(ValueError, match=message):
            call(backed)


def test_a_file_that_fits_in_no_form_is_refused(tmp_path):
    backed = on_disk(cells(700, 40), tmp_path / "cells.h5ad")
    with pytest.raises(ValueError, match=r"max_memory_gb.*at most 35 genes, chosen with mask"):
        gradspca.fit(backed, 2, max_memory_gb=1e-5)


@pytest.mark.parametrize("shape", [(40_000, 500), (4000, 8000)], ids=["tall", "wide"])
@pytest.mark.slow
def test_sparse_values_are_never_dense_as_a_whole(shape, monkeypatch, quiet):
    monkeypatch.setattr(_stored, "_BLOCK_ENTRIES", 2**19)
    noise = sp.random_array(shape, density=0.005, format="csc", rng=0)
    values = sp.hstack([noise, noise[:, [0, 0]] + noise[:, [1, 2]] / 10], format="csr")
    tracemalloc.start()
    fit = gradspca.fit(values, 1, lam=0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.selected.tolist() == [0, shape[1], shape[1] + 1]
    assert peak < 4 * shape[0] * shape[1]
