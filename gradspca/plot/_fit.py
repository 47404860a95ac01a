"""Figures of one fit."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gradspca._arguments import check_result, check_whole
from gradspca.data._samples import sample_labels
from gradspca.linalg._arrays import Floats
from gradspca.plot._style import BLUE, COLOURS, GREY, ORANGE, panels, percent, plain
from gradspca.results._fit import Fit

_MARKERS = "os^Dv"


def plot_loadings(fit: Fit, n: int = 15) -> Figure:
    """Each component's `n` largest loadings, by gene."""
    check_result(fit, Fit, "gradspca.fit")
    components = fit.top_genes(check_whole("n", n, 1))
    shown = max(map(len, components.values()))
    width = 1.7 + 0.07 * max(len(str(gene)) for top in components.values() for gene in top.index)
    figure, all_axes = panels(len(components), (width, 1.1 + 0.19 * shown))
    for axes, (name, top), title in zip(all_axes, components.items(), _titles(fit), strict=True):
        axes.barh(range(len(top)), top, color=[BLUE if value > 0 else ORANGE for value in top])
        axes.set_yticks(range(len(top)), map(plain, top.index), fontsize=8)
        axes.set(xlabel="Loading", ylim=(shown - 0.4, -0.6))
        axes.set_title(f"{title}\n{len(top)} of {fit.loadings[name].ne(0).sum():,} genes", size=10)
    return figure


def plot_scores(fit: Fit, groups: Any = None, *, components: tuple[int, int] = (1, 2)) -> Figure:
    """The samples on two components, counted from 1, coloured by a label or number for each.

    A fit of one component is drawn against the order of the samples.
    """
    check_result(fit, Fit, "gradspca.fit")
    if fit.scores is None:
        raise ValueError("This fit has no scores, since it was not made from samples.")
    scores, titles = fit.scores.to_numpy(), _titles(fit)
    if fit.n_components == 1:
        scores, titles = np.c_[np.arange(len(scores)) + 1, scores], ["Sample", *titles]
    chosen = [check_whole("components", number, 1) - 1 for number in np.ravel(components)]
    if len(chosen) != 2 or max(chosen) >= len(titles):
        raise ValueError(f"components must be two of 1 to {fit.n_components}, not {components}.")
    figure, (axes,) = panels(size=(5.5, 4))
    labels = (
        None if groups is None else sample_labels(None, fit.scores.index, groups, "groups", False)
    )
    _scatter(figure, axes, scores[:, chosen], labels)
    axes.set(xlabel=titles[chosen[0]], ylabel=titles[chosen[1]])
    return figure


def plot_convergence(fit: Fit) -> Figure:
    """The two sides of the problem, and the gap between them, against the solver's steps."""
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


def _titles(fit: Fit) -> list[str]:
    shares = zip(fit.loadings, fit.explained_variance_ratio, strict=True)
    return [f"{name} ({percent(share)})" for name, share in shares]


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
