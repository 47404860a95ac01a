"""The report's figures. Their text stays text, so the browser's fonts show any script."""

import re
import warnings
from collections.abc import Callable
from io import StringIO
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gradspca._types import Indices
from gradspca.data._samples import group_rows
from gradspca.plot._cohorts import plot_cohorts, plot_forest
from gradspca.plot._module_tree import plot_module_tree
from gradspca.plot._overview import is_gradient, plot_modules
from gradspca.plot._style import COLOURS
from gradspca.plot._trait_heatmap import plot_traits
from gradspca.reporting._contents import Contents
from gradspca.results._names import with_score_labels

_MOST_GROUPS = 30
_IN_A_TREE = range(3, 201)  # Modules. More cannot be read on a page.
_MOST_DOTS = 300  # In the plot of one module. Its boxes are of all samples.
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "gradspca", "text.usetex": False}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def overview_figure(contents: Contents) -> str | None:
    """As SVG, for the result of `discover_modules`."""
    result = contents.result
    return _svg(lambda: plot_modules(result, contents.groups)) if result else None


def tree_figure(contents: Contents) -> str | None:
    """As SVG, if there are scores of enough modules to relate."""
    modules = contents.result or contents.scores
    if modules is None or len(contents.names) not in _IN_A_TREE:
        return None
    if isinstance(modules, pd.DataFrame):
        modules = with_score_labels(modules.copy(deep=False), contents.labels)
    return _svg(lambda: plot_module_tree(modules))


def cohort_figure(contents: Contents) -> str | None:
    """As SVG, for modules of several cohorts."""
    result = contents.result
    return _svg(lambda: plot_cohorts(result)) if result and result.cohorts else None


def forest_figure(contents: Contents) -> str | None:
    """As SVG, if a trait's effect was estimated in several cohorts."""
    effects = contents.effects
    if effects is None or "cohort" not in effects or effects["i2"].isna().all():
        return None
    return _svg(lambda: plot_forest(effects))


def trait_figure(contents: Contents) -> str | None:
    """As SVG, if any trait was tested."""
    traits = contents.traits
    return None if traits is None or traits.empty else _svg(lambda: plot_traits(traits))


def score_groups(samples: pd.Index, labels: pd.Series | None) -> dict[str, Indices]:
    """The rows of a plot of scores: the largest groups, or the quarters of a number."""
    if labels is None or labels.isna().all():
        return {"All samples": np.arange(len(samples))}
    if is_gradient(labels):
        labels = pd.Series(pd.qcut(labels.astype(float), 4, duplicates="drop"))
    groups = group_rows(labels)
    largest = sorted(groups, key=lambda name: -len(groups[name]))[:_MOST_GROUPS]
    return {str(name): rows for name, rows in groups.items() if name in largest}


def score_plot(scores: pd.Series, groups: dict[str, Indices]) -> dict[str, Any]:
    """Boxes and dots, with scores as percentages of the axis. The page draws them."""
    values, rng = scores.to_numpy(float), np.random.default_rng(0)
    is_scored = ~np.isnan(values)
    groups = {name: own[is_scored[own]] for name, own in groups.items() if is_scored[own].any()}
    low, high = np.quantile(values[is_scored], [0, 1]) if groups else (0, 0)
    width = high - low or 1.0
    places, rows = (100 * (values - low) / width).round(1), []
    for number, (name, own) in enumerate(groups.items()):
        dotted = rng.permutation(own)[: max(_MOST_DOTS // len(groups), 1)]
        # By score, so that the order of the dots does not tell whose they are.
        dotted = own if len(values) <= _MOST_DOTS else dotted
        dotted = dotted[np.argsort(values[dotted])]
        heights = rng.uniform(25, 75, len(dotted)).round()
        rows.append(
            {
                "name": name,
                "size": len(own),
                "colour": COLOURS[number % (len(COLOURS) - 2)],
                "quartiles": np.quantile(places[own], [0.25, 0.5, 0.75]).round(1).tolist(),
                "dots": list(
                    zip(places[dotted], heights, scores.index[dotted], values[dotted], strict=True)
                ),
            }
        )
    return {"rows": rows, "low": low, "high": low + width}


def _svg(draw: Callable[[], Figure]) -> str:
    text = StringIO()
    with plt.ioff(), plt.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = draw()
        figure.savefig(text, format="svg", metadata={"Date": None}, dpi=150)
        plt.close(figure)
    return _NOT_IN_XML.sub("\ufffd", text.getvalue())
