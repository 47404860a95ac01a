import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st

import gradspca
from gradspca.statistics._random_sets import Pool, _strata
from tests.synthetic import mean_correlation, modules

SETS = pd.DataFrame({"module": np.repeat(list("abcde"), 12)}, [f"g{j}" for j in range(60)])


@pytest.fixture(scope="module")
def other():
    """Has the first two modules of `frame`, and has lost the third. Its samples' names clash."""
    return modules(50, 120, [12, 8], seed=2)


def test_a_lost_module_is_told_from_those_that_recur(found, other):
    result = gradspca.preservation(found, other)
    for name, genes in found.genes.items():
        row, is_lost = result.loc[name], "g20" in genes
        assert row["correlation"] == pytest.approx(mean_correlation(other[genes]))
        assert row["effect"] == pytest.approx(row["correlation"] - row["expected"])
        assert row["q"] > 0.05 if is_lost else row["p"] == 0.001
        assert (row["present"], row["absent"]) == (len(genes), 0)
    pd.testing.assert_frame_equal(result, gradspca.preservation(found, other))


def test_genes_with_negative_weights_count_with_their_sign(frame, other):
    signs = np.where(np.arange(120) % 2, -1, 1)
    table = gradspca.find_modules(gradspca.fit(frame * signs, 3, lam=0.5))
    result = gradspca.preservation(table, other * signs)
    genes = table.index[table["module"] == "M1"]
    assert result.loc["M1", "correlation"] == pytest.approx(mean_correlation(other[genes]))
    assert gradspca.preservation(table, other).loc["M1", "p"] > 0.5


def test_absent_and_constant_genes_are_counted(found, other):
    name = next(name for name, genes in found.genes.items() if "g0" in genes)
    part = other.drop(columns=["g0", *other.columns[20:24]]).assign(g1=3.0).iloc[:, ::-1]
    with pytest.warns(gradspca.GradspcaWarning, match="25 genes, 6 cannot be used.*Fewer than two"):
        result = gradspca.preservation(found, part)
    assert result.loc[name, ["present", "absent"]].tolist() == [10, 2]
    assert result["p"].isna().tolist() == result["q"].isna().tolist() == list(result["present"] < 2)
    assert "cannot be used" in result.attrs["warnings"][0]


@pytest.mark.slow
@pytest.mark.parametrize(("factor", "repeats"), [(0, 1), (1, 1), (1, 3)])
def test_lost_modules_pass_in_one_case_of_twenty(factor, repeats):
    """Their genes follow the dominant factor more than the others do."""
    p = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        loadings = factor * np.r_[rng.uniform(0.7, 1.5, 60), rng.uniform(0, 1.5, 740)]
        donors = modules(42 // repeats, 800, [], seed).to_numpy()
        donors = donors + rng.standard_normal((len(donors), 1)) * loadings
        values = donors.repeat(repeats, axis=0) + 0.5 * rng.standard_normal((42, 800))
        data = pd.DataFrame(values).add_prefix("g")
        p += gradspca.preservation(SETS, data, n_draws=99, random_state=seed)["p"].tolist()
    assert 0.02 <= np.mean(np.array(p) <= 0.05) <= 0.08


@given(st.integers(2, 300), st.floats(0.01, 1), st.floats(0, 3), st.integers(0, 99))
def test_a_draw_keeps_to_the_strata_and_repeats_no_gene(count, share, tilt, seed):
    rng = np.random.default_rng(seed)
    members, loadings = np.arange(max(int(share * count), 1)), rng.standard_normal(count)
    loadings[members] += tilt
    strata = _strata(loadings, members)
    drawn = Pool(members, strata, (rng.random(count) < 0.5) | (np.arange(count) < len(members)))
    for genes in drawn.draw(5, rng):
        assert len(set(genes)) == len(members)
        np.testing.assert_array_equal(strata[genes], strata[members])


def test_covariates_are_fitted_anew_in_the_cohort(frame, other):
    def study(values, shift):
        batch = np.arange(len(values)) % 2
        data = AnnData(values.add(shift * batch, axis=0))
        data.obs["batch"] = [f"{shift} {x}" for x in batch]
        return data

    found, new = gradspca.discover_modules(study(frame, 2), covariates="batch"), study(other, 9)
    residuals = other - other.groupby(np.arange(50) % 2).transform("mean")
    expected = [mean_correlation(residuals[genes]) for genes in found.genes.values()]
    np.testing.assert_allclose(gradspca.preservation(found, new)["correlation"], expected)
    with pytest.warns(gradspca.GradspcaWarning, match="after removing batch"):
        gradspca.preservation(found, other)
    gradspca.preservation(found, other, covariates=[])


def test_containers_and_the_robust_correlation(frame, found, other):
    expected = gradspca.preservation(found, other)
    cells = AnnData(other.iloc[:, ::-1])
    cells.X = sp.csr_array(cells.X)
    for data in (cells, other.to_numpy()):
        result = gradspca.preservation(found, data)
        np.testing.assert_allclose(result["correlation"], expected["correlation"])
    ranked = gradspca.discover_modules(frame, correlation="spearman")
    expected = [mean_correlation(other[genes].rank()) for genes in ranked.genes.values()]
    np.testing.assert_allclose(gradspca.preservation(ranked, other)["correlation"], expected)


def test_a_platform_with_gaps_can_be_imputed(found, other):
    gaps = other.mask(np.random.default_rng(0).random(other.shape) < 0.05)
    with pytest.raises(ValueError, match='missing="impute"'):
        gradspca.preservation(found, gaps)
    result = gradspca.preservation(found, gaps, missing="impute")
    np.testing.assert_allclose(
        result["correlation"], gradspca.preservation(found, other)["correlation"], atol=0.06
    )


def test_the_samples_of_the_search_are_recognised(frame, found, other):
    mixed = pd.concat([frame.iloc[::-2], other.iloc[:30].add_prefix("new", axis=0)])
    with pytest.warns(gradspca.GradspcaWarning, match="in these"):
        assert gradspca.preservation(found, frame.to_numpy())["p"].isna().all()
    with pytest.warns(gradspca.GradspcaWarning, match="Left out the 30 samples"):
        result = gradspca.preservation(found, mixed)
    pd.testing.assert_frame_equal(result, gradspca.preservation(found, other.iloc[:30]))


def test_what_cannot_be_tested(found, other):
    with pytest.raises(ValueError, match="same kind of id"):
        gradspca.preservation(found, other.add_prefix("ENS"))
    with pytest.raises(ValueError, match="at least 4 samples"):
        gradspca.preservation(found, other.iloc[:3])
    with pytest.raises(TypeError, match="modules must be"):
        gradspca.preservation(other, found)
    with pytest.warns(gradspca.GradspcaWarning, match="with all its genes"):
        gradspca.preservation(SETS.iloc[:12], other.iloc[:, :12])
    with pytest.warns(gradspca.GradspcaWarning, match="Raise n_draws to 99"):
        gradspca.preservation(found, other, n_draws=9)
    none = gradspca.discover_modules(modules(40, 120, [], seed=0))
    assert list(gradspca.preservation(none, other)) == list(gradspca.preservation(found, other))
