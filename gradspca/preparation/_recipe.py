"""The settings of `prepare_counts`, checked and with each recipe's defaults filled in."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

from gradspca._arguments import (
    check_choice,
    check_non_negative,
    check_number,
    check_positive,
    check_whole,
)
from gradspca._messages import setting, term
from gradspca._options import each_checked, option

# docs/performance.md has the measurements behind the filter for single cells.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "bulk": {"min_cpm": 1.0, "min_share": 0.5, "prior_count": 2.0},
    "umi": {"min_cells": 20, "min_share": 0.02, "target_sum": None},
}


def _check_share(name: str, value: object) -> float:
    return check_number(name, value, "a number from 0 to 1", lambda x: 0 <= x <= 1)


@dataclass(frozen=True)
class Recipe:
    """A setting that belongs to the other recipe has a value that does nothing.

    Attributes:
        keeps_groups: Whether a gene of bulk samples also stays if a few clearly express it.
    """

    name: str
    normalisation: str | None
    min_share: float = option(0.0, _check_share)
    min_cpm: float = option(0.0, check_non_negative)
    prior_count: float = option(1.0, check_positive)
    min_cells: int = option(0, partial(check_whole, least=0))
    target_sum: float | None = option(None, check_positive)
    keeps_groups: bool = False

    @property
    def is_umi(self) -> bool:
        """Whether zeros stay zeros."""
        return self.name == "umi"

    def own_settings(self) -> dict[str, Any]:
        """Those that act."""
        return {name: getattr(self, name) for name in _DEFAULTS[self.name]}

    def fewest_cells(self, n_cells: int) -> int:
        """In how many cells the recipe for UMI counts must see a gene."""
        return max(self.min_cells, math.ceil(round(self.min_share * n_cells, 6)))


def check_recipe(
    recipe: str | None, normalisation: str | None, are_cells: bool, **given: Any
) -> Recipe:
    """None stands for a setting's default. The recipe's is that of the data."""
    given = {name: x for name, x in given.items() if x is not None}
    if recipe is None:
        recipe = "umi" if are_cells and set(given) <= set(_DEFAULTS["umi"]) else "bulk"
    defaults = _DEFAULTS[check_choice("recipe", recipe, _DEFAULTS)]
    if normalisation is not None:
        # edgeR's users write "TMM".
        spelled = normalisation.lower() if isinstance(normalisation, str) else normalisation
        normalisation = check_choice("normalisation", spelled, ["tmm", "total"])
    if misplaced := [name for name in given if name not in defaults]:
        raise ValueError(
            f"{term(misplaced[0])} does not apply to {setting('recipe', recipe)}, which takes "
            f"{', '.join(map(term, defaults))}. Leave it out, or change {term('recipe')}."
        )
    keeps_groups = recipe == "bulk" and "min_share" not in given
    return each_checked(
        Recipe(recipe, normalisation, **defaults | given, keeps_groups=keeps_groups)
    )
