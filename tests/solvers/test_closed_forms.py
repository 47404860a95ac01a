import numpy as np
import pytest

import gradspca
from tests.oracles import assert_in_fantope, sdp_optimum
from tests.synthetic import modules


@pytest.mark.parametrize("shape", [(12, 30), (40, 30), (90, 30)])
@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("change", [lambda x: x + 1000, lambda x: x * np.tile([1, 10, 1000], 10)])
def test_no_penalty_is_pca(backend, shape, scale, change):
    values = change(modules(*shape, [6, 4], seed=0).to_numpy())
    fit = gradspca.fit(backend(values), 3, lam=0, scale=scale)
    centred = (values - values.mean(axis=0)) / (values.std(axis=0, ddof=1) if scale else 1)
    _, singular, axes = np.linalg.svd(centred, full_matrices=False)
    axes = axes[:3].T * np.sign(np.diag(axes[:3] @ fit.loadings))
    np.testing.assert_allclose(fit.loadings, axes, atol=1e-9)
    np.testing.assert_allclose(fit.scores, centred @ axes, atol=1e-7)
    np.testing.assert_allclose(fit.explained_variance_ratio, singular[:3] ** 2 / (centred**2).sum())
    assert fit.support.all()
    assert fit.gap == 0


def test_lam_above_every_entry_gives_the_largest_variances(backend):
    S = np.array([[1, 0.25, 0], [0.25, 3, -0.4], [0, -0.4, 2]])
    with pytest.warns(gradspca.GradspcaWarning, match=r"between 0 and 0\.4\."):
        fit = gradspca.fit_covariance(backend(S), 2, lam=0.4)
    np.testing.assert_array_equal(fit.loadings, [[0, 0], [1, 0], [0, 1]])
    assert fit.objective == fit.dual_bound == pytest.approx(4.2)
    assert fit.n_iter == 0


@pytest.mark.parametrize(
    ("S", "d", "lam"),
    [
        (np.array([[1, 0.8], [0.8, 1]]), 1, 0.3),
        (np.array([[1, 0.8], [0.8, 1]]), 2, 0.3),
        (np.corrcoef(modules(20, 6, [4], seed=0).T), 6, 0.2),
        (np.corrcoef(modules(3, 12, [4], seed=0).T), 5, 0.3),
        (np.corrcoef(modules(3, 12, [4], seed=0).T), 5, 0),
        (np.eye(7), 3, 0.2),
        (np.eye(7), 3, 0),
        (np.kron(np.eye(3), np.full((3, 3), 0.7) + 0.3 * np.eye(3)), 2, 0.2),
        (np.ones((6, 6)), 2, 0.5),
    ],
    ids=["p=2", "d=p=2", "d=p", "d>rank", "d>rank PCA", "identity", "identity PCA", "tied", "ones"],
)
def test_degenerate_problems_get_the_optimum(backend, quiet, S, d, lam):
    fit = gradspca.fit_covariance(backend(S), d, lam=lam, tol=1e-6)
    assert fit.objective == pytest.approx(sdp_optimum(S, d, lam), rel=2e-6)
    assert_in_fantope(fit.factor, d)
    np.testing.assert_allclose(fit.loadings.T @ fit.loadings, np.eye(d), atol=2e-3)


def test_pca_past_the_rank_of_the_data_stays_orthonormal():
    fit = gradspca.fit(modules(3, 12, [4], seed=0), 5, lam=0)
    np.testing.assert_allclose(fit.loadings.T @ fit.loadings, np.eye(5), atol=1e-12)
    assert fit.explained_variance_ratio[:2].sum() == pytest.approx(1)
