"""Each gene's most correlated others, from one pass over the upper half of the matrix.

A few rows give every gene a floor that enough others reach. The pass keeps only what reaches it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._types import Array, Device, Indices
from gradspca.linalg._arrays import index_for, like, namespace, to_host
from gradspca.linalg._threads import bands, each
from gradspca.linalg._tiled import spans

# From rows and columns to a fresh part of the matrix.
Tiles: TypeAlias = Callable[[Indices | slice, slice], Array]
Entries: TypeAlias = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]  # Values, rows and columns.

_PILOT_SHARE = 1 / 8  # More rows cost products, and fewer leave more entries to sort.
_GROUPS_PER_NEIGHBOUR = 2
_ROUNDING = 1e-5  # Two products may give one entry differently.


class Neighbours(NamedTuple):
    """Each row's largest entries, and the sum of the squares of all entries off the diagonal."""

    columns: Indices
    values: NDArray[Any]
    squares: float


def nearest(
    tiles: Tiles,
    order: Indices,
    least: int,
    count: int,
    tile_shape: tuple[int, int],
    device: Device = None,
) -> Neighbours:
    """The columns and values of each row's largest positive entries off the diagonal.

    A row has its `least` largest, and nearly always `count`, in no order. Zeros fill it up.
    Which it lacks depends on the `order` of the rows, and not on where they stand.
    """
    size, floors = len(order), _floors(tiles, order, least, tile_shape[1], device)

    def scan(rows: slice, columns: slice) -> tuple[Entries, Array]:
        tile = tiles(rows, columns)
        entries = _reaching(tile, rows, columns, floors)
        return entries, tile.reshape(-1) @ tile.reshape(-1)

    def scan_strip(rows: slice) -> list[tuple[Entries, Array]]:
        return [scan(rows, columns) for columns in spans(rows.start, size, tile_shape[1])]

    strips = each(scan_strip, spans(0, size, tile_shape[0]), device)
    found, squares = zip(*(part for strip in strips for part in strip), strict=True)
    values, rows, columns = (np.concatenate(parts) for parts in zip(*found, strict=True))
    values, rows, columns = np.tile(values, 2), np.append(rows, columns), np.append(columns, rows)
    kept = np.flatnonzero(values >= floors[rows])
    by_row = sp.csr_array((values[kept], (rows[kept], columns[kept])), (size, size))
    parts = each(lambda band: _largest(by_row[band], count), spans(0, size, tile_shape[1]))
    near, largest = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return Neighbours(near, largest, 2 * float(sum(squares)))


def _floors(tiles: Tiles, order: Indices, count: int, width: int, device: Device) -> NDArray[Any]:
    """The `count`-th largest of each column's peaks in some groups of rows."""
    size, groups = len(order), _GROUPS_PER_NEIGHBOUR * count
    depth = int(_PILOT_SHARE * size) // groups
    if not depth:
        return np.full(size, _ROUNDING)
    pilot = order[np.linspace(0, size - 1, depth * groups).astype(int)]

    def floors_of(columns: slice) -> NDArray[Any]:
        tile = tiles(pilot, columns)
        own = np.flatnonzero((columns.start <= pilot) & (pilot < columns.stop))
        tile[index_for(own, tile), index_for(pilot[own] - columns.start, tile)] = 0
        peaks = to_host(namespace(tile).max(tile.reshape(depth, groups, -1), axis=0))
        return np.sort(peaks.T, axis=1)[:, -count]

    floors = np.concatenate(each(floors_of, bands(size, len(pilot), width**2), device))
    return np.asarray(np.maximum(floors - _ROUNDING, _ROUNDING))


def _reaching(tile: Array, rows: slice, columns: slice, floors: NDArray[Any]) -> Entries:
    """The entries above the diagonal that reach the floor of their row or of their column.

    Those on and below the diagonal are set to 0.
    """
    xp = namespace(tile)
    if rows.start == columns.start:
        tile[:, : len(tile)] = xp.triu(tile[:, : len(tile)], k=1)
    reaches = tile >= like(floors[rows, None], tile)
    reaches |= tile >= like(floors[columns], tile)
    (places,) = xp.nonzero(reaches.reshape(-1))
    down, across = np.divmod(to_host(places).astype(np.int32), tile.shape[1])
    return to_host(tile.reshape(-1)[places]), down + rows.start, across + columns.start


def _largest(rows: sp.csr_array, count: int) -> tuple[Indices, NDArray[Any]]:
    lengths = np.diff(rows.indptr)
    is_filled = np.arange(max(lengths.max(), count)) < lengths[:, None]
    values, columns = np.zeros(is_filled.shape, rows.dtype), np.zeros(is_filled.shape, np.int32)
    values[is_filled], columns[is_filled] = rows.data, rows.indices
    best = np.argpartition(-values, count - 1, axis=1)[:, :count]
    return np.take_along_axis(columns, best, 1).astype(np.intp), np.take_along_axis(values, best, 1)
