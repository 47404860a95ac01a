"""The covariance or correlation of a samples-by-genes matrix in memory. S is never formed."""

import numpy as np
import scipy.sparse as sp

from gradspca._types import Array, Device, Floats, Indices, Precision
from gradspca.covariance._operator import Covariance, Root, Weights
from gradspca.covariance._packed import scan_packed
from gradspca.covariance._scan import Pairs, Scan
from gradspca.data._matrix import ALL
from gradspca.data._moments import Moments
from gradspca.data._reader import Reader, Standardised
from gradspca.linalg._arrays import cast, index_for, placed, precision_of, product_error, to_device
from gradspca.linalg._eigen import leading_eigenvectors
from gradspca.linalg._threads import bands, product
from gradspca.linalg._tiled import fill_symmetric

_DENSE_ENTRIES = 2**22  # The most that is made dense at a time.
_MOST_COPIED = 0.5  # Of the memory budget.
_MADE_SIDE = 1024  # Making a tile's rows of Z then costs far less than their product.


class SampledCovariance(Covariance):
    """S = Z Z', where Z holds the centred and scaled genes as rows and is made as needed."""

    def __init__(self, reader: Standardised, device: Device) -> None:
        self.reader, self.device, self.n_samples = reader, device, reader.n_samples
        self.unit, self.variances = reader.unit, reader.variances

    @property
    def tile_shape(self) -> tuple[int, int]:
        side = max(_MADE_SIDE, super().tile_shape[0])
        return side, side

    def block(self, features: Indices, precision: Precision = np.float64) -> Array:
        if self.device is not None or len(features) * self.n_samples > _DENSE_ENTRIES:
            return cast(self._product(features, features, np.float64), precision)
        root = self._rounded(features, np.float64, ALL)
        matrix = np.empty((len(root),) * 2, precision)
        fill_symmetric(matrix, lambda rows, columns: root[rows] @ root[columns].T)
        return matrix

    def rough_block(
        self, rows: Indices | slice, columns: Indices | slice, precision: Precision
    ) -> Array:
        features = np.arange(len(self))
        return self._product(features[rows], features[columns], precision)

    def rough_error(self, precision: Precision) -> float:
        return product_error(self.n_samples, precision)

    def compress(self, features: Indices, vectors: Floats) -> Floats:
        scores = np.zeros((self.n_samples, vectors.shape[1]))
        for band in bands(len(features), self.n_samples):
            scores += self.reader.block(features[band]) @ vectors[band]
        return scores.T @ scores

    def without(self, features: Indices, basis: Floats) -> Covariance:
        others, changed = np.delete(np.arange(len(self)), features), self._rows(features)
        changed -= basis @ (basis.T @ changed)
        means, variances = np.zeros(len(self)), self.variances.copy()
        variances[features] = (changed**2).sum(axis=1)
        if sp.issparse(self.reader.values):
            # Scaled but not centred, the others stay sparse.
            means[others] = (self.reader.means * self.reader.weights)[others]
            kept = self.reader.values[:, self.reader.genes[others]] * self.reader.weights[others]
            values = sp.hstack([kept, sp.csc_array(changed.T)], format="csc")
        else:
            values = np.vstack([self._rows(others), changed]).T
        length = np.sqrt(self.unit * (self.n_samples - 1))
        values *= length
        # They are not measured again, since the biweight's genes are not centred on their means.
        moments = Moments(self.n_samples, means * length, variances * length**2)
        reader = Reader(values, np.argsort(np.concatenate([others, features])))
        return type(self)(reader.standardised(scale=False, moments=moments), self.device)

    def principal_axes(self, d: int) -> Floats:
        features, n = np.arange(len(self)), self.n_samples
        if n >= len(self):
            on_host = SampledCovariance(self.reader, None)
            return leading_eigenvectors(on_host.block(features), d)
        parts = [features[band] for band in bands(len(self), n, _DENSE_ENTRIES)]
        gram = np.zeros((n, n))
        for rows in map(self._rows, parts):
            gram += rows.T @ rows
        scores = leading_eigenvectors(gram, min(d, n))
        # Past the data's rank, QR completes the basis.
        axes = np.concatenate([self._rows(part) @ scores for part in parts])
        return np.asarray(np.linalg.qr(np.pad(axes, ((0, 0), (0, d - scores.shape[1])))).Q)

    def _product(self, rows: Indices, columns: Indices, precision: Precision) -> Array:
        is_square = np.array_equal(rows, columns)

        def part(samples: slice) -> Array:
            left = self._rounded(rows, precision, samples)
            right = left if is_square else self._rounded(columns, precision, samples)
            return left @ right.T

        first, *others = bands(self.n_samples, max(len(rows), len(columns)), _DENSE_ENTRIES)
        total = part(first if others else ALL)
        for samples in others:
            total += part(samples)
        return total

    def _rounded(self, features: Indices, precision: Precision, samples: slice) -> Array:
        return to_device(self.reader.gene_rows(features, samples, precision), self.device)

    def _rows(self, features: Indices, samples: slice = ALL) -> Array:
        return self.reader.block(features, samples).T


