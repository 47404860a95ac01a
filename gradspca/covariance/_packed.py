"""A scan of S = Z Z' that rules out four pairs with each exact product.

Round each row z of Z to whole numbers a = Q z + r. With e the largest length of an r about its
own mean, and since z is centred and no longer than 1,

    |a_i . a_j| >= Q^2 |S_ij| - 2 Q e - n / 4.

Where z is not centred, as for the biweight, that holds with e the largest length of an r itself.
The 52 bits of a float64 hold four such dot products side by side without any rounding, at twice
the speed of float32. The pairs that this leaves are multiplied out, so none is lost.

With few samples, many pairs need no product. If two rows have the lengths sin a and sin b in some
subspace, then |S_ij| <= sin a sin b + cos a cos b = cos(a - b).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradspca._types import Floats, Indices, Mask
from gradspca.covariance._scan import Pairs, Scan, gather, large_entries
from gradspca.linalg._arrays import product_error
from gradspca.linalg._box import SIGNED
from gradspca.linalg._threads import bands, each, product
from gradspca.linalg._tiled import spans

_LANES, _BITS = 4, 13
_SHIFTS = _BITS * np.arange(_LANES)
# A float64 in [2, 4) holds the lanes in its own bits. One that fell below 2 sets one of these.
_LAST_BIT, _BELOW_TWO = 2.0**-51, 1023 << 52
_HEIGHT, _WIDTH = 256, 2048
_FEWEST_GENES = 4096  # With fewer, products are not what takes the time.
_TRENDS = 16  # Directions of much variance, which span that subspace...
_FEW_SAMPLES = 64  # ...though with so few samples a plane in it rules out more.
_ANGLE_ERRORS = 8  # Times the root of a length's rounding error: more than it moves that cosine.
_MOST_LEFT = 0.5  # The share of the columns, above which the plain scan is as fast.


@dataclass(frozen=True)
class _Rounded:
    """Whole numbers whose dot product exceeds `limit`, a power of two, wherever S may matter.

    Attributes:
        order: The genes, with those that have strong correlations together in few strips.
        angles: The a above, which rise in that order.
        whole: One row for each in that order, and then zeros up to a multiple of four.
        packed: One row for four genes. A last column adds `limit` to each dot product, so that
            any outside plus or minus `limit` sets one of the high bits of its lane.
    """

    order: Indices
    angles: Floats
    whole: NDArray[np.int8]
    packed: Floats
    limit: int

    def may_matter(self, rows: slice, floor: float) -> tuple[Mask, Indices]:
        """Which of these rows, and which later places in the order, may share a large entry."""
        left = np.ones((self.packed.shape[1], rows.stop - rows.start))
        left[:-1] = self.whole[rows].T
        reach = np.searchsorted(self.angles, self.angles[rows.stop - 1] + np.arccos(floor), "right")
        first, last = -(-rows.stop // _LANES), -(-int(reach) // _LANES)
        by_row, by_column = np.zeros(left.shape[1], np.int64), [np.zeros(0, np.int64)]
        high = (2**_BITS - 2 * self.limit) << _SHIFTS | _BELOW_TWO
        any_high = np.bitwise_or.reduce(high)
        products = np.empty((_WIDTH // _LANES, left.shape[1]))
        for part in (self.packed[span] for span in spans(first, last, len(products))):
            bits = np.matmul(part, left, out=products[: len(part)]).view(np.int64)
            by_column.append(np.bitwise_or.reduce(bits, axis=1))
            by_row |= np.bitwise_or.reduce(bits[by_column[-1] & any_high != 0], axis=0)
        far = np.flatnonzero(np.concatenate(by_column)[:, None] & high != 0)
        return by_row & any_high != 0, rows.stop + far


def scan_packed(root: NDArray[Any], scan: Scan) -> Pairs | None:
    """The large entries, or None if this scan does not pay or cannot tell the largest of all."""
    p = len(root)
    if p < _FEWEST_GENES or not 0 < scan.floor < 1:
        return None
    if not (rounded := _round_for(root, scan.floor)):
        return None

    error = product_error(root.shape[1], scan.precision)
    later = np.triu(np.ones((_HEIGHT, _HEIGHT), root.dtype), k=1)

    def scan_strip(rows: slice) -> Iterable[Pairs]:
        genes = rounded.order[rows]
        left = root[genes]
        square = left @ left.T.copy()  # A copy, as NumPy is slow to mirror a symmetric product.
        square *= later[: len(left), : len(left)]
        yield large_entries(square, scan.floor, scan.box).at(genes, genes)
        near, far = rounded.may_matter(rows, max(scan.floor - _ANGLE_ERRORS * error**0.5, 0))
        genes, left, others = genes[near], left[near], rounded.order[far[far < p]]
        for part in (others[span] for span in spans(0, len(others), _WIDTH)):
            yield large_entries(left @ root[part].T, scan.floor, scan.box).at(genes, part)

    pairs = gather(scan_strip, spans(0, p, _HEIGHT), scan)
    return pairs if len(pairs.values) else None


def _round_for(root: NDArray[Any], floor: float) -> _Rounded | None:
    """The finest rounding that fits the lanes, if it rules out enough."""
    n, sample = root.shape[1], root[np.random.default_rng(0).choice(len(root), 5 * _HEIGHT, False)]
    pilot = sample[:_HEIGHT] @ sample[_HEIGHT:].T
    # The lanes flag entries of both signs, whichever the scan keeps.
    peaks, trends = SIGNED.peaks(pilot, axis=0), pilot[:_TRENDS] @ sample[_HEIGHT:]
    # The first length is usual, even where most values are zero. The second cannot be exceeded.
    for length in (0.34 * np.sqrt(n) + 0.5, 0.5 * np.sqrt(n) + 0.5):
        for limit in 2 ** np.arange(_BITS - 2, _BITS - 5, -1):
            scale = (length + np.sqrt(length**2 + floor * (limit + n / 4 + 1))) / floor
            if (scale + np.sqrt(n) / 2) ** 2 + limit < 2**_BITS:
                break
        else:
            return None
        if np.mean(peaks > limit / scale**2) > _MOST_LEFT:
            return None
        rounded, found = _round(root, _angles(root, trends, sample), float(scale), int(limit))
        if found <= length:
            return rounded
    return None


def _angles(root: NDArray[Any], trends: NDArray[Any], sample: NDArray[Any]) -> Floats:
    """The arcsine of each row's length along the trends, or along their two strongest."""
    basis = np.linalg.qr(trends.T.astype(np.float64)).Q
    if root.shape[1] <= _FEW_SAMPLES:
        scores = sample @ basis
        basis = basis @ np.linalg.eigh(scores.T @ scores).eigenvectors[:, -2:]
    along = product(root, basis.astype(root.dtype)).astype(np.float64)
    return np.asarray(np.arcsin(np.sqrt(np.einsum("ij,ij->i", along, along)).clip(max=1)))


