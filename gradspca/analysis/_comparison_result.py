"""What is measured on a pair of fits, and the tables of a group comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gradspca.analysis._modules import find_modules
from gradspca.analysis._scores import mean_correlation
from gradspca.data._table import Table
from gradspca.linalg._arrays import Floats, Indices
from gradspca.results._fit import Fit

# The layout of a measurement. A difference is the second group's correlation less the first's.
_COUNTS, _STATISTIC, _DISTANCE, _DIFFERENCES = slice(4), 4, 5, slice(6, 9)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GroupComparison:
    """Two groups' genes, beside what shuffled labels give. Made by `compare_groups`.

    A null range is the central 95% of the shuffles. A correlation is a mean of absolute values.

    Attributes:
        fits: Each group's `Fit`, by its label.
        modules: Each group's table from `find_modules`.
        overlap: For each `lam` given, the counts of genes and their `jaccard` index.
        counts: For the shared genes, each group's own, and all specific ones: the number
            `observed`, and `null_low`, `null_median` and `null_high`.
        null: Those counts in each shuffle.
        statistic: The number of specific genes, each weighted by how much more correlated its set
            is in the group that selects it.
        null_statistics: The same in each shuffle.
        p_value: Of that statistic; NaN without shuffles.
        correlations: Each module's correlation in both groups. It tends to be higher in the group
            that it was `found_in`, by chance alone.
        set_correlations: The same for the shared and specific genes, with the null range of the
            `difference`, which shows how much selection alone explains.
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
        """For each group, the genes that it alone selects. Read these beside `counts`."""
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


def gene_sets(fits: Sequence[Fit]) -> list[Indices]:
    """The genes of both fits, of the first alone and of the second alone."""
    first, second = (fit.support for fit in fits)
    return [np.flatnonzero(flags) for flags in (first & second, first & ~second, second & ~first)]


def measure(fits: Sequence[Fit], tables: Sequence[Table]) -> Floats:
    """The counts, the statistic, the solutions' squared distance, and the differences."""
    sets, (a, b) = gene_sets(fits), (fit.factor[_used(fits)] for fit in fits)
    counts = [*map(len, sets), len(sets[1]) + len(sets[2])]
    distance = np.sum((a.T @ a) ** 2) + np.sum((b.T @ b) ** 2) - 2 * np.sum((a.T @ b) ** 2)
    differences = [np.diff(_correlations(tables, genes))[0] for genes in sets]
    statistic = np.nansum([-counts[1] * differences[1], counts[2] * differences[2]])
    return np.array([*counts, round(statistic, 6), round(distance, 6), *differences])


def tabulate(
    fits: dict[Any, Fit],
    tables: Sequence[Table],
    overlap: pd.DataFrame,
    observed: Floats,
    shuffles: list[Floats],
) -> GroupComparison:
    """Put the observed measurement beside those of the shuffles."""
    null = pd.DataFrame(np.reshape(shuffles, (-1, len(observed))))
    sets = ["shared", *(f"{name} only" for name in fits), "specific"]
    ranges = pd.DataFrame(
        {
            "null_low": null.quantile(0.025, interpolation="lower"),
            "null_median": null.median(),
            "null_high": null.quantile(0.975, interpolation="higher"),
        }
    )
    counts = ranges.iloc[_COUNTS].set_axis(sets)
    counts.insert(0, "observed", observed[_COUNTS].astype(int))
    statistic = (observed[_STATISTIC], observed[_DISTANCE])
    extreme = sum((row[_STATISTIC], row[_DISTANCE]) >= statistic for row in shuffles)
    columns = [f"in {name}" for name in fits]
    by_set = [_correlations(tables, genes) for genes in gene_sets(list(fits.values()))]
    set_correlations = pd.DataFrame(by_set, sets[:3], columns)
    set_correlations["difference"] = observed[_DIFFERENCES]
    return GroupComparison(
        fits=fits,
        modules={name: find_modules(fit) for name, fit in fits.items()},
        overlap=overlap,
        counts=counts,
        null=null.iloc[:, _COUNTS].astype(int).set_axis(sets, axis=1),
        statistic=float(observed[_STATISTIC]),
        null_statistics=null[_STATISTIC].to_numpy(),
        p_value=(1 + extreme) / (1 + len(shuffles)) if shuffles else np.nan,
        correlations=pd.DataFrame(
            _module_rows(fits, tables), columns=["found_in", "module", "genes", *columns]
        ),
        set_correlations=set_correlations.join(ranges.iloc[_DIFFERENCES].set_axis(sets[:3])),
    )


def _used(fits: Sequence[Fit]) -> Indices:
    return np.flatnonzero(fits[0].factor.any(axis=1) | fits[1].factor.any(axis=1))


def _correlations(tables: Sequence[Table], genes: Indices) -> list[float]:
    return [mean_correlation(table, genes) for table in tables]


def _module_rows(fits: dict[Any, Fit], tables: Sequence[Table]) -> list[tuple[Any, ...]]:
    rows = []
    for name, fit in fits.items():
        # By position, since names may be repeated.
        modules = find_modules(replace(fit, loadings=fit.loadings.reset_index(drop=True)))
        for module, genes in modules.groupby("module", observed=True).groups.items():
            rows.append((name, module, len(genes), *_correlations(tables, genes.to_numpy())))
    return rows
