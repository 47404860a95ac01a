"""The modules' scores as columns of `obs`, with their labels."""

import anndata
import numpy as np
import pandas as pd
import pytest

import gradspca
from gradspca import tl
from tests.oracles import assert_identical

KEY = "gradspca_modules"
NAMES = ["M1", "M2", "M3"]
FIRST = {"First": [f"g{j}" for j in range(12)]}


@pytest.fixture
def adata(frame):
    return anndata.AnnData(frame, pd.DataFrame({"group": ["a", "b"] * 30}, frame.index))


def through_a_file(adata, folder):
    adata.write_h5ad(folder / "a.h5ad")
    return anndata.read_h5ad(folder / "a.h5ad")


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_scanpy_draws_a_module_under_its_label(adata, found):
    import scanpy

    adata.obsm["X_umap"] = adata.X[:, :2]
    for _ in range(2):
        tl.discover_modules(adata)
        axes = scanpy.pl.umap(adata, color="M1", show=False)
        np.testing.assert_allclose(axes.collections[0].get_array(), np.sort(found.scores["M1"]))
    tl.store_modules(adata, found.relabel({"M3": r"$\cost$"}))
    panels = scanpy.pl.umap(adata, **tl.module_panels(adata, [r"$\cost$", "M1"]), show=False)
    assert [axes.get_title() for axes in panels] == [r"M3 \$\cost\$", "M1"]
    panels[0].figure.canvas.draw()


def test_a_second_run_replaces_the_columns_of_the_first(adata, tmp_path):
    tl.discover_modules(adata)
    assert list(adata.obs) == ["group", *NAMES]
    adata.obs["kept"] = adata.obs["old_M1"] = adata.obs["M1"]
    adata = through_a_file(adata, tmp_path)[10:].copy()
    tl.discover_modules(adata, 2, mask_var=np.arange(120) >= 12)
    assert list(adata.obs) == ["group", "kept", "old_M1", "M1", "M2"]
    pd.testing.assert_frame_equal(adata.obs[["M1", "M2"]], tl.stored_modules(adata).scores)
    with pytest.warns(gradspca.GradspcaWarning, match="No modules"):
        tl.discover_modules(adata, mask_var=np.arange(120) >= 30)
    assert list(adata.obs) == ["group", "kept", "old_M1"]


def test_scores_that_were_joined_by_hand_are_taken_over(adata, found):
    adata.obs = adata.obs.join(found.scores.astype(np.float32))
    tl.discover_modules(adata)
    adata.obs = pd.concat([adata.obs, found.scores], axis=1)
    tl.discover_modules(adata, 1)
    assert list(adata.obs) == ["group", "M1"]


def test_two_results_stand_side_by_side(adata):
    tl.discover_modules(adata)
    tl.discover_modules(adata, key_added="mine")
    tl.discover_modules(adata, 1, key_added="mine")
    tl.discover_modules(adata, 2)
    assert list(adata.obs) == ["group", "mine_M1", "M1", "M2"]
    assert tl.module_panels(adata, key="mine") == {"color": ["mine_M1"], "title": ["M1"]}


@pytest.mark.parametrize("own", [np.linspace(0, 1, 60), ["x", "y"] * 30], ids=["numbers", "text"])
@pytest.mark.parametrize("is_later", [False, True])
def test_a_column_of_the_users_own_is_kept(adata, own, is_later):
    if is_later:
        tl.discover_modules(adata)
    adata.obs["M2"] = adata.obs["M99"] = own
    for count in (3, 2):
        with pytest.warns(gradspca.GradspcaWarning, match="'M2' is already .* as gradspca_M1"):
            tl.discover_modules(adata, count)
    assert list(adata.obs) == ["group", "M2", "M99", "gradspca_M1", "gradspca_M2"]
    assert list(adata.obs["M2"]) == list(own)
    assert tl.module_panels(adata)["color"] == ["gradspca_M1", "gradspca_M2"]
    adata.obs["gradspca_M1"] = 0.0
    with pytest.raises(KeyError, match="no column with the scores of M1"):
        tl.module_panels(adata)
    with pytest.warns(gradspca.GradspcaWarning, match="gradspca2_M1"):
        tl.discover_modules(adata)
    assert not adata.obs["gradspca_M1"].any()


