"""The R package's tests compare with `lm` and limma."""

import io

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.regression.linear_model import OLS

import gradspca
from tests.synthetic import cohort

NUMBERS = ["n", "n_level", "estimate", "se", "df", "r", "p"]


def study(seed, n=48, p=6, missing=0.0):
    rng = np.random.default_rng(seed)
    donor = rng.integers(0, 16, n)
    sheet = pd.DataFrame(
        {
            "group": np.array(["b", "a", "c"])[donor % 3],
            "age": rng.uniform(20, 80, n),
            "batch": np.array(["x", "y", "z"])[np.arange(n) % 3],
            "unit": donor,
        },
        [f"s{i}" for i in range(n)],
    )
    values = 8 + rng.normal(size=(n, p)) + rng.normal(size=(16, p))[donor]
    genes = pd.DataFrame(values, sheet.index, [f"g{j}" for j in range(p)])
    return genes.mask(rng.random((n, p)) < missing), sheet


def numbers(table, key):
    table = table.sort_values([key, "trait", "level"])
    return table[NUMBERS].to_numpy(float)


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([0, 0.2]))
def test_a_number_gives_the_correlation_and_the_robust_line(seed, missing):
    genes, sheet = study(seed, missing=missing)
    plain = gradspca.gene_significance(genes, sheet[["age"]]).set_index("gene")
    np.testing.assert_allclose(plain["r"][genes.columns], genes.corrwith(sheet["age"]))
    assert plain["n"].to_dict() == genes.count().to_dict()
    found = gradspca.gene_significance(genes, sheet[["age"]], covariates=sheet[["batch"]])
    design = pd.get_dummies(sheet[["age", "batch"]], dtype=float)
    for row in found.itertuples():
        line = OLS(genes[row.gene], design, missing="drop").fit()
        t = line.tvalues["age"]
        expected = [line.params["age"], line.HC2_se["age"], t / np.sqrt(t**2 + line.df_resid)]
        np.testing.assert_allclose([row.estimate, row.se, row.r], expected)


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([0, 0.2]), st.sampled_from([[], "unit"]))
def test_genes_get_the_model_of_modules(seed, missing, blocks):
    genes, sheet = study(seed, missing=missing)
    genes.loc[sheet["batch"] == "x", "g0"] = np.nan
    options = {"samples": sheet, "covariates": "batch", "blocks": blocks, "reference": "b"}
    found = numbers(gradspca.gene_significance(genes, ["group", "age"], **options), "gene")
    expected = numbers(gradspca.model_traits(genes, ["group", "age"], **options), "module")
    if not blocks:
        np.testing.assert_allclose(found, expected)
    # The variance between donors is rounded.
    np.testing.assert_array_equal(found[:, :2], expected[:, :2])
    assert (np.abs(found[:, 2:4] - expected[:, 2:4]) < 0.1 * expected[:, [3]]).all()


@pytest.mark.parametrize("missing", [0, 0.15])
def test_repeated_donors_keep_the_level(missing):
    genes, sheet = study(0, p=2000, missing=missing)
    is_a = sheet["group"] == "a"
    found = gradspca.gene_significance(genes, is_a, blocks=sheet["unit"])
    assert 0.025 < np.mean(found["p"] <= 0.05) < 0.065
    assert np.mean(gradspca.gene_significance(genes, is_a)["p"] <= 0.05) > 0.12


def test_the_table_keeps_the_traits_order_and_adjusts_each_contrast_alone():
    genes, sheet = study(1)
    genes = genes.assign(flat=3.3, none=np.nan, batch=(sheet["batch"] == "x") * 1.5)
    genes.loc[sheet["group"] == "c", "g1"] = np.nan
    found = gradspca.gene_significance(
        genes, ["group", "age"], samples=sheet, covariates="batch", blocks=[]
    )
    assert found["level"].tolist() == ["b"] * 9 + ["c"] * 9 + [None] * 9
    for (_, level), own in found.groupby(["trait", "level"], dropna=False):
        untested = {"flat", "none", "batch", *["g1"] * (level == "c")}
        assert set(own["gene"][own["p"].isna()]) == untested
        tested = own.dropna(subset="p")
        assert tested["p"].is_monotonic_increasing
        np.testing.assert_allclose(tested["q"], stats.false_discovery_control(tested["p"]))


