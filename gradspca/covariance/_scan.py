"""One pass over the upper half of S, a tile at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gradspca._progress import ProgressCallback
from gradspca._types import Array, Device, Precision
from gradspca.linalg._arrays import namespace, to_host
from gradspca.linalg._box import SIGNED, Box
from gradspca.linalg._threads import each


class TooManyPairsError(Exception):
    """A scan found more pairs than it was allowed to keep."""


class Scan(NamedTuple):
    """Which entries to keep, how to compute them, and how many there may be.

    The `box` says what the size of an entry is.
    """

    floor: float
    precision: Precision
    most: float
    on_progress: ProgressCallback
    box: Box = SIGNED


@dataclass(frozen=True)
class Pairs:
    """Entries off the diagonal that exceed `floor` in size, and the largest size of all.

    Each pair of features is listed once.
    """

    rows: NDArray[np.int32]
    columns: NDArray[np.int32]
    values: NDArray[Any]
    floor: float
    largest: float

    @classmethod
    def joined(cls, parts: Sequence["Pairs"]) -> "Pairs":
        """The pairs of several tiles."""
        fields = zip(*((part.rows, part.columns, part.values) for part in parts), strict=True)
        rows, columns, values = map(np.concatenate, fields)
        return cls(rows, columns, values, parts[0].floor, max(part.largest for part in parts))

    @property
    def nbytes(self) -> int:
        """The memory that they take."""
        return self.rows.nbytes + self.columns.nbytes + self.values.nbytes

    def at(self, rows: NDArray[Any], columns: NDArray[Any]) -> "Pairs":
        """The pairs of a tile whose rows and columns are these features."""
        rows, columns = rows[self.rows].astype(np.int32), columns[self.columns].astype(np.int32)
        return Pairs(rows, columns, self.values, self.floor, self.largest)


def gather(
    work: Callable[[slice], Iterable[Pairs]], strips: list[slice], scan: Scan, device: Device = None
) -> Pairs:
    """The pairs that `work` finds in each strip, unless they grow too many."""
    counts: list[int] = []

    def collect(rows: slice) -> Pairs:
        scan.on_progress("Screening", share_done(rows.start, strips[-1].stop))
        found, room = [], scan.most - sum(counts)
        for pairs in work(rows):
            found.append(pairs)
            if (room := room - len(pairs.values)) < 0:
                raise TooManyPairsError
        counts.append(sum(len(pairs.values) for pairs in found))
        return Pairs.joined(found)

    parts = each(collect, strips, device)
    if sum(counts) > scan.most:
        raise TooManyPairsError
    return Pairs.joined(parts)


def pairs_in_tile(tile: Array, row: int, column: int, floor: float, box: Box) -> Pairs:
    """The large entries above the diagonal, in a fresh tile that starts at this row and column."""
    if row == column:
        tile[:, : len(tile)] = namespace(tile).triu(tile[:, : len(tile)], k=1)
    pairs = large_entries(tile, floor, box)
    return Pairs(pairs.rows + row, pairs.columns + column, pairs.values, floor, pairs.largest)


def large_entries(tile: Array, floor: float, box: Box) -> Pairs:
    """Most columns have none, and their extremes show that at a fraction of the cost."""
    xp, peaks = namespace(tile), box.peaks(tile, axis=0)
    (hit,) = xp.nonzero(peaks > floor)
    near = xp.reshape(xp.take(tile, hit, axis=1), (-1,))
    (places,) = xp.nonzero(box.sizes(near) > floor)
    rows, columns = np.divmod(to_host(places).astype(np.int32), max(len(hit), 1))
    columns = to_host(hit).astype(np.int32)[columns]
    return Pairs(rows, columns, to_host(near[places]), floor, float(xp.max(peaks)))


def share_done(row: int, size: int) -> float:
    """The share of the upper half that lies above this row."""
    return 1 - (1 - row / size) ** 2
