"""Making two groups exchangeable: relabelling as the design allows, and thinning to one depth."""

import math
from dataclasses import replace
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

    A block that has both groups is a pair, whose two halves are exchanged with each other.

    Attributes:
        strata: For each sample, its stratum, or its pair if it has one.
    """

    def __init__(self, in_second: Mask, blocks: Indices, strata: Indices) -> None:
        blocks, strata = pd.factorize(blocks)[0], pd.factorize(strata)[0]
        is_paired = (np.bincount(blocks, in_second) / np.bincount(blocks) % 1 > 0)[blocks]
        self.n_blocks, self.units = int(blocks.max()) + 1, pd.factorize(2 * blocks + in_second)[0]
        self.strata = pd.factorize(np.where(is_paired, -1 - blocks, strata))[0]
        self.labels = np.bincount(self.units, in_second) > 0
        kinds = pd.factorize(pd.Series(self.strata).groupby(self.units).agg(frozenset))[0]
        self.pools = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]

    def draw(self, rng: np.random.Generator) -> Mask:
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


def at_even_depths(
    table: Table, study: StudyRecord, in_second: Mask, rng: np.random.Generator
) -> tuple[Table, StudyRecord]:
    """If the groups' depths differ, each sample is thinned to its like in the other group.

    Noise of counting makes a shallow group's genes less tight.
    """
    depths, scale = study.depths, study.scale
    if depths is None or not _differ(depths[~in_second], depths[in_second]):
        return table, study
    if scale is None:
        raise ValueError(
            "The groups were sequenced to different depths, which alone makes one look tighter, "
            "and these values no longer show their counts. Pass them as "
            f"{term('gradspca.prepare_counts()')} gives them, without scaling."
        )
    lowered = depths.copy()
    for own in (in_second, ~in_second):
        ranks = (stats.rankdata(depths[own]) - 0.5) / own.sum()
        lowered[own] = np.minimum(depths[own], np.quantile(depths[~own], ranks))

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


def _differ(first: Floats, second: Floats) -> bool:
    shares = [0.1, 0.5, 0.9]
    ratios = np.quantile(first, shares) / np.quantile(second, shares)
    is_large = np.abs(np.log(ratios)).max() > np.log(_LEAST_RATIO)
    return bool(is_large and stats.ks_2samp(first, second, method="asymp").pvalue < _BY_CHANCE)