@pytest.fixture(scope="module")
def cells():
    rng = np.random.default_rng(0)
    donor, depth = rng.integers(0, 8, 1500), np.exp(rng.normal(0, 0.4, 1500))
    counts = rng.poisson(depth[:, None] * np.exp(rng.normal(-2.5, 1.5, 600)))
    values = np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True))
    obs = pd.DataFrame({"donor": donor.astype(str), "is_ill": donor < 4})
    return anndata.AnnData(sp.csr_array(values), obs.add_prefix("c", axis=0))


def test_sparse_cells_count_as_their_donors_means_after_depth(cells):
    found = gradspca.gene_significance(cells, "is_ill")
    assert (found.attrs["blocks"], found.attrs["covariates"]) == ("donor", ["log depth"])
    assert found["df"].max() <= 6 + 1e-6
    dense = anndata.AnnData(cells.X.toarray(), cells.obs)
    np.testing.assert_allclose(
        numbers(gradspca.gene_significance(dense, "is_ill"), "gene"), numbers(found, "gene"), 1e-6
    )
    genes = found.nlargest(3, "se")["gene"]
    lists = gradspca.model_traits({gene: [gene] for gene in genes}, "is_ill", data=cells)
    expected = lists.set_index("module")["p"][genes]
    np.testing.assert_allclose(found.set_index("gene")["p"][genes], expected, 1e-6)


def test_a_small_group_of_zeros_is_no_finding(cells):
    found = gradspca.gene_significance(cells, np.arange(1500) < 15, blocks=[])
    assert np.mean(found["p"] <= 0.05) < 0.06
    assert found["q"].min() > 0.05


