"""Many samples for a torch device, which are copied there once if it has room for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from gradspca._types import Array, Device, Indices, Matrix
from gradspca.data._matrix import canonical
from gradspca.data._stored import Stored, Work, in_blocks
from gradspca.linalg._arrays import dense_on, joined, to_device, to_host
from gradspca.linalg._tiled import spans

_BLOCK_ENTRIES = 2**26  # Half a gigabyte of float64. Each block costs a few synchronisations.
_MOST_KEPT = 1 / 3  # Of a GPU's free memory.
_MOST_KEPT_ON_CPU = 5e8  # Bytes.


class OnDevice(Stored):
    """Values that are worked on by a `device`, and that the host can still read."""

    def __init__(self, values: Matrix, device: Device) -> None:
        self._host, self.device = in_blocks(values), device
        super().__init__(self._host.source, self._host.n_stored)
        self._kept: list[tuple[slice, Array]] = []

    @classmethod
    def of_tensor(cls, tensor: Array) -> "OnDevice":
        """A dense one, which is not copied."""
        values = cls(Stored(_TensorRows(tensor)), tensor.device)
        values._kept = [(x, tensor[x]) for x in spans(0, len(tensor), values._device_height)]
        return values

    def rows(self, span: slice) -> Matrix:
        return self._host.rows(span)

    def blocks(self, height: int | None = None) -> Iterator[tuple[slice, Matrix]]:
        return self._host.blocks(height)

    def each_part(
        self, work: Work, genes: Indices, shared: Sequence[Any], by_sample: Sequence[Any]
    ) -> Iterator[Any]:
        shared, by_sample = ([dense_on(self.device, x) for x in y] for y in (shared, by_sample))
        for span, block in self.dense_blocks(genes):
            yield work(block, *shared, *(x[span] for x in by_sample))

    def gathered(self, samples: Indices, genes: Indices) -> Array:
        """A dense tensor of some samples, in increasing order, and some genes."""
        places, parts = to_device(samples, self.device), []
        for span, block in self.dense_blocks(genes):
            first, last = np.searchsorted(samples, [span.start, span.stop]).tolist()
            parts.append(block[places[first:last] - span.start])
        return joined(parts)

    def dense_blocks(self, genes: Indices) -> Iterator[tuple[slice, Array]]:
        """All samples of some genes, as tensors that must not be changed."""
        is_whole = np.array_equal(genes, np.arange(self.shape[1]))
        columns = slice(None) if is_whole else to_device(genes, self.device)
        return ((span, x.to_dense()[:, columns]) for span, x in self._kept or self._uploaded())

    @property
    def _device_height(self) -> int:
        return max(_BLOCK_ENTRIES // self.shape[1], 1)

    def _uploaded(self) -> Iterator[tuple[slice, Array]]:
        """Sparse values travel as they are."""
        import torch

        is_gpu = self.device.type == "cuda"
        room = _MOST_KEPT * torch.cuda.mem_get_info(self.device)[0] if is_gpu else _MOST_KEPT_ON_CPU
        kept = []
        for span, rows in self.blocks(self._device_height):
            if sp.issparse(rows):
                rows = canonical(rows)
            elif rows.dtype != np.float32:
                rows = np.asarray(rows, float)
            # Columns that are contiguous, as a DataFrame's are, are transposed on the device.
            is_by_gene = not sp.issparse(rows) and rows.strides[0] < rows.strides[1]
            block = to_device(rows.T, self.device).T if is_by_gene else to_device(rows, self.device)
            kept += [(span, block)] * (self.nbytes <= room)
            yield span, block
        self._kept = kept


def on_device(values: Matrix, device: Device) -> OnDevice:
    """The values as they are, if that device has them already."""
    is_there = isinstance(values, OnDevice) and values.device == device
    return values if is_there else OnDevice(values, device)


@dataclass(frozen=True)
class _TensorRows:
    """A tensor whose rows are sliced like those of an array."""

    tensor: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.tensor.shape)

    @property
    def dtype(self) -> Any:
        return np.dtype(f"f{self.tensor.dtype.itemsize}")

    def __getitem__(self, rows: Any) -> Matrix:
        return to_host(self.tensor[rows])
