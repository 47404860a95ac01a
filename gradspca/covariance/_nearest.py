"""Each gene's most correlated others.

Only entries that reach a floor are sorted. A whole row gives its own floor. Where entries are
costly, a share of the genes gives every gene one, and only the upper half of the matrix is made.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gradspca._types import Array, Indices
from gradspca.linalg._arrays import joined, to_host
from gradspca.linalg._threads import bands, each
from gradspca.linalg._tiled import spans

# From rows and columns to a fresh part of the matrix.
Tiles: TypeAlias = Callable[[Indices | slice, Indices | slice], Array]

_PILOT_STEP = 6  # Every so many genes. Their products with each other are made twice.
_SPARE = 3  # Entries that reach a floor, for each that is wanted. A few rows still fall short.
_GROUPS = 4  # For each entry that is wanted. Only a group's highest is looked at to find a floor.
_STRIP_ENTRIES = 2**19
_ROUNDING = 1e-5


class Neighbours(NamedTuple):
    """Each row's largest positive entries off the diagonal, which zeros fill up.

    Attributes:
        squares: The sum of the squares of all entries off the diagonal.
    """

    columns: Indices
    values: NDArray[Any]
    squares: float


class _Found(NamedTuple):
    """Entries as whole numbers that sort by row and then by falling value, and a sum of squares."""

    keys: NDArray[np.int64]
    squares: float


def nearest_by_rows(tiles: Tiles, searched: Indices, size: int, count: int) -> Neighbours:
    """From the whole rows of the genes that are `searched`. The others have only zeros."""
    return _largest(_in_whole_rows(tiles, searched, size, count), size, count)


def nearest_by_half(
    tiles: Tiles, searched: Indices, size: int, count: int, tile_shape: tuple[int, int]
) -> Neighbours:
    """The same from little more than half of the products."""
    rank = -(-_SPARE * count // _PILOT_STEP)
    depth = len(searched) // (_PILOT_STEP * _GROUPS * rank)
    if depth < 2:
        return nearest_by_rows(tiles, searched, size, count)
    is_pilot = np.zeros(len(searched), bool)
    is_pilot[::_PILOT_STEP][: depth * _GROUPS * rank] = True
    pilot, others, floors = searched[is_pilot], searched[~is_pilot], np.zeros(size, np.float32)

    def both_ways(tile: Array, reaches: Array, rows: Indices, columns: Indices) -> _Found:
        values, down, across = _entries(tile, reaches, rows, columns)
        values, down, across = np.tile(values, 2), np.append(down, across), np.append(across, down)
        kept = np.flatnonzero(values >= floors[down])
        return _Found(_keys(values[kept], down[kept], across[kept], size), 2 * _squares(tile))

    def beside_pilot(columns: Indices) -> tuple[Array, Array]:
        tile = tiles(pilot, columns)
        if (first := pilot.searchsorted(columns[0])) < len(pilot) and pilot[first] == columns[0]:
            np.fill_diagonal(tile[first:], 0)
        floors[columns] = _floors(tile.reshape(depth, -1, len(columns)).max(axis=0).T, rank)
        return tile, tile >= floors[columns]

    def within_pilot(span: slice) -> _Found:
        tile, reaches = beside_pilot(pilot[span])
        values, rows, columns = _entries(tile, reaches, pilot, pilot[span])
        return _Found(_keys(values, columns, rows, size), _squares(tile))

    def across_pilot(span: slice) -> _Found:
        tile, reaches = beside_pilot(others[span])
        return both_ways(tile, reaches | (tile >= floors[pilot, None]), pilot, others[span])

    def among_others(rows: slice) -> list[_Found]:
        found = []
        for columns in spans(rows.start, len(others), tile_shape[1]):
            tile = tiles(others[rows], others[columns])
            if rows.start == columns.start:
                tile[:, : len(tile)] *= above_diagonal[: len(tile), : len(tile)]
            reaches = tile >= floors[others[rows.start]]
            found.append(both_ways(tile, reaches, others[rows], others[columns]))
        return found

    found = each(within_pilot, spans(0, len(pilot), tile_shape[0]))
    found += each(across_pilot, spans(0, len(others), tile_shape[0]))
    # In the order of their floors, one floor serves a whole strip.
    others, above_diagonal = others[np.argsort(floors[others])], ~np.tri(tile_shape[0], dtype=bool)
    found += [x for y in each(among_others, spans(0, len(others), tile_shape[0])) for x in y]
    near = _largest(found, size, count)
    short = searched[(near.values[searched, -1] == 0) & (floors[searched] > 2 * _ROUNDING)]
    if len(short):
        again = nearest_by_rows(tiles, short, size, count)
        near.columns[short], near.values[short] = again.columns[short], again.values[short]
    return near


def nearest_on_device(tiles: Tiles, size: int, count: int, height: int) -> Neighbours:
    """The same with no step that waits for the device."""
    found, squares = [], 0
    for rows in spans(0, size, height):
        strip = tiles(rows, slice(0, size))
        strip[:, rows].fill_diagonal_(0)
        found.append(strip.topk(count, dim=1))
        squares += strip.square_().sum()
    values, columns = (to_host(joined(parts)) for parts in zip(*found, strict=True))
    return Neighbours(columns, values.clip(0), float(squares))


def _in_whole_rows(tiles: Tiles, rows: Indices, size: int, count: int) -> list[_Found]:
    depth = max(size // (_GROUPS * _SPARE * count), 1)

    def of_band(band: slice) -> _Found:
        strip = tiles(rows[band], slice(None))
        strip[np.arange(len(strip)), rows[band]] = 0
        peaks = strip[:, : size // depth * depth].reshape(len(strip), depth, -1).max(axis=1)
        entries = _entries(
            strip, strip >= _floors(peaks, count)[:, None], rows[band], np.arange(size)
        )
        return _Found(_keys(*entries, size), _squares(strip))

    return each(of_band, bands(len(rows), size, _STRIP_ENTRIES))


def _floors(peaks: NDArray[Any], rank: int) -> NDArray[Any]:
    return np.asarray(np.sort(peaks, axis=1)[:, -rank] - _ROUNDING, np.float32).clip(_ROUNDING)


def _entries(tile: Array, reaches: Array, rows: Indices, columns: Indices) -> tuple[Any, Any, Any]:
    """Their values, rows and columns."""
    places = np.flatnonzero(reaches)
    down = places // tile.shape[1]
    return tile.reshape(-1)[places], rows[down], columns[places - down * tile.shape[1]]


def _squares(tile: Array) -> float:
    return float(tile.reshape(-1) @ tile.reshape(-1))


def _keys(values: NDArray[Any], rows: Indices, columns: Indices, size: int) -> NDArray[np.int64]:
    """The row, then 2 less the value in all bits that are left, and the column."""
    bits = size.bit_length()
    falling = ((2 - values.astype(float)) * 2.0 ** min(62 - 2 * bits, 50)).astype(np.int64)
    return np.asarray(rows << (63 - bits) | falling << bits | columns)


def _largest(found: list[_Found], size: int, count: int) -> Neighbours:
    bits, keys = size.bit_length(), np.concatenate([x.keys for x in found])
    keys.sort()
    starts = np.searchsorted(keys, np.arange(size + 1) << (63 - bits))
    places = starts[:-1, None] + np.arange(count)
    is_there, keys = places < starts[1:, None], np.append(keys, 0).take(places, mode="clip")
    falling = (keys & (1 << (63 - bits)) - 1) >> bits
    values = (2 - falling * 0.5 ** min(62 - 2 * bits, 50)) * is_there
    columns = (keys & (1 << bits) - 1) * is_there
    return Neighbours(columns, values.astype(np.float32), sum(x.squares for x in found))
