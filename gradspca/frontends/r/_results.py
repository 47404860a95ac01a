"""Results as the plain numbers that R puts names on."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from gradspca.results._fit import Fit
from gradspca.results._summary import is_nearly_tied

_CERTIFICATE = ("objective", "dual_bound", "gap", "tol", "converged", "n_iter", "certifies")


def fit_numbers(result: Fit) -> dict[str, Any]:
    """Matrices and vectors, and in `scalars` what needs no names."""
    return {
        "rotation": result.loadings.to_numpy(),
        "x": None if result.scores is None else result.scores.to_numpy(),
        "fitted": result.fitted,
        "center": result.center,
        "scale": result.scale,
        "factor": result.factor,
        "explained_variance_ratio": result.explained_variance_ratio,
        "history": result.history.to_dict("list"),
        "scalars": {
            "lambda": result.lam,
            **{
                name: getattr(result, name)
                for name in (*_CERTIFICATE, "solver", "deflate", "tighten")
            },
            "nearly_tied": is_nearly_tied(result.factor, result.n_components),
            "n_samples": 0 if result.scores is None else len(result.scores),
        },
    }


def text_of(values: Iterable[Any]) -> list[str | None]:
    """Text, with None for what is missing."""
    return [None if pd.isna(value) is True else str(value) for value in values]


def columns_of(table: pd.DataFrame) -> dict[str, Any]:
    """Arrays of numbers, and lists of text."""
    return {
        str(name): column.to_numpy() if column.dtype.kind in "biuf" else text_of(column)
        for name, column in table.items()
    }
