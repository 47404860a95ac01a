"""Keeping, reordering and labelling modules by hand."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import check_whole
from gradspca._messages import listed, term
from gradspca.results._module_table import about_members
from gradspca.results._names import MANUAL, NO_EVIDENCE, as_words, labels_of


def positions_of(
    wanted: Any, names: pd.Index, argument: str, labels: Mapping[str, str] | None = None
) -> list[int]:
    """Where some names, labels or numbers counted from 1 stand, or where a flag is true."""
    given = np.ravel(np.asarray(list(wanted) if isinstance(wanted, set) else wanted, object))
    if len(given) and all(isinstance(x, bool | np.bool_) for x in given):
        return _flagged(wanted, names, argument)
    known, positions = names.tolist(), list[int]()
    own = [(labels or {}).get(str(name), "") for name in known]
    for one in given:
        if not isinstance(one, str):
            found = list(range(len(known)))[check_whole(argument, one, 1) - 1 :][:1]
        elif one in known:
            found = [known.index(one)]
        else:
            found = [i for i, label in enumerate(own) if label == one != ""]
        if not found:
            some = listed([repr(label) for label in dict.fromkeys(own) if label])
            raise ValueError(
                f"{term(argument)} must hold numbers from 1 to {len(known)}, or names such as "
                f"{next(iter(known), 'M1')!r}, but it holds {one!r}."
                + f" The labels are {some}."
                * any(own)
            )
        positions += found
    return positions


def _flagged(flags: Any, names: pd.Index, argument: str) -> list[int]:
    if np.size(flags) != len(names):
        raise ValueError(
            f"{term(argument)} has {np.size(flags):,} true or false values for {len(names):,} "
            "modules. Give one for each, or pass their names."
        )
    # Tables of tests are sorted by p, and so in another order.
    if isinstance(flags, pd.Series) and not flags.index.equals(names):
        if set(flags.index) != set(names):
            raise ValueError(
                f"{term(argument)} has true or false values that are not named by module, so "
                "their order is unknown. Pass the modules' names instead."
            )
        flags = flags.loc[names]
    return np.flatnonzero(np.asarray(flags, bool)).tolist()


def selected_fields(modules: Any, positions: list[int]) -> dict[str, Any]:
    """The fields of a `Modules` that change when only these modules stay, in this order."""
    positions = list(dict.fromkeys(positions))
    if not positions:
        raise ValueError("That would leave no module. Keep at least one.")
    fields = {
        name: getattr(modules, name).iloc[:, positions]
        for name in ("weights", "kme", "scores", "cores")
    }
    table = modules.table.iloc[positions]
    # A module's share of the variance is what it adds to those before it.
    shares = about_members(fields["weights"], fields["kme"], modules.fitted)["variance_explained"]
    is_dropped = table["mirror"].isin(modules.table.index.difference(table.index))
    fields["table"] = table.assign(
        variance_explained=shares, mirror=table["mirror"].mask(is_dropped, "")
    )
    if (rows := modules.cohort_table) is not None:
        kept = rows.set_index("module").loc[table.index]
        fields["cohort_table"] = kept.reset_index()
    if len(table) < len(modules):
        fields["n_found"] = modules.n_found or len(modules)
    return fields


def relabelled_table(modules: Any, labels: Any) -> pd.DataFrame:
    """The table with these labels, for which there is no evidence to show."""
    if not isinstance(labels, Mapping | pd.Series):
        raise TypeError(
            f"labels must be {term('a mapping by module')}, not a {type(labels).__name__}."
        )
    table: pd.DataFrame = modules.table.copy()
    before = labels_of(table)
    if "label_source" not in table:
        table["label"] = modules.labels
        table["label_source"] = np.where(table["label"] == "", "", MANUAL)
    changes = {name: x for name, x in NO_EVIDENCE.items() if name in table}
    for wanted, label in labels.items():
        if not pd.api.types.is_scalar(label):
            raise TypeError(f"The label of {wanted!r} must be one text, but it is {label!r}.")
        names = table.index[positions_of([wanted], table.index, "labels", before)]
        for column, value in (changes | {"label_source": MANUAL}).items():
            table.loc[names, column] = value
        table.loc[names, "label"] = as_words([label])[0].strip()
    return table
