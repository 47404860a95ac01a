"""The heat map of modules by traits."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gradspca.plot._choice import chosen
from gradspca.plot._style import panels, plain
from gradspca.statistics._significance import LEVEL
from gradspca.statistics.traits._cohort_effects import combined_rows

_CELL = (0.75, 0.24)  # Inches.
_DARK = 0.6  # A larger correlation is written in white.


def plot_traits(result: pd.DataFrame, *, select: Any = None) -> Figure:
    """Modules by traits, coloured by the correlation `r`. A star marks a q of at most 0.05.

    Args:
        result: That of `model_traits`, which has a column for each contrast, or of
            `associate_traits`, whose `r` for groups has no sign. Of several cohorts, the combined
            effects are drawn.
        select: The modules to draw, by name or counted from 1. By default all.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> effects = gradspca.model_traits(gradspca.discover_modules(cells), cells.obs)
        >>> gradspca.plot_traits(effects).savefig("traits.png")
    """
    r, q = trait_grids(result)
    r, q = (grid.iloc[chosen(select, r.index)] for grid in (r, q))
    headings = [plain(textwrap.fill(name, 34, max_lines=3, placeholder="…")) for name in r.columns]
    longest = max(len(line) for heading in headings for line in heading.splitlines() or [""])
    size = (_CELL[0] * r.shape[1] + 2 + 0.04 * longest, _CELL[1] * len(r) + 1.1 + 0.05 * longest)
    figure, (axes,) = panels(size=size)
    image = axes.pcolormesh(r.to_numpy(), cmap="RdBu_r", vmin=-1, vmax=1, ec="white", lw=0.5)
    for (row, column), value in np.ndenumerate(r.to_numpy()):
        text = (
            "" if np.isnan(value) else f"{value:.2f}{'*' * int(q.to_numpy()[row, column] <= LEVEL)}"
        )
        colour = "white" if abs(value) > _DARK else "black"
        axes.text(column + 0.5, row + 0.5, text, c=colour, size=8, ha="center", va="center")
    axes.set_xticks(
        np.arange(r.shape[1]) + 0.5, headings, rotation=45, ha="right", rotation_mode="anchor"
    )
    axes.set_yticks(np.arange(len(r)) + 0.5, map(plain, r.index))
    axes.invert_yaxis()
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)
    axes.set_title(f"* q ≤ {LEVEL}", size=8, loc="left")
    label = "Partial correlation" if "estimate" in result else "Correlation"
    figure.colorbar(image, label=label, shrink=min(8 / len(r), 1), anchor=(0, 1), aspect=12)
    return figure


def trait_grids(result: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`r` and `q`, as modules by contrasts."""
    if not isinstance(result, pd.DataFrame) or not {"module", "trait", "r", "q"} <= set(result):
        raise TypeError(
            f"Expected the result of model_traits or associate_traits, but got a "
            f"{type(result).__name__} without the columns module, trait, r and q."
        )
    if result.empty:
        raise ValueError("There is nothing to draw, as the table has no rows.")
    result = combined_rows(result)
    cells = result.assign(module=result["module"].astype(str), contrast=contrast_names(result))
    if cells.duplicated(["module", "contrast"]).any():
        raise ValueError("The table has two rows for one module and trait. Draw one at a time.")
    # As text, M10 would come before M2.
    modules = sorted(
        set(cells["module"]), key=lambda name: (name.rstrip("0123456789"), len(name), name)
    )
    grids = cells.pivot(index="module", columns="contrast", values=["r", "q"]).astype(float)
    return pd.DataFrame(grids["r"]).loc[modules], pd.DataFrame(grids["q"]).loc[modules]


def contrast_names(result: pd.DataFrame) -> list[str]:
    """Such as "age" or "disease: bipolar vs normal", for each row."""
    rows = result.reindex(columns=["trait", "level", "reference"]).to_numpy()
    return [f"{x}" if pd.isna(level) else f"{x}: {level} vs {base}" for x, level, base in rows]
