"""Figures of modules."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gradspca._arguments import check_result
from gradspca.analysis._modules import require_modules
from gradspca.analysis._scores import module_columns, unit_rows
from gradspca.data._samples import group_rows, sample_labels
from gradspca.plot._style import COLOURS, panels, plain

_MOST_LABELS = 40
_THINNEST_LABELLED = 0.025  # Of all genes; the names of thinner modules would overlap.


def plot_heatmap(
    data: Any, modules: pd.DataFrame, groups: Any = None, *, layer: str | None = None
) -> Figure:
    """The correlations between genes in module order: a panel for each group, on one scale.

    `groups` is a label for each sample, or the name of a column in an AnnData's `obs`. Up to 40
    genes are all named. With more, each module is named with its first gene, which is its hub.
    """
    require_modules(modules)
    modules = modules.sort_values("module", kind="stable")
    table, columns = module_columns(data, modules, layer)
    parts = {"": np.arange(len(table.samples))}
    if groups is not None:
        parts = group_rows(sample_labels(data, table.samples, groups, "groups"))
    figure, all_axes = panels(len(parts), (4.6 + (len(parts) == 1), 4.6), across=3)
    for axes, (name, samples) in zip(all_axes, parts.items(), strict=True):
        rows = unit_rows(table.of_samples(samples), columns)
        image = axes.imshow(rows @ rows.T, cmap="RdBu_r", vmin=-1, vmax=1)
        axes.set_title(f"{plain(name)} ({len(samples):,} samples)" if groups is not None else "")
        _mark_modules(axes, modules)
    figure.colorbar(image, ax=all_axes, label="Correlation", shrink=0.7)
    return figure


def plot_module_scores(scores: pd.DataFrame, groups: Any) -> Figure:
    """Each column of scores by group, as boxes with the samples over them."""
    check_result(scores, pd.DataFrame, "module_scores")
    parts = group_rows(sample_labels(None, scores.index, groups, "groups"))
    figure, all_axes = panels(scores.shape[1], (1.2 + 0.45 * len(parts), 3.4))
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(scores))
    for axes, (name, column) in zip(all_axes, scores.items(), strict=True):
        values = [column.to_numpy()[rows] for rows in parts.values()]
        axes.boxplot(values, widths=0.6, showfliers=False, medianprops={"color": "black"})
        for place, rows in enumerate(parts.values()):
            colour = COLOURS[place % len(COLOURS)]
            axes.scatter(
                place + 1 + jitter[rows], values[place], 9, colour, alpha=0.7, linewidths=0
            )
        axes.set_xticks(np.arange(len(parts)) + 1, map(plain, parts), rotation=35, ha="right")
        axes.set_title(plain(name))
    all_axes[0].set_ylabel("Score")
    return figure


def _mark_modules(axes: Axes, modules: pd.DataFrame) -> None:
    sizes = modules.groupby("module", observed=True, sort=False).size()
    ends = sizes.cumsum().to_numpy()
    for end in ends[:-1]:
        axes.axhline(end - 0.5, color="black", linewidth=0.6)
        axes.axvline(end - 0.5, color="black", linewidth=0.6)
    shown = sizes.to_numpy() >= _THINNEST_LABELLED * len(modules)
    middles, names = (ends - sizes.to_numpy() / 2 - 0.5)[shown], sizes.index[shown]
    axes.set_xticks(middles, map(plain, names), fontsize=8, rotation=90)
    if len(modules) <= _MOST_LABELS:
        axes.set_yticks(range(len(modules)), map(plain, modules.index), fontsize=7)
    else:
        hubs = zip(names, modules.index[(ends - sizes.to_numpy())[shown]], strict=True)
        axes.set_yticks(middles, [plain(f"{name} ({hub})") for name, hub in hubs], fontsize=8)
    axes.spines[:].set_visible(True)
    axes.tick_params(length=0)
