"""No module from noise of any kind, and none missed for its sign or its weakness."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gradspca
from gradspca.modules.search._null import Sets
from tests.oracles import module_sets
from tests.synthetic import modules, planted_sets

pytestmark = pytest.mark.usefixtures("quiet")
P = 1500


def low_rank(rng):
    return rng.standard_normal((150, 20)) @ rng.standard_normal((20, P))


def less_pair_means(rng):
    halves = rng.standard_normal((20, P))
    return np.vstack([halves, -halves])


def spoiled(rng):
    values = rng.standard_normal((40, P))
    values[3, :400] -= rng.uniform(4, 12, 400)
    return values


NOISES = {
    "replicates": lambda x: x.normal(size=(20, P)).repeat(2, 0) + x.normal(0, 0.3, (40, P)),
    "donors": lambda x: x.normal(size=(10, P)).repeat(4, 0) + x.normal(size=(40, P)),
    "a duplicate": lambda x: x.normal(size=(12, P))[[*range(12), 0]],
    "pairs removed": less_pair_means,
    "low rank": low_rank,
    "unequal noise": lambda x: x.normal(size=(40, P)) * x.lognormal(0, 0.5, (40, 1)),
    "a spoiled sample": spoiled,
}


def jaccard(genes, found):
    return max((len(genes & x) / len(genes | x) for x in module_sets(found)), default=0)


@pytest.mark.parametrize("kind", NOISES)
def test_noise_in_dependent_or_unlike_samples_gives_no_module(kind):
    sets = (NOISES[kind](np.random.default_rng(seed)) for seed in range(4))
    assert [len(gradspca.discover_modules(values)) for values in sets] == [0] * 4


@pytest.mark.parametrize("shift", [0, 8])
def test_one_spoiled_sample_neither_makes_nor_hides_a_module(shift):
    values = modules(60, 600, [30, 12], seed=1)
    values.iloc[5, 300:420] += 15
    values.iloc[5] += shift
    found = gradspca.discover_modules(values)
    assert len(found) == 2
    assert min(jaccard(genes, found) for genes in planted_sets([30, 12])) > 0.9


def test_three_samples_make_a_module_unless_they_are_one_block():
    values = modules(60, 600, [], seed=2)
    values.iloc[:3, :40] += 10
    assert module_sets(gradspca.discover_modules(values)) == planted_sets([40])
    assert not len(gradspca.discover_modules(values, blocks=np.arange(60) // 3))
    assert len(gradspca.discover_modules(values, blocks=np.arange(60) % 20)) == 1


def test_genes_that_fall_are_a_module_that_mirrors_the_other():
    values = modules(80, 800, [70, 20], seed=3)
    values.iloc[:, 40:70] *= -1
    found = gradspca.discover_modules(values)
    assert module_sets(found) == planted_sets([40, 30, 20])
    table = found.table.sort_values("size", ascending=False)
    assert table["mirror"].tolist() == [table.index[1], table.index[0], ""]
    assert table["family"].is_unique


def test_a_large_module_whose_pairs_are_no_closer_than_chance_pairs():
    values = modules(60, 4000, [400], seed=0, strength=(0.5, 0.5))
    found = gradspca.discover_modules(values)
    assert len(found) == 1
    assert jaccard(*planted_sets([400]), found) > 0.3


def test_a_faint_programme_of_cells():
    rng = np.random.default_rng(0)
    rates = np.full((3000, 500), 0.3)
    rates[:150, :30] *= 4
    cells = pd.DataFrame(np.log1p(rng.poisson(rates))).add_prefix("g")
    assert jaccard(*planted_sets([30]), gradspca.discover_modules(cells)) > 0.9


def test_the_evidence_bounds_the_chance_of_a_set():
    n, size = 25, 6
    values = stats.zscore(np.random.default_rng(0).normal(size=(100_000, size, n)), axis=2)
    strengths = ((values.sum(axis=1) ** 2).mean(axis=1) - size) / (size * (size - 1))
    for chance in (1e-2, 1e-3, 1e-4):
        parts = np.quantile(strengths, 1 - chance), size, 0, n - 1, size
        assert chance < np.exp(-Sets(*map(np.array, parts)).evidence()) < 30 * chance


def test_any_order_and_seed_give_the_same_modules_of_real_cells():
    cells = gradspca.datasets.myoblasts().to_df()
    found, rng = gradspca.discover_modules(cells), np.random.default_rng(0)
    mixed = cells.iloc[rng.permutation(len(cells)), rng.permutation(cells.shape[1])]
    again = gradspca.discover_modules(mixed, random_state=5)
    assert [set(x) for x in again.genes.values()] == [set(x) for x in found.genes.values()]
    np.testing.assert_allclose(again.table["stability"], found.table["stability"], atol=0.02)


def test_stability_foretells_full_reruns():
    values = modules(50, 800, [25] * 8, seed=0, strength=(0, 0))
    factors = stats.zscore(np.random.default_rng(1).normal(size=(50, 8)))
    values.iloc[:, :200] += (factors * np.geomspace(0.7, 2, 8)).repeat(25, axis=1)
    found = gradspca.discover_modules(values)
    reruns = gradspca.module_stability(values, found, n_subsamples=10).table["jaccard"]
    assert found.table["stability"].corr(reruns) > 0.9
    assert (found.table["stability"] - reruns).abs().mean() < 0.1


@pytest.mark.parametrize("seed", [6, 9])
def test_a_module_is_not_given_twice(seed):
    sizes, rng = [6, 8, 12, 25, 50, 100, 200, 400], np.random.default_rng(seed)
    values = rng.standard_normal((500, 3000))
    for genes in np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1]):
        shares = rng.uniform(0.7, 0.9, len(genes))
        values[:, genes] *= np.sqrt(1 - shares**2)
        values[:, genes] += np.outer(rng.standard_normal(500), shares)
    assert sorted(gradspca.discover_modules(values).table["size"]) == sizes


@pytest.mark.parametrize(
    ("n", "p", "sizes"),
    [
        (200, 5, [5]),
        (500, 12, [12]),
        (40, 30, [30]),
        (1000, 100, [100]),
        (60, 60, [40]),
        (60, 40, [20, 20]),
    ],
)
def test_modules_that_hold_most_or_all_of_a_few_genes(n, p, sizes):
    found = gradspca.discover_modules(modules(n, p, sizes, seed=0))
    assert module_sets(found) == planted_sets(sizes)
