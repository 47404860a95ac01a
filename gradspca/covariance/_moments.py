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

    def __getitem__(self, genes: Any) -> "Moments":
        return Moments(self.means[genes], self.deviations[genes])


def gene_rows(values: Matrix, genes: Indices) -> Floats:
    """A fresh float64 array of these genes by samples, in one layout whatever the input's."""
    is_run = len(genes) > 0 and bool(np.all(np.diff(genes) == 1))
    block = values[:, slice(genes[0], genes[-1] + 1) if is_run else genes]
    if sp.issparse(block):
        return np.asarray(block.astype(np.float64).T.toarray(order="C"))
    return np.array(block.T, np.float64, order="C")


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
    deviations[deviations <= 4 * roundoff(np.float64) * np.abs(means)] = 0
    return Moments(means, deviations)
