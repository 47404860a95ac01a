import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from anndata import AnnData

import gradspca

robjects = pytest.importorskip("rpy2.robjects")
r = robjects.r
pytestmark = pytest.mark.slow

BUILD = """
suppressPackageStartupMessages(library(SingleCellExperiment))
set.seed(1)
real <- matrix(c(NA, NaN, Inf, rnorm(9)), 4)
se <- SummarizedExperiment(
  list(
    whole = matrix(c(NA, 1:11), 4), real = real, flag = matrix(c(NA, TRUE, FALSE), 4, 3),
    thin = Matrix::sparseMatrix(c(1, 3), c(1, 2), x = c(2.5, NA), dims = c(4, 3))
  ),
  rowData = DataFrame(length = c(10L, NA, 30L, 40L), symbol = c("NA", NA, "\u00e4", "")),
  colData = DataFrame(
    dose = factor(c("high", NA, "low"), c("low", "unused", "high"), ordered = TRUE),
    age = c(NA, NaN, 3.5), treated = c(TRUE, NA, FALSE), day = as.Date(c(NA, "2020-01-02", NA))
  ),
  metadata = list(note = "text", sizes = c(1.5, 2.5), nested = list(count = 3L))
)
dimnames(se) <- list(c("g1", "NA", "g1", "g4"), c("a", "b", "c"))
sce <- as(se, "SingleCellExperiment")
reducedDim(sce, "PCA") <- matrix(rnorm(6), 3)
"""


@pytest.fixture(scope="module", autouse=True)
def _experiments():
    r(BUILD)


def same(accessor, first, second):
    return r(f"function(a, b) identical({accessor}(a), {accessor}(b))")(first, second)[0]


@pytest.mark.parametrize("name", ["se", "sce"])
def test_a_round_trip_changes_nothing(name):
    back = gradspca.r.to_summarized_experiment(gradspca.r.to_anndata(r[name]))
    parts = ["class", "dimnames", "assays", "rowData", "colData", "metadata"]
    for accessor in parts + ["reducedDims"] * (name == "sce"):
        assert same(accessor, r[name], back), accessor


def test_every_kind_of_na_arrives_as_missing():
    adata = gradspca.r.to_anndata(r["se"])
    assert np.isnan([adata.X[0, 0], adata.layers["flag"][0, 0], adata.layers["thin"][1, 2]]).all()
    assert adata.X[2, 3] == 11
    assert sp.issparse(adata.layers["thin"])
    assert adata.var["symbol"].isna().tolist() == [False, True, False, False]
    assert adata.var["length"].isna().tolist() == [False, True, False, False]
    assert adata.obs["treated"].isna().tolist() == [False, True, False]
    assert adata.obs["dose"].cat.categories.tolist() == ["low", "unused", "high"]


@pytest.mark.parametrize("name", ["se", "sce"])
def test_a_file_is_read_as_the_live_object_is(name, tmp_path):
    r["saveRDS"](r[name], str(tmp_path / "x.rds"))
    read, live = gradspca.read(tmp_path / "x.rds"), gradspca.r.to_anndata(r[name])
    pd.testing.assert_frame_equal(read.obs, live.obs)
    pd.testing.assert_frame_equal(read.var, live.var)
    np.testing.assert_array_equal(read.X, live.X)
    np.testing.assert_array_equal(read.layers["thin"].toarray(), live.layers["thin"].toarray())
    assert list(read.obsm) == list(live.obsm)


def test_fit_takes_r_objects(frame, reference):
    experiment = gradspca.r.to_summarized_experiment(AnnData(frame))
    for data in (
        experiment,
        r("function(x) assay(x)")(experiment),
        r("function(x) Matrix::Matrix(assay(x), sparse = TRUE)")(experiment),
        r("function(x) Biobase::ExpressionSet(assay(x))")(experiment),
    ):
        result = gradspca.fit(data, 3, lam=0.5)
        pd.testing.assert_frame_equal(result.loadings, reference.loadings)
        pd.testing.assert_frame_equal(result.transform(data), reference.scores)


def test_a_square_assay_keeps_its_orientation():
    square = r("SummarizedExperiment(matrix(1:4, 2, dimnames = list(c('g', 'h'), c('s', 't'))))")
    assert gradspca.r.to_anndata(square).to_df().loc["t", "g"] == 3


def test_the_callers_converter_is_neither_used_nor_changed():
    from rpy2.robjects import conversion, default_converter, numpy2ri

    experiment, before = r["se"], conversion.get_conversion()
    with (default_converter + numpy2ri.converter).context():
        assert gradspca.r.to_anndata(experiment).shape == (3, 4)
    assert conversion.get_conversion() is before


def test_what_cannot_be_converted_is_named():
    with pytest.raises(TypeError, match="got an R list"):
        gradspca.r.to_anndata(r("list(1)"))
    with pytest.warns(gradspca.GradspcaWarning, match="Left out.*model"):
        gradspca.r.to_anndata(r("`metadata<-`(se, value = list(model = y ~ x))"))


def test_the_atlas_file_is_read_as_it_is(cortex_folder):
    (path,) = cortex_folder.glob("*.Rdata")
    live = r("function(path) get(load(path))[[1]]")(str(path))
    table = gradspca.read(cortex_folder / "counts.tsv.gz")
    for adata in (gradspca.r.to_anndata(live), gradspca.read(path)):
        np.testing.assert_array_equal(adata.X, table.X)
        assert adata.var_names.equals(table.var_names)
        assert adata.obs["disease"].value_counts()["schizophrenia"] == 28
