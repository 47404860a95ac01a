"""Figures of a result's loadings, scores and convergence."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gradspca._arguments import check_result, check_whole
from gradspca._types import Floats
from gradspca.data._samples import group_rows, sample_labels
from gradspca.plot._choice import MOST_PANELS, chosen, note_the_rest, require_some
from gradspca.plot._style import (
    BLUE,
    COLOURS,
    GREY,
    ORANGE,
    in_lines,
    module_titles,
    panels,
    percent,
    plain,
)
from gradspca.results._fit import Fit, largest_in_size
from gradspca.results._modules import Modules
from gradspca.results._names import labels_of, symbols_or_ids
from gradspca.results._selection import positions_of

_MARKERS = "os^Dv"
_MOST_DOTS = 200_000  # In a figure; more take long to draw and only hide the boxes.


def plot_loadings(fit: Fit | Modules, n: int = 15, *, select: Any = None) -> Figure:
    """Draw bar charts of the top genes of each component or module.

    The bars are the genes' loadings in a sparse PCA, or their weights in a module's score.

    Args:
        fit: The result of `fit` or `discover_modules`.
        n: The number of genes to show in each panel. Those with the largest absolute values are
            shown.
        select: The components or modules to draw, by name, label or position counted from 1. The
            default is all components, or the first 20 modules.

    Returns:
        A matplotlib figure.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> fit = gradspca.fit(cells, n_components=2, lam=0.6)
        >>> gradspca.plot_loadings(fit, n=10).savefig("loadings.png")
    """
    loadings, titles = _columns(fit)
    titles = list(map(in_lines, titles))
    is_fit, n = isinstance(fit, Fit), check_whole("n", n, 1)
    places = chosen(select, loadings.columns, None if is_fit else MOST_PANELS, labels_of(fit))
    columns = [loadings.iloc[:, place] for place in places]
    tops = [largest_in_size(column, n) for column in columns]
    shown, more_lines = max(map(len, tops)), max(titles[x].count("\n") for x in places)
    width = 1.7 + 0.07 * max(len(str(gene)) for top in tops for gene in top.index)
    figure, all_axes = panels(len(tops), (width, 1.1 + 0.19 * (shown + more_lines)))
    for axes, place, column, top in zip(all_axes, places, columns, tops, strict=True):
        axes.barh(range(len(top)), top, color=[BLUE if value > 0 else ORANGE for value in top])
        axes.set_yticks(range(len(top)), map(plain, top.index), fontsize=8)
        axes.set(xlabel="Loading" if is_fit else "Weight", ylim=(shown - 0.4, -0.6))
        axes.set_title(f"{titles[place]}\n{len(top)} of {column.ne(0).sum():,} genes", size=10)
        if not is_fit:
            # A large module has small weights, whose labels are long.
            axes.locator_params("x", nbins=3)
    note_the_rest(figure, select, len(places), len(titles))
    return figure


def plot_scores(
    fit: Fit | Modules, groups: Any = None, *, components: tuple[int | str, int | str] = (1, 2)
) -> Figure:
    """Draw a scatter plot of the samples' scores on two components or modules, as in a PCA plot.

    Args:
        fit: The result of `fit` or `discover_modules`.
        groups: One label or number per sample, by which to colour the points.
        components: The two components or modules to draw, by name, label or position counted from
            1. If the result has only one, its scores are plotted against the order of the samples.

    Returns:
        A matplotlib figure.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells)
        >>> gradspca.plot_scores(modules, cells.obs["medium"]).savefig("scores.png")
    """
    titles = _columns(fit)[1]
    if fit.scores is None:
        raise ValueError("This fit has no scores, since it was not made from samples.")
    scores, names = fit.scores.to_numpy(), fit.scores.columns
    if len(names) == 1:
        scores, titles = np.c_[np.arange(len(scores)) + 1, scores], ["Sample", *titles]
        names = names.insert(0, "Sample")
    pair = positions_of(components, names, "components", labels_of(fit))
    if len(pair) != 2:
        raise ValueError(f"components must be two of 1 to {len(names)}, not {components}.")
    figure, (axes,) = panels(size=(5.5, 4))
    labels = (
        None if groups is None else sample_labels(None, fit.scores.index, groups, "groups", False)
    )
    _scatter(figure, axes, scores[:, pair], labels)
    axes.set(xlabel=titles[pair[0]], ylabel=titles[pair[1]])
    return figure


def plot_convergence(fit: Fit) -> Figure:
    """Plot the solver's progress, to check how a sparse PCA converged.

    The left panel shows the objective and its estimated upper bound against the number of
    iterations. The right panel shows the relative gap between them. There, a dashed line marks
    `tol` and a star marks the final, proven gap.

    Args:
        fit: The result of `fit`.

    Returns:
        A matplotlib figure.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> fit = gradspca.fit(cells, n_components=2, lam=0.6)
        >>> gradspca.plot_convergence(fit).savefig("convergence.png")
    """
    if isinstance(fit, Modules):
        raise TypeError(
            "Modules keep no steps to draw, as each core is a problem of its own. Their table has "
            "each one's gap. Pass the result of gradspca.fit."
        )
    check_result(fit, Fit, "gradspca.fit")
    if fit.history.empty:
        raise ValueError("This fit has a closed form, so there are no steps to draw.")
    figure, (sides, gaps) = panels(2, (4.2, 3.4))
    history = fit.history
    steps, objective, bound = (history[x] for x in ("iteration", "objective", "estimated_bound"))
    sides.plot(steps, bound, "s-", color=ORANGE, markersize=4, label="Estimated bound")
    sides.plot(steps, objective, "o-", color=BLUE, markersize=4, label="Objective")
    sides.set_ylabel("Value")
    pairs = zip(objective, bound, strict=True)
    sizes = [replace(fit.certificate, objective=low, dual_bound=high).gap for low, high in pairs]
    gaps.semilogy(steps, np.maximum(sizes, 1e-16), "o-", color=BLUE, ms=4, label="Estimated")
    gaps.plot(fit.n_iter, max(fit.gap, 1e-16), "*", color=ORANGE, markersize=12, label="Proved")
    gaps.axhline(fit.tol, color=GREY, linestyle="--", label="tol")
    gaps.set_ylabel("Gap")
    for axes in (sides, gaps):
        axes.set_xlabel("Steps")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        axes.legend(frameon=False)
    return figure


def _columns(result: Fit | Modules) -> tuple[pd.DataFrame, list[str]]:
    """The loadings or weights, and a title for each column."""
    if isinstance(result, Modules):
        require_some(result)
        columns, shares = result.weights, result.table["variance_explained"].to_numpy()
        if result.symbols is not None:
            columns = columns.set_axis(symbols_or_ids(columns.index, result.symbols))
    else:
        check_result(result, Fit, "gradspca.fit or discover_modules")
        columns, shares = result.loadings, result.explained_variance_ratio
    titles = zip(module_titles(columns, labels_of(result)), shares, strict=True)
    return columns, [f"{title} ({percent(share)})" for title, share in titles]


def _scatter(figure: Figure, axes: Axes, points: Floats, labels: pd.Series | None) -> None:
    style: dict[str, Any] = {"s": np.clip(4000 / len(points), 1, 24), "linewidths": 0}
    if labels is None:
        axes.scatter(*points.T, color=BLUE, **style)
        return
    title = plain(labels.name) if isinstance(labels.name, str) else ""
    if labels.dtype.kind in "iuf" and labels.nunique() > len(COLOURS):
        colours = labels.to_numpy(float, na_value=np.nan)
        axes.scatter(*points[np.isnan(colours)].T, color=GREY, **style)
        dots = axes.scatter(points[:, 0], points[:, 1], c=colours, cmap="viridis", **style)
        figure.colorbar(dots, label=title)
        return
    groups, handles = pd.Categorical(labels).remove_unused_categories(), {}
    for code in np.unique(groups.codes):
        name = "missing" if code < 0 else plain(groups.categories[code])
        colour = GREY if code < 0 else COLOURS[code % len(COLOURS)]
        marker = _MARKERS[code % len(_MARKERS)]
        handles[name] = axes.scatter(
            *points[groups.codes == code].T, color=colour, marker=marker, **style
        )
    figure.legend(
        handles.values(),
        handles,
        title=title,
        loc="outside right upper",
        frameon=False,
        markerscale=np.sqrt(24 / style["s"]),
    )


def plot_module_scores(
    scores: pd.DataFrame | Modules, groups: Any, *, select: Any = None
) -> Figure:
    """Draw box plots of each module's scores by group, with one point per sample.

    If the figure would have over 200,000 points, large groups show only a random subset of theirs.
    The boxes always summarise all samples.

    Args:
        scores: The result of `discover_modules` or `module_scores`.
        groups: The group of each sample, as one label per sample.
        select: The modules to draw, by name, label or position counted from 1. The default is the
            first 20 modules from `discover_modules`, or all columns of a table of scores.

    Returns:
        A matplotlib figure.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells)
        >>> gradspca.plot_module_scores(modules, cells.obs["hours"]).savefig("scores.png")
    """
    require_some(scores)
    most, labels = None, labels_of(scores)
    if isinstance(scores, Modules):
        scores, most = scores.scores, MOST_PANELS
    check_result(scores, pd.DataFrame, "discover_modules or module_scores")
    if scores.columns.empty:
        raise ValueError("There are no modules to draw, as scores has no columns.")
    shown = scores.iloc[:, chosen(select, scores.columns, most, labels)]
    parts = group_rows(sample_labels(None, scores.index, groups, "groups"))
    figure, all_axes = panels(
        shown.shape[1], (1.2 + 0.45 * max(len(parts), 2 * any(labels.values())), 3.4)
    )
    rng = np.random.default_rng(0)
    jitter, dotted = rng.uniform(-0.2, 0.2, len(scores)), list(parts.values())
    if shown.size > _MOST_DOTS:
        each = max(_MOST_DOTS // (shown.shape[1] * len(parts)), 1)
        dotted = [rng.permutation(rows)[:each] for rows in dotted]
    for axes, (name, column) in zip(all_axes, shown.items(), strict=True):
        values = column.to_numpy()
        boxes = [values[rows][~np.isnan(values[rows])] for rows in parts.values()]
        axes.boxplot(boxes, widths=0.6, showfliers=False, medianprops={"color": "black"})
        for place, rows in enumerate(dotted):
            colour = COLOURS[place % len(COLOURS)]
            axes.scatter(place + 1 + jitter[rows], values[rows], 9, colour, alpha=0.7, linewidths=0)
        axes.set_xticks(np.arange(len(parts)) + 1, map(plain, parts), rotation=35, ha="right")
        axes.set_title(in_lines(*module_titles([name], labels)), size=10)
    all_axes[0].set_ylabel("Score")
    note_the_rest(figure, select, shown.shape[1], scores.shape[1])
    return figure
