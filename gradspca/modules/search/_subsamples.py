"""How peaks would move in subsamples, without forming their correlations again.

To first order, leaving out a random fifth of the samples moves a correlation as much as adding half
of each sample's influence with a random sign. The signs here are fixed by the samples' values.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import hadamard

from gradspca._types import Floats, Indices
from gradspca.linalg._arrays import dense_on, empty, joined, like, to_device, to_host
from gradspca.linalg._threads import bands_of, each
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._climb import Profile, step
from gradspca.modules.search._space import Space

SHARE = 0.8  # Of the samples, as in `module_stability`.
MOST_SUBSAMPLES = 8
_STEPS = 2
_BAND_GENES = 512


def signs_of(units: Indices, lengths: Floats, count: int) -> NDArray[Any]:
    """A row for each of so many subsamples. Units of like length get opposite signs."""
    units = np.unique(units, return_inverse=True)[1]
    ranks = np.argsort(np.argsort(np.bincount(units, lengths), kind="stable"))
    patterns = hadamard(2 * MOST_SUBSAMPLES)[1::2][:count]
    return np.asarray(patterns[:, ranks[units] % (2 * MOST_SUBSAMPLES)] * np.sqrt(1 / SHARE - 1))


def moved(peaks: Profile, space: Space, signs: NDArray[Any]) -> NDArray[Any]:
    """For each peak and subsample, the genes' correlations with it once it has climbed on there."""
    correlations, (count, p) = space.correlations, peaks.correlations.shape
    device, genes = correlations.device, space.held.genes
    weights, values = dense_on(device, peaks.weights), to_device(peaks.correlations, device)
    own, scores = like(signs, genes), weights @ genes
    signed, of_scores = (own[:, None] * scores).reshape(len(signs) * count, -1), own @ (scores**2).T
    noise = empty(len(signs) * count * p, correlations.precision, device).reshape(-1, p)

    def add_influence(band: slice) -> None:
        lengthening = of_scores[:, :, None] + (own @ (genes[band] ** 2).T)[:, None]
        lengthening *= values[:, band] / 2
        noise[:, band] = signed @ genes[band].T - lengthening.reshape(len(noise), -1)

    each(add_influence, bands_of(genes, _BAND_GENES), device)
    weights = joined([weights] * len(signs))
    for _ in range(_STEPS):
        weights = step(weights, correlations, constants.PEAK_SHARE, noise)

    def add_profile(rows: slice) -> None:
        noise[rows] += Profile.of(weights[rows], correlations.on_device(weights[rows])).correlations

    correlations.each_band(add_profile, weights)
    return to_host(noise).reshape(len(signs), count, p).transpose(1, 0, 2)
