import numpy as np
import pytest

import gradspca
from tests.oracles import assert_in_fantope, assert_same_fit, gene_sets, sdp_optimum
from tests.synthetic import modules


@pytest.mark.parametrize("n", [20, 60], ids=["wide", "tall"])
def test_deflation_certifies_the_sum_of_its_problems(backend, quiet, n):
    values = modules(n, 14, [6, 4], seed=2, strength=(0.7, 2)).to_numpy() * np.linspace(1, 3, 14)
    S, total, options = np.cov(values.T), 0, {"lam": 1.0, "scale": False, "tol": 1e-6}
    for d in (1, 2, 3):
        total += sdp_optimum(S, 1, 1.0)
        fit = gradspca.fit(backend(values), d, deflate=True, **options)
        assert fit.objective == pytest.approx(total, rel=2e-6)
        assert fit.dual_bound >= total * (1 - 1e-7)
        away = np.eye(14) - fit.loadings.to_numpy() @ np.linalg.pinv(fit.loadings)
        S = away @ np.cov(values.T) @ away
    assert_in_fantope(fit.factor, 3)
    assert "certifies the sum of 3 one-component problems" in fit.summary()


@pytest.mark.parametrize("options", [{"lam": 0.5}, {"n_selected": 25}])
def test_deflation_finds_separate_modules(frame, reference, options):
    assert gene_sets(gradspca.fit(frame, 3, deflate=True, **options)) == gene_sets(reference)


def test_deflation_without_a_penalty_is_pca(frame):
    assert_same_fit(gradspca.fit(frame, 3, lam=0, deflate=True), gradspca.fit(frame, 3, lam=0))


@pytest.mark.parametrize("S", [np.ones((4, 4)), np.eye(4)])
def test_deflation_outlasts_the_variance(quiet, S):
    fit = gradspca.fit_covariance(S, 3, lam=0.2, deflate=True)
    assert_in_fantope(fit.factor, 3)
    assert np.linalg.matrix_rank(fit.loadings) == 3


def test_tightening_is_pca_of_each_module_under_the_same_certificate(frame, reference, tmp_path):
    gradspca.fit(frame, 3, lam=0.5, tighten=True).save(tmp_path / "fit")
    fit = gradspca.load(tmp_path / "fit")
    assert gene_sets(fit) == gene_sets(reference)
    for genes in fit.top_genes(None).values():
        axis = np.linalg.eigh(frame[genes.index].corr())[1][:, -1]
        np.testing.assert_allclose(genes, abs(axis), atol=1e-10)
    assert (fit.objective, fit.dual_bound) == (reference.objective, reference.dual_bound)
    assert "before the loadings were tightened" in fit.summary()


def test_tightening_overlapping_components_adds_variance_and_no_gene():
    cells = gradspca.datasets.myoblasts()
    plain, tight = (gradspca.fit(cells, 4, lam=0.4, tighten=flag) for flag in (False, True))
    assert tight.selected.equals(plain.selected)
    assert tight.explained_variance_ratio.sum() > plain.explained_variance_ratio.sum()
    np.testing.assert_allclose(tight.loadings.T @ tight.loadings, np.eye(4), atol=1e-10)
