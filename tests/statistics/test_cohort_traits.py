"""Effects of traits in several cohorts: each, combined, and their heterogeneity."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import stats

import gradspca
from tests.synthetic import best_match, block, cohort

N_MODULES = 400


def as_scores(parts, **options):
    """Each column of these tables as a module of its own."""
    lists = {name: [name] for name in next(iter(parts.values()))}
    return gradspca.module_scores(parts, lists, **options)


@pytest.fixture(scope="module")
def study():
    """Disease raises block 0 in all three cohorts, and block 1 in the last alone."""
    rng, parts = np.random.default_rng(0), {}
    for seed, (name, n) in enumerate({"a": 40, "b": 60, "c": 80}.items()):
        is_ill = np.arange(n) % 2
        factors = rng.normal(size=(n, 2)) + np.outer(is_ill, [1, 2 * (name == "c")])
        parts[name] = AnnData(cohort(seed, n, [1.2, 1.2], factors=factors))
        parts[name].obs["disease"] = np.array(["control", "ill"])[is_ill]
        parts[name].obs["age"] = rng.normal(50, 10, n)
    found = gradspca.discover_modules(parts)
    names = [best_match(found, block(number))[0] for number in range(2)]
    return parts, found, names, gradspca.model_traits(found, "disease", data=parts)


def test_each_cohort_has_welchs_test(study):
    parts, found, _, effects = study
    assert effects["cohort"].tolist() == ["combined"] * 2 + list("abcabc")
    for row in effects.iloc[2:].itertuples():
        own = parts[row.cohort].obs["disease"]
        groups = (found.scores[row.module][own.index[own == x]] for x in ("ill", "control"))
        assert row.p == pytest.approx(stats.ttest_ind(*groups, equal_var=False).pvalue)


def test_the_combined_effect_is_that_of_one_model_with_each_cohorts_covariates(study):
    parts, found, names, _ = study
    effects = gradspca.model_traits(found, "disease", data=parts, covariates="age")
    sheet = pd.concat([own.obs.assign(cohort=name) for name, own in parts.items()])
    each = pd.get_dummies(sheet["cohort"]).to_numpy(float)
    design = np.column_stack([sheet["disease"] == "ill", each, each * sheet[["age"]].to_numpy()])
    expected = np.linalg.lstsq(design, found.scores[names], rcond=None)[0][0]
    combined = effects[effects["cohort"] == "combined"].set_index("module")
    np.testing.assert_allclose(combined["estimate"][names], expected)


def test_heterogeneity(study):
    _, _, (everywhere, in_one), effects = study
    combined = effects[effects["cohort"] == "combined"].set_index("module")
    assert combined["p_heterogeneity"][in_one] < 0.001 < combined["p_heterogeneity"][everywhere]
    each = effects.query("module == @in_one and cohort != 'combined'")
    weights = each["se"] ** -2
    q = weights @ (each["estimate"] - np.average(each["estimate"], weights=weights)) ** 2
    assert combined["i2"][in_one] == pytest.approx(1 - 2 / q)
    assert combined["n_cohorts"].tolist() == [3, 3]


def test_traits_by_cohort_and_in_one_sheet(study):
    parts, found, _, effects = study
    sheets = {name: own.obs[["disease"]] for name, own in parts.items()}
    for given in (
        {"traits": sheets},
        {"traits": pd.concat(sheets.values())[::-1]},
        {"traits": "disease", "samples": sheets},
    ):
        pd.testing.assert_frame_equal(gradspca.model_traits(found, **given), effects)
    tests = gradspca.associate_traits(found, sheets)
    np.testing.assert_allclose(tests["p"], effects["p"][:2])


def test_a_cohort_without_the_trait_has_no_part(study):
    parts, found, _, _ = study
    effects = gradspca.model_traits(found, {name: parts[name].obs[["disease"]] for name in "ab"})
    assert effects["cohort"].tolist() == ["combined"] * 2 + list("abab")
    assert effects["n"][0] == 100


def test_a_trait_of_whole_cohorts_is_refused(study):
    found = study[1]
    with pytest.raises(ValueError, match="varies only between the cohorts"):
        gradspca.model_traits(found, ["x"] * 100 + ["y"] * 80)


def test_the_level_in_many_small_cohorts():
    rng = np.random.default_rng(0)
    parts = {f"c{i}": pd.DataFrame(rng.normal(size=(12, N_MODULES))) for i in range(8)}
    effects = gradspca.model_traits(as_scores(parts), ["x", "y"] * 48).iloc[:N_MODULES]
    assert 0.02 < np.mean(effects["p"] < 0.05) < 0.08
    assert 0.02 < np.mean(effects["p_heterogeneity"] < 0.05) < 0.08


@pytest.mark.parametrize("known_by", ["column", "name"])
def test_the_level_with_the_same_donors_in_three_regions(known_by):
    rng, donors = np.random.default_rng(0), [f"d{i}" for i in range(30)]
    common, parts = rng.normal(size=(30, N_MODULES)), {}
    for region in "abc":
        names = donors if known_by == "name" else [region + x for x in donors]
        values = common + 0.5 * rng.normal(size=common.shape)
        sheet = pd.DataFrame({"donor": donors} if known_by == "column" else {}, names)
        parts[region] = AnnData(values, sheet)
    lists = {name: [name] for name in parts["a"].var_names[:150]}
    effects = gradspca.model_traits(gradspca.module_scores(parts, lists), ["x", "y"] * 45)
    assert effects.attrs["n_blocks"] == 30
    assert np.mean(effects["p"][:150] < 0.05) < 0.1


def test_patients_are_the_replicates_of_their_cells():
    rng, treated = np.random.default_rng(0), np.arange(600) % 2
    patients = np.repeat(list("uvwxyz"), 100)
    libraries = rng.normal(size=(12, 3))[2 * np.repeat(np.arange(6), 100) + treated]
    data = AnnData(pd.DataFrame(rng.normal(size=(600, 3)) + libraries).rename(str).add_prefix("g"))
    data.obs["patient"], data.obs["drug"] = patients, np.array(["no", "yes"])[treated]
    scores = gradspca.module_scores(data, {"first": ["g0"]}, cohorts="patient")
    effects = gradspca.model_traits(scores, "drug", data=data)
    means = scores["first"].groupby([patients, treated]).mean().unstack()
    assert effects["p"][0] == pytest.approx(stats.ttest_rel(means[1], means[0]).pvalue)
    np.testing.assert_allclose(effects["estimate"][1:], means[1] - means[0])
