"""Modules from either source, as one table with a row for each gene of each module."""

from typing import TypeAlias

import pandas as pd

from gradspca.results._modules import Modules

AnyModules: TypeAlias = Modules | pd.DataFrame


def as_members(modules: object, *columns: str) -> pd.DataFrame:
    """The table, with `module` and these further columns. Only that of a `Modules` can be empty."""
    if isinstance(modules, Modules):
        members = modules.members
        background = modules.weights.index[modules.fitted].tolist()
        members.attrs = {"background": background, "layer": modules.layer}
        return members
    needed = ["module", *columns]
    if not isinstance(modules, pd.DataFrame) or not set(needed) <= set(modules):
        raise TypeError(
            f"modules must be a table with a row for each gene and the columns {needed}, but it is "
            f"a {type(modules).__name__} without them. Pass the result of discover_modules or "
            "find_modules."
        )
    if modules.empty:
        raise TypeError(
            "modules is a table without rows. Pass one with a row for each gene, or the result of "
            "discover_modules itself."
        )
    return modules