@pytest.mark.parametrize("place", ["var_names", "raw", "symbols"])
def test_the_name_of_a_gene_is_avoided(adata, place):
    names = [*adata.var_names[:-1], "M1"]
    if place == "symbols":
        adata.var["feature_name"] = names
    else:
        adata.var_names = names
    if place == "raw":
        adata.raw = adata
        adata = adata[:, :-1].copy()
    with pytest.warns(gradspca.GradspcaWarning, match="name of a gene"):
        tl.discover_modules(adata, 1)
    assert list(adata.obs) == ["group", "gradspca_M1"]


def test_a_score_that_serves_as_a_covariate_stays(adata, found):
    tl.discover_modules(adata)
    with pytest.warns(gradspca.GradspcaWarning, match="'M1' is already"):
        tl.discover_modules(adata, covariates="M1")
    np.testing.assert_array_equal(adata.obs["M1"], found.scores["M1"])
    modules = tl.stored_modules(adata)
    np.testing.assert_allclose(modules.transform(adata), modules.scores, atol=1e-8)


def test_all_of_obs_as_covariates_does_not_take_in_the_scores(adata):
    for _ in range(2):
        tl.discover_modules(adata, covariates=adata.obs)
        assert tl.stored_modules(adata).covariates == ["group"]


def test_the_scores_are_not_taken_for_donors(adata, found):
    expected = gradspca.model_traits(found, "group", data=adata)
    tl.discover_modules(adata, key_added="donor")
    pd.testing.assert_frame_equal(gradspca.model_traits(found, "group", data=adata), expected)
    assert_identical(gradspca.discover_modules(adata), found)


@pytest.mark.parametrize("test", [gradspca.model_traits, gradspca.associate_traits])
def test_all_of_obs_as_traits_does_not_take_in_the_scores(adata, found, test):
    adata.obs["age"] = np.arange(60.0)
    expected = [test(found, adata.obs), test(found, adata.obs, covariates=adata.obs)]
    tl.store_modules(adata, found)
    pd.testing.assert_frame_equal(test(found, adata.obs), expected[0])
    pd.testing.assert_frame_equal(test(found, adata.obs, covariates=adata.obs), expected[1])
    pd.testing.assert_frame_equal(test(found, adata.obs, data=adata), expected[0])


def test_nor_do_the_report_and_the_tests_of_genes(adata, found, tmp_path):
    before = gradspca.report(found, tmp_path / "a.html", traits=adata.obs).read_text("utf-8")
    tl.store_modules(adata, found)
    after = gradspca.report(found, tmp_path / "b.html", traits=adata.obs).read_text("utf-8")
    assert after == before
    assert gradspca.gene_significance(adata, adata.obs, modules=found).attrs["traits"] == ["group"]


def test_the_scores_of_another_search_are_left_out_with_a_warning(adata):
    tl.discover_modules(adata)
    part = adata[:40].copy()
    tl.discover_modules(part, key_added="part")
    with pytest.warns(gradspca.GradspcaWarning, match="stored scores of modules: 'M1', 'M2'"):
        effects = gradspca.model_traits(tl.stored_modules(part, "part"), part.obs)
    assert effects.attrs["traits"] == ["group"]


def test_columns_that_are_meant_are_kept_whatever_their_names(adata, found):
    names = ["M1", "M2", "F1", "F2", "F3"]
    own = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 5)), adata.obs_names, names)
    own = adata.obs.join((own - own.mean()) / own.std())
    assert gradspca.model_traits(found, own).attrs["traits"] == list(own)
    tl.store_modules(adata, found)
    others = found.select(["M2", "M3"])
    for traits in (["group", "M1"], adata.obs[["M1"]]):
        effects = gradspca.model_traits(others, traits, data=adata)
        assert effects.attrs["traits"] == list(traits)
    effects = gradspca.model_traits(others, "group", data=adata, covariates=adata.obs[["M1"]])
    assert effects.attrs["covariates"] == ["M1"]


