"""The R package's tests compare with `lm`, limma and lme4."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.regression.mixed_linear_model import MixedLM

import gradspca


def study(seed, n=60):
    rng = np.random.default_rng(seed)
    traits = pd.DataFrame(
        {
            "group": np.array(["b", "a", "c"])[np.arange(n) // 3 % 3],
            "age": rng.uniform(20, 80, n),
            "donor": np.arange(n) // 3,
        }
    )
    scores = rng.standard_normal((n, 3)) + 2 * rng.standard_normal((n // 3, 3)).repeat(3, axis=0)
    traits = traits.add_prefix("s", axis=0)
    return pd.DataFrame(scores, traits.index, ["M1", "M2", "M3"]), traits


def row(result, **wanted):
    return result.query(" and ".join(f"{name} == {x!r}" for name, x in wanted.items())).squeeze()


@given(st.integers(0, 999), st.floats(1e-6, 1e9))
def test_a_number_gives_the_line_of_least_squares(seed, unit):
    scores, traits = study(seed)
    found = row(gradspca.model_traits(scores, traits[["age"]] * unit), module="M1")
    line = stats.linregress(traits["age"] * unit, scores["M1"])
    robust = OLS(scores["M1"], traits[["age"]].assign(one=1.0)).fit(cov_type="HC2")
    expected = [line.slope, robust.bse["age"] / unit, line.rvalue]
    np.testing.assert_allclose(found[["estimate", "se", "r"]].tolist(), expected, 1e-7)


@given(st.integers(0, 999))
def test_balanced_donors_give_welchs_test_of_their_means(seed):
    scores, traits = study(seed)
    result = gradspca.model_traits(
        scores, traits["donor"] < 10, blocks=traits["donor"], confidence=0.9
    )
    means = scores["M2"].groupby(traits["donor"]).mean()
    test = stats.ttest_ind(means[:10], means[10:], equal_var=False)
    expected = [test.df, test.pvalue, *test.confidence_interval(0.9)]
    found = row(result, module="M2")[["df", "p", "lower", "upper"]].tolist()
    np.testing.assert_allclose(found, expected, 1e-4, 1e-6)


@given(st.integers(0, 999), st.integers(3, 12), st.floats(0.1, 10))
def test_a_small_group_gets_welchs_error_and_no_smaller_p(seed, size, spread):
    scores, is_small = study(seed)[0], np.arange(60) < size
    scores[is_small] *= spread
    found = row(gradspca.model_traits(scores, is_small), module="M1")
    test = stats.ttest_ind(scores["M1"][is_small], scores["M1"][~is_small], equal_var=False)
    assert found["estimate"] / found["se"] == pytest.approx(test.statistic)
    assert found["p"] >= test.pvalue * (1 - 1e-9)


@pytest.mark.parametrize("test", [gradspca.model_traits, gradspca.associate_traits])
@pytest.mark.parametrize(
    "design",
    [
        {},
        {"blocks": "donor"},
        {"blocks": ["donor", "treated"]},
        {"blocks": "library", "covariates": "donor"},
    ],
)
def test_cells_give_the_paired_test_of_their_libraries_means(test, design):
    rng = np.random.default_rng(0)
    library = np.repeat(np.arange(12), rng.integers(15, 200, 12))
    cells = pd.DataFrame({"donor": library // 2, "treated": library % 2 == 1, "library": library})
    values = rng.normal(size=12)[library] + 3 * rng.normal(size=6)[cells["donor"]]
    scores = pd.DataFrame({"M1": values + rng.normal(size=len(library))})
    means = scores["M1"].groupby(library).mean()
    found = test(scores, "treated", samples=cells, **design)
    assert found["p"].item() == pytest.approx(stats.ttest_rel(means[1::2], means[::2]).pvalue)


def test_a_column_of_donors_is_used_as_blocks():
    scores, traits = study(6)
    expected = gradspca.model_traits(scores, traits[["group"]], blocks=traits["donor"])
    found = gradspca.model_traits(scores, traits[["group", "donor"]])
    pd.testing.assert_frame_equal(found, expected)
    alone = gradspca.model_traits(scores, "group", samples=traits, blocks=[])
    pd.testing.assert_frame_equal(alone, gradspca.model_traits(scores, traits[["group"]]))


def test_unbalanced_donors_give_the_mixed_model():
    scores, traits = (x[np.arange(60) % 7 > 0] for x in study(1))
    result = gradspca.model_traits(scores, traits, covariates="age", blocks="donor", reference="b")
    design = pd.get_dummies(traits["group"], dtype=float).assign(b=1.0, age=traits["age"])
    expected = MixedLM(scores["M1"], design, traits["donor"]).fit(gtol=1e-8)
    for level in "ac":
        found = row(result, module="M1", level=level)
        assert found["estimate"] == pytest.approx(expected.params[level], rel=1e-4)
        assert (found["reference"], found["n_level"]) == ("b", sum(traits["group"] == level))
    assert set(result["trait"]) == {"group"}


@pytest.mark.slow
def test_repeated_donors_reject_in_one_case_of_twenty():
    p = {"donor": [], None: []}
    for seed in range(150):
        scores, traits = (x[np.arange(36) % 7 > 0] for x in study(seed, 36))
        for blocks, values in p.items():
            result = gradspca.model_traits(
                scores, traits[["group"]], blocks=blocks and traits[blocks]
            )
            values += result["p"].tolist()
    assert 0.02 <= np.mean(np.array(p["donor"]) <= 0.05) <= 0.08
    assert np.mean(np.array(p[None]) <= 0.05) > 0.15


def test_references_missing_values_and_dates():
    scores, traits = study(2)
    traits = traits.assign(
        ordered=pd.Categorical(traits["group"], ["unused", "c", "b", "a"]),
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(traits["age"], "D"),
        gaps=traits["age"].mask(np.arange(60) < 5),
    )
    result = gradspca.model_traits(scores[["M1"]], traits[::-1], reference={"group": "b"})
    assert set(row(result, trait="group")["level"]) == {"a", "c"}
    assert set(row(result, trait="ordered")["reference"]) == {"c"}
    assert row(result, trait="day")["estimate"] == pytest.approx(
        row(result, trait="age")["estimate"]
    )
    assert row(result, trait="gaps")["n"] == 55
    np.testing.assert_allclose(result["q"], stats.false_discovery_control(result["p"]))


def test_traits_that_are_covariates_too_share_one_model():
    scores, traits = study(3)
    both = traits[["group", "age"]]
    joint = gradspca.model_traits(scores, both, covariates=both)
    alone = gradspca.model_traits(scores, both, covariates="group")
    assert row(joint, module="M1", trait="age")["p"] == pytest.approx(row(alone, module="M1")["p"])


def test_what_cannot_be_estimated_is_named():
    scores, traits = study(4)
    with pytest.warns(gradspca.GradspcaWarning, match=r"Cannot estimate group \('c'\):"):
        result = gradspca.model_traits(
            scores, traits[["group"]], covariates=traits["group"].eq("c").rename("site")
        )
    assert result["p"].isna().tolist() == (result["level"] == "c").tolist()
    for trait, options in [
        (np.ones(60), {}),
        (np.full(60, np.nan), {}),
        (np.repeat("a", 60), {}),
        (traits["group"], {"blocks": traits["group"]}),
    ]:
        with pytest.warns(gradspca.GradspcaWarning, match="Cannot estimate"):
            assert gradspca.model_traits(scores, trait, **options)["p"].isna().all()
    with pytest.warns(gradspca.GradspcaWarning, match="Left out 'label'"):
        gradspca.model_traits(scores, traits.assign(label=[f"x{i}" for i in range(60)]))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"reference": "control"}, "has the levels 'a', 'b', 'c'"),
        ({"reference": {"age": 20}}, "trait with groups"),
        ({"covariates": ["sex"]}, "names 'sex'"),
        ({"covariates": ["age", "group"], "blocks": "donor"}, "no column to test"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(ValueError, match=words):
        gradspca.model_traits(*study(0), **options)


def test_a_trait_that_the_search_removed(frame):
    batch = pd.Series(np.arange(60) % 2, frame.index, name="batch")
    found = gradspca.discover_modules(frame, covariates=batch)
    with pytest.raises(ValueError, match="batch was removed from every gene"):
        gradspca.model_traits(found, batch)
    sheet = batch.to_frame().assign(age=frame["g0"])
    pd.testing.assert_frame_equal(
        gradspca.model_traits(found, "~ age + batch", samples=sheet),
        gradspca.model_traits(found, sheet["age"]),
    )
    with pytest.raises(TypeError, match="module_scores"):
        gradspca.model_traits(found.members, batch)


@pytest.mark.parametrize("test", [gradspca.model_traits, gradspca.associate_traits])
def test_the_heatmap_shows_each_correlation(test):
    scores, traits = study(5)
    scores = scores.set_axis(["M10", "M2", "M1"], axis=1).assign(M10=traits["age"] + scores["M1"])
    result = test(scores, traits[["age", "group"]])
    axes = gradspca.plot_traits(result, cluster=False).axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["M10", "M2", "M1"]
    expected = [
        f"{r:.2f}{'*' * (q <= 0.05)}" for r, q in zip(result["r"], result["q"], strict=True)
    ]
    assert sorted(text.get_text() for text in axes.texts) == sorted(expected)
    assert axes.collections[0].get_array()[0, 0] == row(result, module="M10", trait="age")["r"]
