from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

import gradspca
from tests.synthetic import modules


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("n_modules", [None, 4])
def test_planted_modules_are_recovered(seed, n_modules):
    sizes = [40, 25, 15, 8]
    data = modules(100, 400, sizes, seed)
    truth = pd.Series(np.repeat([1, 2, 3, 4, 0], [*sizes, 312]), data.columns)
    found = gradspca.find_modules(gradspca.fit(data, 4, lam=0.5), n_modules=n_modules)
    assert adjusted_rand_score(truth[found.index], found["module"]) >= 0.9
    assert len(found) >= 0.9 * sum(sizes)


def test_a_number_of_modules_gives_the_papers_clustering(reference):
    found = gradspca.find_modules(reference, n_modules=3)
    loadings = reference.loadings.loc[found.index].to_numpy()
    projection = loadings @ loadings.T
    tree = linkage((projection.max() - projection)[np.triu_indices(len(found), 1)], "complete")
    assert adjusted_rand_score(fcluster(tree, 3, "maxclust"), found["module"]) == 1


def test_hubs_and_outside_labels(reference):
    found = gradspca.find_modules(reference)
    heaviest = found["weight"].abs().groupby(found["module"], observed=True).idxmax()
    assert gradspca.hub_genes(found, 1).index.tolist() == heaviest.tolist()
    table = gradspca.cross_tabulate(found, {f"g{j}": "blue" for j in range(10)})
    assert table.loc["M1"].to_dict() == {"blue": 10, "unlabelled": 2}
    with pytest.raises(ValueError, match="names none of the genes"):
        gradspca.cross_tabulate(found, {"ENSG1": "blue"})


def test_scores_and_their_tests_match_scipy(frame, reference):
    found = gradspca.find_modules(reference)
    scores = gradspca.module_scores(frame.iloc[:, ::-1], found)
    weights = found.loc[found["module"] == "M2", "weight"]
    expected = stats.zscore(frame[weights.index], ddof=1) @ weights / weights.abs().sum()
    np.testing.assert_allclose(scores["M2"], expected)
    traits = pd.DataFrame({"age": frame["g0"].shift(1), "site": list("abc") * 20})
    tests = gradspca.associate_traits(scores, traits).set_index(["module", "trait"])
    age = stats.pearsonr(scores["M1"].iloc[1:], traits["age"].iloc[1:])
    assert tests.loc[("M1", "age"), ["n", "r"]].tolist() == pytest.approx([59, age.statistic])
    single = gradspca.model_traits(scores, traits[["age"]])
    assert tests.xs("age", level="trait")["p"].tolist() == pytest.approx(single["p"].tolist())
    means = scores["M3"].groupby(traits["site"]).transform("mean")
    assert tests.loc[("M3", "site"), "r"] == pytest.approx(means.corr(scores["M3"]))


def largest_correlation(data, found):
    return np.triu(gradspca.module_scores(data, found).corr().abs(), 1).max()


def test_a_module_is_not_split_in_two_with_the_same_scores(quiet):
    pools = gradspca.datasets.myoblasts().to_df().groupby(np.arange(271) // 15).mean()
    fit = gradspca.fit(pools, 4, lam=0.95)
    # Without scores, only the directions of the loadings are known.
    assert largest_correlation(pools, gradspca.find_modules(replace(fit, scores=None))) > 0.96
    found = gradspca.find_modules(fit)
    assert largest_correlation(pools, found) < 0.7
    assert sorted(found.index) == sorted(fit.selected)
    assert gradspca.find_modules(fit, n_modules=4)["module"].nunique() == 4


def test_merged_components_keep_their_weights_and_opposite_signs():
    rng = np.random.default_rng(0)
    common, own = rng.normal(size=(300, 1)), rng.normal(size=(300, 2)).repeat(6, axis=1)
    signs = np.repeat([1, -1], 6)
    data = signs * (common + 0.17 * own) + 0.05 * rng.normal(size=(300, 12))
    fit = gradspca.fit(data, 2, lam=0.98)
    assert np.count_nonzero(fit.loadings, axis=0).tolist() == [6, 6]
    found = gradspca.find_modules(fit).sort_index()
    assert set(found["module"]) == {"M1"}
    weights = found["weight"] * np.sign(found["weight"][0])
    np.testing.assert_allclose(weights, signs / np.sqrt(12), atol=0.02)
