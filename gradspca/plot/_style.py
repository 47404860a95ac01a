"""What all figures share."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gradspca._types import Floats, Indices
from gradspca.results._names import titles

# Okabe and Ito's colours, which stay distinct under colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442"]
BLUE, ORANGE, GREY = COLOURS[0], COLOURS[1], "#999999"
_LONGEST_LABEL, _PANEL_LINE = 40, 22


def panels(
    count: int = 1, size: tuple[float, float] = (5, 3.6), across: int = 5, **options: Any
) -> tuple[Figure, list[Axes]]:
    """A figure of so many panels of this size in inches, at most `across` in a row."""
    rows, columns = -(-count // across), min(count, across)
    figure, grid = plt.subplots(
        rows,
        columns,
        figsize=(size[0] * columns, size[1] * rows),
        layout="constrained",
        squeeze=False,
        **options,
    )
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
    for axes in grid.flat[count:]:
        axes.remove()
    return figure, list(grid.flat[:count])


def plain(text: object) -> str:
    """A user's name for something, which must not be read as a formula."""
    return str(text).replace("$", r"\$")


def shortened(text: object, most: int) -> str:
    """With at most so many characters."""
    return str(text) if len(str(text)) <= most else f"{str(text)[: most - 1]}…"


def module_titles(names: Iterable[Any], labels: Mapping[str, str]) -> list[str]:
    """Such as "M4 Oligodendrocytes", cut to a length that leaves room for the figure."""
    short = {name: shortened(label, _LONGEST_LABEL) for name, label in labels.items()}
    return [plain(title) for title in titles(names, short)]


def in_lines(title: str) -> str:
    """So that it fits above a narrow panel."""
    return textwrap.fill(title, _PANEL_LINE)


def with_room(middles: Floats, sizes: Indices, room: float) -> list[int]:
    """The bands of an axis to name: from the largest down, each that is clear of those before."""
    named: list[int] = []
    for band in np.argsort(-sizes, kind="stable").tolist():
        if np.all(np.abs(middles[named] - middles[band]) >= room):
            named.append(band)
    return sorted(named)


def percent(share: float) -> str:
    """With two digits or more, so that a small share is not shown as 0%."""
    return f"{100 * share:.1f}%" if share >= 0.01 else f"{100 * share:.2g}%"
