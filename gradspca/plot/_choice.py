"""Which modules or components a figure shows."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gradspca._arguments import check_whole
from gradspca._messages import term
from gradspca.results._modules import Modules

MOST_PANELS = 20


def require_some(modules: object) -> None:
    """Refuse a `Modules` that is empty."""
    if isinstance(modules, Modules) and not len(modules):
        raise ValueError(f"There are no modules to draw: {modules.stopped}.")


def positions_of(wanted: Any, names: pd.Index, argument: str) -> list[int]:
    """Where some names, or numbers counted from 1, stand among these names."""
    known, positions = names.tolist(), []
    for one in np.ravel(np.asarray(wanted, object)):
        if isinstance(one, str):
            position = known.index(one) if one in known else len(known)
        else:
            position = check_whole(argument, one, 1) - 1
        if position >= len(known):
            raise ValueError(
                f"{term(argument)} must hold numbers from 1 to {len(known)}, or names such as "
                f"{known[0]!r}, but it holds {one!r}."
            )
        positions.append(position)
    if not positions:
        raise ValueError(f"{term(argument)} is empty. Name at least one, or leave it out.")
    return positions


def chosen(select: Any, names: pd.Index, most: int | None = None) -> list[int]:
    """The positions of those selected, or by default of the first `most`."""
    if select is None:
        return list(range(len(names)))[:most]
    return list(dict.fromkeys(positions_of(select, names, "select")))


def note_the_rest(figure: Figure, select: Any, shown: int, count: int) -> None:
    """Say so if modules were left out unasked."""
    if select is None and shown < count:
        figure.suptitle(f"The first {shown} of {count} modules. Choose others with select.")