def test_the_search_and_the_preparation_are_adjusted_for(frame):
    rng = np.random.default_rng(0)
    batch = pd.Series(np.array(["x", "y"])[np.arange(60) // 30], frame.index, name="batch")
    donor = pd.Series(np.arange(60) // 2, frame.index, name="unit")
    trait = (frame["g0"] + 3 * (batch == "x")).rename("weight")
    modules = gradspca.discover_modules(frame, covariates=batch, blocks=donor)
    found = gradspca.gene_significance(frame, trait, modules=modules)
    expected = gradspca.gene_significance(frame, trait, covariates=batch, blocks=donor)
    pd.testing.assert_frame_equal(found[list(expected)], expected)
    counts = pd.DataFrame(rng.poisson(200 * 1.3**frame), frame.index, frame.columns)
    prepared = gradspca.prepare_counts(counts, covariates=batch)
    found = gradspca.gene_significance(prepared, trait)
    expected = gradspca.gene_significance(gradspca.prepare_counts(counts), trait, covariates=batch)
    np.testing.assert_allclose(numbers(found, "gene"), numbers(expected, "gene"), 1e-4)
    with pytest.raises(ValueError, match="batch was removed"):
        gradspca.gene_significance(prepared, batch)
    with pytest.raises(ValueError, match="raw counts"):
        gradspca.gene_significance(counts, trait)


def test_genes_have_their_modules_symbols_and_kme(frame, found):
    symbols = {gene: gene.upper() for gene in frame}
    named = gradspca.annotate(found, {"First": found.genes["M1"]}, symbols=symbols)
    table = gradspca.gene_significance(frame, frame["g0"], modules=named).set_index("gene")
    assert list(table)[:5] == ["symbol", "module", "label", "kme", "other_modules"]
    assert table["symbol"].to_dict() == symbols
    columns = ["module", "label", "kme"]
    members = named.members[columns].astype({"module": object})
    assert table.loc[members.index, columns].to_dict() == members.to_dict()
    assert set(table.drop(members.index)["module"]) == {""}


def test_a_gene_in_two_modules_has_one_row_and_two_points(frame):
    lists = {"a; (b)": ["g0", "g1", "g2", "g12"], "c": ["g12", "g13", "g14", "g15"]}
    table = gradspca.gene_significance(frame, frame["g20"].rename("dose"), modules=lists)
    scores = gradspca.module_scores(frame, lists)
    kme = {name: frame[genes].corrwith(scores[name]) for name, genes in lists.items()}
    shared = table.set_index("gene").loc["g12"]
    assert (shared["module"], shared["kme"]) == ("c", pytest.approx(kme["c"]["g12"]))
    assert shared["other_modules"] == f"a; (b) (kME {kme['a; (b)']['g12']:.3f})"
    saved = pd.read_csv(io.StringIO(table.to_csv(index=False)))
    for axes, name in zip(
        gradspca.plot_membership(saved, select=[*lists], n=2).axes, lists, strict=True
    ):
        points = np.vstack([dots.get_offsets() for dots in axes.collections])
        hubs = kme[name].sort_values()
        expected = np.column_stack([hubs, frame[hubs.index].corrwith(frame["g20"])])
        np.testing.assert_allclose(points[points[:, 0].argsort()], expected, atol=5e-4)
        assert {text.get_text().strip() for text in axes.texts} == set(hubs.index[-2:])
        assert axes.get_title("left").startswith(f"{name}\ndose\n4 genes, r = ")
    with pytest.raises(ValueError, match="the table has dose"):
        gradspca.plot_membership(table, trait="weight")
    with pytest.raises(TypeError, match="Pass it the modules"):
        gradspca.plot_membership(gradspca.gene_significance(frame, frame["g0"]))


def test_two_opposed_halves_do_not_make_a_correlation(frame):
    data = frame * np.where(np.arange(120) < 4, -1, 1)
    table = gradspca.gene_significance(data, frame["g20"], modules={"a": list(frame)[:12]})
    own = table.query("module == 'a'")
    assert (own["kme"] < 0).sum() == 4
    expected = own["kme"].abs().corr(frame.corrwith(frame["g20"])[own["gene"]].set_axis(own.index))
    assert gradspca.plot_membership(table).axes[0].get_title("left").endswith(f"r = {expected:.2f}")


def test_cohorts_are_scaled_apart_and_may_lack_genes():
    data = {
        "a": cohort(1, 40, [1.5], p=120),
        "b": 3 * cohort(2, 30, [1.5], p=120).drop(columns="g1"),
    }
    both = pd.concat([(x - x.mean()) / x.std() for x in data.values()])
    trait, labels = both["g0"].rename("weight") + both["g50"], np.repeat(["a", "b"], [40, 30])
    found = gradspca.gene_significance(data, trait)
    parts = dict(list(found.groupby("cohort")))
    expected = gradspca.gene_significance(both, trait, covariates=labels)
    np.testing.assert_allclose(numbers(parts["combined"], "gene"), numbers(expected, "gene"))
    alone = gradspca.gene_significance(data["a"], trait).set_index("gene")
    np.testing.assert_allclose(parts["a"][["r", "q"]], alone.loc[parts["a"]["gene"], ["r", "q"]])
    assert parts["combined"].set_index("gene")["n_cohorts"][["g0", "g1"]].tolist() == [2, 1]
    with_modules = gradspca.gene_significance(data, trait, modules=gradspca.discover_modules(data))
    pd.testing.assert_frame_equal(with_modules[list(found)], found)
    assert len(gradspca.plot_membership(with_modules).axes) == 1


def test_a_hubs_name_stays_on_one_line(frame):
    named = frame.rename(columns={"g0": "a\tb\nc"})
    genes = gradspca.gene_significance(named, frame["g50"], modules={"mine": list(named)[:5]})
    names = [text.get_text() for text in gradspca.plot_membership(genes).axes[0].texts]
    assert " aU+0009bU+000Ac" in names
