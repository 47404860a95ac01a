"""Module scores by group."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gradspca._arguments import check_result
from gradspca.data._samples import group_rows, sample_labels
from gradspca.plot._choice import MOST_PANELS, chosen, note_the_rest, require_some
from gradspca.plot._style import COLOURS, panels, plain
from gradspca.results._modules import Modules

_MOST_DOTS = 200_000  # In a figure; more take long to draw and only hide the boxes.


def plot_module_scores(
    scores: pd.DataFrame | Modules, groups: Any, *, select: Any = None
) -> Figure:
    """Each module's scores by group, as boxes with the samples over them.

    The boxes are of all samples. Above 200,000 dots in the figure, large groups show only some.

    Args:
        scores: The result of `discover_modules` or of `module_scores`.
        groups: A label for each sample.
        select: The modules to draw, by name or counted from 1. By default they are the first 20
            of a `Modules`, or all columns of a table.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells)
        >>> gradspca.plot_module_scores(modules, cells.obs["hours"]).savefig("scores.png")
    """
    require_some(scores)
    most = None
    if isinstance(scores, Modules):
        scores, most = scores.scores, MOST_PANELS
    check_result(scores, pd.DataFrame, "discover_modules or module_scores")
    if scores.columns.empty:
        raise ValueError("There are no modules to draw, as scores has no columns.")
    shown = scores.iloc[:, chosen(select, scores.columns, most)]
    parts = group_rows(sample_labels(None, scores.index, groups, "groups"))
    figure, all_axes = panels(shown.shape[1], (1.2 + 0.45 * len(parts), 3.4))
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
        axes.set_title(plain(name))
    all_axes[0].set_ylabel("Score")
    note_the_rest(figure, select, shown.shape[1], scores.shape[1])
    return figure
