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
    assert tests.loc[("M1", "age"), ["n", "r", "p"]].tolist() == pytest.approx([59, *age])
    site = stats.f_oneway(*(scores["M3"].iloc[i::3] for i in range(3)))
    assert tests.loc[("M3", "site"), "p"] == pytest.approx(site.pvalue)
