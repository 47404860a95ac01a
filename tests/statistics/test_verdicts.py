"""The verdicts of preservation, and comparisons of three or more groups."""

import numpy as np
import pandas as pd
import pytest

import gradspca
from tests.synthetic import block, cohort, mean_correlation

FACTORS = np.random.default_rng(1).normal(size=(80, 6))


@pytest.fixture(scope="module")
def verdicts():
    data = cohort(0, 80, [1.2] * 6, 1500, FACTORS)
    data[block(5)[10:]] *= -1
    lists = {
        "true": block(0),
        "joined": block(1) + block(2),
        "diluted": block(3)[:8] + block(10) + block(11),
        "random": block(12),
        "opposed": block(5),
        "small": block(4)[:5],
    }
    return gradspca.preservation(lists, data)


def test_each_false_module_has_its_reason(verdicts):
    assert verdicts["reason"].to_dict() == {
        "true": "",
        "joined": "splits in two",
        "diluted": "most members do not hold",
        "random": "no tighter than random genes",
        "opposed": "has two opposed parts",
        "small": "",
    }
    assert verdicts["preserved"].tolist() == (verdicts["reason"] == "").tolist()
    assert (verdicts["q"][["joined", "diluted"]] < 0.05).all()


def test_the_figures_behind_them(verdicts):
    assert verdicts["share_held"]["true"] == 1
    assert verdicts["share_held"]["diluted"] == pytest.approx(8 / 48, abs=0.15)
    expected = [1, np.corrcoef(FACTORS.T)[1, 2]]
    assert verdicts["cohesion"][["true", "joined"]].tolist() == pytest.approx(expected, abs=0.1)
    assert verdicts["hub_correlation"].isna().all()


def test_signed_weights_make_opposed_parts_one_module():
    data = cohort(0, 80, [1.2])
    data[block(0)[10:]] *= -1
    table = pd.DataFrame({"gene": block(0), "module": "m", "weight": np.repeat([1, -1], 10)})
    assert gradspca.preservation(table, data, n_draws=99)["preserved"].item()


def test_hubs_that_have_become_the_weakest():
    def with_loadings(seed, loadings):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(150, 300))
        values[:, :30] += rng.normal(size=(150, 1)) * loadings
        return pd.DataFrame(values).add_prefix("g").add_prefix(f"c{seed}s", axis=0)

    loadings = np.linspace(2, 0.7, 30)
    found = gradspca.discover_modules(with_loadings(0, loadings))
    same, turned = (
        gradspca.preservation(found, with_loadings(1, x), n_draws=99).iloc[0]
        for x in (loadings, loadings[::-1])
    )
    assert (same["reason"], turned["reason"]) == ("", "hubs have changed")
    assert same["hub_correlation"] > 0.5 > -0.5 > turned["hub_correlation"]


def standardised(parts):
    return pd.concat([(x - x.mean()) / x.std() for x in parts])


def test_three_groups():
    parts = [cohort(0, 50, [1.5, 1.5]), cohort(1, 50, [1.5, 2]), cohort(2, 50, [1.5, 0])]
    lists, groups = {"kept": block(0), "lost": block(1)}, np.repeat(list("abc"), 50)
    tests = gradspca.compare_modules(standardised(parts), lists, groups)
    expected = [[mean_correlation(part[genes]) for part in parts] for genes in lists.values()]
    np.testing.assert_allclose(tests[["in_a", "in_b", "in_c"]], expected, atol=1e-9)
    np.testing.assert_allclose(tests["effect"], np.ptp(expected, axis=1), atol=1e-9)
    assert tests.loc["lost", ["tighter_in", "looser_in", "p"]].tolist() == ["b", "c", 0.001]
    assert tests["p"]["kept"] > 0.05
    assert tests.attrs["sizes"] == [50, 50, 50]


@pytest.mark.parametrize("design", ["unequal", "donors"])
def test_the_level_for_three_groups_with_other_means(design, quiet):
    rng, count = np.random.default_rng(0), 200
    sizes = [15, 30, 60] if design == "unequal" else [25] * 3
    groups = np.repeat([0, 1, 2], sizes)
    factors = rng.normal(size=(len(groups), count))
    donors = np.tile(np.arange(25), 3) if design == "donors" else np.arange(len(groups))
    factors += rng.normal(size=factors.shape)[donors] + 2 * rng.normal(size=(3, count))[groups]
    data = pd.DataFrame(np.repeat(factors, 5, axis=1) + rng.normal(size=(len(groups), 5 * count)))
    lists = {f"m{i}": list(range(5 * i, 5 * i + 5)) for i in range(count)}
    p = gradspca.compare_modules(data, lists, groups, blocks=donors, n_permutations=199)["p"]
    assert 0.01 < np.mean(p <= 0.05) < 0.09


def test_a_join_is_seen_though_one_part_has_most_of_the_weight():
    table = pd.DataFrame({"gene": block(0) + block(1), "module": "m"})
    table["weight"] = np.repeat([0.9, 0.5], 20) + np.linspace(0, 0.01, 40)
    tests = gradspca.preservation(table, cohort(0, 80, [2, 1], 1500), n_draws=99)
    assert tests["reason"].item() == "splits in two"
