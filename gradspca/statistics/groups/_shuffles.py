"""Making groups exchangeable: relabelling as the design allows, and thinning to one depth."""

import math
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy import stats

from gradspca._messages import term, warn
from gradspca._types import Floats, Indices, Mask
from gradspca.data._samples import sample_labels
from gradspca.data._study_record import StudyRecord
from gradspca.data._table import Table

_FEWEST_LABELLINGS = 40  # With its mirror image, a labelling among fewer cannot reach p = 0.05.
_BY_CHANCE, _LEAST_RATIO = 0.01, 1.05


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
    """

    def __init__(self, groups: Indices | Mask, blocks: Indices, strata: Indices) -> None:
        """The `groups` are numbered from 0."""
        blocks, strata = pd.factorize(blocks)[0], pd.factorize(strata)[0]
        self.n_blocks = int(blocks.max()) + 1
        self.units = pd.factorize(groups.astype(int) * self.n_blocks + blocks)[0]
        firsts = np.unique(self.units, return_index=True)[1]
        self.labels, is_paired = groups[firsts], np.bincount(blocks[firsts])[blocks] > 1
        self.strata = pd.factorize(np.where(is_paired, -1 - blocks, strata))[0]
        kinds = pd.factorize(pd.Series(self.strata).groupby(self.units).agg(frozenset))[0]
        self.pools = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]

    def draw(self, rng: np.random.Generator) -> Any:
        """Each sample's group in one shuffle."""
        labels = self.labels.copy()
        for pool in self.pools:
            labels[pool] = rng.permutation(labels[pool])
        return np.asarray(labels[self.units])

    def require_freedom(self, remedy: str = "Use coarser strata") -> None:
        """Refuse a design that allows no shuffle, and warn of one that allows few."""
        sizes = [np.bincount(self.labels[pool]) for pool in self.pools]
        count = math.prod(math.prod(map(math.comb, own.cumsum(), own)) for own in sizes)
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
