"""A dense symmetric matrix, of which only the upper half is held."""

from dataclasses import dataclass

import scipy.sparse as sp

from gradspca.linalg._arrays import Array, Device, cast, precision_of, to_device
from gradspca.linalg._threads import each

_HOST_HEIGHT = 256
_DEVICE_HEIGHT = 4096


def spans(start: int, stop: int, length: int) -> list[slice]:
    """Consecutive slices of that length, the last one shorter."""
    return [slice(first, min(first + length, stop)) for first in range(start, stop, length)]


def strip_height(device: Device) -> int:
    """Enough rows for an efficient product, and on a GPU for few launches."""
    return _HOST_HEIGHT if device is None else _DEVICE_HEIGHT


@dataclass(frozen=True)
class TiledMatrix:
    """Strips of rows, each from its whole square on the diagonal to the last column."""

    strips: list[Array]

    @classmethod
    def from_sparse(cls, matrix: sp.csr_array, device: Device) -> "TiledMatrix":
        """The strips of a symmetric sparse matrix."""
        rows = spans(0, matrix.shape[0], strip_height(device))
        return cls([to_device(matrix[span, span.start :].toarray(), device) for span in rows])

    def __matmul__(self, vectors: Array) -> Array:
        def strip_times(strip: Array) -> Array:
            strip, tail = cast(strip, precision_of(vectors)), vectors[-strip.shape[1] :]
            image = strip.T @ tail[: len(strip)]
            image[: len(strip)] = strip @ tail
            return image

        total, *others = each(strip_times, self.strips)
        for image in others:
            total[-len(image) :] += image
        return total
