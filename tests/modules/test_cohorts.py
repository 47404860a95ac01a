"""What a search of several cohorts finds, and what it leaves."""

import numpy as np
import pandas as pd
import pytest

import gradspca
from tests.oracles import nonnegative_optimum
from tests.synthetic import best_match, block, cohort, mean_correlation


@pytest.fixture(scope="module")
def three():
    """All have block 0, two have block 1, and the largest alone has block 2."""
    strengths = {"a": (200, [1.2, 0, 3]), "b": (40, [1.2, 1.2, 0]), "c": (50, [1.2, 1.2, 0])}
    return {name: cohort(seed, *own) for seed, (name, own) in enumerate(strengths.items())}


@pytest.fixture(scope="module")
def shared(three):
    return gradspca.discover_modules(three)


def holding(found, number):
    name, jaccard = best_match(found, block(number))
    assert jaccard > 0.8
    rows = found.cohort_table.query("module == @name and holds")
    assert found.table["n_cohorts"][name] == len(rows)
    return "".join(rows["cohort"])


def test_a_module_must_hold_in_half_and_in_two(shared):
    assert (len(shared), holding(shared, 0), holding(shared, 1)) == (2, "abc", "bc")
    assert (shared.cohorts, shared.min_cohorts, shared.converged) == (["a", "b", "c"], 2, True)
    assert "290 samples of 3 cohorts" in shared.summary()


def test_min_cohorts(three):
    every, strict = (gradspca.discover_modules(three, min_cohorts=x) for x in (1, 3))
    assert [holding(every, number) for number in range(3)] == ["abc", "bc", "a"]
    assert (len(every), every.converged) == (3, True)
    assert (len(strict), holding(strict, 0)) == (1, "abc")
    assert gradspca.discover_modules(three, 1).stopped == "n_modules = 1 keeps the first of 2"


def test_a_module_of_two_among_many_is_found_if_two_are_enough():
    given = {f"c{i}": cohort(i, 50, [0.9 * (i < 2), 1.5 * (i == 5)]) for i in range(10)}
    assert not gradspca.discover_modules(given)
    found = gradspca.discover_modules(given, min_cohorts=2)
    assert (len(found), holding(found, 0)) == (1, "c0c1")


def test_the_table_by_cohort_has_the_mean_correlations(three, shared):
    expected = {
        name: {module: mean_correlation(own[genes]) for module, genes in shared.genes.items()}
        for name, own in three.items()
    }
    np.testing.assert_allclose(shared.by_cohort, pd.DataFrame(expected), atol=1e-9)


def test_scores_are_the_same_weights_on_each_cohort_standardised(three, shared):
    expected = pd.concat([(x - x.mean()) / x.std() @ shared.weights for x in three.values()])
    pd.testing.assert_frame_equal(shared.scores, expected, atol=1e-9)
    np.testing.assert_allclose(shared.scores.std(), 1)


def test_the_core_is_that_of_the_weighted_mean_of_the_correlations(three, shared):
    genes = shared.genes["M1"]
    weights = np.array([50, 40, 50]) / 140  # None counts for more than the median cohort.
    matrix = sum(
        w * x[genes].corr().to_numpy() for w, x in zip(weights, three.values(), strict=True)
    )
    level = np.sort(matrix, axis=1)[:, -5].max()
    matrix = np.where(np.eye(len(genes)), 1, matrix.clip(max=1.2 * level))
    row = shared.table.loc["M1"]
    assert row["lam"] == pytest.approx(0.85 * level, abs=1e-5)
    optimum = nonnegative_optimum(matrix, 1, row["lam"])
    assert row["objective"] - 1e-4 <= optimum <= row["dual_bound"] + 1e-4


def test_offsets_scales_and_order_do_not_matter(three, shared):
    changed = {"c": three["c"].iloc[::-1, ::-1] * 3 - 20, "a": three["a"] / 7, "b": three["b"]}
    again = gradspca.discover_modules(changed)
    assert again.genes == shared.genes
    pd.testing.assert_frame_equal(again.scores.loc[shared.scores.index], shared.scores, atol=1e-3)


def test_small_cohorts_add_up_their_evidence():
    given = {f"c{seed}": cohort(seed, 14, [0.7], 800) for seed in range(12)}
    assert not any(gradspca.discover_modules(own) for own in given.values())
    assert best_match(gradspca.discover_modules(given), block(0))[1] > 0.85


