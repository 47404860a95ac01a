"""The result of a fit."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gradspca.data._genes import match_genes
from gradspca.data._table import as_rows, as_table, from_r, is_instance_of
from gradspca.results import _record as _storage
from gradspca.results._scores import project
from gradspca.results._summary import summarise
from gradspca.solvers._problem import relative_gap

_AS_FITTED: Any = object()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fit:
    """Sparse components, with a certificate of how near they are to the optimum.

    Made by `fit`, `fit_covariance` and `load`. The constructor is not public.

    Attributes:
        loadings: Genes by components, with unit columns and exact zeros.
        scores: Samples by components; None for a fit of a covariance.
        factor: Genes by rank. `factor @ factor.T` is the solution X.
        explained_variance_ratio: The share of the variance that each component adds to the span
            of those before it.
        fitted: For each gene, whether it entered the fit, being neither masked nor constant.
        center: What `transform` subtracts from each gene; None for a fit of a covariance.
        scale: What `transform` divides each gene by; None if genes are not scaled.
        lam: The penalty, as given or as found.
        objective: The value at X, so at most the optimum.
        dual_bound: At least the optimum.
        tol: The gap that was asked for.
        n_iter: Steps of the solver at this lam; 0 for a closed form.
        history: One row for each round of the solver.
        solver: The algorithm.
        deflate: Whether components were found in turn. Then `objective` and `dual_bound` are sums
            over those problems, and `factor` is a basis of the loadings.
        tighten: Whether the loadings were refitted, after the problem that is certified.
        layer: The AnnData layer that was fitted, if any.
    """

    loadings: pd.DataFrame
    scores: pd.DataFrame | None
    factor: NDArray[np.float64]
    explained_variance_ratio: NDArray[np.float64]
    fitted: NDArray[np.bool_]
    center: NDArray[np.float64] | None
    scale: NDArray[np.float64] | None
    lam: float
    objective: float
    dual_bound: float
    tol: float
    n_iter: int
    history: pd.DataFrame
    solver: str
    deflate: bool
    tighten: bool
    layer: str | None

    @property
    def n_components(self) -> int:
        """The number of components."""
        return self.loadings.shape[1]

    @property
    def support(self) -> NDArray[np.bool_]:
        """For each gene, whether it has a non-zero loading."""
        return np.asarray(self.loadings.to_numpy().any(axis=1))

    @property
    def selected(self) -> pd.Index:
        """The genes with a non-zero loading, in the order of the data."""
        return self.loadings.index[self.support]

    @property
    def gap(self) -> float:
        """`(dual_bound - objective) / max(|dual_bound|, 0.01 * n_components * lam)`."""
        return relative_gap(self.objective, self.dual_bound, self.n_components, self.lam)

    @property
    def converged(self) -> bool:
        """Whether the gap is within `tol`."""
        return self.gap <= self.tol

    @property
    def certifies(self) -> str:
        """The problem that the gap belongs to, in words."""
        problem = "the convex problem for all components together"
        if self.deflate:
            problem = f"the sum of {self.n_components} one-component problems, solved in turn"
        return f"{problem}, before the loadings were tightened" if self.tighten else problem

    def top_genes(self, n: int | None = 10) -> dict[str, pd.Series]:
        """Each component's `n` largest loadings in size, or all its non-zero ones for None."""
        return {
            str(name): column[column != 0]
            .sort_values(key=lambda x: -x.abs(), kind="stable")
            .iloc[:n]
            for name, column in self.loadings.items()
        }

    def transform(self, data: Any, *, layer: str | None = _AS_FITTED) -> pd.DataFrame:
        """Scores of new samples, centred and scaled as the fitted ones were.

        Genes are matched by name if both sides have names, and only the selected ones are needed.
        A Series or a vector is one sample. An AnnData is read from the layer that was fitted,
        unless `layer` says otherwise.
        """
        data = from_r(data)
        if layer is _AS_FITTED:
            layer = self.layer if is_instance_of(data, "anndata", "AnnData") else None
        table = as_table(as_rows(data), layer, lazily=True)
        used = np.flatnonzero(self.support)
        columns = match_genes(self.loadings.index, used, table.genes, "the new data")
        return project(table, columns, self.loadings, self.center, self.scale)

    def summary(self) -> str:
        """The certificate and each component's size, variance and top genes, as text."""
        return summarise(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole fit to one file, which `gradspca.load` reads."""
        _storage.write(vars(self), path)

    def __repr__(self) -> str:
        return self.summary()


def require_fit(value: object) -> None:
    """Refuse anything but a fit."""
    if not isinstance(value, Fit):
        raise TypeError(f"Expected the result of gradspca.fit, but got a {type(value).__name__}.")


def load(path: str | os.PathLike[str]) -> Fit:
    """Read a fit that `Fit.save` wrote."""
    return Fit(**_storage.read(path))
