"""The tables of a group comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gradspca._types import Floats
from gradspca.data._table import Table
from gradspca.modules._find_modules import find_modules
from gradspca.results._fit import Fit
from gradspca.statistics.groups._group_pairs import (
    COUNTS,
    DIFFERENCES,
    DISTANCE,
    STATISTIC,
    correlations,
    gene_sets,
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GroupComparison:
    """The result of `compare_groups`: each group's genes, and the permutation test.

    The correlation of a set of genes means their mean absolute pairwise correlation. The columns
    `null_low`, `null_median` and `null_high` are the 2.5%, 50% and 97.5% quantiles over the
    permutations, so they show what to expect by chance.

    Attributes:
        fits: A dictionary with the `Fit` of each group.
        modules: A dictionary with each group's table from `find_modules`.
        overlap: A table with one row per penalty `lam`. It gives the numbers of shared and
            group-specific genes, and the `jaccard` index of the two groups' gene lists.
        counts: The numbers of genes that are shared, specific to each group, and specific to
            either. `observed` is the number with the true labels, and the null columns follow.
        null: The same four numbers, with one row per permutation.
        statistic: The number of group-specific genes. Each is weighted by how much more correlated
            its group's specific genes are in that group than in the other.
        null_statistics: The statistic in each permutation.
        p_value: The permutation p-value of the statistic, or NaN if there were no permutations.
        correlations: The correlation of each module's genes in each of the two groups. Even by
            chance, it tends to be higher in the group that the module was `found_in`.
        set_correlations: The same correlations for the shared genes and for each group's specific
            genes. `difference` is the second group's minus the first group's, and the null columns
            show how large a difference gene selection alone produces.
    """

    fits: dict[Any, Fit]
    modules: dict[Any, pd.DataFrame]
    overlap: pd.DataFrame
    counts: pd.DataFrame
    null: pd.DataFrame
    statistic: float
    null_statistics: Floats
    p_value: float
    correlations: pd.DataFrame
    set_correlations: pd.DataFrame

    @property
    def lam(self) -> float:
        """The penalty of both fits."""
        return next(iter(self.fits.values())).lam

    @property
    def shared(self) -> pd.Index:
        """The genes that both groups select."""
        return self._named_sets()[0]

    @property
    def specific(self) -> dict[Any, pd.Index]:
        """For each group, the genes that only that group selects.

        Some genes are specific by chance, and `counts` shows how many to expect.
        """
        return dict(zip(self.fits, self._named_sets()[1:], strict=True))

    def _named_sets(self) -> list[pd.Index]:
        fits = list(self.fits.values())
        return [fits[0].loadings.index[genes] for genes in gene_sets(fits)]

    def __repr__(self) -> str:
        test = (
            f"p = {self.p_value:.3g} for weighted specific genes, from {len(self.null):,} shuffles"
        )
        verdict = test if len(self.null) else "not tested, so these counts may be chance"
        return (
            f"{' against '.join(map(str, self.fits))} at lam = {self.lam:.4g}: {verdict}\n"
            + self.counts.to_string(float_format="{:.0f}".format)
        )


def tabulate(
    fits: dict[Any, Fit],
    tables: Sequence[Table],
    overlap: pd.DataFrame,
    observed: Floats,
    tested: Floats,
    shuffles: list[Floats],
) -> GroupComparison:
    """Put the observed measurement beside the shuffles', which `tested` was made just like."""
    null = pd.DataFrame(np.reshape(shuffles, (-1, len(observed))))
    sets = ["shared", *(f"{name} only" for name in fits), "specific"]
    ranges = pd.DataFrame(
        {
            "null_low": null.quantile(0.025, interpolation="lower"),
            "null_median": null.median(),
            "null_high": null.quantile(0.975, interpolation="higher"),
        }
    )
    counts = ranges.iloc[COUNTS].set_axis(sets)
    counts.insert(0, "observed", observed[COUNTS].astype(int))
    statistic = (tested[STATISTIC], tested[DISTANCE])
    extreme = sum((row[STATISTIC], row[DISTANCE]) >= statistic for row in shuffles)
    columns = [f"in {name}" for name in fits]
    by_set = [correlations(tables, genes) for genes in gene_sets(list(fits.values()))]
    set_correlations = pd.DataFrame(by_set, sets[:3], columns)
    set_correlations["difference"] = observed[DIFFERENCES]
    return GroupComparison(
        fits=fits,
        modules={name: find_modules(fit) for name, fit in fits.items()},
        overlap=overlap,
        counts=counts,
        null=null.iloc[:, COUNTS].astype(int).set_axis(sets, axis=1),
        statistic=float(tested[STATISTIC]),
        null_statistics=null[STATISTIC].to_numpy(),
        p_value=(1 + extreme) / (1 + len(shuffles)) if shuffles else np.nan,
        correlations=pd.DataFrame(
            _module_rows(fits, tables), columns=["found_in", "module", "genes", *columns]
        ),
        set_correlations=set_correlations.join(ranges.iloc[DIFFERENCES].set_axis(sets[:3])),
    )


def _module_rows(fits: dict[Any, Fit], tables: Sequence[Table]) -> list[tuple[Any, ...]]:
    rows = []
    for name, fit in fits.items():
        # By position, since names may be repeated.
        modules = find_modules(replace(fit, loadings=fit.loadings.reset_index(drop=True)))
        for module, genes in modules.groupby("module", observed=True).groups.items():
            rows.append((name, module, len(genes), *correlations(tables, genes.to_numpy())))
    return rows
