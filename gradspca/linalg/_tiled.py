"""A dense symmetric matrix, of which only the upper half is held."""

from dataclasses import dataclass

import scipy.sparse as sp

from gradspca.linalg._arrays import Array, Device, cast, namespace, precision_of, to_device
from gradspca.linalg._threads import each

_HOST_SIDE = 512  # A megabyte of float32, which a core's cache holds.
_DEVICE_SIDE = 4096


def tile_spans(size: int, device: Device) -> list[slice]:
    """The rows of each strip of tiles, which are also the columns of each tile in a strip."""
    side = _HOST_SIDE if device is None else _DEVICE_SIDE
    return [slice(start, start + side) for start in range(0, size, side)]


@dataclass(frozen=True)
class TiledMatrix:
    """Square tiles by strip of rows, each strip starting with its whole tile on the diagonal."""

    strips: list[list[Array]]

    @classmethod
    def from_sparse(cls, matrix: sp.csr_array, device: Device) -> "TiledMatrix":
        """The tiles of a symmetric sparse matrix."""
        spans = tile_spans(matrix.shape[0], device)
        strips = (matrix[rows].toarray() for rows in spans)
        return cls(
            [
                [to_device(strip[:, columns].copy(), device) for columns in spans[i:]]
                for i, strip in enumerate(strips)
            ]
        )

    def __matmul__(self, vectors: Array) -> Array:
        side, precision = len(self.strips[0][0]), precision_of(vectors)

        def strip_times(i: int) -> Array:
            mirrored = [self.strips[j][i - j].T for j in range(i)]
            return sum(
                cast(tile, precision) @ vectors[j * side : (j + 1) * side]
                for j, tile in enumerate(mirrored + self.strips[i])
            )

        return namespace(vectors).concat(each(strip_times, range(len(self.strips))))
