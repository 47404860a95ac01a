"""Figures of the result of discover_modules."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gradspca
from tests.synthetic import modules

GROUPS = np.tile(["a", "$b^$"], 30)


def texts(labels):
    return [label.get_text() for label in labels]


@pytest.fixture(scope="module")
def data():
    return modules(60, 120, [12, 8, 6], seed=1).rename(columns=lambda name: f"${name}__$")


@pytest.fixture(scope="module")
def found(data):
    return gradspca.discover_modules(data)


@pytest.fixture(scope="module")
def many(found):
    """The same three modules, 21 times over."""
    columns, names = np.arange(63) % 3, [f"M{number + 1}" for number in range(63)]
    wide = {
        field: getattr(found, field).iloc[:, columns].set_axis(names, axis=1)
        for field in ("weights", "kme", "scores", "cores")
    }
    return replace(found, table=found.table.iloc[columns].set_axis(names), **wide)


def test_the_overview_shows_the_table_and_the_scores(found):
    flagged = replace(found, table=found.table.assign(few_samples=[False, True, False]))
    figure = gradspca.plot_modules(flagged, GROUPS)
    figure.savefig(io.BytesIO(), dpi=30)
    sizes, strengths, scores = figure.axes[:3]
    names = texts(sizes.get_yticklabels())
    assert [name.split()[-1] for name in names] == ["M1", "M2*", "M3"]
    assert names[0].replace("\\", "").startswith(", ".join(found.genes["M1"][:3]))
    assert [bar.get_width() for bar in sizes.containers[0]] == found.table["size"].tolist()
    for line, column in zip(strengths.lines, ["strength", "null_strength"], strict=True):
        np.testing.assert_array_equal(line.get_xdata(), found.table[column])
    first_group = scores.images[0].get_array()[:, :30]
    np.testing.assert_allclose(np.sort(first_group), np.sort(found.scores[1::2].T))


def test_the_overview_averages_many_cells_within_their_groups(found):
    codes = np.random.default_rng(0).integers(3, size=100_000)
    cells = replace(found, scores=pd.DataFrame(np.eye(3)[codes], columns=found.scores.columns))
    axes = gradspca.plot_modules(cells, np.array(["a", "b", None])[codes]).axes[2]
    assert texts(axes.get_xticklabels()) == ["a", "b", "missing"]
    assert axes.images[0].get_array().shape[1] <= 203
    assert np.unique(axes.images[0].get_array()).tolist() == [0, 1]


def test_a_gradient_sorts_the_samples(found):
    image = gradspca.plot_modules(found, found.scores["M2"], select="M2").axes[2].images[0]
    np.testing.assert_allclose(image.get_array(), [np.sort(found.scores["M2"])])


def test_loadings_and_scores_are_those_of_the_chosen_modules(found):
    (axes,) = gradspca.plot_loadings(found, 4, select=2).axes
    assert [bar.get_width() for bar in axes.patches] == found.weights["M2"].nlargest(4).tolist()
    (axes,) = gradspca.plot_scores(found, components=("M3", 1)).axes
    np.testing.assert_allclose(axes.collections[0].get_offsets(), found.scores[["M3", "M1"]])
    (axes,) = gradspca.plot_module_scores(found, GROUPS, select="M3").axes
    np.testing.assert_allclose(axes.collections[1].get_offsets()[:, 1], found.scores["M3"][::2])


def test_the_heat_map_is_free_of_covariates_and_absent_genes(data):
    shifted = data.add(5.0 * (GROUPS == "a"), axis=0)
    found = gradspca.discover_modules(shifted, covariates=GROUPS)
    hub, *genes = [gene for members in found.genes.values() for gene in members]
    figure = gradspca.plot_heatmap(shifted.drop(columns=hub), found, covariates=GROUPS)
    expected = (data - data.groupby(GROUPS).transform("mean"))[genes].corr()
    np.testing.assert_allclose(figure.axes[0].images[0].get_array(), expected, atol=1e-5)
    assert "lacks 1 of" in figure.get_suptitle()
    unnamed = gradspca.plot_heatmap(shifted.drop(columns=hub), found)
    np.testing.assert_allclose(unnamed.axes[0].images[0].get_array(), expected, atol=1e-5)


def test_many_modules_are_cut_down_openly(data, many, monkeypatch):
    monkeypatch.setattr("gradspca.plot._heatmap._MOST_GENES", 63 * 7)
    figure = gradspca.plot_heatmap(data, many)
    assert len(figure.axes[0].images[0].get_array()) == many.table["size"].clip(upper=7).sum()
    assert "Up to 7 genes" in figure.get_suptitle()
    assert len(figure.axes[0].get_yticks()) == 63
    assert "first 20 of 63" in gradspca.plot_loadings(many, 1).get_suptitle()
    terms = gradspca.enrich(many, {"some": data.columns[:30], "all": data.columns})
    (axes,) = gradspca.plot_enrichment(terms).axes
    assert texts(axes.get_yticklabels()) == [f"some   {name}" for name in many.genes]


def test_no_modules_are_explained(data):
    none = gradspca.discover_modules(data.iloc[:, 40:])
    assert none.stopped in gradspca.plot_modules(none).texts[0].get_text().replace("\n", " ")
    for plot in (
        gradspca.plot_loadings,
        gradspca.plot_scores,
        lambda result: gradspca.plot_heatmap(data, result),
        lambda result: gradspca.plot_module_scores(result, GROUPS),
    ):
        with pytest.raises(ValueError, match="no modules to draw"):
            plot(none)


def test_what_cannot_be_drawn_is_refused(found, reference):
    with pytest.raises(TypeError, match="keep no steps"):
        gradspca.plot_convergence(found)
    with pytest.raises(TypeError, match="result of discover_modules"):
        gradspca.plot_modules(reference)
    with pytest.raises(ValueError, match="from 1 to 3, or names such as 'M1'"):
        gradspca.plot_modules(found, select=["M1", "M4"])
