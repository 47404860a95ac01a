"""What a table holds beside its genes and samples: totals, notes and tallies of reads."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gradspca._messages import counted, term, warn
from gradspca.io.tables._numbers import MISSING, Kind, kind_of
from gradspca.io.tables._rows import Row
from gradspca.io.tables._values import Body

_TOTALS = {"total", "totals", "sum", "grand total"}
_MEANS = {"mean", "average"}
_TOTAL_TOLERANCE = 1e-3  # Totals are often those of values with more digits.
_NOTE = re.compile(r"^\W|^$|\s")
_DATE = re.compile(
    r"\d\d?[-. ]+(Mar|Sep|Oct|Dec|Nov|Feb|Apr)\w*|(Mar|Sep|Oct|Dec)-\d\d|\d{4}-\d\d-\d\d"
    r"|\d\d?/\d\d?/\d{2,4}"
)
_MOST_NUMBERS_IN_TEXT = 0.1


def without_notes(body: Body) -> NDArray[np.bool_]:
    """Which rows are not comments, or footnotes below the table."""
    kept, last = np.ones(len(body.names), bool), len(body.names) - 1
    for row in sorted(body.notes, reverse=True):
        name = body.names[row]
        if name.startswith(("#", "!")) or (row == last and _NOTE.search(name)):
            kept[row], last = False, last - (row == last)
            if name[:1].isalnum():
                warn(f"Left out the note below the table, {name[:50]!r}.")
    return kept


def is_total(kind: str, name: str, values: NDArray[np.float64]) -> bool:
    """Whether the last of these rows sums up the others. One only named a total is refused."""
    label, others = name.lower().rstrip(":"), values[:-1]
    if label not in {*_TOTALS, *_MEANS, ""} or len(others) < 2:
        return False
    present = ~np.isnan(others)
    expected, what = others.sum(axis=0, where=present), "mean" if label in _MEANS else "sum"
    if what == "mean":
        expected /= np.maximum(present.sum(axis=0), 1)
    margin = _TOTAL_TOLERANCE * np.abs(expected).max()
    if np.allclose(values[-1], expected, rtol=0, atol=margin):
        warn(f"Left out the last {kind}, {name!r}, which is the {what} of the others.")
        return True
    if label in _TOTALS:
        raise ValueError(
            f"its last {kind}, {name!r}, looks like a total, but is not the sum of the others. "
            "Delete it, or rename it."
        )
    return False


def warn_of_counters(names: Row) -> None:
    """Say that these were left out."""
    if names:
        listed = ", ".join(names[:5]) + (", ..." if names[5:] else "")
        warn(f"Left out the read counter's own tallies, which are not genes: {listed}.")


def check_guessed(body: Body) -> None:
    """A column that began with words may yet be a sample, which must not vanish in silence."""
    values = body.plan.values
    stems = {_stem(x.heading) for x in values} if body.plan.guessed else set()
    for column in body.plan.guessed:
        cells = body.annotation[column.place]
        kinds = [kind_of(cell) for cell in cells]
        row, n_numbers = kinds.index(Kind.WORD), kinds.count(Kind.NUMBER)
        cell = f"{cells[row].strip()[:50]!r} in row {body.names[row]!r}, column {column.heading!r}"
        if n_numbers > _MOST_NUMBERS_IN_TEXT * len(cells):
            raise ValueError(
                f"{cell} is not a number, as others there are. Mend it, or if the column "
                f"describes the rows, name it with {term('annotation')}."
            )
        is_among_values = values[0].place < column.place < values[-1].place
        is_one_word = len(set(cells) - MISSING) == 1
        is_headed_alike = column.heading and _stem(column.heading) in stems
        if n_numbers or is_headed_alike or (is_among_values and is_one_word):
            warn(
                f"{cell} is not a number, nor is most of that column, so it was read as "
                f"annotation. Mend it if it has values, or confirm that with {term('annotation')}."
            )


def _stem(heading: str) -> str:
    return re.sub(r"\d+", "0", heading)


def warn_of_dates(genes: pd.Index) -> None:
    """They are not turned back, since 1 March was MARCH1 or MARC1."""
    if dates := list(filter(_DATE.fullmatch, genes.tolist())):
        warn(
            f"A spreadsheet seems to have turned {counted(len(dates), 'gene name')}, such as "
            f"MARCH1 or SEPT2, into dates: {', '.join(dates[:3])}. They keep those names. Mend "
            "them in the file, in a column formatted as text."
        )
