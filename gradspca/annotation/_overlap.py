"""The test of whether a list of genes overlaps each of some sets more than chance allows.

It is summed here, since scipy.stats takes longer to import than `annotate` takes to run.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import gammaln

from gradspca._types import Floats, Indices


def overlap_test(overlap: Indices, sizes: Indices, drawn: int, total: int) -> tuple[Floats, Floats]:
    """Hypergeometric tails, and Benjamini and Hochberg's q over the sets that have any gene."""
    log_factorial = _log_factorials(total)

    def log_choose(n: Any, k: Any) -> Any:
        return log_factorial[n] - log_factorial[k] - log_factorial[n - k]

    # The terms of all tails in one array, from each overlap to the largest that is possible.
    lengths = np.where(overlap > 0, np.minimum(sizes, drawn) - overlap + 1, 0)
    sets = np.repeat(np.arange(len(sizes)), lengths)
    shared = np.arange(len(sets)) + (overlap - lengths.cumsum() + lengths)[sets]
    ways = log_choose(sizes[sets], shared) + log_choose(total - sizes[sets], drawn - shared)
    tails = np.bincount(sets, np.exp(ways - log_choose(total, drawn)), len(sizes))
    p = np.where(overlap > 0, tails, 1.0).clip(max=1)
    order = np.argsort(p, kind="stable")
    scaled = p[order] * np.count_nonzero(sizes) / np.arange(1, len(p) + 1)
    q = np.empty_like(p)
    q[order] = np.minimum.accumulate(np.maximum(scaled, p[order])[::-1])[::-1]
    return p, q.clip(max=1)


@lru_cache(maxsize=1)
def _log_factorials(largest: int) -> Floats:
    return np.asarray(gammaln(np.arange(largest + 1) + 1))
