"""The forms that cohorts come in, their scores, and what is refused."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import gradspca
from tests.synthetic import best_match, block, cohort


@pytest.fixture(scope="module")
def pair():
    return {"a": cohort(0, 40, [1.5, 1.5]), "b": cohort(1, 50, [1.5, 1.5])}


@pytest.fixture(scope="module")
def cells():
    """Four patients, shuffled together. All have block 0, and the first also block 1."""
    rng, parts = np.random.default_rng(0), []
    for patient in range(4):
        logs = rng.normal(-1, 0.7, 300) + rng.normal(0, 0.3, (300, 1))
        logs[:, :40] += np.repeat(rng.normal(size=(300, 2)) * [0.8, 0.8 * (patient == 0)], 20, 1)
        parts.append(rng.poisson(np.exp(logs)))
    counts, order = np.vstack(parts), rng.permutation(1200)
    values = np.log1p(counts / counts.sum(axis=1, keepdims=True) * 1e4)
    data = anndata.AnnData(sp.csr_array(values[order], dtype=np.float32))
    data.var_names = [f"g{j}" for j in range(300)]
    data.obs["patient"] = pd.Categorical(np.repeat(list("wxyz"), 300)[order])
    return data


@pytest.fixture(scope="module")
def of_patients(cells):
    return gradspca.discover_modules(cells, cohorts="patient")


def test_a_column_of_patients(cells, of_patients):
    assert best_match(of_patients, block(0))[1] > 0.9
    assert of_patients.table["n_cohorts"].tolist() == [4]
    assert of_patients.scores.index.equals(cells.obs_names)
    means = of_patients.scores.groupby(cells.obs["patient"], observed=True).mean()
    np.testing.assert_allclose(means, 0, atol=1e-6)
    assert "log depth" in of_patients.summary()


@pytest.mark.parametrize("form", ["dense", "csc", "mapping", "mixed", "file", "large file", "dask"])
def test_every_form_gives_the_same(cells, of_patients, form, tmp_path):
    data, options = cells.copy(), {"cohorts": "patient"}
    if form in ("dense", "csc"):
        data.X = data.X.toarray() if form == "dense" else sp.csc_array(data.X)
    elif form == "dask":
        data.X = pytest.importorskip("dask.array").from_array(data.X.toarray(), (500, 300))
    elif form in ("mapping", "mixed"):
        data, options = {x: data[data.obs["patient"] == x].copy() for x in "wxyz"}, {}
        data["x"] = data["x"].to_df().iloc[:, ::-1] if form == "mixed" else data["x"]
    else:
        data.write_h5ad(tmp_path / "cells.h5ad")
        data = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
        options["max_memory_gb"] = 0.002 if form == "large file" else 4
    found = gradspca.discover_modules(data, **options)
    assert set(found.genes["M1"]) == set(of_patients.genes["M1"])
    np.testing.assert_allclose(found.scores.loc[cells.obs_names], of_patients.scores, atol=0.02)


def test_on_a_device(backend, pair):
    arrays = {name: backend(own.sort_index(axis=1).to_numpy()) for name, own in pair.items()}
    device = None if isinstance(arrays["a"], np.ndarray) else "cpu"
    assert gradspca.discover_modules(arrays, device=device).table["size"].tolist() == [20, 20]


def test_an_outer_join_is_the_same_as_its_tables(pair):
    given = pair | {"b": pair["b"].drop(columns=["g0", "g1", "g100"])}
    joined = gradspca.discover_modules(pd.concat(given.values()), cohorts=["a"] * 40 + ["b"] * 50)
    pd.testing.assert_frame_equal(joined.scores, gradspca.discover_modules(given).scores)
    pd.testing.assert_frame_equal(joined.transform(given), joined.scores, atol=1e-9)
    with pytest.warns(gradspca.GradspcaWarning, match="In cohort 'b': The new data lacks"):
        gradspca.discover_modules(pair).transform(given)


def test_in_the_slots_of_an_anndata(cells, of_patients):
    stored = gradspca.tl.stored_modules(
        gradspca.tl.discover_modules(cells, cohorts="patient", copy=True)
    )
    pd.testing.assert_frame_equal(stored.by_cohort, of_patients.by_cohort)
    pd.testing.assert_frame_equal(stored.scores, of_patients.scores)


def test_masks_by_name_and_by_cohort(pair):
    wanted = pd.Series(True, pair["a"].columns).mask(pair["a"].columns.isin(block(0)), False)
    for mask in (wanted, {"b": ~pair["b"].columns.isin(block(0))}):
        assert [set(x) for x in gradspca.discover_modules(pair, mask=mask).genes.values()] == [
            set(block(1))
        ]


def test_a_covariate_that_a_cohort_lacks_is_named(pair):
    sheet = pd.DataFrame({"batch": ["x", "y"] * 20}, pair["a"].index)
    with pytest.warns(gradspca.GradspcaWarning, match="'batch' is unknown in 'b'"):
        found = gradspca.discover_modules(pair, covariates="batch", samples={"a": sheet})
    np.testing.assert_allclose(found.scores.groupby(sheet["batch"]).mean(), 0, atol=1e-9)


def test_the_searched_samples_get_their_scores_again(cells, of_patients):
    expected, own = of_patients.scores, cells.obs["patient"] == "x"
    for data in (cells, cells.to_df(), cells[own]):
        found = gradspca.module_scores(data, of_patients)
        pd.testing.assert_frame_equal(found, expected.loc[found.index], atol=1e-6)


def test_a_new_cohort_loses_its_own_offsets_and_covariates(pair):
    found, new = gradspca.discover_modules(pair["a"]), pair["b"]
    site = pd.DataFrame({"site": ["x", "y"] * 25}, new.index)
    shifted = new * 2 + np.outer(site["site"] == "x", np.random.default_rng(0).normal(size=400))
    left = new - new.groupby(site["site"]).transform("mean")
    scores = found.transform(shifted, new_cohort=True, covariates=site)
    pd.testing.assert_frame_equal(scores, left / left.std() @ found.weights, atol=1e-9)
    assert gradspca.model_traits(scores, np.arange(50.0) ** 2).attrs["covariates"] == ["site"]


def test_lists_of_genes_are_scored_in_each_cohort(pair):
    lists = {"first": block(0)}
    expected = pd.concat([gradspca.module_scores(own, lists) for own in pair.values()])
    pd.testing.assert_frame_equal(gradspca.module_scores(pair, lists), expected)


def renamed(table, change):
    return table.rename(columns=lambda name: change(name))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x: x.iloc[:7], {}, r"at least 8 samples.* 1 cohort with fewer: 'b' \(7\)"),
        (lambda x: x.iloc[:10], {"covariates": {"b": list("vwxyzvwxyz")}}, r"'b' \(6\)"),
        (lambda x: renamed(x, lambda g: f"ENSG{int(g[1:]):011}"), {}, "different kinds of id"),
        (lambda x: renamed(x, str.upper), {}, "but for letter case"),
        (lambda x: renamed(x, lambda g: g + "x" * (len(g) > 2)), {}, "share only 10 genes"),
        (
            lambda x: x.rename(columns={"g1": "g2"}),
            {},
            "cohort 'b', the gene name 'g2' is repeated",
        ),
        (lambda x: x.to_numpy(), {}, "cohort 'b' have no names"),
        (lambda x: (2**x).round(), {}, "In cohort 'b': The values look like raw counts"),
        (lambda x: x.mask(x > 11), {}, "In cohort 'b': Found .* missing"),
        (lambda x: x, {"min_cohorts": 3}, "only 2 cohorts"),
        (lambda x: x, {"cohorts": "site"}, "several cohorts already"),
        (lambda x: x, {"covariates": "site"}, "covariates names 'site'"),
        (lambda x: x, {"covariates": {"a": None, "B": "site"}}, "no cohort 'B'"),
        (lambda x: x, {"mask": np.ones(400, bool)}, "a mask must name its genes"),
    ],
)
def test_refusals(pair, change, options, message):
    with pytest.raises(ValueError, match=message):
        gradspca.discover_modules(pair | {"b": change(pair["b"])}, **options)


def test_one_cohort_is_refused_where_several_are_needed_and_the_reverse(pair):
    with pytest.raises(ValueError, match="at least two, but there is only a"):
        gradspca.discover_modules({"a": pair["a"]})
    with pytest.raises(ValueError, match="min_cohorts needs several cohorts"):
        gradspca.discover_modules(pair["a"], min_cohorts=1)
    with pytest.raises(TypeError, match="takes one table, but got several"):
        gradspca.fit(pair)
    with pytest.raises(ValueError, match="at least 8 samples"):
        gradspca.discover_modules(pair).transform(pair["a"].iloc[:3])


def test_patients_at_other_depths_are_known_as_searched():
    rng, parts = np.random.default_rng(0), []
    for depth in (1, -1.5, 0):
        logs = rng.normal(depth - 1, 0.7, 300) + rng.normal(0, 0.3, (300, 1))
        logs[:, :20] += rng.normal(0, 0.8, (300, 1))
        parts.append(rng.poisson(np.exp(logs)))
    counts = anndata.AnnData(sp.csr_array(np.vstack(parts)))
    counts.obs["patient"] = np.repeat(list("xyz"), 300)
    data = gradspca.prepare_counts(counts, verbose=False)
    found = gradspca.discover_modules(data, cohorts="patient")
    tests = gradspca.compare_modules(data, found, "patient", n_permutations=19)
    assert tests.attrs["thinned"]
    assert tests["p"].notna().all()
