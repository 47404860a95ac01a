import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gradspca
from gradspca.statistics.groups._shuffles import Shuffler
from tests.synthetic import modules

GROUPS = np.repeat(["a", "b"], 30)


@pytest.mark.slow
def test_without_a_difference_the_test_rejects_at_its_nominal_rate(quiet):
    p_values = []
    for seed in range(60):
        data = modules(60, 24, [8, 6], seed, strength=(0.8, 1.6))
        data.iloc[30:] += 3 * (np.arange(24) % 2)
        options = {"lam": 0.55, "n_permutations": 9, "random_state": seed}
        p_values.append(gradspca.compare_groups(data, GROUPS, 1, **options).p_value)
    for level in (0.1, 0.5):
        low, high = stats.binom.interval(0.99, len(p_values), level)
        assert low <= np.sum(np.array(p_values) <= level) <= high


@pytest.mark.slow
def test_a_module_of_one_group_is_found(quiet):
    data = pd.concat([modules(60, 80, [12], 1), modules(60, 80, [12, 15], 2)], ignore_index=True)
    result = gradspca.compare_groups(data, np.repeat(["a", "b"], 60), 2, lam=0.5, n_permutations=39)
    assert result.p_value <= 0.05
    # The spare component of the first group is one arbitrary gene, which may be of the module.
    planted = {f"g{j}" for j in range(12, 27)}
    assert len(result.fits["a"].selected) == 13
    assert set(result.specific["b"]) == planted - set(result.fits["a"].selected)
    assert result.counts.loc["b only", "observed"] > result.counts.loc["b only", "null_median"]
    own = result.correlations.set_index(["found_in", "genes"]).loc[("b", 15)]
    assert own["in b"] > 0.6 > 0.2 > own["in a"]


def test_a_lost_module_is_found_though_chance_moves_as_many_genes(quiet):
    rng, halves = np.random.default_rng(0), []
    for own in (0, 1):
        # Each group has one strong module of its own. Six weaker ones vie for its place.
        strengths = np.r_[[5 if own == number else 0.3 for number in range(2)], np.full(6, 2.0)]
        signal = np.repeat(rng.standard_normal((60, 8)) * strengths, 10, axis=1)
        halves.append(signal + rng.standard_normal((60, 80)))
    groups = np.repeat(["a", "b"], 60)
    result = gradspca.compare_groups(np.vstack(halves), groups, 1, lam=0.7, n_permutations=39)
    assert result.counts.loc["specific", "observed"] <= result.counts.loc["specific", "null_high"]
    assert result.p_value == 1 / 40


@pytest.mark.slow
def test_the_number_of_processes_changes_nothing(frame, quiet):
    options = {"lam": [0.6, 0.7], "n_permutations": 6}
    one, two = (gradspca.compare_groups(frame, GROUPS, 3, n_jobs=n, **options) for n in (1, 2))
    pd.testing.assert_frame_equal(one.null, two.null)
    assert one.lam == one.overlap["lam"][one.overlap["jaccard"].idxmax()]


def test_shuffles_keep_blocks_whole_and_strata_balanced():
    donors, rng = np.arange(48) // 2, np.random.default_rng(0)
    strata, labels = donors % 3, donors < 9
    draws = [Shuffler(labels, donors, strata).draw(rng) for _ in range(20)]
    assert len({draw.tobytes() for draw in draws}) > 15
    for draw in draws:
        assert np.array_equal(draw[::2], draw[1::2])
        assert np.array_equal(np.bincount(strata, draw), np.bincount(strata, labels))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"groups": list("abc") * 20}, "Name two as levels"),
        ({"groups": GROUPS, "strata": GROUPS}, "No stratum holds both"),
        ({"groups": GROUPS[1:]}, "59 rows"),
    ],
)
def test_refusals(frame, options, cause):
    with pytest.raises(ValueError, match=cause):
        gradspca.compare_groups(frame, lam=0.6, **options)
