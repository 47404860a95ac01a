"""How modules relate: a tree and a heat map of the correlations of their scores."""

from itertools import groupby
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle

from gradspca._messages import listed, term
from gradspca._types import Floats
from gradspca.plot._choice import chosen, require_some
from gradspca.plot._style import GREY, plain, shortened
from gradspca.plot._trait_heatmap import DARK, LONGEST_TITLE, effect_grids
from gradspca.plot._tree import branch_lines, tree_of
from gradspca.results._module_table import RELATED, relations
from gradspca.results._modules import Modules
from gradspca.results._names import labels_of, titles
from gradspca.statistics._significance import LEVEL
from gradspca.statistics.traits._model_traits import model_traits
from gradspca.statistics.traits._trait_study import scores_of

_SIDE, _CELLS, _TREE, _GAP = 5.0, (0.115, 0.45), 1.1, 0.1  # Inches.
_NARROWEST_TRAIT = 0.14
_BOX_TYPES = {"family": str, "first": int, "count": int}
_WRITTEN = 0.38  # A cell of this width has room for a number.
_LETTER = 0.0085  # Inches for each point of the font.
_FAMILY_NAME: dict[str, Any] = {
    "ha": "right",
    "va": "bottom",
    "weight": "bold",
    "bbox": {"fc": "white", "alpha": 0.7, "lw": 0, "pad": 0.5},
}


def plot_module_tree(
    modules: Any, traits: Any = None, *, data: Any = None, samples: Any = None, select: Any = None
) -> Figure:
    """How the modules relate: a tree, and a heat map of the correlations between their scores.

    This is WGCNA's eigengene network. Modules that join to the right of the dashed line correlate
    at 0.7 or more on average. They are a family, and have a box around them. Traits get columns of
    their own, in which a star marks a q of at most 0.05. They do not change the tree.

    In other `data` than that of the search, the modules may fall into other families. A box then
    has a name only if it holds the same modules as that family of `modules.table`.

    Args:
        modules: The result of `discover_modules` or of `module_scores`. With `data`, any modules.
        traits: The result of `model_traits`, or any traits that it takes.
        data: What to score the modules in. Its sample table has the traits that are named.
        samples: A sample sheet with those traits, or its path.
        select: The modules to draw, by name or label, or counted from 1. By default all.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells)
        >>> gradspca.plot_module_tree(modules, cells.obs[["hours"]]).savefig("tree.png")
    """
    parts = module_tree(modules, traits, data, samples, select)
    n, contrasts = len(parts["titles"]), parts["contrasts"]
    cell = float(np.clip(_SIDE / n, *_CELLS))
    font = float(np.clip(55 * cell, 6.5, 8))
    column = max(min(cell, _SIDE / max(len(contrasts), 1)), _NARROWEST_TRAIT)
    # Sizes are fixed in inches, so that cells are square however long the names are.
    left, side, strip = 0.2 + _TREE, n * cell, len(contrasts) * column + _GAP * bool(contrasts)
    beside = _LETTER * font * max(map(len, parts["titles"])) + 0.3
    below = 0.95 + max(_LETTER * font * max(map(len, [*parts["names"], *contrasts])), 0.3)
    size = np.array([max(left + side + strip + beside, 5.2), below + side + 0.3])
    figure = plt.figure(figsize=tuple(size))

    def add(*inches: float) -> Axes:
        axes = figure.add_axes(tuple(np.divide(inches, np.tile(size, 2))))
        axes.tick_params(length=0, labelsize=font)
        axes.spines[:].set_visible(False)
        return axes

    last = add(left, below, side, side)
    image = _draw_grid(last, parts["correlations"], parts["names"], None, cell)
    for family, first, count in parts["families"].itertuples(index=False):
        last.add_patch(Rectangle((first - 0.5,) * 2, count, count, fill=False, clip_on=False))
        last.text(first + count - 0.5, first - 0.5, plain(family), size=font, **_FAMILY_NAME)
    if contrasts:
        last = add(left + side + _GAP, below, strip - _GAP, side)
        _draw_grid(last, parts["r"], contrasts, parts["q"], min(cell, column))
    last.yaxis.tick_right()
    last.set_yticks(range(n), map(plain, parts["titles"]))
    _draw_tree(add(0.2, below, _TREE - 0.04, side), parts["branches"], n)
    bar = figure.colorbar(image, add(0.3, 0.5, 1.5, 0.1), orientation="horizontal")
    bar.set_label("Correlation", size=8)
    figure.text(2.05 / size[0], 0.55 / size[1], parts["note"], size=8, va="center")
    return figure


