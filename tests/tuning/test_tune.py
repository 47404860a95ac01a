import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import gradspca
from gradspca.tuning._stability import subsamples
from tests.synthetic import modules, planted_sets


@pytest.mark.slow
def test_the_choice_lies_inside_the_grid_and_gives_the_planted_genes():
    values = modules(120, 300, [20, 15, 10], 0, (0.8, 1.4))
    choice = gradspca.tune(values, range(1, 6), n_splits=3)
    lams = choice.table["lam"][choice.table["n_components"] == 3]
    assert choice.n_components_best == 3
    assert lams.min() < choice.lam_best < lams.max()
    table = gradspca.find_modules(gradspca.fit(values, 3, lam=choice.lam_best))
    found = table.groupby("module", observed=True).groups.values()
    assert set(map(frozenset, found)) == planted_sets([20, 15, 10])
    assert "3 components" in gradspca.plot_tuning(choice).axes[0].get_title()


@pytest.mark.usefixtures("quiet")
def test_the_score_is_that_of_fits_to_the_halves(frame):
    donors, scores = np.arange(60) // 2, []
    choice = gradspca.tune(frame, [2], lams=[0.55], n_splits=2, blocks=donors, tol=1e-6)
    for half in subsamples(donors, 2, 0.5, 0):
        parts = frame.iloc[half], frame.drop(frame.index[half])
        one, other = (gradspca.fit(part, 2, lam=0.55, tol=1e-6) for part in parts)
        products = (one.factor @ one.factor.T) * (other.factor @ other.factor.T)
        overlap = products.sum() - products.trace()
        kappa = cohen_kappa_score(one.support, other.support)
        scores.append(overlap * max(kappa, 0) - (2 - overlap))
    assert choice.table["score"].item() == pytest.approx(np.mean(scores), abs=1e-3)


def test_an_edge_and_noise_are_pointed_out(frame):
    with pytest.warns(gradspca.GradspcaWarning) as caught:
        gradspca.tune(frame, [2, 3], lams=[0.7, 0.5], n_splits=2)
    assert [str(x.message)[:40] for x in caught] == [
        "The best score is at the most components",
        "The best score is at the smallest lam tr",
    ]
    with pytest.warns(gradspca.GradspcaWarning, match="No choice scores above 0"):
        gradspca.tune(modules(60, 100, [], 0), [1, 2], lams=[0.9, 0.5], n_splits=2)


def test_the_search_ends_before_a_module_that_is_larger_than_max_genes():
    values = modules(100, 200, [150], 0, (0.6, 2.0))
    with pytest.warns(gradspca.GradspcaWarning, match="modules larger than these fits"):
        choice = gradspca.tune(values, [1], n_splits=2, max_genes=70)
    assert 35 < choice.table["genes"].max() <= 70


@pytest.mark.slow
@pytest.mark.usefixtures("quiet")
def test_processes_change_nothing(frame):
    one, two = (gradspca.tune(frame, [2, 3], n_splits=2, n_jobs=n).table for n in (1, 2))
    pd.testing.assert_frame_equal(one, two)


def test_refusals(frame):
    with pytest.raises(ValueError, match="pass lams"):
        gradspca.tune(frame, lam=0.5)
    with pytest.raises(ValueError, match="as few as 4 samples"):
        gradspca.tune(frame.iloc[:9])
    with pytest.raises(ValueError, match="only 5 genes"):
        gradspca.tune(frame.iloc[:, :5])
