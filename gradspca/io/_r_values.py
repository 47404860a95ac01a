"""R's vectors, tables and matrices as NumPy's and pandas', whether live or read from a file."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

# R tells NA from NaN by these bits, which NumPy carries along.
NA_REAL = np.array(0x7FF80000000007A2, np.uint64).view(np.float64)
NA_INTEGER = np.iinfo(np.int32).min
_ATOMIC = ("logical", "integer", "double", "character")


class UnsupportedError(TypeError):
    """An R value that has no counterpart here."""


class RValue(ABC):
    """One R object, whose `kind` is its `typeof`."""

    kind: str

    @abstractmethod
    def values(self) -> Any:
        """A list of `RValue`, a list of text with None for NA, or an int32 or float64 array."""

    @abstractmethod
    def attribute(self, name: str) -> "RValue | None":
        """An attribute or slot, or None if it is absent or NULL."""

    def slot(self, *path: str) -> "RValue | None":
        """The attribute of an attribute, and so on."""
        found = self.attribute(path[0])
        return found.slot(*path[1:]) if found and path[1:] else found

    def plain(self, *path: str) -> Any:
        """The values of such an attribute, or None."""
        found = self.slot(*path)
        return found and found.values()

    def members(self, *path: str) -> dict[str, "RValue"]:
        """The members of such an attribute, or none."""
        found = self.slot(*path)
        return found.items() if found else {}

    @property
    def classes(self) -> list[str]:
        """The class, or else the type."""
        return list(self.plain("class") or [self.kind])

    def items(self) -> dict[str, "RValue"]:
        """The members of a list, with positions in place of blank or repeated names."""
        members, named = self.values(), dict[str, RValue]()
        names = self.plain("names") or [None] * len(members)
        for place, (name, member) in enumerate(zip(names, members, strict=True), 1):
            named[f"{name}.{place}" if name in named else name or str(place)] = member
        return named


def quiet_nans(values: Any) -> Any:
    """R's NA is a signalling NaN, on which NumPy's arithmetic warns. A product keeps it an NA."""
    with np.errstate(invalid="ignore"):
        return values * 1 if np.isnan(values).any() else values


def as_column(vector: RValue) -> Any:
    """A pandas array."""
    shape = vector.plain("dim")
    if vector.kind not in _ATOMIC or (shape is not None and np.prod(shape[1:]) > 1):
        raise UnsupportedError(vector.classes[0])
    values = vector.values()
    if vector.kind == "character":
        return np.array(values, object)
    values = values if vector.kind == "double" else np.where(values == NA_INTEGER, np.nan, values)
    return decode_column(values, vector.kind, vector.classes, vector.plain("levels") or [])


def decode_column(values: Any, storage: str, classes: list[str], levels: list[Any]) -> Any:
    """From R's numbers as doubles. Integers and logicals are nullable only if they have an NA."""
    if "factor" in classes:
        # addNA() makes NA a level, which pandas does not allow.
        labels = np.array([None, *levels], object)[np.nan_to_num(values).astype(int)]
        return pd.Categorical(labels, [x for x in levels if x is not None], "ordered" in classes)
    if "Date" in classes or "POSIXct" in classes:
        is_date = "Date" in classes
        return pd.to_datetime(values, unit="D" if is_date else "s", utc=not is_date).array
    if storage == "double":
        return values
    if np.isnan(values).any():
        return pd.array(values, "boolean" if storage == "logical" else "Int32")
    return values.astype(bool if storage == "logical" else np.int32)