def module_tree(modules: Any, traits: Any, data: Any, samples: Any, select: Any) -> dict[str, Any]:
    """All that the figure shows, in the order of the tree's leaves."""
    require_some(modules)
    scores = scores_of(modules, data)
    if scores.columns.empty:
        raise ValueError("There are no modules to draw, as the scores have no columns.")
    names, labels = scores.columns.map(str), labels_of(scores)
    families = np.array(relations(scores.set_axis(names, axis=1))["family"], object)
    captions = dict(zip(families, families, strict=True))
    if isinstance(modules, Modules) and modules.table["family"].notna().all():
        known = modules.table["family"].to_numpy()
        families = known if scores.equals(modules.scores) else families
        # In other samples, a family keeps its name only if it has the same modules.
        captions = {
            own: name
            for own, name in set(zip(families, known, strict=True))
            if np.array_equal(families == own, known == name)
        }
    shown = np.array(chosen(select, names, labels=labels))
    correlations = scores.iloc[:, shown].corr().to_numpy()
    order, branches = tree_of(1 - np.nan_to_num(correlations).clip(max=1))
    shown = shown[order]
    r = q = pd.DataFrame(index=names)
    if traits is not None:
        is_tested = isinstance(traits, pd.DataFrame) and {"module", "trait"} <= set(traits)
        effects = traits if is_tested else model_traits(scores, traits, data=data, samples=samples)
        r, q = effect_grids(effects)
        if not r.index.isin(names).any():
            raise ValueError(
                f"{term('traits')} is about the modules {listed(list(r.index))}, and these are "
                f"{listed(list(names))}. Pass the result of model_traits for these modules."
            )
    boxes = _boxes(families[shown], captions)
    notes = [f"Boxes: families, with a mean r of at least {RELATED}"] if len(boxes) else []
    return {
        "names": [shortened(name, LONGEST_TITLE) for name in names[shown]],
        "titles": [shortened(title, LONGEST_TITLE) for title in titles(names[shown], labels)],
        "correlations": correlations[np.ix_(order, order)],
        "branches": branches,
        "families": boxes,
        "contrasts": [shortened(name, LONGEST_TITLE) for name in r],
        "r": r.reindex(names[shown]).to_numpy(float),
        "q": q.reindex(names[shown]).to_numpy(float),
        "related": RELATED,
        "note": "\n".join(notes + [f"* q at most {LEVEL}"] * (traits is not None)),
    }


def _boxes(families: Any, captions: dict[str, str]) -> pd.DataFrame:
    """The runs of each family that has several modules here. A selection may split one."""
    rows, first = [], 0
    for family, run in groupby(families):
        count = len(list(run))
        if np.count_nonzero(families == family) > 1:
            rows.append((captions.get(family, ""), first, count))
        first += count
    return pd.DataFrame(rows, columns=list(_BOX_TYPES)).astype(_BOX_TYPES)


def _draw_grid(axes: Axes, r: Floats, names: list[str], q: Floats | None, cell: float) -> AxesImage:
    image = axes.imshow(r, "RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    for (row, column), value in np.ndenumerate(r):
        number = f"{value:z.2f}" if cell >= _WRITTEN and not np.isnan(value) else ""
        star = "*" if q is not None and q[row, column] <= LEVEL else ""
        if number or star:
            colour = "white" if abs(value) > DARK else "black"
            where = "center" if number else "center_baseline"
            axes.text(column, row, number + star, c=colour, size=7, ha="center", va=where)
    axes.set_xticks(range(len(names)), map(plain, names), rotation=90)
    axes.set_yticks([])
    return image


def _draw_tree(axes: Axes, branches: pd.DataFrame, n: int) -> None:
    axes.add_collection(branch_lines(branches, is_upright=False))
    axes.axvline(1 - RELATED, color=GREY, linestyle="--", linewidth=0.8, zorder=0)
    highest = max(np.max(branches["to_height"].to_numpy(), initial=0), 1)
    ticks = [height for height in (1 - RELATED, 1, 1.5) if height <= 1.05 * highest]
    axes.set_xticks(ticks, [f"{1 - height:g}" for height in ticks])
    axes.set(xlim=(1.05 * highest, 0), ylim=(n - 0.5, -0.5), yticks=[])
    axes.set_xlabel("Mean r", size=8)
    axes.spines["bottom"].set_visible(True)
    axes.tick_params("x", length=2)
