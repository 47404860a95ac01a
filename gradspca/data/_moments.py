"""Reading genes out of a samples-by-genes matrix, and their means and deviations."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from gradspca.linalg._arrays import Floats, Indices, roundoff
from gradspca.linalg._threads import bands, each

Matrix: TypeAlias = Any  # A NumPy array or a CSC array of any real type.


@dataclass(frozen=True)
class Moments:
    """Means and standard deviations, with divisor n - 1. A constant gene has deviation 0."""

    means: Floats
    deviations: Floats

    @classmethod
    def measured(cls, means: Floats, deviations: Floats) -> "Moments":
        """A deviation that is only the rounding of the mean becomes 0."""
        is_constant = np.isfinite(means) & (deviations <= 4 * roundoff(np.float64) * np.abs(means))
        return cls(means, np.where(is_constant, 0, deviations))

    def __getitem__(self, genes: Any) -> "Moments":
        return Moments(self.means[genes], self.deviations[genes])


@dataclass(frozen=True)
class Scaling:
    """Z = (values - means) * weights has Z'Z = S / unit, whose diagonal is `variances`."""

    means: Floats
    weights: Floats
    variances: Floats
    unit: float

    @classmethod
    def of(cls, moments: Moments, n_samples: int, scale: bool) -> "Scaling":
        """For correlations if `scale` is true, and else for covariances."""
        deviations = moments.deviations
        spread = deviations if scale else np.full(len(deviations), deviations.max() or 1.0)
        weights, unit = 1 / (spread * np.sqrt(n_samples - 1)), 1.0 if scale else spread[0] ** 2
        return cls(moments.means, weights, (deviations / spread) ** 2, float(unit))

    def __getitem__(self, genes: Any) -> "Scaling":
        return Scaling(self.means[genes], self.weights[genes], self.variances[genes], self.unit)


def gene_rows(values: Matrix, genes: Indices, samples: slice = slice(None)) -> Floats:
    """A fresh float64 array of these genes by samples, in one layout whatever the input's."""
    block = gene_columns(values if sp.issparse(values) else values[samples], genes)
    if sp.issparse(block):
        block = block if samples == slice(None) else block[samples]
        return np.asarray(block.astype(np.float64).T.toarray(order="C"))
    return np.array(block.T, np.float64, order="C")


def gene_columns(values: Matrix, genes: Indices) -> Matrix:
    """These columns, without a copy where that is possible."""
    if not len(genes) or np.any(np.diff(genes) != 1):
        return values[:, genes]
    return values if len(genes) == values.shape[1] else values[:, genes[0] : genes[-1] + 1]


def as_dense(values: Matrix) -> Floats:
    """The values in float64, copied only if they must be."""
    if sp.issparse(values):
        # Unlike astype on the matrix, this leaves the order of its entries alone.
        values = values if values.format in ("csr", "csc") else values.tocsr()
        parts = values.data.astype(np.float64, copy=False), values.indices, values.indptr
        return np.asarray(type(values)(parts, values.shape).toarray())
    return np.asarray(values, np.float64)


def gene_moments(values: Matrix, genes: Indices) -> Moments:
    """The moments of these genes."""
    n = values.shape[0]
    means, deviations = np.empty(len(genes)), np.empty(len(genes))

    def measure(band: slice) -> None:
        rows = gene_rows(values, genes[band])
        with np.errstate(over="ignore", invalid="ignore"):
            # Measured from its first value, a constant gene is exactly zero.
            first = rows[:, 0].copy()
            rows -= first[:, None]
            offsets = rows.mean(axis=1)
            rows -= offsets[:, None]
            means[band] = first + offsets
            deviations[band] = np.sqrt(np.einsum("ij,ij->i", rows, rows) / (n - 1))

    each(measure, bands(len(genes), n))
    return Moments.measured(means, deviations)
