"""R's genes by samples, as the samples by genes that the core reads."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gradspca.data._stored import Stored


class _Delayed:
    """R's DelayedMatrix, with samples in rows. `read` takes the first and last, counted from 1."""

    dtype = np.float64

    def __init__(self, dim: list[int], read: Callable[[int, int], Any]) -> None:
        self.shape, self._read = tuple(dim[::-1]), read

    def __getitem__(self, samples: slice) -> Any:
        return self._read(samples.start + 1, samples.stop).T


def samples_in_rows(values: Any) -> Any:
    """From a dense or sparse matrix, or from the reader of a delayed one."""
    return Stored(_Delayed(**values)) if isinstance(values, dict) else values.T
