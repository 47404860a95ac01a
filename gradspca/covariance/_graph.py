"""What screening leaves of S."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gradspca.covariance._scan import Pairs
from gradspca.linalg._arrays import (
    Array,
    Device,
    Floats,
    Indices,
    Precision,
    cast,
    like,
    namespace,
    precision_of,
    to_device,
    to_host,
)
from gradspca.linalg._threads import bands_of, each

DENSE_SHARE = 0.1  # Above this share of non-zero entries, a dense matrix is faster and no larger.


@dataclass(frozen=True)
class Graph:
    """G = S - U among the features that can be in the solution, for U = clip(S, lam).

    The threshold is lowered by the scan's rounding error, so that |U| <= lam holds for the exact S.

    Attributes:
        features: Which features of S these are.
        excess: G without its diagonal, dense or sparse.
        diagonal: The variances less lam.
        threshold: The lowered threshold.
        device: Where `excess` lives.
    """

    features: Indices
    excess: Array
    diagonal: Floats
    threshold: float
    is_dense: bool
    device: Device

    def __len__(self) -> int:
        return len(self.features)

    @property
    def precision(self) -> Precision:
        """The precision of the scan."""
        return precision_of(self.excess)

    def times(self, vectors: Array) -> Array:
        """G @ vectors, in the precision of the vectors."""
        result = self._excess_times(vectors)
        result += like(self.diagonal, vectors)[:, None] * vectors
        return result

    def neighbours(self, inside: Indices) -> Indices:
        """The other features that may have an edge to one of these."""
        linked = np.ones(len(self), bool)
        if not self.is_dense:
            marks = np.zeros((len(self), 1), self.precision)
            marks[inside] = 1
            linked = to_host(abs(self.excess) @ to_device(marks, self.device))[:, 0] > 0
        linked[inside] = False
        return np.flatnonzero(linked)

    def _excess_times(self, vectors: Array) -> Array:
        precision = precision_of(vectors)
        if not self.is_dense:
            return cast(self.excess, precision) @ vectors
        parts = each(lambda rows: cast(self.excess[rows], precision) @ vectors, bands_of(self.excess))
        return namespace(vectors).concat(parts)


def graph_of_pairs(
    pairs: Pairs, variances: Floats, d: int, lam: float, threshold: float, device: Device
) -> Graph:
    """Keep every feature with an edge, and the d largest variances among the others.

    Keeping the d largest variances overall is not enough: those may all be in one module.
    """
    strong = np.abs(pairs.values) > threshold
    rows, columns, values = pairs.rows[strong], pairs.columns[strong], pairs.values[strong]
    values = values - values.clip(-threshold, threshold)
    kept = np.zeros(len(variances), bool)
    kept[rows] = kept[columns] = True
    isolated = np.flatnonzero(~kept)
    kept[isolated[np.argsort(-variances[isolated], kind="stable")[:d]]] = True
    features, position = np.flatnonzero(kept), np.cumsum(kept, dtype=np.int32) - 1
    upper = sp.csr_array((values, (position[rows], position[columns])), (len(features),) * 2)
    excess = upper + upper.T
    is_dense = excess.nnz > DENSE_SHARE * len(features) ** 2
    excess = to_device(excess.toarray() if is_dense else excess, device)
    return Graph(features, excess, variances[features] - lam, threshold, is_dense, device)
