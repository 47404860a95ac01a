"""The heat map of modules by traits."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

from gradspca._arguments import check_flag
from gradspca.plot._choice import chosen
from gradspca.plot._style import panels, plain, shortened
from gradspca.plot._tree import tree_of
from gradspca.results._names import labels_of, titles
from gradspca.statistics._significance import LEVEL
from gradspca.statistics.traits._cohort_effects import combined_rows
from gradspca.statistics.traits._contrasts import contrast_names as contrast_names
from gradspca.statistics.traits._contrasts import contrasts_in_order

DARK = 0.6  # A larger correlation is written in white.
LONGEST_TITLE = 44
_CELL_WIDTHS, _CELL_HEIGHT = (0.48, 0.75), 0.24  # Inches.
_MOST_WIDE = 8  # More columns are narrow, and have their headings on one line.
_MOST_SHORT = 25  # More rows may not fit on a screen, so the headings stand on top too.


def plot_traits(result: pd.DataFrame, *, select: Any = None, cluster: bool = True) -> Figure:
    """A heat map of modules by traits, coloured by their correlation `r`.

    The traits stand in the order in which you gave them. A star marks a q of at most 0.05.

    Args:
        result: That of `model_traits`, which has a column for each contrast, or of
            `associate_traits`, whose `r` for groups has no sign. Of several cohorts, the combined
            effects are drawn.
        select: The modules to draw, by name or label, or counted from 1. By default all.
        cluster: Whether to put modules next to each other whose correlations with the traits are
            alike. If not, they keep their own order, or that of `select`.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> effects = gradspca.model_traits(gradspca.discover_modules(cells), cells.obs)
        >>> gradspca.plot_traits(effects).savefig("traits.png")
    """
    grids = trait_grids(result, select, cluster)
    r, q = grids["r"], grids["q"]
    is_wide = r.shape[1] <= _MOST_WIDE
    headings = [
        plain(textwrap.fill(x, 34, max_lines=3, placeholder="…") if is_wide else shortened(x, 60))
        for x in grids["contrasts"]
    ]
    longest = max(len(line) for heading in headings for line in heading.splitlines() or [""])
    beside = max(0.04 * longest, 0.062 * max(map(len, grids["titles"])))
    width = _CELL_WIDTHS[is_wide] * r.shape[1] + 1.8 + beside
    height = _CELL_HEIGHT * max(len(r), 4) + 1.1 + 0.05 * longest * (1 + grids["is_tall"])
    figure, (axes,) = panels(size=(width, height))
    image = axes.pcolormesh(r, cmap="RdBu_r", vmin=-1, vmax=1, ec="white", lw=0.5)
    for (row, column), value in np.ndenumerate(r):
        text = "" if np.isnan(value) else f"{value:.2f}{'*' * int(q[row, column] <= LEVEL)}"
        colour = "white" if abs(value) > DARK else "black"
        axes.text(column + 0.5, row + 0.5, text, c=colour, size=8, ha="center", va="center")
    middles = np.arange(r.shape[1]) + 0.5
    axes.set_xticks(middles, headings, rotation=45, ha="right", rotation_mode="anchor")
    if grids["is_tall"]:
        top = axes.secondary_xaxis("top")
        top.set_xticks(middles, headings, rotation=45, ha="left", rotation_mode="anchor")
        top.tick_params(length=0, labelsize=8)
        top.spines[:].set_visible(False)
    axes.set_yticks(np.arange(len(r)) + 0.5, map(plain, grids["titles"]))
    axes.invert_yaxis()
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)
    axes.set_title(f"* q ≤ {LEVEL}", size=8, loc="left")
    label = "Partial correlation" if "estimate" in result else "Correlation"
    figure.colorbar(image, label=label, shrink=min(8 / len(r), 1), anchor=(0, 1), aspect=12)
    return figure


def trait_grids(result: pd.DataFrame, select: Any, cluster: bool) -> dict[str, Any]:
    """`r` and `q` as they are drawn, with the `titles` of their rows and their `contrasts`."""
    r, q = effect_grids(result)
    labels = labels_of(result)
    rows = np.array(chosen(select, r.index, labels=labels))
    if check_flag("cluster", cluster):
        profiles = r.iloc[rows].fillna(0).to_numpy()
        order = tree_of(cdist(profiles, profiles)).order
        # Either way up is the same tree. Those that rise with the first trait come first.
        rows = rows[order if profiles[order[0], 0] >= profiles[order[-1], 0] else order[::-1]]
    return {
        "r": r.to_numpy()[rows],
        "q": q.to_numpy()[rows],
        "titles": [shortened(title, LONGEST_TITLE) for title in titles(r.index[rows], labels)],
        "contrasts": list(r),
        "is_tall": len(rows) > _MOST_SHORT,
    }


def effect_grids(result: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`r` and `q`, as modules by contrasts, both in the order given."""
    if not isinstance(result, pd.DataFrame) or not {"module", "trait", "r", "q"} <= set(result):
        raise TypeError(
            f"Expected the result of model_traits or associate_traits, but got a "
            f"{type(result).__name__} without the columns module, trait, r and q."
        )
    if (result := combined_rows(result)).empty:
        raise ValueError(
            "There is nothing to draw, as the table has no rows"
            + (" for the combined cohorts." if "cohort" in result else ".")
        )
    cells = result.assign(module=result["module"].astype(str), contrast=contrast_names(result))
    if cells.duplicated(["module", "contrast"]).any():
        raise ValueError("The table has two rows for one module and trait. Draw one at a time.")
    modules = modules_in_order(cells["module"], result)
    grids = cells.pivot(index="module", columns="contrast", values=["r", "q"]).astype(float)
    r, q = (pd.DataFrame(grids[x]).loc[modules, contrasts_in_order(result)] for x in "rq")
    return r, q


def modules_in_order(names: pd.Series, result: pd.DataFrame) -> list[str]:
    """As the result remembers them, or else by number, since as text M10 would come before M2."""
    known = {str(name): i for i, name in enumerate(np.ravel(result.attrs.get("modules", [])))}
    return sorted(
        set(names),
        key=lambda name: (known.get(name, len(known)), name.rstrip("0123456789"), len(name), name),
    )
