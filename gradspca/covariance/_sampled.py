"""The covariance or correlation of a samples-by-genes matrix."""

import numpy as np
import scipy.sparse as sp

from gradspca.covariance._given import GivenCovariance, leading_eigenvectors
from gradspca.covariance._moments import Matrix, Moments, gene_moments, gene_rows
from gradspca.covariance._operator import Covariance
from gradspca.linalg._arrays import (
    Array,
    Device,
    Floats,
    Indices,
    Precision,
    cast,
    index_for,
    roundoff,
    to_device,
)
from gradspca.linalg._threads import bands, each

_GRAM_BAND_ENTRIES = 2**22


class SampledCovariance(Covariance):
    """S = Z Z', where Z holds the centred and scaled genes as rows. S itself is never formed."""

    def __init__(
        self, values: Matrix, genes: Indices, moments: Moments, scale: bool, device: Device = None
    ) -> None:
        largest = moments.deviations.max() or 1.0
        spread = moments.deviations if scale else np.full(len(genes), largest)
        self.unit = 1.0 if scale else float(spread[0]) ** 2
        self.variances = (moments.deviations / spread) ** 2
        self.device = device
        self.values, self.genes, self.means = values, genes, moments.means
        self.n_samples: int = values.shape[0]
        self.weights = 1 / (spread * np.sqrt(self.n_samples - 1))
        self._roots: dict[Precision, Array] = {}

    def block(self, features: Indices, precision: Precision = np.float64) -> Array:
        rows = to_device(self._rows(self.values, features), self.device)
        return cast(rows @ rows.T, precision)

    def rough_block(
        self, rows: Indices | slice, columns: Indices | slice, precision: Precision
    ) -> Array:
        root = self._root(precision)
        return root[index_for(rows, root)] @ root[index_for(columns, root)].T

    def rough_error(self, precision: Precision) -> float:
        # The worst case for a dot product of rounded vectors of norm at most 1.
        return (self.n_samples + 8) * roundoff(precision)

    def compress(self, features: Indices, vectors: Floats) -> Floats:
        scores = np.zeros((self.n_samples, vectors.shape[1]))
        for band in bands(len(features), self.n_samples):
            scores += self._rows(self.values, features[band]).T @ vectors[band]
        return scores.T @ scores

    def without(self, features: Indices, basis: Floats) -> Covariance:
        genes = np.arange(len(self))
        rows = self._rows(self.values, genes)
        rows[features] -= basis @ (basis.T @ rows[features])
        rows *= np.sqrt(self.unit * (self.n_samples - 1))
        return SampledCovariance(rows.T, genes, gene_moments(rows.T, genes), False, self.device)

    def principal_axes(self, d: int) -> Floats:
        if self.n_samples >= len(self):
            return leading_eigenvectors(self.matrix(), d)
        root = self._rows(self.values, np.arange(len(self)))
        scores = leading_eigenvectors(root.T @ root, min(d, self.n_samples))
        # Past the data's rank, QR completes the basis.
        axes = np.pad(root @ scores, ((0, 0), (0, d - scores.shape[1])))
        return np.asarray(np.linalg.qr(axes).Q)

    def matrix(self) -> Floats:
        """All of S, summed over bands of samples."""
        values = self.values.tocsr() if sp.issparse(self.values) else self.values
        total = np.zeros((len(self), len(self)))
        for band in bands(self.n_samples, len(self), _GRAM_BAND_ENTRIES):
            rows = self._rows(values[band], np.arange(len(self)))
            total += rows @ rows.T
        return total

    def _rows(self, values: Matrix, features: Indices) -> Floats:
        rows = gene_rows(values, self.genes[features])
        rows -= self.means[features, None]
        rows *= self.weights[features, None]
        return rows

    def _root(self, precision: Precision) -> Array:
        if precision not in self._roots:
            root, features = np.empty((len(self), self.n_samples), precision), np.arange(len(self))

            def fill(band: slice) -> None:
                root[band] = self._rows(self.values, features[band])

            each(fill, bands(*root.shape))
            self._roots[precision] = to_device(root, self.device)
        return self._roots[precision]


def covariance_of(
    values: Matrix, genes: Indices, moments: Moments, scale: bool, device: Device = None
) -> Covariance:
    """S for these genes, held as Z or, with many samples, as the smaller matrix S."""
    sampled = SampledCovariance(values, genes, moments, scale, device)
    if sampled.n_samples < 2 * len(genes):
        return sampled
    matrix = sampled.matrix()
    # Exact variances keep ties between genes independent of rounding.
    np.fill_diagonal(matrix, sampled.variances)
    return GivenCovariance(np.multiply(matrix, sampled.unit, out=matrix), device)
