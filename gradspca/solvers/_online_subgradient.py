"""The paper's online subgradient method: one step for each batch."""

import numpy as np

from gradspca.linalg._arrays import Floats
from gradspca.solvers._penalty import penalty_weights
from gradspca.solvers._subgradient import pull_toward_fantope, shrink


def online_step(
    iterate: Floats,
    ends: Floats,
    covariance: Floats,
    d: int,
    lam: float,
    mu: float,
    size: float,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The next iterate, which is sparse, and its guess of the extreme eigenvectors."""
    iterate = iterate.copy()
    ends = pull_toward_fantope(iterate, d, penalty_weights(mu, len(iterate), d), size, ends, rng)
    iterate += size * covariance
    shrink(iterate, d, size * lam)
    return iterate, ends
