"""What the R package calls. Matrices arrive as genes by samples, and names stay in R."""

import warnings
from collections.abc import Callable
from typing import Any

from gradspca._messages import speaking_r
from gradspca.data._counts import describe_preparation, prepared_values
from gradspca.data._table import as_table
from gradspca.datasets._myoblasts import CREDIT, read_arrays
from gradspca.model._fit import fit
from gradspca.model._progress import WATCHED
from gradspca.model._summary import is_nearly_tied


def call(name: str, *arguments: Any, **options: Any) -> dict[str, Any]:
    """Run a function below. Its warnings and error come back as text, for R to raise."""
    value, error = None, None
    with speaking_r(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            value = _FUNCTIONS[name](*arguments, **options)
        except (ImportError, RuntimeError, TypeError, ValueError) as refusal:
            error = str(refusal)
    return {"value": value, "error": error, "warnings": [str(item.message) for item in caught]}


def _fit(values: Any, interactive: bool, **options: Any) -> dict[str, Any]:
    WATCHED.set(interactive)
    result = fit(values.T, **options)
    shared = ("objective", "dual_bound", "gap", "tol", "converged", "n_iter")
    return {
        "rotation": result.loadings.to_numpy(),
        "x": None if result.scores is None else result.scores.to_numpy(),
        "center": result.center,
        "scale": result.scale,
        "factor": result.factor,
        "explained_variance_ratio": result.explained_variance_ratio,
        "history": result.history.to_dict("list"),
        "certificate": {
            "lambda": result.lam,
            **{name: getattr(result, name) for name in shared},
            "nearly_tied": is_nearly_tied(result.factor, result.n_components),
        },
    }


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
    "prepare_counts": _prepare_counts,
    "myoblasts": _myoblasts,
}
