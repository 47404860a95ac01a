"""The functions that fit, on R's numbers: genes by samples, and the options of `fit`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import gradspca
from gradspca._progress import WATCHED
from gradspca.data._stored import Stored
from gradspca.frontends.r._results import columns_of, fit_numbers


class _Delayed:
    """R's DelayedMatrix, with samples in rows. `read` takes the first and last, counted from 1."""

    dtype = np.float64

    def __init__(self, dim: list[int], read: Callable[[int, int], Any]) -> None:
        self.shape, self._read = tuple(dim[::-1]), read

    def __getitem__(self, samples: slice) -> Any:
        return self._read(samples.start + 1, samples.stop).T


def _samples(values: Any) -> Any:
    return Stored(_Delayed(**values)) if isinstance(values, dict) else values.T


def _path(path: Any) -> dict[str, Any]:
    return {"fits": [fit_numbers(fit) for fit in path], "table": columns_of(path.table)}


def _cross_validation(result: Any) -> dict[str, Any]:
    return {
        "table": columns_of(result.table),
        "fold_scores": result.fold_scores.to_numpy(),
        "folds": result.folds.to_numpy(),
        "lambda_best": result.lam_best,
        "lambda_1se": result.lam_1se,
    }


def _stability(frequency: pd.Series) -> dict[str, Any]:
    return {"frequency": frequency.to_numpy(), "lam": frequency.attrs["lam"]}


def _comparison(result: Any) -> dict[str, Any]:
    tables = ("overlap", "counts", "null", "correlations", "set_correlations")
    return {
        "fits": {name: fit_numbers(fit) for name, fit in result.fits.items()},
        "sets": result.counts.index.tolist(),
        "statistic": result.statistic,
        "null_statistics": result.null_statistics,
        "p_value": result.p_value,
        **{name: columns_of(getattr(result, name)) for name in tables},
    }


_AS_NUMBERS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "fit": fit_numbers,
    "fit_path": _path,
    "cross_validate": _cross_validation,
    "stability": _stability,
    "compare_groups": _comparison,
}


def run_study(
    name: str, values: Any, mask: Any, interactive: bool, options: dict[str, Any]
) -> dict[str, Any]:
    """The public function of that name."""
    WATCHED.set(interactive)
    return _AS_NUMBERS[name](getattr(gradspca, name)(_samples(values), mask=mask, **options))
