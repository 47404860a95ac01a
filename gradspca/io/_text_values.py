"""The rows of values, read in blocks straight into the matrix that is returned."""

from itertools import chain
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from gradspca._messages import term, warn
from gradspca.io._text_lines import Grid, Parsed
from gradspca.io._text_numbers import MISSING, Kind, kind_of
from gradspca.io._text_plan import Plan
from gradspca.io._text_rows import Row, Rows, filled

_BLOCK_CELLS, _FEWEST_ROWS = 2**17, 8


class Body:
    """The names, annotation and values of the rows."""

    def __init__(self, plan: Plan, hides_errors: bool) -> None:
        self.plan, self.hides_errors = plan, hides_errors
        self.names: Row = []
        self.annotation: dict[int, Row] = {x.place: [] for x in plan.annotation}
        self.notes: set[int] = set()  # Rows without any value.
        self.first_doubtful, self.n_doubtful = "", 0  # Cells that may not be meant as missing.
        # Samples by genes from the start, since transposing would take a second matrix.
        most_rows = plan.most_rows
        self.buffer = np.empty(most_rows * len(plan.values))
        by_column, by_row = self.buffer.reshape(-1, most_rows).T, self.buffer.reshape(most_rows, -1)
        self.values = by_column if plan.genes_in_rows else by_row
        used = {x.place for x in plan.names + plan.annotation + plan.values + plan.counters}
        width, places = max(used) + 1, [x.place for x in plan.values]
        unused = [place for place in range(width) if place not in used]
        self.grid = Grid(width, [x.place for x in plan.names], places, unused, plan.marks)
        is_run = places[-1] - places[0] + 1 == len(places)
        self.pick = itemgetter(slice(places[0], places[-1] + 1)) if is_run else itemgetter(*places)

    def read(self, rows: Rows, first: int) -> None:
        for block in rows.blocks(first, _BLOCK_CELLS // self.grid.width + _FEWEST_ROWS, self.grid):
            start = len(self.names)
            if isinstance(block, Parsed):
                values = self._take_parsed(block)
            else:
                values = self._take_rows(list(filled(block)))
            self.values[start : len(self.names)] = values
            self.notes.update((start + np.flatnonzero(np.isnan(values).all(axis=1))).tolist())
        if self.n_doubtful:
            others = f", and {self.n_doubtful - 1:,} more like it" if self.n_doubtful > 1 else ""
            warn(f"Read as missing: {self.first_doubtful}{others}.")

    def matrix(self, kept: NDArray[np.bool_], n_columns: int) -> NDArray[np.float64]:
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

    def _take_parsed(self, block: Parsed) -> NDArray[np.float64]:
        self.names += map(_name, *(block.texts[place] for place in self.grid.names))
        for place, cells in self.annotation.items():
            cells += block.texts[place]
        return block.values

    def _take_rows(self, rows: list[Row]) -> NDArray[np.float64]:
        start = len(self.names)
        for row in rows:
            self._take_text(row)
        cells = list(chain.from_iterable(map(self.pick, rows)))
        values = self.plan.marks.to_floats(cells)
        self._check_missing(cells, np.flatnonzero(np.isnan(values)).tolist(), start)
        return values.reshape(len(rows), len(self.plan.values))

    def _take_text(self, row: Row) -> None:
        grid, length = self.grid, len(row)
        row.extend([""] * (grid.width - length))
        name = _name(*[row[place] for place in grid.names] or [str(len(self.names) + 1)])
        if not any(self.pick(row)):
            self.notes.add(len(self.names))
        else:
            for place in chain(grid.unused, range(grid.width, length)):
                if row[place].strip() not in MISSING:
                    raise ValueError(
                        f"column {place + 1} has no heading, but has a value in row {name!r}. "
                        "Name the column, or mend that row."
                    )
            if length <= grid.values[-1]:
                self._doubt(f"the end of row {name!r}, which is shorter than the header")
        self.names.append(name)
        for place, cells in self.annotation.items():
            cells.append(row[place])

    def _check_missing(self, cells: Row, places: list[int], start: int) -> None:
        for place in places:
            cell = cells[place].strip()
            if cell in MISSING and (cell or not self.hides_errors):
                continue
            row, column = divmod(place, len(self.plan.values))
            heading = self.plan.values[column].heading
            where = f"in row {self.names[start + row]!r}, column {heading!r}"
            if kind_of(cell) is not Kind.MISSING:
                remedy = self._remedy(cells, place)
                raise ValueError(f"{cell[:50]!r} {where} is not a number. {remedy}")
            if start + row not in self.notes:
                self._doubt(f"{repr(cell) if cell else 'an error or empty cell'} {where}")

    def _doubt(self, what: str) -> None:
        self.first_doubtful = self.first_doubtful or what
        self.n_doubtful += 1

    def _remedy(self, cells: Row, place: int) -> str:
        width = len(self.plan.values)
        row, column = cells[place - place % width :][:width], cells[place % width :: width]
        if kind_of(cells[place]) is Kind.NUMBER:
            return (
                f"Mend it, or name the marks in numbers with {term('decimal')} and "
                f"{term('thousands')}."
            )
        remedy = "Mend it, or write NA if the value is missing."
        if Kind.NUMBER not in map(kind_of, column):
            return f"{remedy} If the column describes the rows, name it with {term('annotation')}."
        if width > 1 and all(kind_of(cell) is Kind.WORD for cell in row):
            return f"{remedy} If the whole row is a heading or a description, delete it."
        return remedy


def _name(first: str, *ends: str) -> str:
    """A region has a start and an end after its chromosome."""
    return f"{first.strip()}:{'-'.join(map(str.strip, ends))}" if ends else first.strip()
