"""What was done to a study's samples, which goes with prepared data and into every result.

It travels as one JSON text. pandas copies and compares `attrs` in every operation, which costs
nothing for text, and `.h5ad`, our archives and R all hold text without knowing its parts.
"""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from gradspca._types import Floats, Indices
from gradspca.data._scale import Scale
from gradspca.data._table import has_names

_TABLES = ("covariates", "variables", "blocks", "cohorts", "sheet")


@dataclass(frozen=True, eq=False)
class StudyRecord:
    """The tables have a row for each of the `samples`, or no columns.

    Attributes:
        preparation: The settings of `prepare_counts`, if it was used.
        scale: How the values relate to counts, if that is known.
        of_cells: Whether the samples are single cells.
        depths: The samples' library sizes.
        removed: The names of the covariates that were taken out, known also without their values.
        covariates: Their values.
        formula: What made those of a search, if some are derived.
        variables: The columns that it read.
        blocks: One column that numbers the donors.
        cohorts: One column that names the cohorts, if each was standardised on its own. A
            covariate is then missing in the cohorts that it does not apply to.
        sheet: The sample sheet of prepared data that has no table of its own. No result keeps it.
    """

    preparation: dict[str, Any] = field(default_factory=dict)
    scale: Scale | None = None
    of_cells: bool = False
    samples: pd.Index = field(default_factory=lambda: pd.Index([]))
    depths: Floats | None = None
    removed: list[str] = field(default_factory=list)
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)
    formula: str = ""
    variables: pd.DataFrame = field(default_factory=pd.DataFrame)
    blocks: pd.DataFrame = field(default_factory=pd.DataFrame)
    cohorts: pd.DataFrame = field(default_factory=pd.DataFrame)
    sheet: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def is_by_sample(self) -> bool:
        """Whether it says anything of single samples."""
        return self.depths is not None or any(getattr(self, name).shape[1] for name in _TABLES)

    @property
    def cohort_labels(self) -> pd.Series | None:
        """Each sample's cohort, if there are any."""
        return self.cohorts.iloc[:, 0] if self.cohorts.shape[1] else None

    def of_samples(self, samples: pd.Index) -> "StudyRecord":
        """For these samples, found by name, or by position if all were renamed in place.

        If they are other samples, only what holds for the whole study is left.
        """
        rows = find_rows(self.samples, samples) if self.is_by_sample else None
        if rows is None:
            tables: dict[str, Any] = {name: pd.DataFrame(index=samples) for name in _TABLES}
            return replace(self, samples=samples, depths=None, **tables)
        return self.of_rows(rows, samples)

    def of_rows(self, rows: Indices, samples: pd.Index | None = None) -> "StudyRecord":
        """For some of its samples, perhaps under other names."""
        samples = self.samples[rows] if samples is None else samples
        tables: dict[str, Any] = {name: pd.DataFrame(index=samples) for name in _TABLES}
        for name in (name for name in _TABLES if getattr(self, name).shape[1]):
            tables[name] = getattr(self, name).iloc[rows].set_axis(samples)
        depths = None if self.depths is None else self.depths[rows]
        return replace(self, samples=samples, depths=depths, **tables)

    def with_covariates(self, frame: pd.DataFrame) -> "StudyRecord":
        """After these were removed too."""
        frame = frame.rename(columns=str)
        earlier = self.covariates.drop(columns=frame.columns, errors="ignore")
        return replace(
            self,
            removed=list(dict.fromkeys([*self.removed, *frame])),
            covariates=join_columns(self.samples, earlier, frame),
        )

    def to_text(self) -> str:
        """As docs/formats.md specifies, or "" if there is nothing to say."""
        parts: dict[str, Any] = {
            "preparation": self.preparation,
            "scale": self.scale and asdict(self.scale),
            "of_cells": self.of_cells,
            "samples": self.is_by_sample and self.samples.map(str).tolist(),
            "depths": self.depths is not None and self.depths.tolist(),
            "removed": self.removed,
            "formula": self.formula,
        }
        for name in _TABLES:
            parts[name] = {str(x): _encoded(column) for x, column in getattr(self, name).items()}
        stated = {name: part for name, part in parts.items() if part}
        return json.dumps(stated, separators=(",", ":")) if stated else ""


def find_rows(known: pd.Index, samples: pd.Index) -> Indices | None:
    """Where all of these samples stand among the known ones, or None."""
    if not has_names(samples) and len(samples) != len(known):
        return None  # Positions among other samples.
    known, names = known.map(str), samples.map(str)
    if known.equals(names):
        return np.arange(len(names))
    if known.is_unique and (rows := known.get_indexer(names)).min(initial=0) >= 0:
        return np.asarray(rows)
    is_renamed = len(known) == len(names) and not names.isin(known).any()
    return np.arange(len(names)) if is_renamed else None


@lru_cache(maxsize=2)
def read_record(text: str) -> StudyRecord:
    """The inverse of `to_text`. Parts that a later release may add are passed over."""
    parts = json.loads(text) if text else {}
    tables: dict[str, Any] = {
        name: pd.DataFrame({x: _decoded(column) for x, column in parts.get(name, {}).items()})
        for name in _TABLES
    }
    return StudyRecord(
        preparation=parts.get("preparation", {}),
        scale=Scale(**parts["scale"]) if "scale" in parts else None,
        of_cells=parts.get("of_cells", False),
        samples=pd.Index(parts.get("samples", []), dtype=object),
        depths=np.array(parts["depths"], float) if "depths" in parts else None,
        removed=parts.get("removed", []),
        formula=parts.get("formula", ""),
        **tables,
    )


def join_columns(samples: pd.Index, *frames: pd.DataFrame) -> pd.DataFrame:
    """Tables whose rows are in one order, also if the samples' names repeat."""
    parts = [frame.reset_index(drop=True) for frame in frames if frame.shape[1]]
    return pd.concat(parts, axis=1).set_axis(samples) if parts else pd.DataFrame(index=samples)


def _encoded(column: pd.Series) -> dict[str, Any]:
    if column.dtype.kind in "mM":
        is_date = column.dtype.kind == "M"
        spans = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC") if is_date else column
        return {"dates" if is_date else "seconds": spans.dt.total_seconds().tolist()}
    if column.dtype.kind in "iuf":
        return {"numbers": column.to_numpy(float, na_value=np.nan).tolist()}
    groups = pd.Categorical(column).remove_unused_categories()
    levels = [x if isinstance(x, int | float) else str(x) for x in groups.categories.tolist()]
    return {"levels": levels, "codes": groups.codes.tolist(), "ordered": bool(groups.ordered)}


def _decoded(column: dict[str, Any]) -> Any:
    if "dates" in column:
        return pd.to_datetime(column["dates"], unit="s")
    if "seconds" in column:
        return pd.to_timedelta(column["seconds"], unit="s")
    if "numbers" in column:
        return np.array(column["numbers"], float)
    return pd.Categorical.from_codes(column["codes"], column["levels"], column["ordered"])
