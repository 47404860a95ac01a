"""A symmetric matrix, of which only the upper half of the blocks on its diagonal is held."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, combinations, pairwise

import scipy.sparse as sp

from gradspca._types import Array, Device, Precision
from gradspca.linalg._arrays import (
    cast,
    device_of,
    empty,
    namespace,
    precision_of,
    to_device,
    zeros,
)
from gradspca.linalg._threads import Result, bands, each_if_large

_HOST_HEIGHT = 256
_DEVICE_HEIGHT = 4096
_HOST_WIDTH, _DEVICE_WIDTH = 2048, 16384
_LONG_SIDE, _FEWEST_ACROSS = 1280, 4
_MIRRORED_HEIGHT = 64  # So that a strip stays in the cache while it is transposed.
_BLOCK_HEIGHT = 192  # Thinner strips skip more of the lower half, but make inefficient products.


def spans(start: int, stop: int, length: int) -> list[slice]:
    """Consecutive slices of that length, the last one shorter."""
    return [slice(first, min(first + length, stop)) for first in range(start, stop, length)]


def strip_height(device: Device) -> int:
    """Enough rows for an efficient product, and on a GPU for few launches."""
    return _HOST_HEIGHT if device is None else _DEVICE_HEIGHT


def tile_shape(device: Device) -> tuple[int, int]:
    """The blocks in which a scan of all pairs is fastest."""
    return strip_height(device), _HOST_WIDTH if device is None else _DEVICE_WIDTH


def upper_tiles(size: int, device: Device) -> list[tuple[slice, slice]]:
    """Squares that cover the upper half, for products over many samples. The costliest come first.

    BLAS copies both factors of each, so large ones waste least, if every thread still gets several.
    """
    count = -(-size // (_LONG_SIDE if device is None else _DEVICE_HEIGHT))
    count = max(count, min(size // _HOST_HEIGHT, _FEWEST_ACROSS)) if device is None else count
    parts = spans(0, size, -(-size // max(count, 1)) or 1)
    return [*combinations(parts, 2), *zip(parts, parts, strict=True)]


def fill_symmetric(matrix: Array, tile_of: Callable[[slice, slice], Array]) -> None:
    """From its upper half. A tile may be the matrix's own."""
    xp, device = namespace(matrix), device_of(matrix)

    def fill(place: tuple[slice, slice]) -> None:
        (rows, columns), tile = place, tile_of(*place)
        if rows == columns:
            tile = xp.triu(tile)
            matrix[rows, rows] = tile + xp.triu(tile, k=1).T
            return
        matrix[rows, columns] = tile
        for span in spans(0, len(tile), _MIRRORED_HEIGHT if device is None else len(tile)):
            matrix[columns, rows][:, span] = tile[span].T

    each_if_large(fill, upper_tiles(len(matrix), device), len(matrix) ** 2, device)


@dataclass(frozen=True)
class TiledMatrix:
    """Strips of rows, each from its whole square on the diagonal to the end of its block."""

    strips: list[Array]

    @classmethod
    def from_sparse(cls, matrix: sp.csr_array, device: Device) -> "TiledMatrix":
        """The strips of a symmetric sparse matrix."""
        rows = spans(0, matrix.shape[0], strip_height(device))
        return cls([to_device(matrix[span, span.start :].toarray(), device) for span in rows])

    @classmethod
    def from_blocks(cls, matrix: Array, blocks: Sequence[slice]) -> "TiledMatrix":
        """A copy of these blocks, which cover the diagonal of a dense symmetric matrix."""
        strips, height = [], _BLOCK_HEIGHT if device_of(matrix) is None else _DEVICE_HEIGHT
        for square in (matrix[block, block] for block in blocks):
            strips += [square[rows, rows.start :] for rows in bands(len(square), 1, height)]
        copy = cls(strips)._blank()

        def fill(number: int) -> None:
            copy.strips[number][...] = strips[number]

        copy._each(fill)
        return copy

    def __len__(self) -> int:
        return int(self.places[-1][0].stop)

    @cached_property
    def places(self) -> list[tuple[slice, slice]]:
        """The rows and the columns of each strip."""
        starts = accumulate((len(strip) for strip in self.strips), initial=0)
        return [
            (slice(start, start + len(strip)), slice(start, start + strip.shape[1]))
            for start, strip in zip(starts, self.strips, strict=False)
        ]

    def __sub__(self, other: "TiledMatrix") -> "TiledMatrix":
        xp, result = namespace(self.strips[0]), self._blank()
        self._each(lambda i: xp.subtract(self.strips[i], other.strips[i], out=result.strips[i]))
        return result

    def __matmul__(self, vectors: Array) -> Array:
        return self.updated_times(lambda _: None, vectors)

    def updated_times(self, update: Callable[[int], None], vectors: Array) -> Array:
        """The product, after `update` has rewritten each strip, given its number."""

        def strip_times(number: int) -> tuple[Array, Array]:
            update(number)
            strip = cast(self.strips[number], precision_of(vectors))
            rows, columns = self.places[number]
            return strip @ vectors[columns], strip[:, len(strip) :].T @ vectors[rows]

        total = zeros(vectors.shape, vectors)
        images = self._each(strip_times)
        for (rows, columns), (own, mirrored) in zip(self.places, images, strict=True):
            total[rows] += own
            total[rows.stop : columns.stop] += mirrored
        return total

    def written_into(self, matrix: Array) -> Array:
        """A dense matrix, with the blocks overwritten."""

        def write(number: int) -> None:
            (rows, columns), strip = self.places[number], self.strips[number]
            matrix[columns, rows] = strip.T
            matrix[rows, columns] = strip

        self._each(write)
        return matrix

    def dense(self) -> Array:
        """The whole matrix."""
        return self.written_into(zeros((len(self), len(self)), self.strips[0]))

    @cached_property
    def entries(self) -> int:
        """How many are held."""
        return sum(math.prod(strip.shape) for strip in self.strips)

    def _each(self, work: Callable[[int], Result]) -> list[Result]:
        return each_if_large(work, range(len(self.strips)), self.entries, device_of(self.strips[0]))

    def _blank(self) -> "TiledMatrix":
        """Of the same shape."""
        shapes, first = [strip.shape for strip in self.strips], self.strips[0]
        return TiledMatrix(blank_strips(shapes, precision_of(first), device_of(first)))


def blank_strips(
    shapes: Sequence[tuple[int, int]], precision: Precision, device: Device
) -> list[Array]:
    """Cut from one allocation, which gets large pages and so is cheaper to fill and to use."""
    ends = list(accumulate(map(math.prod, shapes), initial=0))
    whole = empty(ends[-1], precision, device)
    return [whole[a:b].reshape(x) for (a, b), x in zip(pairwise(ends), shapes, strict=True)]
