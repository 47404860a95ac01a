"""The heat map of modules by traits, and the tree of modules."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

import gradspca


def texts(labels):
    return [label.get_text() for label in labels]


@pytest.fixture(scope="module")
def study():
    """The odd modules rise with the weight, and the even ones fall with it."""
    rng = np.random.default_rng(0)
    dose = pd.Categorical(np.tile(["none", "low", "high"], 20), ["none", "low", "high"])
    traits = pd.DataFrame({"zinc": rng.normal(size=60), "weight": rng.normal(size=60)})
    values = np.outer(traits["weight"], [3, -3] * 5 + [0]) + rng.normal(size=(60, 11))
    scores = pd.DataFrame(values, columns=[f"M{i + 1}" for i in range(11)])
    return scores, traits.assign(dose=dose, age=rng.normal(size=60))


def through_a_file(table):
    return pd.read_csv(io.StringIO(table.to_csv(index=False)))


@pytest.mark.parametrize("change", [pd.DataFrame.copy, through_a_file, lambda x: x[::-1][:-1]])
def test_traits_and_levels_keep_the_order_given(study, change):
    effects = change(gradspca.model_traits(*study))
    axes = gradspca.plot_traits(effects, cluster=False).axes[0]
    expected = ["zinc", "weight", "dose: low vs none", "dose: high vs none", "age"]
    assert texts(axes.get_xticklabels()) == expected
    assert texts(axes.get_yticklabels()) == list(study[0])
    axes = gradspca.plot_traits(change(gradspca.associate_traits(*study))).axes[0]
    assert texts(axes.get_xticklabels()) == list(study[1])


def test_modules_with_like_effects_are_neighbours(study):
    effects = gradspca.model_traits(*study)
    axes = gradspca.plot_traits(effects).axes[0]
    rows = texts(axes.get_yticklabels())
    assert rows[5] == "M11"
    assert len({int(name[1:]) % 2 for name in rows[:5]}) == 1
    r = effects.query("trait == 'weight'").set_index("module")["r"]
    np.testing.assert_array_equal(axes.collections[0].get_array()[:, 1], r[rows])


@pytest.mark.parametrize("test", [gradspca.model_traits, gradspca.associate_traits])
def test_labels_reach_the_table_and_the_figure(test, frame, found):
    named = found.relabel({"M2": "Costs $5 or $6"}).select(["M3", "M2", "M1"])
    assert "label" not in test(found, frame["g0"])
    for modules, data in [(named, None), (named.scores, None), (named.members, frame)]:
        table = test(modules, frame["g0"], data=data)
        assert list(table)[:2] == ["module", "label"]
        assert table.set_index("module")["label"].to_dict() == named.labels.to_dict()
        rows = gradspca.plot_traits(table, cluster=False).axes[0].get_yticklabels()
        assert texts(rows) == ["M3", r"M2 Costs \$5 or \$6", "M1"]
    rows = gradspca.plot_traits(table, select="Costs $5 or $6").axes[0].get_yticklabels()
    assert len(rows) == 1


def test_the_tree_of_modules_shows_their_correlations_families_and_traits(study):
    scores, traits = study
    grid, strip, tree, _ = gradspca.plot_module_tree(scores, traits[["zinc", "weight"]]).axes
    rows = texts(strip.get_yticklabels())
    assert rows == texts(grid.get_xticklabels())
    np.testing.assert_allclose(grid.images[0].get_array(), scores[rows].corr())
    assert texts(strip.get_xticklabels()) == ["zinc", "weight"]
    expected = scores[rows].corrwith(traits["weight"])
    np.testing.assert_allclose(strip.images[0].get_array()[:, 1], expected)
    boxed = [rows[round(x.get_x() + 0.5) :][: x.get_width()] for x in grid.patches]
    assert sorted(map(sorted, boxed)) == [sorted(scores.columns[i:10:2]) for i in (0, 1)]
    heights = {line[1, 0] for line in tree.collections[0].get_segments()}
    merges = linkage(squareform(1 - scores.corr(), checks=False), "average")
    np.testing.assert_allclose(sorted(heights), merges[:, 2])


def test_the_tree_takes_any_modules_and_a_table_of_effects(frame, found):
    named = found.relabel({"M1": "First"})
    effects = gradspca.model_traits(named, frame["g0"])
    strip = gradspca.plot_module_tree(named, effects, select="First").axes[1]
    assert texts(strip.get_yticklabels()) == ["M1 First"]
    assert strip.images[0].get_array().item() == effects.set_index("module")["r"]["M1"]
    lists = {"a": ["g0", "g1"], "b": ["g12", "g13"]}
    grid = gradspca.plot_module_tree(lists, data=frame).axes[0]
    assert sorted(texts(grid.get_yticklabels())) == ["a", "b"]
    with pytest.raises(ValueError, match="model_traits for these modules"):
        gradspca.plot_module_tree(lists, effects, data=frame)
    with pytest.raises(TypeError, match="pass what to score them in"):
        gradspca.plot_module_tree(lists)


@pytest.mark.parametrize("test", [gradspca.model_traits, gradspca.associate_traits])
def test_labels_that_were_edited_in_the_table_are_used(test, frame):
    modules = gradspca.discover_modules(frame).relabel({"M1": "Old"})
    modules.table["label"] = ["New", "", "Third"]
    labels = test(modules, frame["g0"]).set_index("module")["label"]
    assert labels.to_dict() == {"M1": "New", "M2": "", "M3": "Third"}
    assert "M1 New" in texts(gradspca.plot_module_tree(modules).axes[0].get_yticklabels())


def test_a_tall_heat_map_has_its_headings_on_top_too(study):
    scores = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 40))).add_prefix("M")
    effects = gradspca.model_traits(scores, study[1])
    assert not gradspca.plot_traits(effects, select=[1, 2, 3]).axes[0].child_axes
    figure = gradspca.plot_traits(effects)
    figure.canvas.draw()
    (top,) = figure.axes[0].child_axes
    assert texts(top.get_xticklabels()) == texts(figure.axes[0].get_xticklabels())
    for label in top.get_xticklabels():
        assert figure.bbox.contains(*label.get_window_extent().max)


def test_in_other_data_a_box_is_not_named_after_another_family(frame, found):
    joined = frame.copy()
    joined[found.genes["M2"]] += 3 * found.scores[["M1"]].to_numpy()
    grid = gradspca.plot_module_tree(found, data=joined).axes[0]
    assert [box.get_width() for box in grid.patches] == [2]
    assert not set(texts(grid.texts)) & set(found.table["family"])
