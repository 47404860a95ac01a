"""The analysis functions on the result of discover_modules."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gradspca
from tests.synthetic import modules

BATCH = np.tile(["a", "b"], 100)


@pytest.fixture(scope="module")
def data():
    """Two modules, which share g30."""
    values = modules(200, 80, [12, 8], seed=0)
    values["g30"] = values.iloc[:, :12].mean(axis=1) + values.iloc[:, 12:20].mean(axis=1)
    values["g30"] += values["g31"].sample(frac=1, random_state=0).to_numpy()
    return values


@pytest.fixture(scope="module")
def found(data):
    result = gradspca.discover_modules(data, mask=np.arange(80) < 70)
    assert ["g30" in genes for genes in result.genes.values()] == [True, True]
    return result


def test_a_shared_gene_counts_in_each_module(found):
    hubs = gradspca.hub_genes(found, 3)
    assert hubs.index.tolist() == [gene for genes in found.genes.values() for gene in genes[:3]]
    table = gradspca.cross_tabulate(found, {"g30": "both"})
    assert table["both"].tolist() == [1, 1]
    assert table.sum(axis=1).tolist() == found.table["size"].tolist()


def test_the_background_is_the_fitted_genes(data, found):
    sets = {"some": ["g30", "g0", "g1", "g75"], "all": data.columns}
    terms = gradspca.enrich(found, sets).set_index(["module", "term"])
    for name, genes in found.genes.items():
        overlap = len(set(genes) & set(sets["some"]))
        expected = stats.hypergeom.sf(overlap - 1, 70, 3, len(genes))
        assert terms.loc[(name, "some"), "p"] == pytest.approx(expected)
    assert gradspca.enrich(found.genes, sets, background=found)["p"].tolist() == terms["p"].tolist()
    assert set(gradspca.enrich(gradspca.hub_genes(found), sets)["background_size"]) == {70}


def test_scores_stay_on_the_training_scale(data, found):
    pd.testing.assert_frame_equal(gradspca.module_scores(data[:5], found), found.scores[:5])
    pd.testing.assert_frame_equal(
        gradspca.associate_traits(found, BATCH), gradspca.associate_traits(found.scores, BATCH)
    )


def test_a_table_may_hold_a_gene_in_two_modules(data, found):
    scores = gradspca.module_scores(data, found.members)
    assert (scores.corrwith(found.scores) > 0.9999).all()
    repeated = gradspca.module_scores(data, found.members.iloc[[0, 0, 1]])
    pd.testing.assert_frame_equal(repeated, gradspca.module_scores(data, found.members[:2]))
    adjusted = gradspca.module_scores(data, found.members, covariates=BATCH)
    np.testing.assert_allclose(adjusted.groupby(BATCH).mean(), 0, atol=1e-9)


def test_the_layer_and_the_covariates_are_remembered(data):
    shifted = data.add(5.0 * (BATCH == "b"), axis=0)
    adata = anndata.AnnData(0 * data, layers={"log": shifted.to_numpy()})
    adata.obs["batch"] = BATCH
    found = gradspca.discover_modules(adata, layer="log", covariates="batch")
    assert len(found) == 2
    pd.testing.assert_frame_equal(gradspca.module_scores(adata, found), found.scores)
    given = gradspca.module_scores(shifted, found, covariates=BATCH)
    pd.testing.assert_frame_equal(given, found.scores)
    assert gradspca.hub_genes(found).attrs["layer"] == "log"


@pytest.mark.parametrize("names", [np.arange(80), np.arange(80) // 2 * 7, ["A", "B"] * 40])
def test_gene_names_may_be_integers_or_repeated(data, names, quiet):
    renamed = data.set_axis(names, axis=1)
    found = gradspca.discover_modules(renamed)
    pd.testing.assert_frame_equal(gradspca.module_scores(renamed, found), found.scores)
    table = gradspca.cross_tabulate(found, {names[0]: "first"})
    assert table.sum(axis=1).tolist() == found.table["size"].tolist()
    terms = gradspca.enrich(found, {"all": list(names)})
    assert terms["overlap"].tolist() == [len(set(genes)) for genes in found.genes.values()]


def test_no_modules_give_empty_tables(data, found):
    noise, sets = data.iloc[:, 40:], {"all": data.columns}
    none = gradspca.discover_modules(noise)
    assert gradspca.module_scores(noise, none).shape == (200, 0)
    assert gradspca.cross_tabulate(none, {"g40": "blue"}).empty
    for analyse in (
        gradspca.hub_genes,
        lambda result: gradspca.enrich(result, sets),
        lambda result: gradspca.associate_traits(result, BATCH),
    ):
        assert analyse(none).empty
        assert list(analyse(none)) == list(analyse(found))


def test_other_input_is_refused(found):
    with pytest.raises(TypeError, match="modules already"):
        gradspca.find_modules(found)
    with pytest.raises(TypeError, match="result of discover_modules or find_modules"):
        gradspca.hub_genes(found.scores)
