"""What the R package calls. Matrices arrive as genes by samples, and names stay in R."""

import warnings
from collections.abc import Callable
from typing import Any

from gradspca._messages import speaking
from gradspca.data._counts import describe_preparation, prepared_values
from gradspca.data._table import as_table
from gradspca.datasets._myoblasts import CREDIT, read_arrays
from gradspca.model._fit import fit
from gradspca.model._progress import WATCHED
from gradspca.r._results import fit_numbers
from gradspca.r._streams import check_online, read_online, update_online


def call(name: str, *arguments: Any, **options: Any) -> dict[str, Any]:
    """Run a function below. Its warnings and error come back as text, for R to raise."""
    value, error = None, None
    with speaking("r"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            value = _FUNCTIONS[name](*arguments, **options)
        except (ImportError, RuntimeError, TypeError, ValueError) as refusal:
            error = str(refusal)
    return {"value": value, "error": error, "warnings": [str(item.message) for item in caught]}


def _fit(values: Any, mask: Any, interactive: bool, options: dict[str, Any]) -> dict[str, Any]:
    WATCHED.set(interactive)
    return fit_numbers(fit(values.T, mask=mask, **options))


def _prepare_counts(
    counts: Any,
    design: Any,
    covariates: list[str],
    min_cpm: float,
    min_share: float,
    prior_count: float,
) -> dict[str, Any]:
    values, kept = prepared_values(as_table(counts.T), design, min_cpm, min_share, prior_count)
    report = describe_preparation(kept, min_cpm, min_share, covariates)
    return {"values": values.T, "kept": kept, "report": report}


def _myoblasts() -> dict[str, Any]:
    parts = {
        name: array.tolist() if array.ndim == 1 else array for name, array in read_arrays().items()
    }
    return {**parts, "credit": CREDIT}


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "fit": _fit,
    "check_online": check_online,
    "update_online": update_online,
    "read_online": read_online,
    "prepare_counts": _prepare_counts,
    "myoblasts": _myoblasts,
}
