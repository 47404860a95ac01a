from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gradspca.linalg._ceiling import prove_ceiling
from gradspca.linalg._eigen import Ritz
from gradspca.linalg._threads import product
from tests.synthetic import with_spectrum

SIZE = 260  # Above the size that is decomposed in full.


def ceiling(matrix, vectors, d, backend=lambda array: array):
    vectors = np.linalg.qr(vectors).Q
    values, rotation = np.linalg.eigh(vectors.T @ matrix @ vectors)
    ritz = Ritz(values[::-1], backend((vectors @ rotation[:, ::-1]).astype(matrix.dtype)), -1.0)
    times = partial(product, backend(matrix))
    return prove_ceiling(times, ritz, d, None, np.random.default_rng(0)).bound


@given(st.integers(0, 10**6), st.integers(1, 5), st.sampled_from([0, 1e-4, 1e-2, 1]), st.booleans())
def test_the_bound_holds_however_rough_the_vectors(seed, d, noise, single):
    rng = np.random.default_rng(seed)
    spectrum = rng.uniform(-1, 1, SIZE)
    spectrum[: rng.integers(12)] = rng.uniform(0.9, 2)
    matrix = with_spectrum(spectrum, seed).astype(np.float32 if single else np.float64)
    values, vectors = np.linalg.eigh(matrix.astype(float))
    guess = vectors[:, -d - 3 :] + noise * rng.standard_normal((SIZE, d + 3))
    assert ceiling(matrix, guess, d) >= values[-d:].sum()


def test_the_bound_is_tight_with_good_vectors(backend):
    matrix = with_spectrum(np.r_[5, 4, 3, np.linspace(2, -1, SIZE - 3)], seed=0)
    bound = ceiling(matrix, np.linalg.eigh(matrix)[1][:, -5:], 3, backend)
    assert 12 <= bound < 12 + 1e-9


@pytest.mark.parametrize("hidden", [3.001, 3.5, 9])
def test_an_eigenvector_orthogonal_to_the_guess_cannot_hide(backend, hidden):
    matrix = np.diag(np.r_[5, 4, 3, np.linspace(2.9, -1, SIZE - 4), hidden])
    assert ceiling(matrix, np.eye(SIZE)[:, :5], 3, backend) >= 9 + hidden