def _round(root: NDArray[Any], angles: Floats, scale: float, limit: int) -> tuple[_Rounded, float]:
    """The rounded rows, and e."""
    (p, n), places = root.shape, _LAST_BIT * 2.0**_SHIFTS
    order = np.argsort(angles, kind="stable")
    whole = np.zeros((-(-p // _LANES), _LANES, n), np.int8)
    packed = np.empty((len(whole), n + 1))

    def fill(band: slice) -> tuple[float, float, float]:
        exact = root[order[_LANES * band.start : _LANES * band.stop]]
        exact *= scale
        nearest = np.rint(exact)
        whole[band].reshape(-1, n)[: len(exact)] = nearest
        packed[band, :n], packed[band, n] = places @ whole[band], 2 + limit * places.sum()
        # Whatever of a row's centring was lost to rounding meets the mean of r, at most a half.
        drift = np.abs(exact.sum(axis=1, dtype=np.float64)).max() / (2 * scale)
        nearest -= exact
        plain = np.einsum("ij,ij->i", nearest, nearest)
        return plain.max(), (plain - nearest.sum(axis=1) ** 2 / n).max(), drift

    plain, centred, drift = np.max(each(fill, bands(len(whole), _LANES * n)), axis=0)
    length = float(min(np.sqrt(max(centred, 0) + 1e-3 * n) + drift, np.sqrt(plain + 1e-3 * n)))
    return _Rounded(order, angles[order], whole.reshape(-1, n), packed, limit), length
