"""Whether a module's genes are still one module, or have come apart in two.

Any real module has two ends that differ somewhat. So it counts as split only if they are nearly
unrelated, or if they are less than closely related and each has hubs of its own.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from gradspca._types import Floats
from gradspca.modules.search import _constants as constants
from gradspca.results._module_table import RELATED

_FEWEST_GENES, _LEAST_PART = 3, 0.1  # Of either part: a count, and a share of the module.
_UNRELATED = 1 / 3
_OPPOSED = 0.3  # As a mean correlation. Random genes on a common factor stay below it.
_SEPARATE = 0.8  # Evenly spread directions have 0.75 of their variance between their halves.
_STEPS = 10
_TINY = 1e-9


class Cohesion(NamedTuple):
    """The correlation of what drives the module's two most different parts, and the verdict.

    A split is clear if the parts are nearly unrelated, or few genes lie between them. Parts that
    are opposed are each tight, and one falls as the other rises.
    """

    value: float
    is_split: bool = False
    is_clear: bool = False
    is_opposed: bool = False


def cohesion_of(correlations: Floats) -> Cohesion:
    """From those of the members. Fewer than six cannot be divided."""
    if len(correlations) < 2 * _FEWEST_GENES:
        return Cohesion(np.nan)
    pairs = correlations - np.diag(correlations.diagonal())
    parts, lengths, separation = _two_parts(pairs)
    value = _relation(parts, pairs)
    is_split = value < _UNRELATED or (value < RELATED and _has_two_peaks(parts * lengths, pairs))
    between = parts[0] @ pairs @ parts[1] / parts.sum(axis=1).prod()
    is_clear = value < _UNRELATED or (is_split and separation > _SEPARATE)
    return Cohesion(value, is_split, is_clear, value < -RELATED and between < -_OPPOSED)


def _two_parts(pairs: Floats) -> tuple[Floats, Floats, float]:
    """By the genes' directions in the plane of the first two factors.

    With their lengths there, and the share of the directions' variance that lies between the parts.
    """
    # A gene's highest correlation stands for its common variance, so that its noise is no factor.
    common, m = pairs + np.diag(np.abs(pairs).max(axis=1)), len(pairs)
    values, vectors = eigh(common, subset_by_index=(m - 2, m - 1), check_finite=False)
    points = vectors * np.sqrt(values.clip(0)) @ [1, 1j]
    lengths = np.abs(points) + _TINY
    angles = np.angle(points * np.conj(np.sum(points / lengths)))
    order = np.argsort(angles)
    fewest = max(_FEWEST_GENES, int(np.ceil(_LEAST_PART * m)))
    # The cut that leaves the most variance of the angles between the parts.
    centred = (angles - np.average(angles, weights=lengths)) * lengths
    cuts = slice(fewest - 1, m - fewest)
    sums, masses = centred[order].cumsum()[cuts], lengths[order].cumsum()[cuts]
    between = sums**2 * lengths.sum() / (masses * (lengths.sum() - masses))
    is_first = np.argsort(order) < fewest + between.argmax()
    separation = between.max() / (np.sum(centred**2 / lengths) + _TINY)
    return np.array([is_first, ~is_first], float), lengths, float(separation)


def _has_two_peaks(parts: Floats, pairs: Floats) -> bool:
    peaks = np.array([_peak(weights, pairs) for weights in parts])
    return _relation(peaks, pairs) < constants.TWINS


def _peak(weights: Floats, pairs: Floats) -> Floats:
    """The weights that these climb to among the members, as in the search."""
    rank = min(constants.SMALLEST, len(pairs) // _FEWEST_GENES)
    for _ in range(_STEPS):
        products = pairs @ weights
        squares = weights @ (products + weights) - 2 * weights * products - weights**2
        z = np.arctanh((products / np.sqrt(squares.clip(_TINY))).clip(-0.99, 0.99))
        height = np.sort(z)[-rank]
        weights = (np.minimum(z, height) - constants.PEAK_SHARE * height).clip(0) + _TINY
    return weights


def _relation(weights: Floats, pairs: Floats) -> float:
    """The mean correlation between two weighted sets, over the geometric mean of those within."""
    counts = np.outer(weights.sum(axis=1), weights.sum(axis=1)) - weights @ weights.T
    means = weights @ pairs @ weights.T / counts
    within = np.sqrt(means.diagonal().clip(_TINY).prod())
    return float(np.clip(means[0, 1] / within, -1, 1))
