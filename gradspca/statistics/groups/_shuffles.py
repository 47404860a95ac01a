"""Relabelling samples as the design of a study allows."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gradspca._messages import warn
from gradspca.data._samples import sample_labels
from gradspca.data._table import Table
from gradspca.linalg._arrays import Indices

_FEWEST_LABELLINGS = 40  # With its mirror image, a labelling among fewer cannot reach p = 0.05.


def strata_of(table: Table, strata: Any) -> Indices:
    """For each sample, the number of its stratum. Without strata, all are in one."""
    if strata is None:
        return np.zeros(len(table.samples), np.intp)
    return np.asarray(pd.factorize(sample_labels(table, table.samples, strata, "strata"))[0])


class Shuffler:
    """Exchanges the groups of whole blocks, among blocks that cover the same strata.

    A block that has both groups is a pair, whose two halves are exchanged with each other.

    Attributes:
        strata: For each sample, its stratum, or its pair if it has one.
    """

    def __init__(self, in_second: NDArray[np.bool_], blocks: Indices, strata: Indices) -> None:
        blocks, strata = pd.factorize(blocks)[0], pd.factorize(strata)[0]
        is_paired = (np.bincount(blocks, in_second) / np.bincount(blocks) % 1 > 0)[blocks]
        self.n_blocks, self.units = int(blocks.max()) + 1, pd.factorize(2 * blocks + in_second)[0]
        self.strata = pd.factorize(np.where(is_paired, -1 - blocks, strata))[0]
        self.labels = np.bincount(self.units, in_second) > 0
        kinds = pd.factorize(pd.Series(self.strata).groupby(self.units).agg(frozenset))[0]
        self.pools = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]

    def draw(self, rng: np.random.Generator) -> NDArray[np.bool_]:
        """For each sample, whether it is in the second group of one shuffle."""
        labels = self.labels.copy()
        for pool in self.pools:
            labels[pool] = rng.permutation(labels[pool])
        return np.asarray(labels[self.units])

    def require_freedom(self, remedy: str = "Use coarser strata") -> None:
        """Refuse a design that allows no shuffle, and warn of one that allows few."""
        count = math.prod(math.comb(len(pool), self.labels[pool].sum()) for pool in self.pools)
        if count == 1:
            raise ValueError(f"No stratum holds both groups, so no label can move. {remedy}.")
        if count < _FEWEST_LABELLINGS:
            warn(f"The design allows only {count} labellings, so the p-value cannot be small.")
