"""Preparing counts. The R tests compare the same arithmetic with edgeR and limma."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from anndata import AnnData, read_h5ad

import gradspca
from tests.oracles import dense_frame


@pytest.fixture(scope="module")
def counts():
    rng = np.random.default_rng(0)
    means = np.outer(rng.uniform(0.5, 2, 24), np.r_[np.full(10, 0.2), rng.uniform(50, 9e4, 40)])
    names = [f"s{i}" for i in range(24)], [f"g{j}" for j in range(50)]
    return pd.DataFrame(rng.poisson(means), *names)


@pytest.fixture(scope="module")
def traits(counts):
    age = np.random.default_rng(1).uniform(20, 80, 24)
    return pd.DataFrame({"age": age, "batch": ["a", "b", "c"] * 8}, counts.index)


def test_rare_genes_are_dropped_and_reported(counts, capsys):
    values = gradspca.prepare_counts(counts, normalisation="total")
    assert "Kept 40 of 50 genes" in capsys.readouterr().err
    assert values.attrs["prepare_counts"]["dropped"] == list(counts.columns[:10])
    np.testing.assert_array_equal(gradspca.expressed_genes(counts), np.arange(50) >= 10)
    cpm = counts.div(counts.sum(axis=1), axis=0) * 1e6
    prior = 2e6 / counts.sum(axis=1).mean()
    np.testing.assert_allclose(values, np.log2(cpm.iloc[:, 10:] + prior), atol=1e-5)


def test_covariates_are_regressed_out_and_means_stay(counts, traits):
    plain = gradspca.prepare_counts(counts)
    design = pd.get_dummies(traits).to_numpy(float)
    expected = plain - design @ np.linalg.lstsq(design, plain)[0] + plain.mean()
    redundant = traits.assign(months=traits["age"] * 12, site="one", is_a=traits["batch"] == "a")
    for covariates in (traits, traits[::-1], traits.reset_index(drop=True), redundant):
        found = gradspca.prepare_counts(counts, covariates=covariates)
        np.testing.assert_allclose(found, expected, atol=1e-9)


def test_numbered_categories_are_groups(counts, traits):
    expected = gradspca.prepare_counts(counts, covariates=traits["batch"])
    for covariates in (pd.Categorical([1, 2, 7] * 8), list(traits["batch"])):
        np.testing.assert_allclose(gradspca.prepare_counts(counts, covariates=covariates), expected)


@pytest.mark.parametrize("wrap", [np.asarray, sp.csr_matrix])
def test_each_container_comes_back_as_its_kind(counts, traits, wrap, tmp_path):
    expected, raw = gradspca.prepare_counts(counts, covariates=traits), wrap(counts.to_numpy())
    np.testing.assert_allclose(gradspca.prepare_counts(raw, covariates=traits), expected)
    cells = AnnData(raw, obs=traits.copy(), var=pd.DataFrame(index=counts.columns))
    gradspca.prepare_counts(cells, covariates=["age", "batch"]).write_h5ad(tmp_path / "cells.h5ad")
    prepared = read_h5ad(tmp_path / "cells.h5ad")
    np.testing.assert_allclose(prepared.X, expected)
    pd.testing.assert_frame_equal(dense_frame(prepared, "counts"), counts.iloc[:, 10:])
    assert list(prepared.uns["prepare_counts"]["covariates"]) == ["age", "batch"]
    pd.testing.assert_frame_equal(dense_frame(cells), counts)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda counts, _: (counts.assign(g4=-1), None), "negative.*gene 'g4', sample 's0'"),
        (lambda counts, _: (counts.assign(g4=np.nan), None), "24 missing"),
        (lambda counts, _: (counts.mul(counts.index != "s3", axis=0), None), "first is 's3'"),
        (lambda counts, traits: (counts, traits[1:]), "Sample 's0' is missing"),
        (lambda counts, traits: (counts, traits["age"].to_numpy()[1:]), "23 rows"),
        (lambda counts, traits: (counts, traits.replace("b", None)), "'batch', sample 's1'"),
        (lambda counts, _: (counts, list(counts.index)), "23 degrees of freedom"),
        (lambda counts, _: (counts, "age"), "sample table is not at hand"),
    ],
)
def test_refusals(counts, traits, change, message):
    data, covariates = change(counts, traits)
    with pytest.raises(ValueError, match=message):
        gradspca.prepare_counts(data, covariates=covariates)


def test_logarithms_are_refused(counts):
    with pytest.raises(ValueError, match="as logarithms are"):
        gradspca.prepare_counts(np.log1p(counts))
