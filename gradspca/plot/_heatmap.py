"""The correlations between the genes of modules."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gradspca._types import Indices
from gradspca.data._samples import group_rows, sample_labels
from gradspca.modules._module_set import ModuleSet, as_module_set
from gradspca.plot._choice import chosen, require_some
from gradspca.plot._style import in_lines, module_titles, panels, plain, with_room
from gradspca.results._names import gene_names, labels_of
from gradspca.results._summaries import CORRELATIONS
from gradspca.statistics._standardised_members import member_correlations

_MOST_LABELS = 40
_MOST_GENES, _FEWEST_EACH = 600, 5  # The members of modules can be most of a genome.
_SIDE, _MARGIN, _PER_MODULE = 4.6, 1.6, 0.13  # Inches.
_POINT, _LETTER = 1 / 72, 0.06  # Of an inch.


def plot_heatmap(
    data: Any,
    modules: Any,
    groups: Any = None,
    *,
    layer: str | None = None,
    covariates: Any = None,
    select: Any = None,
) -> Figure:
    """Draw a heat map of the correlations between the modules' genes.

    The genes are ordered by module, so each module appears as a block on the diagonal. The kind of
    correlation and the treatment of missing values are those with which the modules were found.

    If there are up to 40 genes, all are named. Otherwise each module is marked with its top hub. If
    there are over 600 genes, only each module's top genes are drawn: an equal share of the 600, but
    at least five.

    Args:
        data: Expression on a log scale, with samples in rows.
        modules: The result of `discover_modules`, or any other modules that `module_scores` takes.
        groups: One label per sample, or the name of a column in an AnnData's `obs`. Each group then
            gets its own panel, on the same colour scale.
        layer: The AnnData layer to use. The default is the one in which the modules were found.
        covariates: Unwanted effects to remove from every gene first. The default is the covariates
            that were removed when the modules were found.
        select: The modules to draw, by name, label or position counted from 1. The default is all.

    Returns:
        A matplotlib figure.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells)
        >>> gradspca.plot_heatmap(cells, modules, select=["M1", "M2"]).savefig("heatmap.png")
    """
    require_some(modules)
    given = as_module_set(modules)
    table = given.table_of(data, layer)
    columns, names, note = _strongest(given, table.genes, select)
    parts = {"": np.arange(len(table.samples))}
    if groups is not None:
        parts = group_rows(sample_labels(table, table.samples, groups, "groups"))
    matrices = member_correlations(table, given, columns, list(parts.values()), covariates)
    side = max(_SIDE, _MARGIN + _PER_MODULE * names.nunique())
    beside = (len(parts) == 1) + _LETTER * max(map(len, module_titles(names, labels_of(given))))
    figure, all_axes = panels(len(parts), (side + beside, side), across=3)
    for axes, (name, part), matrix in zip(all_axes, parts.items(), matrices, strict=True):
        image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
        axes.set_title(f"{plain(name)} ({len(part):,} samples)" if groups is not None else "")
        _mark_modules(axes, names, labels_of(given), side)
    label = CORRELATIONS[given.origin.correlation].capitalize()
    figure.colorbar(image, ax=all_axes, label=label, shrink=0.7 * _SIDE / side)
    if note:
        figure.suptitle(note, size=10)
    figure.set_layout_engine("compressed")
    return figure


def _strongest(
    modules: ModuleSet, offered: pd.Index, select: Any
) -> tuple[Indices, pd.Series, str]:
    """The columns to draw, their modules by gene, and what was left out."""
    members = modules.members[["module", "hub_rank"]].assign(column=modules.columns_in(offered))
    members["name"], every = gene_names(modules.members), modules.member_modules.categories
    names = every[chosen(select, every, labels=labels_of(modules))]
    members["place"] = names.get_indexer(pd.Index(members["module"].to_numpy()))
    members = members[members["place"] >= 0].sort_values(["place", "hub_rank"])
    drawn, notes = members[members["column"] >= 0], []
    each = max(_MOST_GENES // len(names), _FEWEST_EACH)
    is_shown = drawn.groupby("place").cumcount().to_numpy() < each
    if len(drawn) > _MOST_GENES and not is_shown.all():
        drawn, notes = drawn[is_shown], [f"Up to {each} genes of each module, the strongest."]
    if absent := members.index[members["column"] < 0].nunique():
        notes.append(f"The data lacks {absent:,} of the {members.index.nunique():,} genes.")
    by_gene = drawn.set_index("name")["module"].astype(object)
    return drawn["column"].to_numpy(), by_gene, "\n".join(notes)


def _mark_modules(axes: Axes, modules: pd.Series, labels: dict[str, str], side: float) -> None:
    sizes = modules.groupby(modules.to_numpy(), sort=False).size()
    ends, is_usual = sizes.cumsum().to_numpy(), side == _SIDE
    for end in ends[:-1]:
        axes.axhline(end - 0.5, color="black", linewidth=0.6 if is_usual else 0.2)
        axes.axvline(end - 0.5, color="black", linewidth=0.6 if is_usual else 0.2)
    middles = ends - sizes.to_numpy() / 2 - 0.5
    size = 8 if is_usual else 7
    room = len(modules) * size * _POINT / (side - _MARGIN)
    shown = with_room(middles, np.asarray(sizes, np.intp), room)
    middles, names = middles[shown], sizes.index[shown]
    axes.set_xticks(middles, map(plain, names), fontsize=size, rotation=90)
    if len(modules) <= _MOST_LABELS:
        if any(labels.values()):
            axes.set_xticklabels(list(map(in_lines, module_titles(names, labels))))
        axes.set_yticks(range(len(modules)), map(plain, modules.index), fontsize=7)
    else:
        hubs = map(plain, modules.index[(ends - sizes.to_numpy())[shown]])
        rows = zip(module_titles(names, labels), hubs, strict=True)
        axes.set_yticks(middles, [f"{title} ({hub})" for title, hub in rows], fontsize=size)
    axes.spines[:].set_visible(True)
    axes.tick_params(length=0)
