"""Spearman's correlation and the biweight midcorrelation, against SciPy and WGCNA."""

import shutil
import subprocess

import anndata
import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import gradspca
from gradspca.data import _sparse_sums
from gradspca.data._maps import linear_moments, mapped
from gradspca.data._sparse_maps import mapped_sparse
from tests.oracles import (
    assert_identical,
    biweight_midcorrelation,
    gene_sets,
    module_sets,
    value_at,
)
from tests.synthetic import modules, planted_sets

ROBUST = ["spearman", "bicor"]
pytestmark = pytest.mark.usefixtures("quiet")


ORACLES = {"spearman": lambda X: stats.spearmanr(X).statistic, "bicor": biweight_midcorrelation}


def awkward(n, p):
    """Skewed, tied, and with genes that are zero in some samples or in most."""
    X = np.exp(modules(n, p, [10, 7], seed=2).to_numpy() / 2).round(1)
    X[:, ::3] *= X[:, ::3] > np.quantile(X[:, ::3], 0.7, axis=0)
    X[:, 1::3] *= X[:, 1::3] > np.quantile(X[:, 1::3], 0.2, axis=0)
    return X


@pytest.mark.parametrize("correlation", ROBUST)
@pytest.mark.parametrize("shape", [(41, 60), (90, 30)], ids=["wide", "tall"])
@pytest.mark.parametrize("container", [np.array, sp.csr_array, da.from_array])
def test_the_fit_is_that_of_the_correlation_matrix(correlation, shape, container):
    X = awkward(*shape)
    S = ORACLES[correlation](X)
    for deflate in (False, True):
        options = {"lam": 0.3, "deflate": deflate, "tol": 1e-7}
        fit = gradspca.fit(container(X), 2, correlation=correlation, **options)
        expected = gradspca.fit_covariance(S, 2, **options)
        assert fit.objective == pytest.approx(expected.objective, rel=1e-5)
        np.testing.assert_allclose(fit.loadings, expected.loadings, atol=2e-3)
    np.testing.assert_allclose(fit.scores, stats.zscore(X, ddof=1) @ fit.loadings, atol=1e-10)


def test_the_biweight_is_that_of_wgcna(tmp_path):
    check = ["Rscript", "-e", 'quit(status = !nzchar(system.file(package = "WGCNA")))']
    if not shutil.which("Rscript") or subprocess.run(check, check=False).returncode:
        pytest.skip("R's WGCNA is not installed")
    X = awkward(40, 30)
    np.savetxt(tmp_path / "x", X)
    code = 'write(sprintf("%.17g", WGCNA::bicor(read.table("x"), maxPOutliers = 0.1)), "s")'
    subprocess.run(["Rscript", "-e", code], cwd=tmp_path, check=True, capture_output=True)
    S = np.loadtxt(tmp_path / "s").reshape(30, 30)
    np.testing.assert_allclose(biweight_midcorrelation(X), S, atol=1e-12)
    fit = gradspca.fit(X, 2, lam=0.3, correlation="bicor")
    assert fit.objective == pytest.approx(value_at(S, 0.3, fit.factor), rel=1e-10)


def test_the_packed_scan_misses_no_pair_of_uncentred_genes(monkeypatch):
    from gradspca.covariance import _sampled

    scans, scan = [], _sampled.scan_packed
    monkeypatch.setattr(_sampled, "scan_packed", lambda *x: scans.append(scan(*x)) or scans[-1])
    X = np.exp(modules(30, 4200, [40, 30], seed=0).to_numpy() / 1.5)
    gradspca.fit(X, 2, lam=0.85, correlation="bicor")
    found = {frozenset(pair) for pair in zip(scans[0].rows, scans[0].columns, strict=True)}
    large = np.triu(abs(biweight_midcorrelation(X)) > 0.85, k=1)
    assert found >= set(map(frozenset, np.argwhere(large)))