def test_any_modules_can_be_stored(adata, found, tmp_path):
    tl.discover_modules(adata, mask_var=None, tol=found.tol)
    for modules in found.select(["M3", "M1"]).relabel({"M3": "Mine"}), found.merged(), found:
        tl.store_modules(adata, modules)
        adata = through_a_file(adata, tmp_path)
        pd.testing.assert_frame_equal(adata.obs.drop(columns="group"), modules.scores)
        np.testing.assert_array_equal(adata.varm[KEY], modules.weights)
        assert_identical(tl.stored_modules(adata), modules)
        assert adata.uns[KEY]["params"] == {"tol": found.tol}
    tl.store_modules(adata, gradspca.discover_modules(adata, correlation="spearman"))
    assert adata.uns[KEY]["params"] == {}


def test_cells_and_genes_are_matched_by_name(adata, frame):
    modules = gradspca.discover_modules(frame.iloc[:50, 2:])
    part = tl.store_modules(adata[40::-1, 99::-1], modules, copy=True)
    pd.testing.assert_frame_equal(part.obs[NAMES], modules.scores[40::-1])
    np.testing.assert_array_equal(part.varm[KEY], modules.weights.reindex(part.var_names).fillna(0))
    np.testing.assert_array_equal(part.varm[f"{KEY}_kme"], modules.kme.reindex(part.var_names))
    with pytest.raises(ValueError, match="no scores for 10 of these 60 cells, such as 's50'"):
        tl.store_modules(adata, modules)
    with pytest.raises(ValueError, match="same kind of name"):
        tl.store_modules(anndata.AnnData(frame[:50].add_prefix("x")), modules)
    with pytest.raises(TypeError, match="module_scores"):
        tl.store_modules(adata, modules.members)
    assert [*adata.obs, *adata.obsm, *adata.uns] == ["group"]


@pytest.mark.filterwarnings("ignore:.* names are not unique")
def test_names_may_repeat(adata, found):
    adata.obs_names, adata.var_names = ["s"] * 60, [*adata.var_names[:-1], "g0"]
    tl.discover_modules(adata)
    np.testing.assert_array_equal(adata.obs[NAMES], found.scores)
    np.testing.assert_array_equal(adata.varm[KEY], found.weights)


@pytest.mark.parametrize(("column", "given"), [("gene_symbols", None), ("mine", "mine")])
def test_labels_and_symbols_survive_a_file(adata, found, column, given, tmp_path):
    adata.var[column] = pd.Categorical([None, *adata.var_names[1:].str.upper()])
    tl.discover_modules(adata, 3)
    expected = gradspca.annotate(found, FIRST, symbols=adata.var[column])
    assert sorted(expected.labels) == ["", "", "First"]
    copy = tl.annotate(adata, FIRST, symbols=given, copy=True)
    assert "label" not in adata.uns[KEY]["table"]
    assert tl.annotate(adata, FIRST, symbols=given) is None
    for labelled in copy, through_a_file(adata, tmp_path):
        pd.testing.assert_frame_equal(labelled.uns[KEY]["table"], expected.table)
        assert labelled.uns[KEY]["params"] == {"n_modules": 3}
        assert_identical(tl.stored_modules(labelled), expected)
        assert tl.stored_modules(labelled).symbols[:2].tolist() == ["", "G1"]
    with pytest.raises(ValueError, match="symbols names 'other'"):
        tl.annotate(adata, symbols="other")


def test_symbols_come_also_from_raw(adata):
    adata.var["feature_name"] = adata.var_names.str.upper()
    adata.raw = adata
    adata = adata[:, 5:].copy()
    tl.discover_modules(adata, use_raw=True)
    tl.annotate(adata, FIRST)
    assert tl.stored_modules(adata).symbols.tolist() == adata.raw.var["feature_name"].tolist()
