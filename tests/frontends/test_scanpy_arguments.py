"""scanpy's `batch_key` and `use_raw`."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gradspca
from gradspca import tl
from tests.oracles import module_sets
from tests.synthetic import planted_sets

KEY = "gradspca_modules"
VARIABLE = np.arange(120) % 10 != 0


@pytest.fixture
def batched(frame):
    """Each of 15 numbered batches shifts ten genes together, with no trend in its number."""
    rng, batch = np.random.default_rng(0), np.arange(60) // 4 * 1.5
    values = frame.copy()
    values.iloc[:, 50:60] += 3 * np.repeat(rng.normal(size=15), 4)[:, None]
    obs = pd.DataFrame({"my batch": batch, "age": rng.normal(size=60)}, frame.index)
    return anndata.AnnData(values, obs)


@pytest.fixture
def scaled(frame):
    """As scanpy's tutorial leaves it: all genes in `.raw`, and the variable ones scaled in `X`."""
    adata = anndata.AnnData(sparse.csr_matrix(frame + 8), frame[[]], frame.T[[]])
    adata.obs["group"] = ["a", "b"] * 30
    adata.raw = adata
    adata.var["highly_variable"] = VARIABLE
    adata = adata[:, np.flatnonzero(VARIABLE)[::-1]].copy()
    adata.X = ((frame - frame.mean()) / frame.std()).clip(upper=1)[adata.var_names].to_numpy()
    return adata


@pytest.mark.parametrize("form", ["none", "name", "names", "formula", "values", "sheet"])
def test_batches_are_removed_as_groups_beside_any_covariates(batched, form, tmp_path):
    age = batched.obs["age"]
    age.to_csv(tmp_path / "ages.csv")
    covariates = {
        "none": None,
        "name": "age",
        "names": ["age", "my batch"],
        "formula": "~ age",
        "values": age.to_numpy(),
        "sheet": tmp_path / "ages.csv",
    }[form]
    removed = batched.obs.astype({"my batch": "category"}).iloc[:, : 1 + (form != "none")]
    expected = gradspca.discover_modules(batched, covariates=removed)
    assert len(gradspca.discover_modules(batched)) == len(expected) + 1
    tl.discover_modules(batched, batch_key="my batch", covariates=covariates)
    found = tl.stored_modules(batched)
    assert found.genes == expected.genes
    np.testing.assert_allclose(found.scores, expected.scores, atol=1e-5)
    np.testing.assert_allclose(found.transform(batched), found.scores, atol=1e-8)
    assert batched.uns[KEY]["params"]["batch_key"] == "my batch"
    assert batched.obs["my batch"].dtype == float