@given(st.integers(0, 10**6), st.integers(2, 12))
def test_ranks_with_ties_and_gaps_are_scipys(seed, n):
    rng = np.random.default_rng(seed)
    block = rng.integers(-2, 3, (n, 4)) * 0.7
    block[1:][rng.random((n - 1, 4)) < 0.2] = np.nan
    ranks = stats.rankdata(block, axis=0, nan_policy="omit")
    expected = (ranks - 0.5) / np.isfinite(block).sum(axis=0)
    np.testing.assert_allclose(mapped(block, "spearman"), expected)


def untidy(dense, layout):
    """Sparse, with each entry in two halves, some stored zeros, and indices out of order."""
    rng, major = np.random.default_rng(0), dense if layout is sp.csr_array else dense.T
    places = [np.flatnonzero((x != 0) | (rng.random(len(x)) < 0.05)) for x in major]
    places = [rng.permutation(np.tile(x, 2)) for x in places]
    data = np.concatenate([x[own] / 2 for x, own in zip(major, places, strict=True)])
    return layout((data, np.concatenate(places), np.cumsum([0, *map(len, places)])), dense.shape)


def of_every_density(n):
    """Tied values of both signs, in genes from empty to full, and a basis of one covariate."""
    rng = np.random.default_rng(n)
    X = rng.normal(1, 1, (n, 24)).round(1) * (rng.random((n, 24)) < np.linspace(0, 1, 24))
    X[:, -1] += 1e6
    return X, stats.zscore(rng.normal(size=(n, 1))) / n**0.5


@pytest.mark.parametrize("correlation", ROBUST)
@pytest.mark.parametrize("layout", [sp.csr_array, sp.csc_array])
@pytest.mark.parametrize("n", [4, 7, 60])
def test_sparse_genes_are_mapped_as_dense_ones(correlation, layout, n):
    X, basis = of_every_density(n)
    for values, removed in ((layout(X), None), (untidy(X, layout), basis)):
        before = values.indices.copy()
        found, offsets = mapped_sparse(values, correlation, removed)
        expected = mapped(X, correlation, removed)
        np.testing.assert_allclose(found.toarray() + offsets, expected, atol=1e-12)
        np.testing.assert_array_equal(values.indices, before)
        assert found.format == values.format


def test_the_biweight_of_rare_genes_takes_no_memory():
    values = sp.csr_array(of_every_density(60)[0][:, :6])
    assert mapped_sparse(values, "bicor")[0] is values


@pytest.mark.parametrize("layout", [np.array, sp.csr_array, sp.csc_array])
def test_moments_are_those_of_a_regression(layout, monkeypatch):
    monkeypatch.setattr(_sparse_sums, "_PIECE_ENTRIES", 50)
    X, basis = of_every_density(60)
    X[:, 5] = 3 + basis[:, 0] + 1e-6 * X[:, 12]
    values, genes = X if layout is np.array else untidy(X, layout), np.r_[23, :20]
    means, deviations, effects = linear_moments(values, genes, basis)
    centred = X[:, genes] - X[:, genes].mean(axis=0)
    np.testing.assert_allclose(means, X[:, genes].mean(axis=0), atol=1e-12)
    np.testing.assert_allclose(effects, centred.T @ basis, atol=1e-9)
    np.testing.assert_allclose(deviations, (centred - basis @ basis.T @ centred).std(0, ddof=1))


@pytest.mark.parametrize("correlation", ROBUST)
@pytest.mark.parametrize("find", [gradspca.fit, gradspca.discover_modules])
def test_scores_are_linear_in_the_genes(frame, correlation, find, tmp_path):
    result = find(frame, 3, correlation=correlation)
    result.save(tmp_path / "saved.zip")
    loaded = gradspca.load(tmp_path / "saved.zip")
    assert_identical(loaded, result)
    np.testing.assert_allclose(loaded.transform(frame.iloc[:5, ::-1]), result.scores[:5], atol=1e-9)
    np.testing.assert_allclose(loaded.transform(frame.iloc[7]), result.scores[7:8], atol=1e-9)
    base, near, far = (loaded.transform(frame + shift) for shift in (0, 1, 4))
    np.testing.assert_allclose(far - base, 4 * (near - base), atol=1e-9)
    np.testing.assert_allclose(np.ptp(near - base, axis=0), 0, atol=1e-9)
    assert {"spearman": "Spearman", "bicor": "biweight"}[correlation] in result.summary()


