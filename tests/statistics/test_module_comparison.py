import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st

import gradspca
from tests.synthetic import mean_correlation, modules

SETS = pd.DataFrame({"module": np.repeat(list("abcde"), 6)}, [f"g{j}" for j in range(30)])
GROUPS = np.repeat(["well", "ill"], 50)


@pytest.fixture(scope="module")
def both():
    """The ill have lost the module of g12 to g19."""
    halves = [modules(50, 120, [12, 8], seed=3), modules(50, 120, [12], seed=4)]
    return pd.concat(halves, ignore_index=True).add_prefix("s", axis=0)


@pytest.mark.parametrize("kind", ["modules", "table"])
def test_a_module_that_one_group_has_lost(both, kind):
    found = gradspca.discover_modules(both)
    members = found.members
    if kind == "table":
        found = members = gradspca.find_modules(gradspca.fit(both, 2, lam=0.3))
    result = gradspca.compare_modules(both, found, GROUPS, levels=["well", "ill"])
    for name, genes in members.groupby("module", observed=True).groups.items():
        row = result.loc[name]
        assert row["first"] == pytest.approx(mean_correlation(both[genes][:50]))
        assert row["second"] == pytest.approx(mean_correlation(both[genes][50:]))
        assert row["effect"] == row["second"] - row["first"]
        assert (
            (row["p"], row["tighter_in"]) == (0.001, "well") if "g12" in genes else row["p"] > 0.05
        )
    mirrored = gradspca.compare_modules(both, found, GROUPS)
    assert mirrored.attrs["levels"] == ["ill", "well"]
    np.testing.assert_allclose(mirrored["effect"], -result["effect"])


@given(st.integers(0, 99), st.floats(-20, 20))
def test_a_difference_in_means_changes_nothing(seed, shift):
    values, groups = modules(24, 30, [6] * 5, seed), np.arange(24) >= 10
    one, other = (
        gradspca.compare_modules(values.add(x * groups, axis=0), SETS, groups, n_permutations=199)
        for x in (0, shift)
    )
    np.testing.assert_allclose(one["effect"], other["effect"], atol=1e-9)
    np.testing.assert_allclose(one["p"], other["p"], atol=1e-9)


@pytest.mark.slow
@pytest.mark.usefixtures("quiet")
@pytest.mark.parametrize("design", ["plain", "factor", "outliers", "donors", "pairs", "batches"])
def test_equal_groups_differ_in_one_case_of_twenty(design):
    p, places = [], np.arange(60)
    for seed in range(120):
        rng, groups, given = np.random.default_rng(seed), places >= 24, {}
        values = modules(60, 30, [6] * 5, seed, (0.7, 1.3))
        if design == "factor":
            values += 1.5 * np.random.default_rng([seed, 1]).standard_normal((60, 1))
        elif design == "outliers":
            values += 6 * (rng.random((60, 5)) < 0.04).repeat(6, axis=1)
        elif design == "batches":
            given = {"strata": places % np.where(groups, 2, 6) == 0}
            values += 2 * given["strata"][:, None]
        elif design in ("donors", "pairs"):
            donors = places // (3 if design == "donors" else 2)
            values += 2 * modules(30, 30, [6] * 5, seed + 1000).to_numpy()[donors]
            groups = groups if design == "donors" else places % 2 == 1
            given = {"blocks" if design == "donors" else "strata": donors}
        values[groups] += 2
        result = gradspca.compare_modules(
            values, SETS, groups, n_permutations=99, random_state=seed, **given
        )
        p += result["p"].tolist()
    assert 0.02 <= np.mean(np.array(p) <= 0.05) <= 0.08


@pytest.mark.parametrize("half", [slice(0, 50), slice(50, 100)])
@pytest.mark.parametrize("has_names", [True, False])
def test_modules_of_one_group_are_warned_of(both, half, has_names, tmp_path):
    data = both if has_names else both.to_numpy()
    gradspca.discover_modules(data[half]).save(tmp_path / "modules.zip")
    table = gradspca.find_modules(gradspca.fit(data[half], 1, lam=0.5))
    for found in (gradspca.load(tmp_path / "modules.zip"), table):
        with pytest.warns(
            gradspca.GradspcaWarning, match=f"circular.*tighter in '{GROUPS[half][0]}'"
        ):
            gradspca.compare_modules(data, found, GROUPS)


def test_another_cohort_with_the_same_names_is_not_circular(both, found):
    assert not gradspca.compare_modules(both, found, GROUPS).attrs["warnings"]
    joined = found.members.copy()
    joined.attrs = {}
    with pytest.warns(gradspca.GradspcaWarning, match="does not say which samples"):
        gradspca.compare_modules(both, joined, GROUPS)


def test_columns_of_obs_and_covariates(both):
    batch = np.arange(100) % 2
    data = AnnData(both.add(4 * batch, axis=0))
    data.obs = data.obs.assign(group=[*GROUPS[:-4], *["other"] * 4], batch=batch.astype(str))
    found = gradspca.discover_modules(data, covariates="batch")
    result = gradspca.compare_modules(data, found, "group", levels=["well", "ill"], strata="batch")
    left = both[:96] - both[:96].groupby(batch[:96]).transform("mean")
    expected = [mean_correlation(left[genes][50:]) for genes in found.genes.values()]
    np.testing.assert_allclose(result["second"], expected)
    assert result.attrs["sizes"] == [50, 46]


def test_donors_in_both_groups_are_pairs(both):
    donors = np.arange(100) % 50
    paired = gradspca.compare_modules(both, SETS, GROUPS, blocks=donors)
    within = gradspca.compare_modules(both, SETS, GROUPS, strata=donors)
    np.testing.assert_allclose(paired["effect"], within["effect"])
    assert paired.index[paired["q"] < 0.05].tolist() == ["c"]


def test_groups_of_unequal_depth_do_not_differ():
    rng, groups = np.random.default_rng(0), np.arange(120) >= 60
    means = np.exp(modules(120, 1500, [6] * 5, seed=0).to_numpy() / 2) * 3
    values = gradspca.prepare_counts(
        pd.DataFrame(rng.poisson(means * np.where(groups, 30, 1)[:, None])).add_prefix("g"),
        recipe="bulk",
        verbose=False,
    )
    result = gradspca.compare_modules(values, SETS, groups)
    assert result.attrs["thinned"]
    assert result["q"].min() > 0.05
    assert abs(result["effect"].mean()) < 0.12  # Three errors. Unthinned, it is 0.26.


def test_a_module_that_varies_in_one_group_alone_does_not_pass_for_circular(frame):
    groups, marked = np.arange(60) >= 30, frame.copy()
    marked.iloc[:, -8:] -= 30 * (np.arange(60) >= 45)[:, None]
    found = gradspca.discover_modules(marked, correlation="spearman")
    assert gradspca.compare_modules(marked, found, groups)["p"].notna().all()


def test_designs_that_allow_no_test(both):
    with pytest.raises(ValueError, match="No stratum holds both groups"):
        gradspca.compare_modules(both, SETS, GROUPS, strata=GROUPS)
    with pytest.raises(ValueError, match="only 3 samples"):
        gradspca.compare_modules(both, SETS, np.arange(100) < 3)
