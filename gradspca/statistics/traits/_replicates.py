"""Cells of one donor and condition as their mean, since they share a library's own errors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gradspca._types import Floats, Indices, Matrix
from gradspca.data._blocks import MANY_ROWS
from gradspca.data._columns import is_number
from gradspca.data._covariates import basis_of
from gradspca.data._matrix import as_dense

_NEGLIGIBLE = 1e-7


@dataclass(frozen=True)
class Replicates:
    """Numbers that vary among such cells, such as depth, are removed by their slopes among them.

    Attributes:
        numbers: Each cell's replicate.
        firsts: Each replicate's first cell.
        fixed: The other covariates, with a row for each replicate.
        averaging: Replicates by cells, which gives their means.
        to_slopes: Cells by the numbers that vary, which gives the slopes on them.
        varying: The replicates' means of those numbers.
    """

    numbers: Indices
    firsts: Indices
    fixed: pd.DataFrame
    averaging: sp.csr_array
    to_slopes: Floats
    varying: Floats

    def means(self, values: Matrix) -> tuple[Floats, Floats]:
        """With and without that removal. Sparse values stay sparse, unless some are missing."""
        plain = as_dense(self.averaging @ values)
        if np.isnan(plain).any():
            values = as_dense(values)
            plain = pd.DataFrame(values).groupby(self.numbers).mean().to_numpy()
            values = np.nan_to_num(values - plain[self.numbers])
        return plain - self.varying @ (values.T @ self.to_slopes).T, plain


def replicates_of(columns: Floats, adjusted: pd.DataFrame, blocks: Indices) -> Replicates | None:
    """Rows that share their block, trait and all labels, if there are many of each."""
    is_label = np.array([not is_number(column) for _, column in adjusted.items()], bool)
    labels = [pd.factorize(column)[0] for _, column in adjusted.loc[:, is_label].items()]
    keys = pd.DataFrame(np.column_stack([blocks, columns, *labels]))
    numbers = np.asarray(keys.groupby(list(keys), sort=False).ngroup(), np.intp)
    _, firsts, sizes = np.unique(numbers, return_index=True, return_counts=True)
    if len(numbers) < MANY_ROWS * len(firsts):
        return None
    arrays = (column.to_numpy() for _, column in adjusted.items())
    is_fixed = np.array([(x == x[firsts][numbers]).all() for x in arrays], bool)
    varying = basis_of(adjusted.loc[:, ~is_fixed])
    averaging = sp.csr_array((1 / sizes[numbers], (numbers, np.arange(len(numbers)))))
    means = averaging @ varying
    to_slopes = np.linalg.pinv(varying - means[numbers], _NEGLIGIBLE).T
    fixed = adjusted.loc[:, is_fixed].iloc[firsts]
    return Replicates(numbers, firsts, fixed, averaging, np.ascontiguousarray(to_slopes), means)
