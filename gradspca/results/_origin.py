"""What a table of modules remembers, in its `attrs`, of how they were found."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gradspca._options import Options
from gradspca._types import Mask
from gradspca.data._study_record import StudyRecord, read_record
from gradspca.results._storage import decode_labels, encode_labels

# A join or a file drops `attrs`. Nothing in the data would show that a robust correlation went with
# them, so it has a column as well.
FOUND_WITH = "found_with"
_PLAIN = ("method", "settings", "correlation", "missing", "covariates", "warnings", "study")


@dataclass(frozen=True, kw_only=True)
class Origin:
    """The defaults stand for a user's own gene lists.

    Attributes:
        method: "discover_modules" or "fit", which had these `settings`.
        covariates: The names of those that it removed.
        study: The text of the `StudyRecord`.
        background: The genes that could have been members.
        genes: All genes of the data, of which some were `fitted`.
        positions: Where each module's members stand among those, by rank. Names may repeat.
        marker: One score of each sample, by which the samples can be known again.
        symbols: Those that are known, by the text of the gene's id.
    """

    method: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    correlation: str = Options.correlation
    missing: str = Options.missing
    covariates: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    study: str = ""
    layer: str | None = None
    background: list[Any] | None = None
    genes: pd.Index | None = None
    fitted: Mask | None = None
    positions: dict[str, list[int]] = field(default_factory=dict)
    marker: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))
    symbols: dict[str, str] = field(default_factory=dict)

    @cached_property
    def record(self) -> StudyRecord:
        """The `study`, read once, since it has an entry for every cell."""
        return read_record(self.study)


class _GeneNames(list[Any]):
    """A list for `attrs`, which pandas copies in every operation. Names need no deep copy."""

    def __deepcopy__(self, memo: Any) -> "_GeneNames":
        return _GeneNames(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled table must open without this package."""
        return list, (list(self),)


def with_origin(
    members: pd.DataFrame, result: Any, genes: pd.Index, method: str, settings: dict[str, Any]
) -> pd.DataFrame:
    """Name the rows of a table that is indexed by the genes' positions, and fill its `attrs`."""
    # The first modules may follow a design that another cohort shares, and the last seldom does.
    marking = slice(1) if method == "fit" else slice(-1, None)
    scores = pd.DataFrame() if result.scores is None else result.scores.iloc[:, marking]
    positions = members.groupby("module", observed=True).groups
    trace = {
        "genes": encode_labels(genes),
        "fitted": np.flatnonzero(result.fitted).tolist(),
        "positions": {name: rows.tolist() for name, rows in positions.items()},
        "samples": scores.index.map(str).tolist() if scores.size else [],
        "marker": scores.to_numpy().ravel().round(3).tolist(),
    }
    names = genes[members.index.to_numpy()]
    # A RangeIndex is the mark of a table that has lost its genes.
    is_range = isinstance(names, pd.RangeIndex)
    members = members.set_axis(pd.Index(names.to_numpy(), name=names.name) if is_range else names)
    if result.correlation != Options.correlation:
        members[FOUND_WITH] = result.correlation
    source = {
        "method": method,
        "settings": settings,
        "correlation": result.correlation,
        "missing": result.missing,
        "covariates": getattr(result, "covariates", []),
        "warnings": result.cautions.splitlines(),
        "study": result.study,
        # As text, since pandas copies `attrs` in every operation.
        "trace": json.dumps(trace, default=str),
    }
    background = _GeneNames(genes[result.fitted].tolist())
    members.attrs = {"background": background, "layer": result.layer, "source": source}
    return with_symbols_noted(members, getattr(result, "symbols", None))


def with_symbols_noted(members: pd.DataFrame, symbols: pd.Series | None) -> pd.DataFrame:
    """The same table, which remembers the symbols of the background too."""
    if symbols is not None:
        members.attrs["symbols"] = json.dumps({str(x): y for x, y in symbols.items() if y})
    return members


def origin_of(members: pd.DataFrame) -> Origin:
    """As far as the table remembers it."""
    attrs, known = members.attrs, dict[str, Any]()
    if "trace" in (source := attrs.get("source", {})):
        trace = json.loads(source["trace"])
        known = {name: source[name] for name in _PLAIN} | {
            "genes": (genes := decode_labels(trace["genes"])),
            "fitted": np.isin(np.arange(len(genes)), trace["fitted"]),
            "positions": trace["positions"],
            "marker": pd.Series(trace["marker"], trace["samples"], float),
        }
    known["symbols"] = json.loads(attrs.get("symbols", "{}"))
    return Origin(layer=attrs.get("layer"), background=attrs.get("background"), **known)


def settings_of_fit(
    values: dict[str, Any], n_components: int, is_scaled: bool, n_modules: Any
) -> dict[str, Any]:
    """What repeats a fit and its grouping, from its single values."""
    names = ["lam", "solver", "nonnegative", "deflate", "tighten", "tol", "check_input"]
    return {name: values[name] for name in names if name in values} | {
        "n_components": int(n_components),
        "scale": is_scaled,
        "n_modules": None if n_modules is None else int(n_modules),
        "gap": None if np.isnan(values["gap"]) else values["gap"],
    }


def settings_of_search(values: dict[str, Any]) -> dict[str, Any]:
    """The same for `discover_modules`. A saved result may lack some."""
    names = ("tol", "random_state", "check_input", "remove_depth", "min_cohorts")
    return {name: values.get(name) for name in names}
