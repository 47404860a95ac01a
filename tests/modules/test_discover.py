"""What discover_modules finds, against planted truth and plain algebra."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

import gradspca
from gradspca.modules.search import _constants
from tests.oracles import assert_identical, module_sets
from tests.solvers.test_nonnegative import nonnegative_optimum
from tests.synthetic import modules, planted_sets

NOISES = {
    "Gaussian": lambda rng, shape: rng.standard_normal(shape),
    "heavy-tailed": lambda rng, shape: rng.standard_t(3, shape),
    "sparse counts": lambda rng, shape: np.log1p(
        rng.poisson(rng.lognormal(-2, 1, shape[1]), shape)
    ),
}


def test_planted_modules_of_6_to_400_genes_are_all_found_and_no_others():
    sizes = [400, 6, 150, 8, 40, 15]
    found = gradspca.discover_modules(modules(100, 1500, sizes, seed=0, strength=(1, 2)))
    assert module_sets(found) == planted_sets(sizes)
    assert found.converged
    assert (found.table["strength"] > found.table["null_strength"]).all()
    assert not found.table["few_samples"].any()


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.usefixtures("quiet")
def test_noise_seldom_gives_a_module(kind):
    shapes = [(n, p) for n in (12, 20, 50, 200) for p in (60, 200, 400, 600, 1000)]
    sets = (NOISES[kind](np.random.default_rng(seed), x) for seed, x in enumerate(shapes))
    assert sum(len(gradspca.discover_modules(values)) > 0 for values in sets) <= 2


def test_heavy_tails_that_a_module_hides_make_no_further_modules():
    rng = np.random.default_rng(1)
    values = rng.standard_t(3, (100, 900))
    values[:, :450] += 6 * rng.standard_normal((100, 1))
    assert len(gradspca.discover_modules(values)) == 1


def test_an_empty_result_says_why():
    values = modules(40, 200, [], seed=0)
    found = gradspca.discover_modules(values)
    assert (found.genes, found.scores.shape, found.kme.shape) == ({}, (40, 0), (200, 0))
    assert "no group of genes is more correlated than noise can be" in " ".join(str(found).split())
    assert found.transform(values).shape == (40, 0)


def test_scores_and_their_figures_follow_from_the_weights(frame, found):
    standard = (frame - frame.mean()) / frame.std()
    pd.testing.assert_frame_equal(found.scores, standard @ found.weights)
    np.testing.assert_allclose(found.scores.std(), 1)
    kme = found.scores.apply(frame.corrwith)
    np.testing.assert_allclose(found.kme, kme, atol=1e-5)
    added = (np.linalg.qr(found.scores).Q.T @ standard.to_numpy()) ** 2 / (len(frame) - 1)
    np.testing.assert_allclose(found.table["variance_explained"], added.mean(axis=1), rtol=1e-3)
    for name, genes in found.genes.items():
        assert found.weights.loc[genes, name].is_monotonic_decreasing
        assert found.table.loc[name, ["size", "hubs"]].tolist() == [
            len(genes),
            ", ".join(genes[:5]),
        ]
        coherence = np.mean(kme.loc[genes, name] ** 2)
        assert found.table.loc[name, "coherence"] == pytest.approx(coherence, abs=1e-5)


def test_the_first_gap_certifies_the_problem_that_the_result_states():
    values = modules(30, 18, [7, 6], seed=2)
    found = gradspca.discover_modules(values)
    genes, row = found.genes["M1"], found.table.iloc[0]
    S, core = values[genes].corr().to_numpy(), found.cores.loc[genes, "M1"].to_numpy()
    level = np.sort(S)[:, -5].max()
    assert row["lam"] == pytest.approx(_constants.LAM_SHARE * level, abs=1e-6)
    S = np.minimum(S, _constants.CAP_SHARE * level)
    np.fill_diagonal(S, 1)
    assert core @ S @ core - row["lam"] * core.sum() ** 2 == pytest.approx(row["objective"])
    assert (
        row["objective"] - 1e-5 <= nonnegative_optimum(S, 1, row["lam"]) <= row["dual_bound"] + 1e-5
    )
    assert "not its members" in found.certifies


def test_a_gene_can_be_in_two_modules():
    values = modules(150, 100, [15, 15], seed=3)
    values["g99"] = values.iloc[:, :30].mean(axis=1) + 0.3 * values["g99"]
    assert [("g99" in genes) for genes in gradspca.discover_modules(values).genes.values()] == [
        1,
        1,
    ]


def test_tight_pairs_are_no_modules():
    values = modules(100, 200, [10], seed=4).to_numpy(copy=True)
    values[:, 100:120] = values[:, 120:140] + 0.05 * values[:, 100:120]
    assert [set(genes) for genes in gradspca.discover_modules(values).genes.values()] == [
        set(range(10))
    ]


def test_factors_that_are_nearly_one_give_one_module():
    rng = np.random.default_rng(5)
    factors = rng.standard_normal((200, 1)) + 0.15 * rng.standard_normal((200, 2))
    values = rng.standard_normal((200, 150))
    values[:, :40] = factors.repeat(20, axis=1) + 0.1 * values[:, :40]
    assert [len(genes) for genes in gradspca.discover_modules(values).genes.values()] == [40]


def test_a_module_that_rests_on_three_samples_is_flagged_and_one_named(frame):
    spoiled = frame.copy()
    spoiled.loc[["s7", "s9", "s20"], "g60":"g79"] += np.array([[16], [13], [13]])
    with pytest.warns(gradspca.GradspcaWarning, match="rests mostly on one sample or a few"):
        found = gradspca.discover_modules(spoiled)
    (flagged,) = found.table.index[found.table["few_samples"]]
    assert set(found.genes[flagged]) == set(spoiled.loc[:, "g60":"g79"])
    assert f"{flagged} (s7)" in found.summary()


def test_a_cap_keeps_the_first_modules(frame, found):
    capped = gradspca.discover_modules(frame, n_modules=2)
    pd.testing.assert_frame_equal(capped.weights, found.weights.iloc[:, :2])
    assert capped.stopped == "n_modules = 2 keeps the first of 3"


@pytest.mark.parametrize("shift", [3, 1000])
def test_covariates_are_removed_as_by_least_squares(frame, shift):
    rng = np.random.default_rng(6)
    sheet = pd.DataFrame({"batch": list("abc") * 20, "age": rng.uniform(20, 80, 60)}, frame.index)
    design = pd.get_dummies(sheet).to_numpy(float)
    shifted = frame + design / design.std(axis=0) @ rng.normal(0, shift, (4, 120))
    residuals = shifted - design @ np.linalg.lstsq(design, shifted)[0]
    found = gradspca.discover_modules(shifted, covariates=sheet[::-1])
    assert module_sets(found) == planted_sets([12, 8, 5])
    np.testing.assert_allclose(found.scores, residuals / residuals.std() @ found.weights, atol=1e-3)
    np.testing.assert_allclose(found.kme, found.scores.apply(residuals.corrwith), atol=1e-3)


def test_masked_constant_and_wholly_explained_genes_keep_their_rows(frame):
    age = pd.Series(np.arange(60.0) % 7, frame.index, name="age")
    with pytest.warns(gradspca.GradspcaWarning, match="1 constant gene"):
        found = gradspca.discover_modules(
            frame.assign(g50=1.0, g51=2 * age), covariates=age, mask=np.arange(120) >= 12
        )
    assert module_sets(found) == planted_sets([12, 8, 5]) - planted_sets([12])
    assert np.flatnonzero(~found.fitted).tolist() == [*range(12), 50, 51]
    assert np.flatnonzero(found.kme.isna().any(axis=1)).tolist() == [50, 51]
    assert not found.weights[~found.fitted].any(axis=None)


@settings(max_examples=8)
@given(st.integers(0, 999))
def test_the_units_and_the_order_of_genes_and_samples_do_not_matter(frame, found, seed):
    rng = np.random.default_rng(seed)
    changed = frame * 10 ** rng.uniform(-6, 6, 120) + rng.normal(0, 10, 120)
    other = gradspca.discover_modules(changed.iloc[rng.permutation(60), rng.permutation(120)])
    assert other.genes == found.genes
    np.testing.assert_allclose(other.scores.loc[frame.index], found.scores, atol=1e-4)


def test_the_number_of_threads_does_not_matter():
    values = modules(40, 2500, [30, 10], seed=7)
    with threadpool_limits(1):
        alone = gradspca.discover_modules(values)
    assert_identical(alone, gradspca.discover_modules(values))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x: x[:7], {}, "at least 8 samples.*not transposed"),
        (lambda x: x.iloc[:, :4], {}, "at least 5 genes"),
        (lambda x: x.mask(x > 4), {}, "missing or infinite"),
        (lambda x: x, {"n_modules": 0}, "n_modules must be a whole number"),
        (lambda x: x, {"covariates": np.arange(59)}, "59 rows"),
        (lambda x: x, {"covariates": np.arange(60).astype(str)}, "use up 59 of the 60 samples"),
        (lambda x: x, {"covariates": "batch"}, "sample table is not at hand"),
        (lambda x: x, {"layer": "counts"}, "applies to an AnnData"),
    ],
)
def test_bad_input_is_refused_with_its_cause(frame, change, options, message):
    with pytest.raises(ValueError, match=message):
        gradspca.discover_modules(change(frame), **options)


def test_a_dozen_samples_show_a_tight_module():
    (genes,) = gradspca.discover_modules(modules(12, 300, [40], 0, strength=(4, 5))).genes.values()
    assert len(set(genes) ^ {f"g{j}" for j in range(40)}) <= 2


def test_genes_of_one_cell_make_no_module_and_still_have_a_kme():
    values = modules(200, 90, [10], seed=8)
    values.iloc[:, 60:] = 0.0
    values.iloc[5, 60:] = 2.0
    found = gradspca.discover_modules(values)
    assert module_sets(found) == planted_sets([10])
    np.testing.assert_allclose(found.kme["M1"], values.corrwith(found.scores["M1"]), atol=1e-5)


def test_data_with_only_such_genes_gives_an_empty_result():
    assert "vary in enough samples" in gradspca.discover_modules(np.eye(20) / 2).stopped


@pytest.mark.parametrize("correlation", [-0.9, 0.8])
def test_modules_with_related_factors_keep_their_own_genes(correlation):
    rng = np.random.default_rng(0)
    factors = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], 100)
    values = modules(100, 400, [], seed=0)
    values.iloc[:, :120] += 2 * factors.repeat(60, axis=1)
    found = module_sets(gradspca.discover_modules(values))
    assert len(found) == 2
    for genes in planted_sets([60, 60]):
        assert max(len(genes & other) / len(genes | other) for other in found) > 0.9


def without_noise(cross_loadings):
    rng = np.random.default_rng(0)
    mixing = np.eye(20).repeat(8, axis=1) + cross_loadings * rng.standard_normal((20, 160))
    values = pd.DataFrame(rng.standard_normal((200, 20)) @ mixing).add_prefix("g")
    return gradspca.discover_modules(values)


def test_data_without_noise_gives_its_factors():
    found = without_noise(0)
    assert found.converged
    assert set(map(frozenset, found.genes.values())) == planted_sets([8] * 20)


def test_rounding_adds_no_module_to_data_without_noise():
    found = without_noise(0.1)
    assert found.converged
    assert len(found) <= 20
    # In the last few dimensions all genes correlate at about 1, so the processor picks the seeds.
    assert set(map(frozenset, list(found.genes.values())[:16])) <= planted_sets([8] * 20)
    assert np.linalg.matrix_rank(found.scores) == len(found) >= 19
