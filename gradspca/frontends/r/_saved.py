"""R's fits in the saved format."""

from typing import Any

import numpy as np
import pandas as pd

from gradspca.data._table import has_names
from gradspca.frontends.r._results import fit_numbers, text_of
from gradspca.results._fit import Fit, load

_SAME = ("objective", "dual_bound", "tol", "solver", "deflate", "tighten")


def save_fit(fit: dict[str, Any], path: str, genes: Any, samples: Any) -> None:
    """Write the fields of a fit in R."""
    names = [f"SPC{number + 1}" for number in range(fit["rotation"].shape[1])]
    scores, assay = fit["x"], fit["assay.type"]
    vectors = {name: np.ravel(fit[name]) for name in ("explained_variance_ratio", "fitted")}
    optional = {name: fit[name] is not None and fit[name] for name in ("center", "scale")}
    fields: dict[str, Any] = {name: fit[name] for name in _SAME} | vectors
    fields |= {name: None if x is False else np.ravel(x) for name, x in optional.items()}
    Fit(
        loadings=pd.DataFrame(fit["rotation"], genes, names),
        scores=None if scores is None else pd.DataFrame(scores, samples, names),
        factor=fit["factor"],
        lam=fit["lambda"],
        n_iter=int(fit["n_iter"]),
        history=pd.DataFrame(fit["history"] or {}),
        layer=assay if isinstance(assay, str) else None,
        **fields,
    ).save(path)


def load_fit(path: str) -> dict[str, Any]:
    """The numbers of a saved fit, and its names."""
    fit = load(path)

    def names(table: pd.DataFrame | None) -> list[str | None] | None:
        return text_of(table.index) if table is not None and has_names(table.index) else None

    return {
        "numbers": fit_numbers(fit),
        "genes": names(fit.loadings),
        "samples": names(fit.scores),
        "layer": fit.layer,
    }
