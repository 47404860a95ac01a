import anndata
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import gradspca


@parametrize_with_checks([gradspca.FantopePCA(), gradspca.FantopePCA(1, lam=0.2)])
def test_scikit_learns_checks(estimator, check, quiet):
    check(estimator)


def test_a_pipeline_with_pandas_output(frame, reference):
    labels = reference.scores["SPC1"] > 0
    steps = StandardScaler(), gradspca.FantopePCA(3, lam=0.5), LogisticRegression()
    pipeline = make_pipeline(*steps).set_output(transform="pandas").fit(frame, labels)
    scores = pipeline[:2].transform(frame)
    assert scores.index.equals(frame.index)
    assert scores.columns.tolist() == ["SPC1", "SPC2", "SPC3"]
    np.testing.assert_allclose(scores, reference.scores, atol=1e-3)
    assert pipeline.score(frame, labels) > 0.9


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_the_slots_survive_a_file_and_feed_scanpy(frame, reference, tmp_path):
    import scanpy

    adata = anndata.AnnData(frame)
    assert gradspca.tl.sparse_pca(adata, 3, lam=0.5) is None
    adata.write_h5ad(tmp_path / "a.h5ad")
    adata = anndata.read_h5ad(tmp_path / "a.h5ad")
    np.testing.assert_array_equal(adata.obsm["X_gradspca"], reference.scores)
    np.testing.assert_array_equal(adata.varm["gradspca"], reference.loadings)
    assert adata.uns["gradspca"]["gap"] == reference.gap
    np.testing.assert_allclose(gradspca.tl.stored_fit(adata).transform(frame), reference.scores)
    scanpy.pp.neighbors(adata, use_rep="X_gradspca", method="gauss")
    assert adata.obsp["distances"].shape == (60, 60)
    axes = scanpy.pl.embedding(adata, "gradspca", show=False)
    np.testing.assert_allclose(axes.collections[0].get_offsets(), reference.scores.iloc[:, :2])


def test_scanpys_conventions(frame):
    adata = anndata.AnnData(frame)
    adata.var["highly_variable"] = np.arange(120) >= 12
    copy = gradspca.tl.sparse_pca(adata, 2, lam=0.5, key_added="mine", copy=True)
    assert not adata.obsm
    assert not copy.varm["mine"][:12].any()
    gradspca.tl.sparse_pca(copy, 1, lam=0.5, key_added="mine", mask_var=None)
    assert copy.varm["mine"][:12].all()
    assert copy.obsm["mine"].shape == (60, 1)
    assert "mask_var" not in copy.uns["mine"]["params"]