def encode_column(column: pd.Series) -> tuple[Any, str, dict[str, list[str]]]:
    """The inverse: doubles or text, their `typeof` in R, and their attributes."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, levels = column.cat.codes + 1.0, list(map(str, column.cat.categories))
        classes = ["ordered", "factor"] if column.cat.ordered else ["factor"]
        return codes.mask(codes == 0).to_numpy(), "integer", {"levels": levels, "class": classes}
    if column.dtype.kind == "M":
        spans = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
        seconds, zone = np.where(spans.isna(), NA_REAL, spans.dt.total_seconds()), column.dt.tz
        if zone is None and not np.nan_to_num(seconds % 86_400).any():
            return seconds / 86_400, "double", {"class": ["Date"]}
        return seconds, "double", {"class": ["POSIXct", "POSIXt"], "tzone": [str(zone or "UTC")]}
    if column.dtype.kind == "m":
        seconds = column.dt.total_seconds().to_numpy()
        return seconds, "double", {"class": ["difftime"], "units": ["secs"]}
    if column.dtype.kind not in "biuf":
        return [None if pd.isna(x) is True else str(x) for x in column.tolist()], "character", {}
    is_nullable = not isinstance(column.dtype, np.dtype)
    values = np.where(column.isna() & is_nullable, NA_REAL, column.astype(np.float64))
    return values, lossless_type(values, column.dtype.kind), {}


def lossless_type(values: Any, kind: str, wanted: str | None = None) -> str:
    """R's type for NumPy's `kind`, or else the one `wanted`, unless the values need doubles."""
    wanted = {"b": "logical", "i": "integer", "u": "integer"}.get(kind, wanted)
    if wanted not in ("logical", "integer"):
        return "double"
    known = values[~np.isnan(values)].astype(np.float64)
    low, high = (0, 1) if wanted == "logical" else (NA_INTEGER + 1, -NA_INTEGER - 1)
    return wanted if np.array_equal(known, known.round().clip(low, high)) else "double"


def as_numbers(vector: RValue) -> Any:
    """An array, in float64 if there is an NA to keep."""
    if vector.kind not in _ATOMIC[:3] or "factor" in vector.classes:
        raise UnsupportedError(vector.classes[0])
    values = vector.values()
    if vector.kind == "double":
        return values
    if (missing := values == NA_INTEGER).any():
        return np.where(missing, NA_REAL, values)
    return values != 0 if vector.kind == "logical" else values


def as_matrix(value: RValue) -> Any:
    """A base matrix, a general one of the Matrix package, or a data frame of numbers."""
    name = value.classes[0]
    if "data.frame" in value.classes:
        return np.array([_numeric_column(*item) for item in value.items().items()]).T
    if (shape := value.plain("dim")) is not None and len(shape) == 2:
        return as_numbers(value).reshape(shape, order="F")
    if name[1:] not in ("gCMatrix", "gRMatrix", "gTMatrix", "geMatrix"):
        raise UnsupportedError(name)
    i, j, p, shape = (value.plain(slot) for slot in ("i", "j", "p", "Dim"))
    entries = value.attribute("x")
    x = as_numbers(entries) if entries else np.ones(len(j if i is None else i), bool)
    if name[2] == "e":
        return x.reshape(shape, order="F")
    if name[2] == "T":
        return sp.csc_matrix((x, (i, j)), tuple(shape))
    return (
        sp.csc_matrix((x, i, p), tuple(shape))
        if j is None
        else sp.csr_matrix((x, j, p), tuple(shape))
    )


def dimension_names(value: RValue) -> tuple[list[str] | None, list[str] | None]:
    """The names of the rows and of the columns of such a matrix."""
    if "data.frame" in value.classes:
        rows = value.attribute("row.names")
        is_automatic = not rows or (rows.kind != "character" and _counts_up(rows.values()))
        names = None if is_automatic else list(map(str, value.plain("row.names")))
        return names, value.plain("names")
    both = value.plain("dimnames") or value.plain("Dimnames") or [None, None]
    rows, columns = (x.values() if x and x.kind == "character" else None for x in both)
    return rows, columns


def as_plain(value: RValue) -> Any:
    """Metadata: a number, text, an array, a DataFrame, or a dict of those."""
    if "data.frame" in value.classes:
        columns = {name: as_column(column) for name, column in value.items().items()}
        return pd.DataFrame(columns, dimension_names(value)[0])
    if value.kind == "list":
        return {name: as_plain(x) for name, x in value.items().items() if x.kind != "NULL"}
    if value.attribute("dim") or value.kind == "S4":
        return as_matrix(value)
    column = as_column(value)
    return pd.Series(column).tolist()[0] if len(column) == 1 else column


def _numeric_column(name: str, column: RValue) -> Any:
    try:
        return as_numbers(column)
    except UnsupportedError:
        raise TypeError(
            f"Column {name!r} does not hold numbers. In R, drop it or move it to rownames()."
        ) from None


def _counts_up(names: Any) -> bool:
    return (
        not len(names) or names[0] == NA_INTEGER or np.array_equal(names, range(1, len(names) + 1))
    )
