"""Figures of statistical tests."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gradspca._arguments import check_result, check_whole
from gradspca.plot._choice import MOST_PANELS, chosen
from gradspca.plot._style import BLUE, GREY, ORANGE, module_titles, panels, plain
from gradspca.results._names import labels_of
from gradspca.statistics._significance import LEVEL
from gradspca.statistics.groups._group_comparison import GroupComparison

_TERMS_IN_A_PANEL = 5


def plot_permutation(comparison: GroupComparison) -> Figure:
    """Plot the permutation test of `compare_groups`.

    The first two panels show the number of genes that are specific to each group, and the third
    shows the test statistic. In each, the histogram is from the permutations and the vertical line
    is the observed value.

    Args:
        comparison: The result of `compare_groups`.

    Returns:
        A matplotlib figure.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> both = gradspca.compare_groups(cells, "medium", 1, lam=0.6, n_permutations=9)
        >>> gradspca.plot_permutation(both).savefig("shuffles.png")
    """
    check_result(comparison, GroupComparison, "compare_groups")
    if comparison.null.empty:
        raise ValueError("This comparison has no shuffles to draw. Raise n_permutations.")
    figure, all_axes = panels(3, (3.3, 3))
    for axes, name in zip(all_axes[:2], comparison.null.columns[1:3], strict=True):
        null = comparison.null[name]
        width = (null.max() - null.min()) // 15 + 1
        edges = np.arange(null.min(), null.max() + width + 1, width) - 0.5
        _draw_null(axes, null, edges.tolist(), comparison.counts["observed"][name])
        axes.set(title=plain(name), xlabel="Specific genes")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    _draw_null(all_axes[2], comparison.null_statistics, 15, comparison.statistic)
    all_axes[2].set(
        title=f"p = {comparison.p_value:.2g}", xlabel="Genes, weighted by gain in correlation"
    )
    all_axes[0].set_ylabel("Shuffles")
    handles = all_axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _draw_null(axes: Axes, null: Any, bins: Any, observed: float) -> None:
    axes.hist(null, bins, color=GREY, label="Shuffled labels")
    axes.axvline(observed, color=ORANGE, linewidth=2, label="Observed")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))


def plot_enrichment(
    enrichment: pd.DataFrame, n: int | None = None, *, select: Any = None
) -> Figure:
    """Draw bar charts of each module's most significantly enriched gene sets.

    A bar's length is -log10 of the term's `q`, and its text says how many of the set's genes are in
    the module. Terms with `q` above 0.05 are grey. Up to 20 modules get a panel each, and more than
    20 share a single panel.

    Args:
        enrichment: The result of `enrich`.
        n: The number of terms to show for each module. The default is five, or one if the modules
            share a panel.
        select: The modules to draw, by name, label or position counted from 1. The default is all.

    Returns:
        A matplotlib figure.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> sets = {"mitosis": ["CDK1", "CCNB1", "TOP2A", "BIRC5"], "all": cells.var_names}
        >>> terms = gradspca.enrich(gradspca.discover_modules(cells), sets)
        >>> gradspca.plot_enrichment(terms).savefig("terms.png")
    """
    check_result(enrichment, pd.DataFrame, "enrich")
    labels = labels_of(enrichment)
    if select is not None and len(enrichment):
        names = pd.Index(enrichment["module"].unique())
        wanted = names[chosen(select, names, labels=labels)]
        enrichment = enrichment[enrichment["module"].isin(wanted)]
    found = enrichment[enrichment["overlap"] > 0].groupby("module", sort=False, observed=True)
    is_shared = found.ngroups > MOST_PANELS
    if n is None:
        n = 1 if is_shared else _TERMS_IN_A_PANEL
    top = found.head(check_whole("n", n, 1))
    if top.empty:
        raise ValueError("No term in this table overlaps a module, so there is nothing to draw.")
    modules = dict(list(top.groupby("module", sort=False, observed=True)))
    if is_shared:
        figure, all_axes = panels(size=(8.5, 0.7 + 0.17 * len(top)))
        top = pd.concat(modules.values())
        rows = zip(top["term"], module_titles(top["module"], labels), strict=True)
        _draw_terms(all_axes[0], top, [f"{_shortened(x)}   {name}" for x, name in rows])
        all_axes[0].set_ylim(len(top) - 0.4, -0.6)
    else:
        heights = [len(terms) for terms in modules.values()]
        size = (7.5, 0.3 + (0.6 + 0.22 * len(top)) / len(modules))
        figure, all_axes = panels(len(modules), size, 1, sharex=True, height_ratios=heights)
        for axes, (name, terms) in zip(all_axes, modules.items(), strict=True):
            _draw_terms(axes, terms, [_shortened(term) for term in terms["term"]])
            axes.set_title(module_titles([name], labels)[0], loc="left", size=10)
    all_axes[-1].set_xlabel(f"-log10 q, against {top['background_size'].iloc[0]:,} genes")
    return figure


def _shortened(term: object) -> str:
    return textwrap.shorten(plain(term).replace("_", " "), 60, placeholder="…")


def _draw_terms(axes: Axes, terms: pd.DataFrame, labels: list[str]) -> None:
    strengths = -np.log10(np.maximum(terms["q"], 1e-300))
    colours = [BLUE if q <= LEVEL else GREY for q in terms["q"]]
    bars = axes.barh(range(len(terms)), strengths, color=colours)
    counts = [f"{x} of {y}" for x, y in zip(terms["overlap"], terms["term_size"], strict=True)]
    axes.bar_label(bars, counts, padding=3, fontsize=7)
    axes.set_yticks(range(len(terms)), labels, fontsize=8)
    axes.axvline(-np.log10(LEVEL), color=ORANGE, linestyle="--", linewidth=1, zorder=0)
    axes.margins(x=0.15)
    axes.invert_yaxis()