@pytest.mark.parametrize("sizes", [(300, 20), (20, 300), (60, 30, 30)])
def test_no_part_of_one_cohorts_large_module_passes_for_shared(sizes):
    for seed in range(3):
        factors = np.random.default_rng(seed).normal(size=(sizes[0], 1))
        given = {f"c{i}": cohort(10 * seed + i, n, [0], 800) for i, n in enumerate(sizes)}
        given["c0"] = cohort(99 + seed, sizes[0], [1.5] * 15, 800, factors)
        found = gradspca.discover_modules(given)
        assert not found
        assert found.by_cohort.shape == (0, len(sizes))


def test_genes_that_follow_a_module_in_one_cohort_alone_are_no_members():
    factors = np.random.default_rng(0).normal(size=(100, 1))
    given = {"a": cohort(0, 100, [2] * 5, factors=factors), "b": cohort(1, 60, [1.2])}
    found = gradspca.discover_modules(given | {"c": cohort(2, 60, [1.2])})
    assert holding(found, 0) == "abc"


def test_noise_in_genes_that_only_small_cohorts_have_makes_no_module():
    given = {f"c{i}": cohort(i, n, [0], 900) for i, n in enumerate([15, 15, 200, 200])}
    given |= {name: given[name].sort_index(axis=1).iloc[:, :200] for name in ("c2", "c3")}
    assert not gradspca.discover_modules(given)


def test_a_cohort_that_lacks_genes_has_scores_of_the_same_size(three):
    found = gradspca.discover_modules(three | {"b": three["b"].drop(columns=block(0)[:8])})
    name = best_match(found, block(0))[0]
    assert holding(found, 0) == "abc"
    assert found.cohort_table.query("module == @name and cohort == 'b'")["present"].item() == 12
    assert found.scores[name][three["b"].index].std() == pytest.approx(1, abs=0.1)


def test_each_cohort_has_its_own_covariates(three, shared):
    rng, batch = np.random.default_rng(0), np.arange(40) % 2
    age, effects = rng.normal(size=50), rng.normal(size=(2, 400))
    given = three | {
        "b": three["b"] + np.outer(batch, effects[0]),
        "c": three["c"] + np.outer(age, effects[1]),
    }
    covariates = {"b": pd.DataFrame({"x": batch.astype(str)}), "c": pd.DataFrame({"x": age})}
    found = gradspca.discover_modules(given, covariates=covariates)
    assert (len(found), holding(found, 0), holding(found, 1)) == (2, "abc", "bc")
    np.testing.assert_allclose(age @ found.scores.loc[given["c"].index], 0, atol=1e-9)
    pd.testing.assert_frame_equal(found.transform(given), found.scores, atol=1e-9)
    assert found.terms["cohort"].tolist() == ["b", "b", "c"]


@pytest.mark.parametrize("correlation", ["pearson", "spearman", "bicor"])
def test_robust_correlations_and_missing_values(three, correlation):
    gaps = three["b"].mask(np.random.default_rng(0).random(three["b"].shape) < 0.03)
    options = {"correlation": correlation, "missing": "impute"}
    found = gradspca.discover_modules(three | {"b": gaps}, **options)
    assert (holding(found, 0), holding(found, 1)) == ("abc", "bc")
    assert found.n_imputed == gaps.isna().to_numpy().sum()
    pd.testing.assert_frame_equal(found.transform(three | {"b": gaps}), found.scores, atol=1e-9)


def test_saved_and_merged(shared, tmp_path):
    shared.save(tmp_path / "modules.zip")
    saved = gradspca.load(tmp_path / "modules.zip")
    assert saved.summary() == shared.summary()
    pd.testing.assert_frame_equal(saved.cohort_table, shared.cohort_table)
    merged = saved.merged()
    np.testing.assert_allclose(merged.by_cohort, shared.by_cohort)
    assert merged.table["n_cohorts"].tolist() == shared.table["n_cohorts"].tolist()


def test_stability_repeats_the_search_of_cohorts(three, shared):
    fewer = three | {"b": three["b"].drop(columns=["g399"])}
    table = gradspca.module_stability(fewer, shared, n_subsamples=3).table
    assert table["recovered"].tolist() == [1, 1]


def test_preservation_knows_the_samples_of_each_cohort(three):
    numbered = {name: own.reset_index(drop=True) for name, own in three.items()}
    found = gradspca.discover_modules(numbered)
    assert found.scores.index[[0, 200]].tolist() == ["a:0", "b:0"]
    with pytest.warns(gradspca.GradspcaWarning, match="found in these samples"):
        tests = gradspca.preservation(found, numbered["b"], n_draws=99)
    assert tests["reason"].tolist() == ["not tested"] * 2
    other = cohort(9, 40, [1.2, 1.2]).reset_index(drop=True)
    assert gradspca.preservation(found, other, n_draws=99)["preserved"].all()
