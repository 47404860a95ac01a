"""How peaks would move in subsamples, without forming their correlations again.

To first order, leaving out a random fifth of the samples moves a correlation as much as adding half
of each sample's influence with a random sign. The signs here are fixed by the samples' values.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.linalg import hadamard

from gradspca._types import Array, Floats, Indices
from gradspca.linalg._arrays import like, to_device
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._climb import Profile, profile_of, step
from gradspca.modules.search._space import Space

SHARE = 0.8  # Of the samples, as in `module_stability`.
_COUNT = 8
_STEPS = 2


def signs_of(units: Indices, lengths: Floats) -> NDArray[Any]:
    """A row for each subsample. Units of like length get opposite signs."""
    ranks = np.argsort(np.argsort(np.bincount(units, lengths), kind="stable"))
    patterns = hadamard(2 * _COUNT)[1::2]
    return np.asarray(patterns[:, ranks[units] % (2 * _COUNT)] * np.sqrt(1 / SHARE - 1))


def moved(peaks: Profile, space: Space, signs: NDArray[Any]) -> NDArray[Any]:
    """For each peak and subsample, the genes' correlations with it once it has climbed on there."""
    correlations, (count, p) = space.correlations, peaks.correlations.shape
    placed = to_device(peaks.weights, correlations.device)
    values = to_device(peaks.correlations, correlations.device)

    def influence(rows: slice, genes: Array) -> Array:
        own, scores = like(signs[:, rows], genes), placed @ genes
        products = (own[:, None] * scores).reshape(-1, genes.shape[1]) @ genes.T
        lengthening = (own @ (scores**2).T)[:, :, None] + (own @ (genes**2).T)[:, None]
        lengthening *= values / 2
        products -= lengthening.reshape(-1, p)
        return products

    noise = space.total(influence)
    weights = sp.vstack([peaks.weights] * _COUNT, format="csr")
    placed_noise = to_device(noise, correlations.device)
    for _ in range(_STEPS):
        weights = step(weights, correlations, constants.PEAK_SHARE, placed_noise)
    noise += profile_of(weights, correlations).correlations
    return noise.reshape(_COUNT, count, p).transpose(1, 0, 2)
