import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gradspca
from gradspca.solvers.paper._mirror import _shrunk
from gradspca.solvers.paper._penalised_ppg import penalised_spectrum
from gradspca.solvers.paper._penalty import PenaltyWeights
from tests.synthetic import with_spectrum

torch = pytest.importorskip("torch")


def dense_loss(X, S, d, lam, mu):
    p, values = len(X), torch.linalg.eigvalsh((X + X.T) / 2)
    outside = (X.trace() - d).abs() / p**0.5 + (d * (d + 1)) ** 0.5 * (values[-1] - 1).relu()
    outside = outside + (p * (d + 1)) ** 0.5 * (-values[0]).relu()
    return lam * ((X + X.T) / 2).abs().sum() - (S * X).sum() + mu * outside


@pytest.mark.parametrize("p", [5, 150])
@pytest.mark.parametrize("factored", [False, True])
def test_the_loss_and_its_gradient_match_a_full_decomposition(p, factored):
    rng = np.random.default_rng(0)
    S = torch.tensor(with_spectrum(rng.uniform(0, 3, p), seed=1))
    X = torch.tensor(rng.standard_normal((p, 3 if factored else p)), requires_grad=True)
    found = gradspca.exact_penalty_loss(X, S.numpy(), 2, 0.1, 7.0, factored=factored)
    expected = dense_loss(X @ X.T if factored else X, S, 2, 0.1, 7.0)
    assert found.item() == pytest.approx(expected.item(), rel=1e-10)
    gradients = [torch.autograd.grad(loss, X)[0] for loss in (found, expected)]
    np.testing.assert_allclose(*gradients, atol=1e-4)
    plain = gradspca.exact_penalty_loss(X.detach().numpy(), S, 2, 0.1, 7.0, factored=factored)
    assert plain == pytest.approx(expected.item(), rel=1e-10)


def test_inside_the_fantope_the_loss_is_the_negated_objective(frame, reference):
    X = reference.factor @ reference.factor.T
    loss = gradspca.exact_penalty_loss(X, frame.corr(), 3, 0.5)
    assert loss == pytest.approx(-reference.objective, abs=1e-7)


def test_the_sufficient_mu_is_the_papers():
    assert gradspca.sufficient_mu(2 * np.eye(9), 3, 0.5) == pytest.approx((2**0.5 + 1) * 11.5 * 1.5)


def test_shapes_are_checked():
    with pytest.raises(ValueError, match="factored=True"):
        gradspca.exact_penalty_loss(np.ones((4, 2)), np.eye(4), 2, 0.1)


@given(st.integers(0, 10**6), st.floats(0.01, 2), st.floats(0.01, 2))
def test_the_spectral_step_is_the_proximal_map(seed, trace, above_one):
    values, x = np.random.default_rng(seed).uniform(-1, 1.4, 6), cp.Variable(6, nonneg=True)
    penalty = above_one * cp.pos(cp.max(x) - 1) + trace * cp.abs(cp.sum(x) - 3)
    cp.Problem(cp.Minimize(cp.sum_squares(x - values) / 2 + penalty)).solve(cp.CLARABEL)
    found = penalised_spectrum(values, 3, PenaltyWeights(trace, above_one, 0))
    np.testing.assert_allclose(found, x.value, atol=5e-4)


@pytest.mark.parametrize("weight", [1e-4, 0.01, 1])
def test_the_r_norm_step_meets_its_optimality_condition(weight):
    given, r = np.random.default_rng(0).standard_normal((20, 20)) / 20, 1.2
    found = _shrunk(given.copy(), weight, r)
    gradient = np.linalg.norm(found.ravel(), r) ** (2 - r) * np.sign(found) * abs(found) ** (r - 1)
    np.testing.assert_allclose(found + weight * gradient, given, atol=1e-8)
