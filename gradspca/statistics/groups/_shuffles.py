"""Making groups exchangeable: relabelling as the design allows, and thinning to one depth."""

import math
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy import stats
from scipy.special import gammaln

from gradspca._messages import term, warn
from gradspca._types import Floats, Indices, Mask
from gradspca.data._samples import sample_labels
from gradspca.data._study_record import StudyRecord
from gradspca.data._table import Table
from gradspca.statistics.groups._group_correlations import LARGE_UNIT

_FEWEST_LABELLINGS = 40  # With its mirror image, a labelling among fewer cannot reach p = 0.05.
_BY_CHANCE, _LEAST_RATIO = 0.01, 1.05
# Bundles of each group, overall and in a stratum. Power is that of a t-test on the bundles.
_FEWEST_BUNDLES, _FEWEST_IN_STRATUM = 200, 10


def strata_of(table: Table, strata: Any) -> Indices:
    """For each sample, the number of its stratum. Without strata, all are in one."""
    if strata is None:
        return np.zeros(len(table.samples), np.intp)
    return np.asarray(pd.factorize(sample_labels(table, table.samples, strata, "strata"))[0])


class Shuffler:
    """Exchanges the groups of whole blocks, among blocks that cover the same strata.

    A block that has several groups is a pair, or a set, whose parts are exchanged with each other.

    Attributes:
        strata: For each sample, its stratum, or its pair if it has one.
        units: For each sample, the number of the set of samples that always share their label.
        labels: Each unit's group.
    """

    def __init__(self, groups: Indices | Mask, blocks: Indices, strata: Indices) -> None:
        """The `groups` are numbered from 0."""
        blocks, strata = pd.factorize(blocks)[0], pd.factorize(strata)[0]
        self.n_blocks = int(blocks.max()) + 1
        self.units = pd.factorize(groups.astype(int) * self.n_blocks + blocks)[0]
        firsts = np.unique(self.units, return_index=True)[1]
        self.labels, is_paired = groups[firsts], np.bincount(blocks[firsts])[blocks] > 1
        self.strata = pd.factorize(np.where(is_paired, -1 - blocks, strata))[0]
        kinds: Any = self.strata[firsts]
        if (kinds[self.units] != self.strata).any():
            kinds = pd.Series(self.strata).groupby(self.units).agg(frozenset)
        kinds = pd.factorize(kinds)[0]
        self.pools = np.split(np.argsort(kinds, kind="stable"), np.bincount(kinds).cumsum()[:-1])

    def draw(self, rng: np.random.Generator) -> Any:
        """Each sample's group in one shuffle."""
        return self.draw_units(1, rng)[0, self.units]

    def draw_units(self, count: int, rng: np.random.Generator) -> Any:
        """Each unit's group, with a row for each shuffle."""
        labels = np.tile(self.labels, (count, 1))
        if len(set(map(len, self.pools))) == 1:
            pools = np.array(self.pools)
            labels[:, pools] = rng.permuted(np.ascontiguousarray(labels[:, pools]), axis=2)
            return labels
        for row in labels:
            for pool in self.pools:
                row[pool] = rng.permutation(row[pool])
        return labels

    def in_bundles(self, rng: np.random.Generator) -> "Shuffler":
        """Where each group has thousands of independent samples, they move in random bundles.

        A bundle lies in one group and stratum, and changes places only with those of its size, so
        the test stays exact. The few samples that are left over change places with each other.
        """
        groups, n = self.labels[self.units].astype(np.intp), len(self.units)
        most = np.bincount(groups).min() // _FEWEST_BUNDLES
        if self.n_blocks < n or most < LARGE_UNIT:
            return self
        order = rng.permutation(n)
        cells = pd.Series(groups[order]).groupby([self.strata[order], groups[order]])
        counts, ranks, numbers = np.empty((3, n), np.intp)
        counts[order], ranks[order] = cells.transform("size"), cells.cumcount()
        numbers[order] = cells.ngroup()
        fewest = pd.Series(counts).groupby(self.strata).transform("min").to_numpy()
        sizes = np.clip(fewest // _FEWEST_IN_STRATUM, 1, most)
        is_left = ranks >= counts - counts % sizes
        blocks = numbers * n + np.where(is_left, ranks, ranks - ranks % sizes)
        return Shuffler(self.labels[self.units], blocks, 2 * self.strata + is_left)

    def require_freedom(self, remedy: str = "Use coarser strata") -> None:
        """Refuse a design that allows no shuffle, and warn of one that allows few."""
        sizes = [np.bincount(self.labels[pool]) for pool in self.pools]
        logarithm = sum(gammaln(own.sum() + 1) - gammaln(own + 1).sum() for own in sizes)
        count = round(math.exp(min(logarithm, math.log(_FEWEST_LABELLINGS))))
        if count == 1:
            raise ValueError(f"No stratum holds both groups, so no label can move. {remedy}.")
        if count < _FEWEST_LABELLINGS:
            warn(f"The design allows only {count} labellings, so the p-value cannot be small.")


def at_even_depths(
    table: Table, study: StudyRecord, groups: Indices | Mask, rng: np.random.Generator
) -> tuple[Table, StudyRecord]:
    """If the groups' depths differ, each sample is thinned to its like in the shallowest.

    Noise of counting makes a shallow group's genes less tight.
    """
    depths, scale = study.depths, study.scale
    parts = [groups == group for group in np.unique(groups)]
    # With two groups, the second comparison is the first again.
    chance = _BY_CHANCE / (len(parts) if len(parts) > 2 else 1)
    if depths is None or not any(_differ(depths[own], depths[~own], chance) for own in parts):
        return table, study
    if scale is None:
        raise ValueError(
            "The groups were sequenced to different depths, which alone makes one look tighter, "
            "and these values no longer show their counts. Pass them as "
            f"{term('gradspca.prepare_counts()')} gives them, without scaling."
        )
    lowered = depths.copy()
    for own in parts:
        ranks = (stats.rankdata(depths[own]) - 0.5) / own.sum()
        others = (np.quantile(depths[other], ranks) for other in parts if other is not own)
        lowered[own] = reduce(np.minimum, others, depths[own])

    def thinned(values: Floats, old: Floats, new: Floats) -> Floats:
        counts = np.nan_to_num(scale.shares(values) * old)
        # Estimated and corrected counts are not whole.
        whole = np.floor(counts + rng.uniform(1e-3, 1 - 1e-3, counts.shape)).astype(np.int64)
        fewer = scale.values(rng.binomial(whole, new / old) / new)
        return np.where((new < old) & ~np.isnan(values), fewer, values)

    if sp.issparse(table.values):
        values = sp.csc_array(table.values, dtype=float, copy=True)
        values.data = thinned(values.data, depths[values.indices], lowered[values.indices])
    else:
        values = np.empty(table.values.shape)
        for row, (old, new) in enumerate(zip(depths, lowered, strict=True)):
            values[row] = thinned(table.values[row].astype(float), old, new)
    return replace(table, values=values, record=""), replace(study, depths=lowered)


def _differ(first: Floats, second: Floats, chance: float) -> bool:
    shares = [0.1, 0.5, 0.9]
    ratios = np.quantile(first, shares) / np.quantile(second, shares)
    is_large = np.abs(np.log(ratios)).max() > np.log(_LEAST_RATIO)
    return bool(is_large and stats.ks_2samp(first, second, method="asymp").pvalue < chance)
