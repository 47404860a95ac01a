import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gradspca
from tests.oracles import assert_identical
from tests.synthetic import modules

KEY = "gradspca_modules"
pytestmark = pytest.mark.filterwarnings("ignore:Writing zarr v2")


def written_and_read(adata, path):
    getattr(adata, f"write_{path.suffix[1:]}")(path)
    return gradspca.read(path)


@pytest.mark.parametrize("name", ["a.h5ad", "a.zarr"])
def test_the_slots_survive_a_file(frame, tmp_path, name):
    adata = anndata.AnnData(frame)
    adata.obs["batch"] = ["a", "b"] * 30
    expected = gradspca.discover_modules(adata, 2, covariates="batch")
    assert gradspca.tl.discover_modules(adata, 2, covariates="batch") is None
    adata = written_and_read(adata, tmp_path / name)
    np.testing.assert_array_equal(adata.obsm[f"X_{KEY}"], expected.scores)
    np.testing.assert_array_equal(adata.varm[KEY], expected.weights)
    np.testing.assert_array_equal(adata.varm[f"{KEY}_kme"], expected.kme)
    stored = adata.uns[KEY]
    pd.testing.assert_frame_equal(stored["table"], expected.table)
    assert {name: genes.tolist() for name, genes in stored["genes"].items()} == expected.genes
    assert (stored["params"]["n_modules"], list(stored["params"]["covariates"])) == (2, ["batch"])
    assert_identical(gradspca.tl.stored_modules(adata), expected)
    part = gradspca.tl.stored_modules(adata[10:, 5:])
    assert part.genes == expected.genes
    pd.testing.assert_frame_equal(part.scores, expected.scores[10:])


def test_an_empty_result_says_why_and_survives_a_file(tmp_path):
    adata = anndata.AnnData(modules(60, 120, [], seed=1))
    with pytest.warns(gradspca.GradspcaWarning, match="No modules .* noise can be"):
        gradspca.tl.discover_modules(adata)
    adata = written_and_read(adata, tmp_path / "a.h5ad")
    assert (adata.obsm[f"X_{KEY}"].shape, adata.uns[KEY]["genes"]) == ((60, 0), {})
    assert gradspca.tl.stored_modules(adata).summary().startswith("No modules")


def test_scanpys_conventions(frame):
    adata = anndata.AnnData(frame)
    adata.var["highly_variable"] = np.arange(120) >= 12
    copy = gradspca.tl.discover_modules(adata, key_added="mine", copy=True)
    assert [*adata.obs, *adata.obsm, *adata.varm, *adata.uns] == []
    assert (list(copy.obsm), list(copy.varm)) == (["mine"], ["mine", "mine_kme"])
    assert not copy.varm["mine"][:12].any()
    view = copy[:50]
    with pytest.warns(anndata.ImplicitModificationWarning):
        gradspca.tl.discover_modules(view, key_added="mine", mask_var=None)
    assert view.varm["mine"][:12].any(axis=1).all()
    np.testing.assert_array_equal(view.obs["mine_M1"], view.obsm["mine"][:, 0])
    np.testing.assert_array_equal(copy.obs["mine_M1"], copy.obsm["mine"][:, 0])
    assert copy.uns["mine"]["params"] == {"mask_var": "highly_variable"}
    with pytest.raises(KeyError, match="pass its key_added as key"):
        gradspca.tl.stored_modules(copy)
    del copy.obsm["mine"]
    with pytest.raises(KeyError, match="is gone"):
        gradspca.tl.stored_modules(copy, "mine")
    with pytest.raises(TypeError, match="mask_var"):
        gradspca.tl.discover_modules(adata, mask="highly_variable")


@pytest.mark.parametrize("name", ["a.h5ad", "a.zarr"])
def test_values_on_disk(frame, tmp_path, name):
    written_and_read(anndata.AnnData(sparse.csr_matrix(frame)), tmp_path / name)
    adata = gradspca.read(tmp_path / name, backed=True)
    if adata.isbacked:
        with pytest.raises(ValueError, match="copy=True"):
            gradspca.tl.discover_modules(adata[:50])
    gradspca.tl.discover_modules(adata)
    copy = gradspca.tl.discover_modules(adata, 1, copy=True)
    assert sparse.issparse(copy.X)
    assert sorted(adata.uns[KEY]["table"]["size"]) == [5, 8, 12]
    assert (list(adata.obs), list(copy.obs)) == (["M1", "M2", "M3"], ["M1"])
    np.testing.assert_allclose(copy.obsm[f"X_{KEY}"], adata.obsm[f"X_{KEY}"][:, :1])
