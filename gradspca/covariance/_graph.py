"""What screening leaves of S."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from gradspca._progress import ProgressCallback
from gradspca._types import Array, Device, Floats, Indices, Precision
from gradspca.covariance._operator import Covariance
from gradspca.covariance._scan import Pairs, share_done
from gradspca.linalg._arrays import (
    cast,
    device_for,
    device_of,
    like,
    namespace,
    placed,
    precision_of,
    to_device,
    to_host,
)
from gradspca.linalg._box import Box
from gradspca.linalg._eigen import Operator
from gradspca.linalg._threads import bands_of, each
from gradspca.linalg._tiled import TiledMatrix, blank_strips, spans, strip_height

DENSE_SHARE = 0.1  # Above this share of non-zero entries, a dense matrix is faster and no larger.


@dataclass(frozen=True)
class Graph:
    """G = S - U among the features that can be in the solution, for U = clip(S, lam).

    The threshold is lowered by the scan's rounding error, so that U is in its box for the exact S.

    Attributes:
        features: Which features of S these are.
        excess: G without its diagonal, in tiles on the device, or sparse on the host.
        diagonal: The variances less lam.
        threshold: The lowered threshold.
        precision: That of the scan.
        device: Where it multiplies vectors that are not on the host.
    """

    features: Indices
    excess: sp.csr_array | TiledMatrix
    diagonal: Floats
    threshold: float
    precision: Precision
    device: Device

    def __len__(self) -> int:
        return len(self.features)

    @property
    def nbytes(self) -> int:
        """With the copies of a sparse one that `times_without` and float64 take."""
        if isinstance(self.excess, TiledMatrix):
            return self.excess.entries * np.dtype(self.precision).itemsize
        return int(3 * (self.excess.data.nbytes + self.excess.indices.nbytes))

    def times(self, vectors: Array) -> Array:
        """G @ vectors, in the precision of the vectors and where they are."""
        device = device_of(vectors)
        if isinstance(self.excess, TiledMatrix):
            result = placed(self.excess @ placed(vectors, self.device), device)
        else:
            excess = self.excess if device is None else self._uploaded
            result = cast(excess, precision_of(vectors)) @ vectors
        result += like(self.diagonal, vectors)[:, None] * vectors
        return result

    def neighbours(self, inside: Indices) -> Indices:
        """The other features that may have an edge to one of these."""
        linked = np.full(len(self), isinstance(self.excess, TiledMatrix))
        if not isinstance(self.excess, TiledMatrix):
            linked[self.excess[inside].indices] = True
        linked[inside] = False
        return np.flatnonzero(linked)

    def pulling(self, inside: Indices, vectors: Array, level: float, negligible: float) -> Indices:
        """The neighbours but those whose edges raise the vectors' eigenvalues by a negligible sum.

        The vectors lie on the features `inside`, and their eigenvalues at or above the `level`.
        """
        rows = self.neighbours(inside)
        if isinstance(self.excess, TiledMatrix):
            return rows
        pulls = self.excess[inside][:, rows].T @ to_host(vectors)
        room = np.maximum(level - self.diagonal[rows], np.finfo(np.float32).tiny)
        rises = np.einsum("ij,ij->i", pulls, pulls) / room
        order = np.argsort(rises, kind="stable")
        return np.sort(rows[order[np.cumsum(rises[order]) > negligible]])

    def times_without(self, inside: Indices, rows: Indices, device: Device) -> Operator:
        """`times`, less the block `inside` and its edges to the `rows` that `pulling` gave."""
        if isinstance(self.excess, TiledMatrix):
            kept = np.isin(np.arange(len(self)), inside, invert=True)[:, None]
            outside = to_device(kept.astype(np.float32), device)
            return lambda vectors: self.times(vectors * outside) * outside
        kinds, excess = np.zeros(len(self), np.int8), self.excess.copy()
        kinds[rows], kinds[inside] = 1, 2
        excess.data[np.repeat(kinds, np.diff(excess.indptr)) + kinds[excess.indices] > 2] = 0
        excess.eliminate_zeros()
        return replace(self, excess=excess, diagonal=self.diagonal * (kinds < 2)).times

    @cached_property
    def _uploaded(self) -> Array:
        return to_device(self.excess, self.device)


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
    excess, device = upper + upper.T, device_for(len(features), device)
    if excess.nnz > DENSE_SHARE * len(features) ** 2:
        excess = TiledMatrix.from_sparse(excess, device)
    diagonal = variances[features] - lam
    return Graph(features, excess, diagonal, threshold, precision_of(values), device)


def scan_dense(
    covariance: Covariance,
    threshold: float,
    precision: Precision,
    box: Box,
    on_progress: ProgressCallback,
) -> tuple[TiledMatrix, float]:
    """S soft-thresholded, with a zero diagonal, and the largest size off the diagonal of S."""
    p, extremes = len(covariance), list[float]()
    covariance.prepare(precision)

    strips = spans(0, p, strip_height(covariance.device))
    shapes = [(rows.stop - rows.start, p - rows.start) for rows in strips]
    blanks = blank_strips(shapes, precision, covariance.device)

    def scan_strip(number: int) -> Array:
        rows, excess = strips[number], blanks[number]
        xp = namespace(excess)
        on_progress("Screening", share_done(rows.start, p))
        strip = covariance.rough_block(rows, slice(rows.start, p), precision)
        square = xp.triu(strip[:, : len(strip)], k=1)
        strip[:, : len(strip)] = square + square.T
        for band in bands_of(strip):
            entries, out = strip[band], excess[band]
            extremes.append(float(box.peaks(entries)))
            xp.subtract(entries, box.clip(entries, threshold, out), out=out)
        return excess

    return TiledMatrix(each(scan_strip, range(len(strips)), covariance.device)), max(extremes)
