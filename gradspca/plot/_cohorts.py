"""Figures of several cohorts: how strong each module is where, and how its effects compare."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gradspca._arguments import check_result
from gradspca._messages import listed, term
from gradspca.plot._choice import chosen, require_some
from gradspca.plot._style import BLUE, GREY, ORANGE, module_titles, panels, plain, shortened
from gradspca.plot._trait_heatmap import contrast_names
from gradspca.results._modules import Modules
from gradspca.results._names import labels_of, named_genes, titles
from gradspca.statistics.traits._cohort_effects import COMBINED

_MOST_WRITTEN = 12  # Cohorts, in whose cells there is room for numbers.
_ROW = 0.2  # Inches.
_HUBS = 3
_LONGEST_NAME, _LONGEST_HUBS = 24, 40
_MOST_PANELS = 6


def plot_cohorts(modules: Modules, *, select: Any = None) -> Figure:
    """Draw a heat map of how strongly each module is co-expressed in each cohort.

    Rows are modules and columns are cohorts. The colour is the mean correlation between the
    module's genes in that cohort. A cross marks a cohort in which the module does not hold.

    Args:
        modules: The result of `discover_modules` for several cohorts.
        select: The modules to draw, by name, label or position counted from 1. The default is all.

    Returns:
        A matplotlib figure.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells, cohorts="hours")
        >>> gradspca.plot_cohorts(modules).savefig("cohorts.png")
    """
    check_result(modules, Modules, "discover_modules")
    if modules.cohort_table is None:
        raise ValueError(
            "These modules come from one cohort. Pass several to the search, or name the column "
            f"that divides the samples as {term('cohorts')}."
        )
    require_some(modules)
    grid = modules.by_cohort.iloc[chosen(select, modules.table.index, labels=labels_of(modules))]
    holds = modules.cohort_table.pivot(index="module", columns="cohort", values="holds")
    holds, is_written = holds.loc[grid.index, grid.columns], grid.shape[1] <= _MOST_WRITTEN
    headings = [plain(shortened(name, _LONGEST_NAME)) for name in grid.columns]
    width = (0.6 if is_written else 0.16) * grid.shape[1] + 4.2
    named, genes = module_titles(grid.index, labels_of(modules)), named_genes(modules)
    width += 0.06 * max(map(len, named))
    figure, (axes,) = panels(size=(width, _ROW * len(grid) + 1.3 + 0.05 * max(map(len, headings))))
    highest = float(np.ceil(10 * np.nanmax(grid.to_numpy(float))) / 10)
    image = axes.pcolormesh(grid.to_numpy(), cmap="Blues", vmin=0, vmax=highest, ec="white", lw=0.5)
    for (row, column), value in np.ndenumerate(grid.to_numpy()):
        number = f"{value:z.2f}" if is_written and not np.isnan(value) else ""
        text = f"{number} {'' if holds.iat[row, column] else '×'}".strip()  # noqa: RUF001
        colour = "white" if value > 0.6 * highest else "black"
        axes.text(column + 0.5, row + 0.5, text, c=colour, size=8, ha="center", va="center")
    hubs = (", ".join(genes[name][:_HUBS]) for name in grid.index)
    rows = [
        f"{plain(shortened(own, _LONGEST_HUBS))}  {title}"
        for title, own in zip(named, hubs, strict=True)
    ]
    axes.set_yticks(np.arange(len(grid)) + 0.5, rows)
    angle = (
        {"rotation": 45, "ha": "left", "rotation_mode": "anchor"}
        if is_written
        else {"rotation": 90}
    )
    axes.set_xticks(np.arange(grid.shape[1]) + 0.5, headings, **angle)
    axes.xaxis.tick_top()
    axes.invert_yaxis()
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)
    axes.set_xlabel("× does not hold there", size=8)  # noqa: RUF001
    shrink = min(8 / len(grid), 1)
    figure.colorbar(image, label="Mean correlation", shrink=shrink, anchor=(0, 1), aspect=12)
    return figure


def plot_forest(effects: pd.DataFrame, *, select: Any = None, trait: str | None = None) -> Figure:
    """Draw forest plots that compare a trait's effect on a module across cohorts.

    Each panel shows one module and one comparison, such as cases against controls. It has each
    cohort's estimate with its confidence interval, and the combined estimate at the bottom.

    Args:
        effects: The result of `model_traits` for modules of several cohorts.
        select: The modules to draw, by name or label. By default the six combined effects with the
            smallest p-values are drawn.
        trait: The name of the trait to draw. By default all traits are included.

    Returns:
        A matplotlib figure.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells, cohorts=["a", "b"] * 135 + ["a"])
        >>> effects = gradspca.model_traits(modules, "medium", data=cells)
        >>> gradspca.plot_forest(effects, select="M2").savefig("forest.png")
    """
    rows = forest_rows(effects, select, trait)
    parts = [own for _, own in rows.groupby("panel", sort=False)]
    height = 1.35 + _ROW * max(map(len, parts))
    figure, all_axes = panels(len(parts), (3.9, height), 3)
    share = (
        f" ({effects.attrs['confidence']:.0%} interval)" if "confidence" in effects.attrs else ""
    )
    for axes, own in zip(all_axes, parts, strict=True):
        _draw_forest(axes, own)
        axes.set_xlabel(f"Effect on the score{share}", size=8)
    return figure


def forest_rows(effects: pd.DataFrame, select: Any, trait: str | None) -> pd.DataFrame:
    """Those that a forest plot shows, each with its `panel` and that one's `title`."""
    if not isinstance(effects, pd.DataFrame) or not {"cohort", "i2", "lower"} <= set(effects):
        raise TypeError(
            "Expected the result of model_traits for modules of several cohorts, but got a "
            f"{type(effects).__name__} without the columns cohort, i2 and lower."
        )
    rows = effects.assign(module=effects["module"].astype(str), contrast=contrast_names(effects))
    rows = rows[rows["estimate"].notna()]
    labels = labels_of(effects)
    if select is not None:
        given = np.ravel(np.array(select)).astype(str)
        labelled = {x: [name for name in labels if labels[name] == x != ""] for x in given}
        select = [name for x in given for name in ([x] if x in labels else labelled[x] or [x])]
    for argument, column, wanted in (("trait", "trait", trait), ("select", "module", select)):
        known, names = rows[column].astype(str), np.ravel(np.array(wanted)).astype(str)
        if wanted is not None and not (len(names) and set(names) <= set(known)):
            raise ValueError(
                f"{term(argument)} is {names.tolist()}, but the table has estimates for "
                f"{listed(sorted(set(known)))}. Name some of those."
            )
        rows = rows if wanted is None else rows[known.isin(names)]
    combined = rows[rows["cohort"] == COMBINED].sort_values("p", kind="stable")
    if combined.empty:
        raise ValueError("There is nothing to draw, as the table has no combined estimate.")
    combined = combined.head(_MOST_PANELS if select is None else len(combined))
    named = dict(zip(rows["module"], titles(rows["module"], labels), strict=True))
    headings = [
        f"{shortened(named[x.module], 50)}\n"
        f"{textwrap.shorten(str(x.contrast), 44, placeholder='…')}\nq = {x.q:.2g}"
        + ("" if pd.isna(x.i2) else f"; I² = {x.i2:.0%}, heterogeneity p = {x.p_heterogeneity:.2g}")
        for x in combined.itertuples()
    ]
    about = combined[["module", "contrast"]].assign(panel=range(len(headings)), title=headings)
    rows = about.merge(rows).assign(is_combined=lambda x: x["cohort"] == COMBINED)
    return rows.sort_values(["panel", "is_combined"], kind="stable", ignore_index=True)


def _draw_forest(axes: Axes, rows: pd.DataFrame) -> None:
    places, colours = np.arange(len(rows)), np.where(rows["is_combined"], ORANGE, BLUE)
    axes.axvline(0, color=GREY, linewidth=1)
    axes.hlines(places, rows["lower"], rows["upper"], colours.tolist())
    axes.scatter(rows["estimate"].iloc[:-1], places[:-1], 20, BLUE, marker="s")
    axes.scatter(rows["estimate"].iloc[-1:], places[-1:], 45, ORANGE, marker="D")
    names = [
        f"{plain(shortened(x, _LONGEST_NAME))} ({n:,})"
        for x, n in zip(rows["cohort"], rows["n"], strict=True)
    ]
    axes.set_yticks(places, names)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(labelsize=8)
    axes.set_title(plain(rows["title"].iloc[0]), size=8, loc="left")
