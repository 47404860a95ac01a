from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from anndata import AnnData

import gradspca

r = pytest.importorskip("rpy2.robjects").r
pytestmark = pytest.mark.slow

SEURAT_5 = Path(__file__).parents[1] / "testthat" / "seurat5.rds"


@pytest.fixture(scope="module", autouse=True)
def _containers():
    r("""
    set.seed(1)
    reads <- matrix(rpois(240, 30), 40, dimnames = list(paste0("g", 1:40), letters[1:6]))
    dge <- edgeR::DGEList(reads, group = rep(1:2, 3), genes = data.frame(length = 1:40))
    dge <- edgeR::calcNormFactors(dge)
    """)


@pytest.fixture(params=["live", "file"])
def take(request, tmp_path):
    def take(code):
        if request.param == "live":
            return gradspca.r.to_anndata(r(code))
        r["saveRDS"](r(code), str(tmp_path / "x.rds"))
        return gradspca.read(tmp_path / "x.rds")

    return take


def numbers(code):
    return np.array(r(f"as.matrix({code})")).T


def require(package):
    if not r(f"nzchar(system.file(package = '{package}'))")[0]:
        pytest.skip(f"needs the R package {package}")


def test_a_dgelist_brings_its_tables(take):
    adata = take("dge")
    np.testing.assert_array_equal(adata.X, numbers("reads"))
    assert adata.uns["X_name"] == "counts"
    assert adata.obs["norm.factors"].tolist() == list(r("dge$samples$norm.factors"))
    assert adata.obs.loc["b", "group"] == "2"
    assert adata.var.loc["g7", "length"] == 7


@pytest.mark.parametrize(
    "offset", ["1:6", "log(reads)", "edgeR::makeCompressedMatrix(1:40, c(40, 6), byrow = FALSE)"]
)
def test_an_offset_arrives_in_full(take, offset):
    adata = take(f"dge_offset <- dge; dge_offset$offset <- {offset}; dge_offset")
    expected = numbers("edgeR::makeCompressedMatrix(dge_offset$offset, dim(dge))")
    np.testing.assert_array_equal(adata.layers["offset"], expected)


def test_an_elist_brings_its_log_values_and_targets(take):
    adata = take("limma::voom(dge)")
    np.testing.assert_array_equal(adata.X, numbers("limma::voom(dge)$E"))
    assert adata.obs.loc["a", "group"] == "1"
    assert take("methods::new('EListRaw', list(E = unname(reads)))").shape == (6, 40)


def test_a_part_of_a_container_can_be_named(tmp_path):
    path = tmp_path / "x.Rdata"
    r(f"save(dge, file = '{path}')")
    assert "group" in gradspca.read(path).obs
    assert gradspca.read(path, name="dge$counts").obs.columns.empty


def test_a_seurat_object_brings_its_default_assay(take):
    require("SeuratObject")
    adata = take("SeuratObject::pbmc_small")
    assert sp.issparse(adata.X)
    assay = "SeuratObject::pbmc_small[['RNA']]"
    np.testing.assert_array_equal(adata.X.toarray(), numbers(f"{assay}@data"))
    np.testing.assert_array_equal(adata.layers["counts"].toarray(), numbers(f"{assay}@counts"))
    assert adata.obs["groups"].tolist() == list(r("SeuratObject::pbmc_small$groups"))
    assert list(adata.obsm) == ["pca", "tsne"]


def test_seurat_5s_layers_are_read_unless_they_are_split():
    joined = gradspca.read(SEURAT_5, name="joined")
    pd.testing.assert_frame_equal(joined.to_df(), gradspca.read(SEURAT_5, name="data").to_df())
    np.testing.assert_allclose(joined.X.toarray(), np.log1p(joined.layers["counts"].toarray()))
    assert joined.obs.loc["c2", "batch"] == "b"
    assert gradspca.read(SEURAT_5, name="raw").uns["X_name"] == "counts"
    with pytest.raises(ValueError, match="JoinLayers"):
        gradspca.read(SEURAT_5, name="split")


@pytest.mark.filterwarnings("ignore:No modules", "ignore:.*a single gene")
@pytest.mark.parametrize("has_modules", [True, False])
def test_stored_results_open_after_a_trip_to_r(take, frame, has_modules, tmp_path):
    noise = pd.DataFrame(
        np.random.default_rng(0).normal(size=frame.shape), frame.index, frame.columns
    )
    adata = AnnData(frame if has_modules else noise)
    gradspca.tl.sparse_pca(adata, 2, lam=0.5)
    gradspca.tl.discover_modules(adata, 2)
    r.assign("sent", gradspca.r.to_summarized_experiment(adata))
    back = take("sent")
    back.write_h5ad(tmp_path / "back.h5ad")
    back = gradspca.read(tmp_path / "back.h5ad")
    for stored, part in (gradspca.tl.stored_fit, "loadings"), (gradspca.tl.stored_modules, "kme"):
        for name in part, "scores":
            pd.testing.assert_frame_equal(getattr(stored(back), name), getattr(stored(adata), name))