class SparseCovariance(SampledCovariance):
    """For sparse values, which stay sparse."""

    def rough_product(self, weights: Weights) -> Array:
        reader, precision = self.reader, precision_of(weights)
        scaled = sp.csc_array(placed(weights, None) * reader.weights)
        used = np.flatnonzero(np.diff(scaled.indptr))
        scores = reader.values[:, reader.genes[used]] @ scaled[:, used].T.toarray()
        # Against centred scores, the genes need no centring.
        scores -= scores.mean(axis=0)
        products = (reader.values.T @ scores)[reader.genes].T * reader.weights
        return to_device(np.ascontiguousarray(products, precision), self.device)


class DenseCovariance(SampledCovariance):
    """For dense values, with a copy of Z that is kept on the device."""

    def __init__(self, reader: Standardised, device: Device) -> None:
        super().__init__(reader, device)
        self._roots: dict[tuple[Precision, Device], Array] = {}

    @property
    def nbytes(self) -> int:
        return sum(int(root.nbytes) for root in self._roots.values())

    @property
    def tile_shape(self) -> tuple[int, int]:
        return super(SampledCovariance, self).tile_shape

    def prepare(self, precision: Precision) -> None:
        self.root(precision)

    def pairs_above(self, scan: Scan) -> Pairs:
        packed = scan_packed(self.root(scan.precision), scan) if self.device is None else None
        return packed or super().pairs_above(scan)

    def rough_block(
        self, rows: Indices | slice, columns: Indices | slice, precision: Precision
    ) -> Array:
        return Root(self.root(precision), self.variances).rough_block(rows, columns, precision)

    def rough_times(self, rows: Indices, columns: Indices, vectors: Array) -> Array:
        root = self.root(precision_of(vectors))
        scores = root[index_for(columns, root)].T @ vectors
        if 4 * len(rows) < len(root):
            return root[index_for(rows, root)] @ scores
        # Copying so many rows costs more than multiplying all.
        return product(root, scores)[index_for(rows, root)]

    def rough_product(self, weights: Weights) -> Array:
        return Root(self.root(precision_of(weights)), self.variances).rough_product(weights)

    def root(self, precision: Precision) -> Array:
        """Z."""
        if (key := (precision, self.device)) not in self._roots:
            self._roots[key] = self._rounded(np.arange(len(self)), precision, ALL)
        return self._roots[key]


def sampled_covariance(
    reader: Standardised, device: Device, max_bytes: float = np.inf
) -> Covariance:
    """The operator that suits these values."""
    if sp.issparse(reader.values):
        return SparseCovariance(reader, device)
    can_copy = 4 * reader.n_samples * len(reader.genes) <= _MOST_COPIED * max_bytes
    return (DenseCovariance if can_copy else SampledCovariance)(reader, device)