def test_one_batch_and_batches_that_are_the_cohorts_change_nothing(frame, found):
    adata = anndata.AnnData(frame, frame[[]].assign(one="a", half=np.arange(60) // 30))
    tl.discover_modules(adata, batch_key="one")
    np.testing.assert_allclose(adata.obsm[f"X_{KEY}"], found.scores, atol=1e-6)
    expected = gradspca.discover_modules(adata, cohorts="half")
    tl.discover_modules(adata, batch_key="half", cohorts="half")
    np.testing.assert_allclose(adata.obsm[f"X_{KEY}"], expected.scores, atol=1e-6)


def test_bad_batches_are_refused(batched):
    with pytest.raises(ValueError, match="batch_key names 'batch', but obs has"):
        tl.discover_modules(batched, batch_key="batch")
    with pytest.raises(TypeError, match="as covariates"):
        tl.discover_modules(batched, batch_key=["my batch", "age"])
    with pytest.raises(TypeError, match="does not remove batches"):
        tl.sparse_pca(batched, batch_key="my batch")


@pytest.mark.parametrize("use_raw", [True, None])
@pytest.mark.parametrize("backed", [False, True])
def test_raw_is_searched_in_the_genes_that_var_marks(scaled, frame, use_raw, backed, tmp_path):
    scaled.write_h5ad(tmp_path / "a.h5ad")
    adata = gradspca.read(tmp_path / "a.h5ad", backed=backed)
    tl.discover_modules(adata, use_raw=use_raw)
    found, expected = tl.stored_modules(adata), gradspca.discover_modules(frame, mask=VARIABLE)
    for part in ("scores", "weights", "kme"):
        pd.testing.assert_frame_equal(getattr(found, part), getattr(expected, part), atol=1e-5)
    np.testing.assert_array_equal(adata.varm[KEY], found.weights.loc[adata.var_names])
    np.testing.assert_array_equal(adata.varm[f"{KEY}_kme"], found.kme.loc[adata.var_names])
    assert adata.uns[KEY]["params"] == {"use_raw": True, "mask_var": "highly_variable"}


@pytest.mark.parametrize(
    "step",
    [
        lambda modules, data: modules.transform(data),
        lambda modules, data: gradspca.module_scores(data, modules.members),
        lambda modules, data: gradspca.model_traits(modules, "group", data=data),
        lambda modules, data: gradspca.gene_significance(data, "group", modules=modules),
        lambda modules, data: gradspca.module_network(data, modules).edges,
    ],
)
def test_later_steps_read_raw_too(scaled, step):
    tl.discover_modules(scaled, use_raw=True)
    modules = tl.stored_modules(scaled)
    pd.testing.assert_frame_equal(step(modules, scaled), step(modules, scaled.raw.to_adata()))
    np.testing.assert_allclose(modules.transform(scaled), modules.scores, atol=1e-8)


def test_a_fit_scores_raw_too(scaled):
    tl.sparse_pca(scaled, 2, lam=0.5, use_raw=True)
    fit = tl.stored_fit(scaled)
    np.testing.assert_allclose(fit.transform(scaled), fit.scores, atol=1e-8)


def test_x_is_read_by_default(scaled):
    tl.discover_modules(scaled)
    np.testing.assert_array_equal(scaled.obs["M1"], gradspca.discover_modules(scaled).scores["M1"])


def test_masks_of_var_and_of_raw(scaled, frame):
    def searched(mask_var):
        modules = tl.stored_modules(
            tl.discover_modules(scaled, use_raw=True, mask_var=mask_var, copy=True)
        )
        return set(modules.kme.index[modules.fitted])

    scaled.raw.var["early"] = early = np.arange(120) < 50
    assert searched(None) == set(frame.columns)
    assert searched("early") == searched(early) == set(frame.columns[:50])
    flags = pd.Series(early, frame.columns)[scaled.var_names]
    assert searched(flags.to_numpy()) == searched(flags[::-1]) == set(flags.index[flags])
    with pytest.raises(ValueError, match="names 'other'"):
        searched("other")
    tl.discover_modules(scaled, use_raw=True, mask_var=None)
    assert module_sets(tl.stored_modules(scaled)) == planted_sets([12, 8, 5])


def test_sparse_pca_reads_raw(scaled, frame):
    tl.sparse_pca(scaled, 2, lam=0.5, use_raw=True)
    expected = gradspca.fit(frame, 2, lam=0.5, mask=VARIABLE)
    np.testing.assert_allclose(scaled.obsm["X_gradspca"], expected.scores, atol=1e-4)
    loadings = expected.loadings.loc[scaled.var_names]
    np.testing.assert_allclose(scaled.varm["gradspca"], loadings, atol=1e-4)


def test_what_cannot_mean_raw_is_refused(scaled, frame):
    with pytest.raises(TypeError, match=r"adata\.raw\.to_adata\(\)"):
        gradspca.discover_modules(scaled.raw)
    with pytest.raises(ValueError, match=r"has no \.raw"):
        tl.discover_modules(anndata.AnnData(frame), use_raw=True)
    with pytest.raises(ValueError, match="Leave one out"):
        tl.discover_modules(scaled, use_raw=True, layer="counts")
    scaled.var_names = scaled.var_names.str.upper()
    with pytest.raises(ValueError, match="same kind of name"):
        tl.discover_modules(scaled, use_raw=True)
