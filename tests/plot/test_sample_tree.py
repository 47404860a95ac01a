import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from sklearn.metrics.pairwise import nan_euclidean_distances

import gradspca


def texts(labels):
    return [label.get_text() for label in labels]


@pytest.mark.parametrize("missing", [0, 0.1])
def test_the_tree_is_that_of_average_linkage(frame, missing):
    data = frame.mask(np.random.default_rng(0).random(frame.shape) < missing) + 20
    data.loc["s7"] += 5
    axes = gradspca.plot_sample_tree(data).axes[0]
    heights = {line[1, 1] for line in axes.collections[0].get_segments()}
    merges = linkage(squareform(nan_euclidean_distances(data), checks=False), "average")
    np.testing.assert_allclose(sorted(heights), merges[:, 2])
    names = texts(axes.get_xticklabels())
    assert sorted(names) == sorted(frame.index)
    assert "s7" in (names[0], names[-1])


def test_traits_stand_beneath_their_samples(frame):
    traits = pd.DataFrame(
        {
            "weight": frame["g0"],
            "sex": ["F", "M", None] * 20,
            "cage": [f"c{i // 2}" for i in range(60)],
        }
    )
    with pytest.warns(gradspca.GradspcaWarning, match="Left out 'cage'"):
        tree, strip = gradspca.plot_sample_tree(frame, traits[::-1]).axes
    assert texts(strip.get_yticklabels()) == ["weight", "sex: F", "sex: M"]
    weight, sex, _ = traits.loc[texts(tree.get_xticklabels())].to_numpy().T
    shades = strip.images[0].get_array()
    np.testing.assert_allclose(shades[0], (weight.astype(float) - min(weight)) / np.ptp(weight))
    assert shades[1].tolist() == [x and float(x == "F") for x in sex]


def test_of_many_samples_the_outliers_are_named():
    values = np.random.default_rng(0).normal(size=(320, 20))
    values[5] += 10
    names = texts(gradspca.plot_sample_tree(values).axes[0].get_xticklabels())
    assert "5" in names
    assert len(names) <= 200


def test_refusals(frame):
    with pytest.raises(ValueError, match="2 to 2,000 samples, but the data has 100,000"):
        gradspca.plot_sample_tree(sp.csr_array((100_000, 20_000)))
    with pytest.raises(ValueError, match="Sample 's3' has no gene in common"):
        gradspca.plot_sample_tree(frame.drop("s3").reindex(frame.index))
    with pytest.raises(ValueError, match="raw counts"):
        gradspca.plot_sample_tree((100 * 2**frame).round())
