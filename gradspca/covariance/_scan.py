"""One pass over the upper half of S, a tile at a time."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gradspca.linalg._arrays import Array, Precision, clip, empty, namespace, to_host
from gradspca.linalg._threads import bands_of, each
from gradspca.linalg._tiled import TiledMatrix, spans, strip_height

if TYPE_CHECKING:
    from gradspca.covariance._operator import Covariance

Report: TypeAlias = Callable[[str, float], None]  # A stage of the work, and the share that is done.


def report_nothing(stage: str, done: float) -> None:
    """The report of a fit that nobody watches."""


class TooManyPairsError(Exception):
    """A scan found more pairs than it was allowed to keep."""


class Scan(NamedTuple):
    """Which entries to keep, how to compute them, and how many there may be."""

    floor: float
    precision: Precision
    most: float
    report: Report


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

    def at(self, rows: NDArray[Any], columns: NDArray[Any]) -> "Pairs":
        """The pairs of a tile whose rows and columns are these features."""
        rows, columns = rows[self.rows].astype(np.int32), columns[self.columns].astype(np.int32)
        return Pairs(rows, columns, self.values, self.floor, self.largest)


def scan_pairs(covariance: "Covariance", scan: Scan) -> Pairs:
    """Keep the large entries of S."""
    (height, width), p = covariance.tile_shape, len(covariance)
    covariance.prepare(scan.precision)

    def scan_strip(rows: slice) -> Iterable[Pairs]:
        for columns in spans(rows.start, p, width):
            tile = covariance.rough_block(rows, columns, scan.precision)
            yield pairs_in_tile(tile, rows.start, columns.start, scan.floor)

    return gather(scan_strip, spans(0, p, height), scan)


def gather(work: Callable[[slice], Iterable[Pairs]], strips: list[slice], scan: Scan) -> Pairs:
    """The pairs that `work` finds in each strip, unless they grow too many."""
    counts: list[int] = []

    def collect(rows: slice) -> Pairs:
        scan.report("Screening", _share_done(rows.start, strips[-1].stop))
        found, room = [], scan.most - sum(counts)
        for pairs in work(rows):
            found.append(pairs)
            if (room := room - len(pairs.values)) < 0:
                raise TooManyPairsError
        counts.append(sum(len(pairs.values) for pairs in found))
        return Pairs.joined(found)

    parts = each(collect, strips)
    if sum(counts) > scan.most:
        raise TooManyPairsError
    return Pairs.joined(parts)


def pairs_in_tile(tile: Array, row: int, column: int, floor: float) -> Pairs:
    """The large entries above the diagonal, in a fresh tile that starts at this row and column."""
    if row == column:
        tile[:, : len(tile)] = namespace(tile).triu(tile[:, : len(tile)], k=1)
    pairs = large_entries(tile, floor)
    return Pairs(pairs.rows + row, pairs.columns + column, pairs.values, floor, pairs.largest)


def large_entries(tile: Array, floor: float) -> Pairs:
    """Most columns have none, and their extremes show that at a fraction of the cost."""
    xp, peaks = namespace(tile), column_peaks(tile)
    (hit,) = xp.nonzero(peaks > floor)
    near = xp.reshape(xp.take(tile, hit, axis=1), (-1,))
    (places,) = xp.nonzero(xp.abs(near) > floor)
    rows, columns = np.divmod(to_host(places).astype(np.int32), max(len(hit), 1))
    columns = to_host(hit).astype(np.int32)[columns]
    return Pairs(rows, columns, to_host(near[places]), floor, float(xp.max(peaks)))


def column_peaks(tile: Array) -> Array:
    """The largest size in each column."""
    xp = namespace(tile)
    return xp.maximum(xp.max(tile, axis=0), -xp.min(tile, axis=0))


def scan_dense(
    covariance: "Covariance", threshold: float, precision: Precision, report: Report
) -> tuple[TiledMatrix, float]:
    """S soft-thresholded, with a zero diagonal, and the largest size off the diagonal of S."""
    p, extremes = len(covariance), list[float]()
    covariance.prepare(precision)

    strips = spans(0, p, strip_height(covariance.device))
    ends = np.cumsum([(rows.stop - rows.start) * (p - rows.start) for rows in strips]).tolist()
    # One allocation gets large pages, which makes it cheaper to fill and to multiply by.
    whole = empty(ends[-1], precision, covariance.device)

    def scan_strip(number: int) -> Array:
        xp, rows = namespace(whole), strips[number]
        report("Screening", _share_done(rows.start, p))
        strip = covariance.rough_block(rows, slice(rows.start, p), precision)
        square = xp.triu(strip[:, : len(strip)], k=1)
        strip[:, : len(strip)] = square + square.T
        excess = whole[ends[number] - math.prod(strip.shape) : ends[number]].reshape(strip.shape)
        for band in bands_of(strip):
            extremes.extend([float(strip[band].max()), -float(strip[band].min())])
            xp.subtract(strip[band], clip(strip[band], threshold, excess[band]), out=excess[band])
        return excess

    return TiledMatrix(each(scan_strip, range(len(strips)))), max(extremes)


def _share_done(row: int, size: int) -> float:
    return 1 - (1 - row / size) ** 2
