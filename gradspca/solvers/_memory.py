"""Foreseeing, before any scan, that a solution would have too many genes for the memory budget."""

import math

import numpy as np

from gradspca._types import Floats
from gradspca.covariance._screen import Screen
from gradspca.linalg._arrays import to_host
from gradspca.linalg._box import Box
from gradspca.linalg._eigen import leading_eigenvectors

_SAMPLED_GENES = 512  # Their block of S stands in for the whole.
_POWER_STEPS = 10  # For each component in that block.
_HALVINGS = 8  # Of the range from lam to 1, in search of a lam to recommend.
_HEADROOM = 6  # The estimate can be a third of the count, and a working set twice the count.


def most_members(graph_size: float, entries: float) -> int:
    """The largest k for which ten k x k matrices and three borders take so many entries."""
    return int((math.sqrt(9 * graph_size**2 + 40 * entries) - 3 * graph_size) / 20)


def require_memory(screen: Screen, d: int, lam: float) -> None:
    """Refuse a lam whose solution alone would outgrow the working set, and name one that fits."""
    p = len(screen.covariance)

    def most(lam: float) -> int:
        return most_members(screen.linked_share(lam) * p, screen.room / 4)

    fewest = most_members(p, screen.room / 4)
    is_pca = lam == 0 and not screen.box.nonnegative
    if is_pca or lam >= 1 or p <= fewest:
        return
    # To be selected, k genes in d modules need about k^2 / 2d pairs above lam.
    if screen.share_above(lam) * screen.n_pairs < fewest**2 / (4 * d):
        return
    genes = np.random.default_rng(0).choice(p, min(p, _SAMPLED_GENES), replace=False)
    sample = to_host(screen.covariance.block(np.sort(genes)))
    np.fill_diagonal(sample, 0)
    count = p * _selected_share(sample, d, lam, screen.box)
    if count <= most(lam):
        return
    low, high = lam, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        fits = _HEADROOM * p * _selected_share(sample, d, middle, screen.box) <= most(middle)
        low, high = (low, middle) if fits else (middle, high)
    rounded = min(float(f"{count:.2g}"), p)
    raise screen.refusal(lam, f"the solution would have about {rounded:,.0f} genes, which", high)


def _selected_share(sample: Floats, d: int, lam: float, box: Box) -> float:
    """A gene joins a component v once |(S v)_j| > lam |v|_1, which a sample of genes shows."""
    selected = np.zeros(len(sample), bool)
    starts = leading_eigenvectors(box.excess(sample, lam), min(d, len(sample)))
    for vector in box.directions(starts).T:
        for _ in range(_POWER_STEPS):
            vector = box.excess(sample @ vector, lam * np.abs(vector).sum())
            vector /= np.linalg.norm(vector) or 1
        selected |= vector != 0
        sample = sample - np.outer(sample @ vector, vector)
        sample -= np.outer(vector, vector @ sample)
    return float(selected.mean())
