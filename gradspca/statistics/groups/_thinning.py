"""Bringing two groups to one depth. Noise of counting makes a shallow group's genes less tight."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy import stats

from gradspca._messages import term
from gradspca.data._study_record import StudyRecord
from gradspca.data._table import Table
from gradspca.linalg._arrays import Floats

_BY_CHANCE, _LEAST_RATIO = 0.01, 1.05


def at_even_depths(
    table: Table, study: StudyRecord, in_second: NDArray[np.bool_], rng: np.random.Generator
) -> tuple[Table, StudyRecord]:
    """If the groups' depths differ, each sample is thinned to its like in the other group."""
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
