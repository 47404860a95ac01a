"""Gene significance against module membership."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gradspca._arguments import check_whole
from gradspca._messages import counted, listed, term
from gradspca.io._network_files import printable
from gradspca.plot._choice import chosen
from gradspca.plot._style import BLUE, GREY, ORANGE, panels, plain, shortened
from gradspca.plot._trait_heatmap import LONGEST_TITLE, modules_in_order
from gradspca.results._names import labels_of, symbols_or_ids, titles
from gradspca.statistics._gene_modules import OTHERS, memberships
from gradspca.statistics._significance import LEVEL
from gradspca.statistics.traits._cohort_effects import combined_rows
from gradspca.statistics.traits._contrasts import contrast_names, contrasts_in_order

_DEFAULT_PANELS, _MOST_PANELS = 6, 60
_LONGEST_NAME = 18
_LINE, _LETTER = 0.075, 0.032  # Of a panel's height and width.
_FEWEST_CORRELATED = 3


def plot_membership(
    significance: pd.DataFrame, *, trait: Any = None, select: Any = None, n: int = 5
) -> Figure:
    """Each gene's correlation with a trait against its kME, in a panel for each module.

    If the points rise or fall to the right, the module's hubs are also the genes that follow the
    trait most closely. The title gives the correlation of the points, with both signs reversed for
    any gene whose kME is negative. It has no p-value, since a module's genes are not independent:
    use `model_traits` to test the module.

    Args:
        significance: The result of `gene_significance`, with `modules`. Of several cohorts, the
            combined rows are drawn.
        trait: The name of the trait to draw, or several. By default any in the table.
        select: The modules to draw, by name or label, or counted from 1. By default, the six pairs
            of a module and a trait whose genes have the largest mean correlation, in size.
        n: How many genes to name in each panel. They are those with the highest kME.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells)
        >>> genes = gradspca.gene_significance(cells, "medium", modules=modules)
        >>> gradspca.plot_membership(genes, select="M2").savefig("membership.png")
    """
    parts = [own for _, own in membership_points(significance, trait, select, n).groupby("panel")]
    figure, all_axes = panels(len(parts), (3.7, 3.3), 3)
    for axes, own in zip(all_axes, parts, strict=True):
        _draw(axes, own)
    handles = all_axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=2, frameon=False, fontsize=8)
    return figure


def membership_points(significance: Any, trait: Any, select: Any, n: int) -> pd.DataFrame:
    """A row for each point, with its `panel` and `title`, and for hubs where their `name` goes."""
    needed, n = {"gene", "module", "kme", OTHERS, "trait", "r", "q"}, check_whole("n", n, 0)
    if not isinstance(significance, pd.DataFrame) or not needed <= set(significance):
        raise TypeError(
            "Expected the result of gene_significance with all its columns. Pass it the modules "
            "too, so that the table has each gene's module and kme."
        )
    labels = labels_of(significance)
    rows = memberships(_of_trait(combined_rows(significance), trait))
    rows = rows.dropna(subset=["kme", "r"]).assign(contrast=contrast_names)
    if rows.empty:
        raise ValueError("There is nothing to draw, as no gene of a module has a correlation.")
    if select is None:
        means = rows.groupby(["module", "contrast"])["r"].mean().abs()
        pairs = list(means.nlargest(_DEFAULT_PANELS).index)
    else:
        names = pd.Index(modules_in_order(rows["module"], significance))
        contrasts = contrasts_in_order(rows)
        pairs = [(x, y) for x in names[chosen(select, names, labels=labels)] for y in contrasts]
    if len(pairs) > _MOST_PANELS:
        raise ValueError(
            f"That would take {len(pairs):,} panels, and {_MOST_PANELS} fit. Name one "
            f"{term('trait')}, or {term('select')} fewer modules."
        )
    groups = rows.groupby(["module", "contrast"])
    parts = [
        _panel(groups.get_group(pair), titles(pair[:1], labels)[0], n).assign(panel=panel)
        for panel, pair in enumerate(pairs)
        if pair in groups.indices
    ]
    return pd.concat(parts, ignore_index=True)


def _of_trait(table: pd.DataFrame, trait: Any) -> pd.DataFrame:
    if trait is None:
        return table
    known, wanted = table["trait"].astype(str), np.ravel(trait).astype(str).tolist()
    if not wanted or not set(wanted) <= set(known):
        raise ValueError(
            f"{term('trait')} is {wanted}, but the table has {listed(list(known.unique()))}. Name "
            "some of those."
        )
    return table[known.isin(wanted)]


def _panel(genes: pd.DataFrame, module: str, n: int) -> pd.DataFrame:
    """Hubs lie close together, so their names stand in a column to the right of all points."""
    genes = genes.sort_values("kme", ascending=False, kind="stable", ignore_index=True)
    x, y = genes["kme"], genes["r"]
    about = counted(len(genes), "gene")
    # An unsigned module has two clouds, and any two clouds lie on a line.
    sizes, turned = x.abs(), y * np.sign(x)
    if len(genes) >= _FEWEST_CORRELATED and np.ptp(sizes) and np.ptp(turned):
        about += f", r = {sizes.corr(turned):z.2f}"
    contrast = shortened(genes["contrast"].iloc[0], LONGEST_TITLE)
    hubs = genes.head(n).sort_values("r", kind="stable")
    shown = symbols_or_ids(pd.Index(hubs["gene"]), hubs.get("symbol"))
    names = [shortened(printable(name), _LONGEST_NAME) for name in shown]
    low, high, width = min(y.min(), 0), max(y.max(), 0), max(np.ptp(x), 0.05)
    step = (high - low) * min(_LINE, 1 / max(len(hubs), 1))
    half = step * (len(hubs) - 1) / 2
    middle = np.clip(hubs["r"].mean(), low + half, high - half)
    return genes[["module", "kme", "r"]].assign(
        is_significant=genes["q"] <= LEVEL,
        title=f"{shortened(module, LONGEST_TITLE)}\n{contrast}\n{about}",
        name=pd.Series(names, hubs.index, object),
        name_x=x.max() + 0.08 * width,
        name_y=pd.Series(middle - half + step * np.arange(len(hubs)), hubs.index),
        right=x.max() + width * (0.12 + _LETTER * max(map(len, names), default=0) * 1.4),
    )


def _draw(axes: Axes, points: pd.DataFrame) -> None:
    axes.axhline(0, color=GREY, linewidth=0.8)
    size = np.clip(2500 / len(points), 5, 20)
    for flag, colour, label in ((False, GREY, f"q > {LEVEL}"), (True, BLUE, f"q ≤ {LEVEL}")):
        own = points[points["is_significant"] == flag]
        axes.scatter(own["kme"], own["r"], size, colour, linewidths=0, alpha=0.8, label=label)
    for _, hub in points.dropna(subset="name").iterrows():
        axes.plot([hub["kme"], hub["name_x"]], [hub["r"], hub["name_y"]], c=ORANGE, lw=0.6)
        axes.text(hub["name_x"], hub["name_y"], f" {plain(hub['name'])}", size=8, va="center")
    axes.set_xlim(right=points["right"].iloc[0])
    left, right = axes.get_xlim()
    axes.set_xticks([x for x in axes.get_xticks() if left <= x <= min(right, 1 + 1e-9)])
    axes.set_title(plain(points["title"].iloc[0]), size=9, loc="left")
    axes.set_xlabel("Module membership (kME)", size=8)
    axes.set_ylabel("Gene significance (r)", size=8)
    axes.tick_params(labelsize=8)
