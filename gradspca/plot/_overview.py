"""All modules on one page."""

import textwrap
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gradspca._arguments import check_result
from gradspca._messages import counted
from gradspca._types import Floats, Indices
from gradspca.data._samples import sample_labels
from gradspca.plot._choice import chosen
from gradspca.plot._style import BLUE, GREY, ORANGE, module_titles, plain, shortened, with_room
from gradspca.results._modules import Modules
from gradspca.results._names import labels_of, named_genes

_HUBS, _LONGEST_NAME, _LONGEST_GROUP = 3, 18, 28
_MOST_COLUMNS = 200
_MOST_GROUPS = 30  # That have room for a name.
_MOST_LEVELS = 12  # Numbers with more values are a gradient, and not groups.
_LIMIT = 3  # Standard deviations, at the ends of the colour scale.
_WIDTHS = (1.3, 1.3, 5.0)  # Inches for sizes, strengths and scores.
_ROW, _FEWEST_ROWS = 0.17, 4


def plot_modules(modules: Modules, groups: Any = None, *, select: Any = None) -> Figure:
    """Draw an overview of all modules, with one row per module.

    Each row shows the module's top hubs, its number of genes, its strength next to the strength
    that noise could reach, a heat map of its scores, and any label. A star marks a module whose
    score is driven by only one to three samples. If no modules were found, the figure says why.

    In the heat map, the samples are sorted by group, then by the module on which they score
    highest, and then by that score. With over 200 samples, each column is the mean of neighbouring
    samples from one group.

    Args:
        modules: The result of `discover_modules`.
        groups: The group of each sample, as one label per sample. A numeric variable with over 12
            different values, such as age, sorts the samples instead of grouping them.
        select: The modules to draw, by name, label or position counted from 1. The default is all.

    Returns:
        A matplotlib figure.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells)
        >>> gradspca.plot_modules(modules, cells.obs["hours"]).savefig("modules.png")
    """
    check_result(modules, Modules, "discover_modules")
    if not len(modules):
        return _reason(modules)
    places = chosen(select, modules.table.index, labels=labels_of(modules))
    table, scores = modules.table.iloc[places], modules.scores.iloc[:, places]
    labels = None if groups is None else sample_labels(None, scores.index, groups, "groups", False)
    names, is_labelled = _row_names(modules, table), any(modules.labels.iloc[places])
    titles = module_titles(table.index, labels_of(modules))
    rows = _ROW * max(len(table), _FEWEST_ROWS)
    longest = 0 if labels is None else max(len(str(name)) for name in labels.unique())
    below = 0 if labels is None else max(0.7, 0.05 * min(longest, _LONGEST_GROUP))
    beside = max(map(len, names)) + is_labelled * max(map(len, titles))
    size = (sum(_WIDTHS) + 1.0 + 0.065 * beside, rows + 1.3 + below)
    figure, (sizes, strengths, samples) = plt.subplots(
        1, 3, figsize=size, width_ratios=_WIDTHS, layout="constrained"
    )
    _draw_sizes(sizes, table["size"].to_numpy())
    _draw_strengths(strengths, table)
    _draw_scores(samples, scores.fillna(0).to_numpy(), labels)
    for axes in (sizes, strengths, samples):
        axes.set(ylim=(len(table) - 0.5, -0.5), yticks=[])
        axes.tick_params(labelsize=8)
        axes.tick_params("y", length=0)
    for axes in (sizes, strengths):
        axes.spines[["top", "right", "left"]].set_visible(False)
        for row in range(1, len(table), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#F0F0F0", linewidth=0, zorder=0)
    sizes.set_yticks(range(len(table)), names)
    samples.yaxis.tick_right()
    samples.set_yticks(range(len(table)), titles, fontsize=8)
    bar: dict[str, Any] = {
        "shrink": min(1.6 / rows, 1),
        "anchor": (0, 1),
        "aspect": 12,
        "pad": 0.02,
    }
    figure.colorbar(samples.images[0], label="Score", **bar).ax.tick_params(labelsize=8)
    figure.suptitle(_title(modules, table), size=10)
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=8)
    return figure


def is_gradient(labels: pd.Series) -> bool:
    """Whether they are numbers with too many values to be shown as groups."""
    return labels.dtype.kind in "iuf" and labels.nunique() > _MOST_LEVELS


def _reason(modules: Modules) -> Figure:
    figure = plt.figure(figsize=(7.5, 1.5))
    text = textwrap.fill(" ".join(modules.summary().split()), 80)
    figure.text(0.5, 0.5, plain(text), ha="center", va="center")
    return figure


