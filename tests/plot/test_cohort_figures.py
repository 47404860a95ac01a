import numpy as np
import pytest

import gradspca
from tests.synthetic import cohort


@pytest.fixture(scope="module")
def shared():
    names = ["a", "$b$", "c"]
    return gradspca.discover_modules(
        {name: cohort(seed, 40, [2, 1.2 * (seed > 0)]) for seed, name in enumerate(names)}
    )


def test_modules_by_cohorts(shared, found):
    axes = gradspca.plot_cohorts(shared).axes[0]
    np.testing.assert_allclose(axes.collections[0].get_array(), shared.by_cohort)
    assert [len(text.get_text().split()) for text in axes.texts] == [1, 1, 1, 2, 1, 1]
    assert axes.get_xticklabels()[1].get_text() == r"\$b\$"
    with pytest.raises(ValueError, match="come from one cohort"):
        gradspca.plot_cohorts(found)


def test_the_forest(shared, found):
    effects = gradspca.model_traits(shared, ["no", "yes"] * 60)
    (axes,) = gradspca.plot_forest(effects, select="M2").axes
    rows = effects[effects["module"] == "M2"].iloc[[1, 2, 3, 0]]
    ends = [line[:, 0] for line in axes.collections[0].get_segments()]
    np.testing.assert_allclose(ends, rows[["lower", "upper"]])
    assert axes.get_yticklabels()[-1].get_text() == "combined (120)"
    labelled = gradspca.model_traits(shared.relabel({"M2": "Mine"}), ["no", "yes"] * 60)
    (axes,) = gradspca.plot_forest(labelled, select="Mine").axes
    assert axes.get_title("left").startswith("M2 Mine")
    with pytest.raises(ValueError, match="has estimates for M1, M2"):
        gradspca.plot_forest(effects, select="M3")
    with pytest.raises(TypeError, match="modules of several cohorts"):
        gradspca.plot_forest(gradspca.model_traits(found, ["no", "yes"] * 30))
