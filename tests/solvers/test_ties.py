"""The bound where entries are equal, so that their roundings add up."""

import numpy as np
import pytest

import gradspca

pytestmark = pytest.mark.usefixtures("quiet")


def tied_blocks(seed, p):
    """S, d, lam and the optimum, for blocks of equal entries with less than lam between them.

    U = clip(S, lam) leaves the blocks alone, and X on their leading vectors attains its bound.
    """
    rng = np.random.default_rng(seed)
    count, lam = int(rng.choice([1, 1, 2, 3, 5])), float(rng.choice([0.01, 0.05, 0.1, 0.25]))
    sizes = rng.multinomial(p - 8 * count, [1 / count] * count) + 8
    levels = rng.choice([0.3, 0.5, 0.6, 0.7, 0.9, 1], count)
    if rng.random() < 0.5:
        sizes, levels = np.full(count, p // count), np.full(count, levels[0])
    block = rng.permutation(np.repeat(np.arange(count + 1), [*sizes, p - sizes.sum()]))
    same = (block[:, None] == block) & (block < count)
    S = np.where(same, np.append(levels, 0)[block], lam * rng.choice([0, 0.5, 1]))
    np.fill_diagonal(S, 1)
    signs = rng.choice([-1, 1], p) if rng.random() < 0.3 else np.ones(p)
    d, values = int(rng.integers(1, count + 1)), 1 - lam + (sizes - 1) * (levels - lam)
    return S * np.outer(signs, signs), d, lam, np.sort(values)[-d:].sum()


def assert_brackets(fit, optimum):
    assert fit.objective <= optimum * (1 + 1e-12)
    assert fit.dual_bound >= optimum
    assert fit.converged


@pytest.mark.parametrize("seed", range(3))
def test_equal_correlations(backend, seed):
    S = np.full((256, 256), 0.7) + 0.3 * np.eye(256)
    assert_brackets(gradspca.fit_covariance(backend(S), 1, lam=0.05, random_state=seed), 166.7)


@pytest.mark.slow
@pytest.mark.parametrize("nonnegative", [False, True])
def test_many_small_ones(nonnegative):
    for seed in range(40):
        S, d, lam, optimum = tied_blocks(seed, int(np.random.default_rng(seed).integers(101, 420)))
        S = abs(S) if nonnegative else S
        fit = gradspca.fit_covariance(S, d, lam=lam, nonnegative=nonnegative)
        assert_brackets(fit, optimum)


@pytest.mark.parametrize(
    ("seed", "p"),
    [*enumerate([101, 128, 200, 257, 400, 512]), pytest.param(1, 2000, marks=pytest.mark.slow)],
)
def test_blocks_and_ties(backend, seed, p):
    S, d, lam, optimum = tied_blocks(seed, p)
    assert_brackets(gradspca.fit_covariance(backend(S), d, lam=lam, random_state=seed), optimum)
