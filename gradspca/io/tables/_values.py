"""The rows of values, read by pandas in chunks straight into the matrix that is returned."""

from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gradspca._messages import term, warn
from gradspca._types import Floats, Indices, Mask
from gradspca.io.tables._numbers import MISSING, Kind, kind_of
from gradspca.io.tables._plan import Plan
from gradspca.io.tables._rows import Row, Rows

_CHUNK_CELLS = 2**20
# pandas spends time on each column of each chunk, so a wide table is cut into few.
_FEWEST_ROWS, _MOST_ROWS, _CHUNKS_OF_WIDE = 64, 512, 24
_EXACT_DIGITS = 15  # The fast parser of pandas gives the nearest float up to these.


class Body:
    """The names, annotation and values of the rows from `start` on."""

    def __init__(self, plan: Plan, rows: Rows, start: int) -> None:
        self.plan, self.rows, self.start = plan, rows, start
        self.names: Row = []
        self.annotation: dict[int, Row] = {x.place: [] for x in plan.annotation}
        self.notes: list[int] = []  # Rows without any value.
        self.first_doubtful, self.n_doubtful = "", 0  # Cells that may not be meant as missing.
        # Samples by genes from the start, since transposing would take a second matrix.
        most_rows = plan.most_rows
        self.buffer = np.empty(most_rows * len(plan.values))
        by_column, by_row = self.buffer.reshape(-1, most_rows).T, self.buffer.reshape(most_rows, -1)
        self.values = by_column if plan.genes_in_rows else by_row
        # One spare column takes a separator at the end of a row.
        self.others = sorted(set(range(plan.width + 1)) - {x.place for x in plan.values})
        used = {x.place for x in plan.names + plan.annotation + plan.counters}
        self.unused = [place for place in self.others if place not in used]
        try:
            regular = [self._take(chunk) for chunk in rows.chunks(start, **self._options())]
        except pd.errors.ParserError as error:
            self._check_rows()
            raise ValueError(
                f"its rows differ in length ({str(error).strip()}). Mend that."
            ) from error
        # pandas cuts a long row in silence if it is the first of a chunk.
        if not all(regular) or rows.most_separators > plan.width:
            self._check_rows()
        if self.n_doubtful:
            others = f", and {self.n_doubtful - 1:,} more like it" if self.n_doubtful > 1 else ""
            warn(f"Read as missing: {self.first_doubtful}{others}.")

    def matrix(self, kept: Mask, n_columns: int) -> Floats:
        """Samples by genes, of the kept rows and the first columns, moved together in place."""
        rows = np.flatnonzero(kept)
        matrix = self.buffer[: len(rows) * n_columns]
        if self.plan.genes_in_rows:
            matrix = matrix.reshape(n_columns, len(rows))
            for column in range(n_columns):
                matrix[column] = self.values[rows, column]
        else:
            matrix = matrix.reshape(len(rows), n_columns)
            for target, row in enumerate(rows):
                matrix[target] = self.values[row, :n_columns]
        return matrix

    def _options(self) -> dict[str, Any]:
        plan = self.plan
        is_long = any(max(map(len, x.cells)) > _EXACT_DIGITS for x in plan.values)
        fewest = np.clip(plan.most_rows // _CHUNKS_OF_WIDE, _FEWEST_ROWS, _MOST_ROWS)
        return {
            "names": range(plan.width + 1),
            "converters": dict.fromkeys(self.others, str.strip),
            "na_values": MISSING - {""} if self.rows.is_sheet else MISSING,
            "keep_default_na": False,
            "decimal": plan.marks.decimal,
            "float_precision": "round_trip" if is_long else "high",
            "chunksize": max(_CHUNK_CELLS // plan.width, int(fewest)),
        }

    def _take(self, chunk: Any) -> bool:
        """Returns whether its rows are plainly whole, with nothing beside the columns."""
        texts = np.column_stack([chunk.pop(place).to_numpy(object) for place in self.others])
        is_text = np.array([x.kind not in "iuf" for x in chunk.dtypes])
        values = chunk.to_numpy(object if is_text.any() else np.float64, copy=is_text.any())
        if not (is_filled := texts.astype(bool).any(axis=1)).all():
            is_filled |= (pd.notna(values) & (values != "")).any(axis=1)
            texts, values = texts[is_filled], values[is_filled]
        text = dict(zip(self.others, texts.T, strict=True))
        first, last = len(self.names), len(self.names) + len(values)
        parts = [text[x.place] for x in self.plan.names] or [map(str, range(first + 1, last + 1))]
        self.names += map(_name, *parts)
        for place, cells in self.annotation.items():
            cells += text[place].tolist()
        if is_text.any():
            values[:, is_text] = self._parse(values[:, is_text], np.flatnonzero(is_text), first)
        self.values[first:last] = values = values.astype(np.float64, copy=False)
        self.notes += (first + np.flatnonzero(np.isnan(values).all(axis=1))).tolist()
        is_bare = all(MISSING.issuperset(text[place]) for place in self.unused)
        return is_bare and not np.isnan(values[:, -1]).any() and "\n" not in "".join(texts.flat)

    def _parse(self, block: NDArray[Any], columns: Indices, first: int) -> NDArray[Any]:
        """The columns that pandas left as text, for their thousands or for a cell that is amiss."""
        cells = np.where(pd.isna(block), "NA", block)
        flat = [str(cell).strip() for cell in cells.flat]
        values = self.plan.marks.to_floats(flat).reshape(block.shape)
        is_whole_row = len(columns) == len(self.plan.values)
        for row, column in np.argwhere(np.isnan(values)).tolist():
            cell, heading = (
                flat[row * len(columns) + column],
                self.plan.values[columns[column]].heading,
            )
            where = f"in row {self.names[first + row]!r}, column {heading!r}"
            if kind_of(cell) is not Kind.MISSING:
                remedy = _remedy(cell, cells[row] if is_whole_row else [], cells[:, column])
                raise ValueError(f"{cell[:50]!r} {where} is not a number. {remedy}")
            may_be_error = not cell and self.rows.is_sheet and (any(cells[row]) or not is_whole_row)
            if cell not in MISSING or may_be_error:
                self._doubt(f"{repr(cell) if cell else 'an error or empty cell'} {where}")
        return values

    def _check_rows(self) -> None:
        """Name a row that is too long, too short or wrongly quoted, which pandas does not."""
        places, plan = [x.place for x in self.plan.values], self.plan
        for number, row in enumerate(islice(self.rows, self.start, None), 1):
            if not any(row[place] for place in places if place < len(row)):
                continue
            name = _name(*[row[x.place] for x in plan.names if x.place < len(row)] or [str(number)])
            for place in [*self.unused, *range(plan.width + 1, len(row))]:
                if place < len(row) and row[place].strip() not in MISSING:
                    raise ValueError(
                        f"column {place + 1} has no heading, but has a value in row {name!r}. "
                        "Name the column, or mend that row."
                    )
            if len(row) <= places[-1]:
                self._doubt(f"the end of row {name!r}, which is shorter than the header")

    def _doubt(self, what: str) -> None:
        self.first_doubtful = self.first_doubtful or what
        self.n_doubtful += 1


def _remedy(cell: str, row: Any, column: Any) -> str:
    if kind_of(cell) is Kind.NUMBER:
        return (
            f"Mend it, or name the marks in numbers with {term('decimal')} and {term('thousands')}."
        )
    remedy = "Mend it, or write NA if the value is missing."
    if Kind.NUMBER not in map(kind_of, map(str, column)):
        return f"{remedy} If the column describes the rows, name it with {term('annotation')}."
    if len(row) > 1 and all(kind_of(str(x)) is Kind.WORD for x in row):
        return f"{remedy} If the whole row is a heading or a description, delete it."
    return remedy


def _name(first: str, *ends: str) -> str:
    """A region has a start and an end after its chromosome."""
    return f"{first}:{'-'.join(ends)}" if ends else first