def _title(modules: Modules, shown: pd.DataFrame) -> str:
    title = f"{counted(len(modules), 'module')} in {len(modules.scores):,} samples"
    if len(shown) < len(modules):
        title = f"{len(shown)} of {title}"
    return f"{title} (* driven by one to three samples)" if shown["few_samples"].any() else title


def _row_names(modules: Modules, table: pd.DataFrame) -> list[str]:
    genes = named_genes(modules)
    hubs = (", ".join(shortened(x, _LONGEST_NAME) for x in genes[y][:_HUBS]) for y in table.index)
    rows = zip(hubs, table.index, table["few_samples"], strict=True)
    return [plain(f"{own}   {name}{'*' * is_flagged}") for own, name, is_flagged in rows]


def _draw_sizes(axes: Axes, sizes: Indices) -> None:
    bars = axes.barh(range(len(sizes)), sizes, 0.7, color=GREY, log=True)
    axes.bar_label(bars, [f"{size:,}" for size in sizes], padding=2, fontsize=7)
    # Every bar has its number, which the last third is kept for.
    axes.set(xlim=(1, max(sizes.max(), 2) ** 1.5), xticks=[])
    axes.minorticks_off()
    axes.set_title("Genes (log scale)", size=9)


def _draw_strengths(axes: Axes, table: pd.DataFrame) -> None:
    rows, null, found = range(len(table)), table["null_strength"], table["strength"]
    axes.hlines(rows, null, found, color=GREY, linewidth=1)
    axes.plot(found, rows, "o", color=BLUE, markersize=4, label="Strength", clip_on=False)
    axes.plot(null, rows, "|", color=ORANGE, markersize=7, mew=1.5, label="Limit of noise")
    axes.set(xlim=(0, 1))
    axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    axes.set_title("Strength", size=9)


def _draw_scores(axes: Axes, scores: Floats, labels: pd.Series | None) -> None:
    name = plain(labels.name) if labels is not None and isinstance(labels.name, str) else ""
    order = np.lexsort((-scores.max(axis=1), scores.argmax(axis=1)))
    if labels is None:
        parts, caption = [order], "Samples, by the module that they score highest on"
        axes.set_xticks([])
    elif is_gradient(labels):
        values = labels.to_numpy(float, na_value=np.nan)
        parts, caption = [np.argsort(values, kind="stable")], f"Samples, by {name or 'value'}"
        ranks = np.linspace(0, labels.count() - 1, 5).astype(int)
        axes.set_xticks(ranks + 0.5, [f"{value:.4g}" for value in values[parts[0][ranks]]])
    else:
        groups = _grouped(order, labels)
        parts, caption = [rows for _, rows in groups], f"Samples, by {name or 'group'}"
        _mark_groups(axes, [label for label, _ in groups], np.array([len(x) for x in parts]))
    step = -(-len(scores) // _MOST_COLUMNS)
    columns = [run for rows in parts for run in np.array_split(rows, -(-len(rows) // step))]
    means = np.array([scores[run].mean(axis=0) for run in columns]).T
    edges = np.cumsum([0, *map(len, columns)])
    heights = np.arange(len(means) + 1) - 0.5
    axes.pcolorfast(edges, heights, means, cmap="RdBu_r", vmin=-_LIMIT, vmax=_LIMIT)
    axes.set_title("Scores" if step == 1 else f"Scores, as means of up to {step:,} samples", size=9)
    axes.set_xlabel(caption, size=9)


def _grouped(order: Indices, labels: pd.Series) -> list[tuple[str, Indices]]:
    """Each label with its samples in this order, and last those that have none."""
    groups = pd.Categorical(labels).remove_unused_categories()
    codes = groups.codes[order]
    names = [plain(shortened(name, _LONGEST_GROUP)) for name in groups.categories]
    named = [(name, order[codes == code]) for code, name in enumerate(names)]
    return [*named, ("missing", order[codes < 0])] if (codes < 0).any() else named


def _mark_groups(axes: Axes, names: list[str], sizes: Indices) -> None:
    ends = sizes.cumsum()
    middles = ends - sizes / 2
    shown = with_room(middles, sizes, ends[-1] / _MOST_GROUPS)
    if len(names) <= 2 * _MOST_GROUPS:
        for end in ends[:-1]:
            axes.axvline(end, color="black", linewidth=0.6)
    labels = [names[group] for group in shown]
    axes.set_xticks(middles[shown], labels, rotation=45, ha="right", rotation_mode="anchor")
