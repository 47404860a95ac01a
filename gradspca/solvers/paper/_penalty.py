"""Qiu, Lei and Roeder's exact penalty, which takes the place of the Fantope constraint."""

import math
from typing import Any, NamedTuple

import numpy as np

from gradspca._arguments import check_non_negative, check_whole
from gradspca._types import Array
from gradspca.linalg._arrays import device_of, like, to_host
from gradspca.linalg._eigen import eigenpairs, extremes


class PenaltyWeights(NamedTuple):
    """The price of each way to leave the Fantope."""

    trace: float
    above_one: float
    below_zero: float


def penalty_weights(mu: float, p: int, d: int) -> PenaltyWeights:
    """The three weights that one mu stands for."""
    return PenaltyWeights(
        mu / math.sqrt(p), mu * math.sqrt(d * (d + 1)), mu * math.sqrt(p * (d + 1))
    )


def sufficient_mu(S: Any, n_components: int, lam: float) -> float:
    """Compute a value of `mu` that is large enough to make `exact_penalty_loss` exact.

    Above this value, minimising the penalised loss gives the same solution as the constrained
    problem of `fit`. It is the bound of Qiu, Lei and Roeder, and is far larger than is needed in
    practice. For p genes and d components, it is
    `(sqrt(2) + 1) (||S||_F + lam p + 1) sqrt(p / (d + 1))`.

    Args:
        S: The covariance or correlation matrix of the genes.
        n_components: The number of components, d.
        lam: The sparsity penalty.

    Examples:
        >>> import numpy as np
        >>> round(gradspca.sufficient_mu(np.diag([3.0, 4.0]), 1, lam=0.5), 1)
        16.9
    """
    matrix, d, lam = _checked(S, n_components, lam)
    size, p = float(np.linalg.norm(to_host(matrix))), len(matrix)
    return (math.sqrt(2) + 1) * (size + lam * p + 1) * math.sqrt(p / (d + 1))


def exact_penalty_loss(
    X: Any,
    S: Any,
    n_components: int,
    lam: float,
    mu: float | None = None,
    *,
    factored: bool = False,
) -> Any:
    """Compute the sparse PCA objective as a loss without constraints, for your own optimiser.

    This is for method development; you do not need it to analyse data. The loss is the negative of
    the objective of `fit`, plus a penalty for violating its constraints on X (the Fantope). With a
    torch tensor as `X`, it can be differentiated. For p genes and d components, it is::

        -<S, X> + lam |X|_1 + mu (|trace X - d| / sqrt(p) + r1 [eigmax - 1]_+ + r2 [-eigmin]_+)

    Here r1 = sqrt(d (d + 1)) and r2 = sqrt(p (d + 1)). eigmax and eigmin are the largest and
    smallest eigenvalues of X, and are the only ones that are computed.

    Args:
        X: A p x p tensor or array. Its symmetric part is used.
        S: The covariance or correlation matrix of the genes.
        n_components: The number of components, d.
        lam: The sparsity penalty on the entries of X.
        mu: The size of the penalty for violating the constraints. The default is `sufficient_mu`.
        factored: Whether `X` is a p x r factor that stands for the matrix `X @ X.T`.

    Returns:
        A scalar tensor if `X` is a tensor, and otherwise a float.

    Examples:
        >>> import numpy as np
        >>> S = np.diag([3.0, 1.0])
        >>> loss = gradspca.exact_penalty_loss(np.diag([1.0, 0.0]), S, 1, lam=0.5)
        >>> round(float(loss), 6)
        -2.5
    """
    S, d, lam = _checked(S, n_components, lam)
    X = X if hasattr(X, "detach") else np.asarray(X, float)
    if X.ndim != 2 or len(X) != len(S) or not (factored or X.shape[1] == len(S)):
        raise ValueError(
            f"X has shape {tuple(X.shape)}, but S has {len(S):,} rows. Pass a square X of that "
            "size, or a factor with that many rows and factored=True."
        )
    mu = sufficient_mu(S, d, lam) if mu is None else mu
    weights = penalty_weights(check_non_negative("mu", mu), len(S), d)
    both_tensors = device_of(S) is not None and device_of(X) is not None
    S = S.to(X) if both_tensors else like(to_host(S), X)
    return factored_loss(X, S, d, lam, weights) if factored else _loss(X, S, d, lam, weights)


def factored_loss(factor: Array, S: Array, d: int, lam: float, weights: PenaltyWeights) -> Array:
    """The loss at `factor @ factor.T`, which has no eigenvalue below zero."""
    gram = factor.T @ factor
    top = eigenpairs(_constant(gram), 1).vectors[:, 0]
    fit = lam * abs(factor @ factor.T).sum() - (factor * (S @ factor)).sum()
    trace = weights.trace * abs(gram.trace() - d)
    return fit + trace + weights.above_one * _positive(top @ gram @ top - 1)


def _loss(X: Array, S: Array, d: int, lam: float, weights: PenaltyWeights) -> Array:
    X = (X + X.T) / 2
    # An eigenvalue's gradient is that of its Rayleigh quotient with the vector held still.
    vectors = extremes(_constant(X)).vectors
    lowest, highest = (vectors * (X @ vectors)).sum(0)
    spectrum = weights.above_one * _positive(highest - 1) + weights.below_zero * _positive(-lowest)
    return lam * abs(X).sum() - (S * X).sum() + weights.trace * abs(X.trace() - d) + spectrum


def _positive(value: Array) -> Array:
    return (value + abs(value)) / 2


def _constant(array: Array) -> Array:
    return array if device_of(array) is None else array.detach()


def _checked(S: Any, n_components: int, lam: float) -> tuple[Array, int, float]:
    S = S if hasattr(S, "detach") else np.asarray(S, float)
    if S.ndim != 2 or S.shape[0] != S.shape[1]:
        raise ValueError(f"S must be a square matrix, but it has shape {tuple(S.shape)}.")
    lam = check_non_negative("lam", lam)
    return S, check_whole("n_components", n_components, 1), lam
