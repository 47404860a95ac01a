"""The shortcuts that the tests on modules take with many samples, against plain correlations."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy import stats

import gradspca
from gradspca.statistics import _set_correlations
from gradspca.statistics._random_sets import _without_replacement
from gradspca.statistics.groups._group_correlations import GroupCorrelations, Units
from gradspca.statistics.groups._shuffles import Shuffler
from tests.synthetic import mean_correlation, modules


def mean_of_pairs(genes):
    """A constant gene is correlated with none."""
    varying, m = genes[:, np.ptp(genes, axis=0) > 0], genes.shape[1]
    return (np.corrcoef(varying.T).sum() - varying.shape[1]) / (m * (m - 1))


@pytest.mark.parametrize(("precision", "error"), [(np.float64, 1e-10), (np.float32, 1e-5)])
@pytest.mark.parametrize("sizes", [[1] * 30, [1, 2, 3, 17, 18, 25, 40, 60, 2]], ids=["one", "any"])
def test_correlations_in_relabelled_groups(sizes, precision, error):
    rng = np.random.default_rng(0)
    units = np.repeat(np.arange(len(sizes)), sizes)
    units = rng.permutation(units) if max(sizes) > 1 else units
    genes = modules(len(units), 20, [12], seed=1).to_numpy(copy=True)
    genes[units != 4, 0] = 0  # Constant in two of the groups.
    genes[:, 1] = 1e-3 * genes[:, 1] + (units == 3)  # Nearly so.
    genes = stats.zscore(genes) / len(genes) ** 0.5
    labellings = rng.permuted(np.tile(np.arange(len(sizes)) % 3, (12, 1)), axis=1)
    found = GroupCorrelations(genes, Units.of(units), 3).under(labellings, precision)
    expected = [[mean_of_pairs(genes[row[units] == k]) for row in labellings] for k in range(3)]
    np.testing.assert_allclose(found, expected, atol=error, rtol=0)


def test_bundles_keep_each_stratums_groups_and_leave_few_samples_over():
    rng = np.random.default_rng(0)
    strata = rng.choice(4, 12_000, p=[0.6, 0.3, 0.095, 0.005])
    groups = (rng.random(len(strata)) < np.array([0.5, 0.3, 0.1, 0.5])[strata]).astype(np.uint8)
    bundled = Shuffler(groups, np.arange(len(groups)), strata).in_bundles(rng)
    np.testing.assert_array_equal(bundled.labels[bundled.units], groups)
    assert 400 < len(bundled.labels) < 1000
    for row in bundled.draw_units(5, rng)[:, bundled.units]:
        np.testing.assert_array_equal(np.bincount(strata, row), np.bincount(strata, groups))
        assert np.mean(row != groups) > 0.35
    of_donors = Shuffler(groups, 2 * strata + groups, np.zeros_like(strata))
    assert of_donors.in_bundles(rng) is of_donors


def test_a_slight_difference_between_many_cells_is_found():
    rng, groups = np.random.default_rng(0), np.arange(8000) % 2
    values = rng.standard_normal((8000, 10))
    values[:, :5] += rng.standard_normal((8000, 1)) * (0.5 + 0.1 * groups[:, None])
    values[:, 5:] += 0.5 * rng.standard_normal((8000, 1))
    result = gradspca.compare_modules(values, {"a": range(5), "b": range(5, 10)}, groups)
    assert result.loc["a", "second"] == pytest.approx(mean_of_pairs(values[1::2, :5]))
    assert result.loc["a", "p"] == 0.001
    assert result.loc["b", "p"] > 0.05


@pytest.mark.parametrize("container", [np.array, sp.csr_array, sp.csc_array])
def test_the_matrix_gives_what_the_samples_give(container, monkeypatch):
    values, batch = modules(300, 90, [14, 8], seed=1).to_numpy().clip(0), np.arange(300) % 3 == 0
    values[batch] *= 1.5
    genes, weights = np.r_[:22, 40:46], np.r_[np.linspace(1, 2, 22), 1, -1, 1, -1, 1, 1]
    table = pd.DataFrame({"module": np.repeat(list("abc"), [14, 8, 6]), "weight": weights}, genes)
    options, results = {"covariates": batch, "n_draws": 199}, []
    for cost in (0, np.inf):
        monkeypatch.setattr(_set_correlations, "_DENSE_COST", cost)
        results.append(gradspca.preservation(table, container(values), **options))
    pd.testing.assert_frame_equal(*results, atol=1e-5)  # The matrix is in float32.
    residuals = pd.DataFrame(values) - pd.DataFrame(values).groupby(batch).transform("mean")
    assert results[0].loc["a", "correlation"] == pytest.approx(
        mean_correlation(residuals.iloc[:, :14])
    )
    assert results[0]["preserved"].tolist() == [True, True, False]


@pytest.mark.usefixtures("quiet")
@pytest.mark.parametrize("n_samples", [8, 300])
def test_draws_that_repeat_the_module_count_as_ties(n_samples):
    values = modules(n_samples, 30, [30], seed=0)
    assert gradspca.preservation({"all": list(values)}, values, n_draws=99).loc["all", "p"] == 1


def test_all_ordered_draws_are_equally_likely():
    drawn = _without_replacement(5, 3, 12_000, np.random.default_rng(0))
    kinds, counts = np.unique(drawn, axis=1, return_counts=True)
    assert all(len(set(kind)) == 3 for kind in kinds.T)
    assert len(counts) == 5 * 4 * 3
    assert stats.chisquare(counts).pvalue > 0.01
