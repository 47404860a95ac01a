import numpy as np
import pytest

import gradspca
from tests.oracles import assert_same_fit, sdp_optimum
from tests.synthetic import modules


@pytest.fixture(scope="module")
def cells():
    return gradspca.datasets.myoblasts()


@pytest.mark.parametrize(("d", "wanted"), [(2, 30), (3, 120), (5, 400)])
@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.slow
def test_the_count_is_met_by_a_lam_that_gives_the_same_fit(cells, quiet, d, wanted, scale):
    fit = gradspca.fit(cells, d, n_selected=wanted, scale=scale)
    assert len(fit.selected) == pytest.approx(wanted, rel=0.1)
    assert_same_fit(gradspca.fit(cells, d, lam=fit.lam, scale=scale), fit, atol=1e-3)


def test_the_default_is_50_genes_a_component(backend, cells):
    fit = gradspca.fit(backend(cells.X), 3)
    assert len(fit.selected) == pytest.approx(150, rel=0.1)
    assert fit.converged


def test_the_default_is_at_most_half_of_the_genes(cells):
    strong = cells[:, gradspca.fit(cells, 2, lam=0.4).support][:, :80]
    assert len(gradspca.fit(strong, 2).selected) == pytest.approx(40, rel=0.1)


def test_the_default_is_never_below_d(quiet):
    assert len(gradspca.fit(modules(30, 6, [3], seed=0), 5).selected) == 5


def test_a_count_inside_a_module_is_reported_as_missed():
    S = np.eye(40)
    S[:20, :20] += 0.8 * (1 - np.eye(20))
    with pytest.warns(gradspca.GradspcaWarning, match="Aimed at 15 genes, and settled for 20"):
        fit = gradspca.fit_covariance(S, 1, n_selected=15)
    assert list(fit.selected) == list(range(20))


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.slow
def test_the_default_keeps_the_modules_and_stays_out_of_the_noise(seed):
    with pytest.warns(gradspca.GradspcaWarning, match="Aimed at 250 genes"):
        fit = gradspca.fit(modules(100, 1000, [20, 20, 20], seed=seed))
    assert fit.converged
    assert fit.support[:60].all()
    assert fit.support[60:].sum() < 60


def test_asking_for_every_gene_is_pca(frame):
    assert gradspca.fit(frame, 2, n_selected=120).lam == 0


@pytest.mark.parametrize(
    "S", [np.eye(8), np.diag(np.arange(1.0, 9)), np.ones((8, 8)), np.ones((1, 1))]
)
def test_a_matrix_in_which_no_pair_stands_out_is_still_fitted(quiet, S):
    fit = gradspca.fit_covariance(S, 1)
    assert fit.converged
    assert fit.objective == pytest.approx(sdp_optimum(S, 1, fit.lam), abs=1e-6)
