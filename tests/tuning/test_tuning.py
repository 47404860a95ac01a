import numpy as np
import pandas as pd
import pytest

import gradspca
from gradspca.covariance import _operator


def test_a_path_agrees_with_single_fits_after_one_scan(frame, monkeypatch):
    lams, scans, scan = [0.7, 0.5, 0.6, 0.55], [], _operator.gather
    monkeypatch.setattr(_operator, "gather", lambda *given: scans.append(1) or scan(*given))
    path = gradspca.fit_path(frame, 3, lams=lams)
    assert len(scans) == 1
    assert path.table["lam"].tolist() == lams
    for lam, warm in zip(lams, path, strict=True):
        cold = gradspca.fit(frame, 3, lam=lam)
        assert warm.converged
        assert cold.objective <= warm.dual_bound
        assert warm.objective <= cold.dual_bound
        assert warm.selected.equals(cold.selected)


def test_the_automatic_grid_runs_from_few_genes_to_many(frame):
    table = gradspca.fit_path(frame, 3, n_selected=25).table
    assert table["lam"].is_monotonic_decreasing
    assert table["genes"].iloc[0] < 20 < table["genes"].iloc[-1]
    assert (table["gap"] <= 1e-3).all()


def test_a_fold_is_scored_with_the_training_centre_and_scale(frame, quiet):
    donors = np.arange(60) // 3
    result = gradspca.cross_validate(frame, 2, lams=[0.5, 0.7], n_folds=4, blocks=donors)
    assert (result.folds.groupby(donors).nunique() == 1).all()
    train, test = frame[result.folds != 1], frame[result.folds == 1]
    held = ((test - train.mean()) / train.std()).to_numpy()
    factor = gradspca.fit(train, 2, lam=0.5).factor
    expected = np.sum(held.T @ held / len(held) * (factor @ factor.T))
    assert result.fold_scores.loc[0.5, 1] == pytest.approx(expected, rel=1e-6)
    np.testing.assert_allclose(result.table["standard_error"], result.fold_scores.sem(axis=1))
    assert result.lam_1se >= result.lam_best


def test_a_choice_at_the_edge_of_the_grid_is_pointed_out(frame):
    with pytest.warns(gradspca.GradspcaWarning, match="smallest lam of the grid"):
        gradspca.cross_validate(frame, 3, lams=[0.6, 0.8], n_folds=3)


@pytest.mark.slow
def test_stability_finds_the_modules_whatever_the_number_of_processes(frame):
    one, two = (gradspca.stability(frame, 3, lam=0.5, n_subsamples=8, n_jobs=n) for n in (1, 2))
    pd.testing.assert_series_equal(one, two)
    assert one.iloc[:25].min() == 1
    assert one.iloc[25:].max() < 0.5


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        ("fit_path", {"lam": 0.5}, "Pass lams"),
        ("fit_path", {"lams": []}, "empty"),
        ("fit_path", {"lambdas": [0.5]}, "Unknown option"),
        ("cross_validate", {"blocks": np.arange(60) % 2}, "only 2 blocks"),
        ("stability", {"share": 1}, "share must be"),
        ("stability", {"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_refusals(frame, function, options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        getattr(gradspca, function)(frame, 2, **options)