def test_a_large_minority_is_no_outlier(frame):
    women = np.arange(len(frame)) < 0.3 * len(frame)
    marked = frame.copy()
    marked.iloc[:, -8:] -= np.outer(women, [40, 40, 30, 5, 5, 4, 4, 4])
    found = gradspca.discover_modules(marked, correlation="bicor")
    assert set(frame.columns[-8:]) in module_sets(found)


@pytest.mark.parametrize("correlation", ROBUST)
def test_a_small_batch_is_removed_before_the_map(frame, correlation):
    batch = np.arange(len(frame)) < 5
    shifted = frame + np.outer(batch, np.random.default_rng(0).normal(20, 5, frame.shape[1]))
    one, other = (
        gradspca.discover_modules(X, correlation=correlation, covariates=batch)
        for X in (frame, shifted)
    )
    assert module_sets(other) == planted_sets([12, 8, 5])
    np.testing.assert_allclose(one.scores, other.scores, atol=1e-6)


def test_ranks_ignore_a_monotone_change(frame):
    one, other = (gradspca.fit(X, 3, correlation="spearman") for X in (frame, frame**3))
    np.testing.assert_array_equal(one.loadings, other.loadings)


@pytest.mark.parametrize("correlation", ROBUST)
def test_a_spoiled_sample_takes_no_module(frame, correlation):
    spoiled = frame.copy()
    spoiled.iloc[3, 60:] -= 30
    assert set(map(frozenset, gene_sets(gradspca.fit(spoiled, 3, lam=0.5)))) != planted_sets(
        [12, 8, 5]
    )
    fit = gradspca.fit(spoiled, 3, lam=0.5, correlation=correlation)
    found = gradspca.discover_modules(spoiled, correlation=correlation)
    assert set(map(frozenset, gene_sets(fit))) == module_sets(found) == planted_sets([12, 8, 5])


@pytest.mark.parametrize("correlation", ROBUST)
def test_modules_are_the_same_from_a_masked_sparse_file(correlation, tmp_path):
    X, mask = awkward(80, 60), np.arange(60) != 4
    anndata.AnnData(sp.csr_array(X)).write_h5ad(tmp_path / "x.h5ad")
    backed = gradspca.read(tmp_path / "x.h5ad", backed=True)
    found = gradspca.discover_modules(backed, correlation=correlation, mask=mask)
    expected = gradspca.discover_modules(X[:, mask], correlation=correlation)
    assert len(found) == 2
    np.testing.assert_allclose(found.scores, expected.scores, atol=1e-4)
    with pytest.raises(ValueError, match=f'correlation="{correlation}" holds all samples'):
        gradspca.fit(backed, correlation=correlation, max_memory_gb=1e-6)
    backed.file.close()


def test_held_out_samples_are_scored_under_the_map(frame):
    options = {"lams": [0.4, 0.6], "correlation": "spearman"}
    one, other = (gradspca.cross_validate(X, 3, **options) for X in (frame, frame * 3 + 7))
    np.testing.assert_allclose(one.table["score"], other.table["score"])
    assert 10 < one.table["score"].min() < 25


def test_refusals(frame):
    with pytest.raises(ValueError, match="one of pearson, spearman, bicor"):
        gradspca.fit(frame, correlation="kendall")
    with pytest.raises(ValueError, match="has no covariance"):
        gradspca.fit(frame, correlation="bicor", scale=False)
    for value in (np.nan, np.inf):
        with pytest.raises(ValueError, match="gene 'g0', sample 's0'"):
            gradspca.fit(frame.replace(frame.iloc[0, 0], value), correlation="spearman")
