"""Which modules or components a figure shows."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from gradspca._messages import term
from gradspca.results._modules import Modules
from gradspca.results._selection import positions_of

MOST_PANELS = 20


def require_some(modules: object) -> None:
    """Refuse a `Modules` that is empty."""
    if isinstance(modules, Modules) and not len(modules):
        raise ValueError(f"There are no modules to draw: {modules.stopped}.")


def chosen(
    select: Any, names: pd.Index, most: int | None = None, labels: Mapping[str, str] | None = None
) -> list[int]:
    """The positions of those selected, or by default of the first `most`."""
    if select is None:
        return list(range(len(names)))[:most]
    if not (positions := positions_of(select, names, "select", labels)):
        raise ValueError(f"{term('select')} is empty. Name at least one, or leave it out.")
    return list(dict.fromkeys(positions))


def note_the_rest(figure: Figure, select: Any, shown: int, count: int) -> None:
    """Say so if modules were left out unasked."""
    if select is None and shown < count:
        figure.suptitle(f"The first {shown} of {count} modules. Choose others with select.")
