"""One pass over the upper half of S, a tile at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gradspca.covariance._operator import Covariance
from gradspca.linalg._arrays import Array, Precision, clip, namespace, to_host
from gradspca.linalg._threads import each
from gradspca.linalg._tiled import TiledMatrix, tile_spans

Report: TypeAlias = Callable[[str, float], None]  # A stage of the work, and the share that is done.


def report_nothing(stage: str, done: float) -> None:
    """The report of a fit that nobody watches."""


class TooManyPairsError(Exception):
    """A scan found more pairs than it was allowed to keep."""


@dataclass(frozen=True)
class Pairs:
    """The entries above the diagonal that exceed `floor` in size, and the largest size of all."""

    rows: NDArray[np.int32]
    columns: NDArray[np.int32]
    values: NDArray[Any]
    floor: float
    largest: float


def scan_pairs(
    covariance: Covariance, floor: float, precision: Precision, most: float, report: Report
) -> Pairs:
    """Keep the large entries of S."""
    counts: list[int] = []

    def scan_strip(rows: slice) -> list[tuple[Any, ...]]:
        found = []
        for columns, tile in _tiles(covariance, rows, precision, report):
            i, j, values, largest = _large_entries(tile, floor)
            found.append((i + rows.start, j + columns.start, values, [largest]))
        counts.append(sum(len(part[0]) for part in found))
        if sum(counts) > most:
            raise TooManyPairsError
        return found

    found = [tile for strip in each(scan_strip, _strips(covariance, precision)) for tile in strip]
    rows, columns, values, largest = (np.concatenate(parts) for parts in zip(*found, strict=True))
    return Pairs(rows, columns, values, floor, float(largest.max()))


def scan_dense(
    covariance: Covariance, threshold: float, precision: Precision, report: Report
) -> tuple[TiledMatrix, float]:
    """S soft-thresholded, with a zero diagonal, and the largest size off the diagonal of S."""
    extremes: list[float] = []

    def scan_strip(rows: slice) -> list[Array]:
        strip = []
        for columns, tile in _tiles(covariance, rows, precision, report):
            extremes.extend([float(tile.max()), -float(tile.min())])
            tile -= clip(tile, threshold)
            strip.append(tile + tile.T if rows == columns else tile)
        return strip

    return TiledMatrix(each(scan_strip, _strips(covariance, precision))), max(extremes)


def _strips(covariance: Covariance, precision: Precision) -> list[slice]:
    # Whatever the operator caches is built here, once, before the threads ask for it.
    covariance.rough_block(slice(1), slice(1), precision)
    return tile_spans(len(covariance), covariance.device)


def _tiles(
    covariance: Covariance, rows: slice, precision: Precision, report: Report
) -> Iterator[tuple[slice, Array]]:
    side, p = rows.stop - rows.start, len(covariance)
    for start in range(rows.start, p, side):
        report("Screening", 1 - (1 - rows.start / p) ** 2)
        columns = slice(start, start + side)
        tile = covariance.rough_block(rows, columns, precision)
        yield columns, namespace(tile).triu(tile, k=1) if rows == columns else tile


def _large_entries(tile: Array, floor: float) -> tuple[Any, Any, Any, float]:
    xp = namespace(tile)
    entries = xp.reshape(tile, (-1,))
    highest, lowest = float(xp.max(entries)), float(xp.min(entries))
    # Strong negative correlations are rare, and so most tiles need only one comparison.
    large = entries > floor
    if lowest < -floor:
        large |= entries < -floor
    (places,) = xp.nonzero(large)
    rows, columns = np.divmod(to_host(places).astype(np.int32), tile.shape[1])
    return rows, columns, to_host(entries[places]), max(highest, -lowest)
