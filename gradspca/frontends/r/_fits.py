"""The functions that fit, on R's numbers: genes by samples, and the options of `fit`."""

from collections.abc import Callable
from typing import Any

import numpy as np

import gradspca
from gradspca._messages import from_r_terms
from gradspca._progress import WATCHED
from gradspca.data._stored import Stored
from gradspca.frontends.r._results import for_r


class _Delayed:
    """R's DelayedMatrix, with samples in rows. `read` takes the first and last, counted from 1."""

    dtype = np.float64

    def __init__(self, dim: list[int], read: Callable[[int, int], Any]) -> None:
        self.shape, self._read = tuple(dim[::-1]), read

    def __getitem__(self, samples: slice) -> Any:
        return self._read(samples.start + 1, samples.stop).T


def _samples(values: Any) -> Any:
    return Stored(_Delayed(**values)) if isinstance(values, dict) else values.T


def run_study(name: str, values: Any, mask: Any, interactive: bool, options: dict[str, Any]) -> Any:
    """The public function of that name."""
    WATCHED.set(interactive)
    result = getattr(gradspca, name)(_samples(values), mask=mask, **from_r_terms(options))
    if name == "fit_path":
        return {"fits": list(map(for_r, result)), "table": for_r(result.table)}
    if name == "stability":
        return {"frequency": for_r(result), "lam": result.attrs["lam"]}
    return for_r(result)
