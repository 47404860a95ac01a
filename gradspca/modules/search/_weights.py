"""Rows of weights of the genes: a CSR array on the host, and a dense tensor on a device.

The host saves products by skipping the zeros. A device would have to stop and count them.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._types import Array, Indices
from gradspca.covariance._operator import Weights
from gradspca.linalg._arrays import joined, namespace, to_host, with_entries
from gradspca.linalg._threads import each
from gradspca.linalg._tiled import spans
from gradspca.modules.search import _constants as constants

_HIGHEST = 0.99  # Keeps Fisher's z of near copies in bounds.
_GROUP = 32  # Genes, of which only the highest is looked at to find a floor.
_BAND_WEIGHTS = 2**13
_TINY = 1e-6


def weights_above(values: Array, share: float) -> Weights:
    """How far each correlation exceeds a share of its row's height, up to that height."""
    if not isinstance(values, np.ndarray):
        heights = _fisher(values.topk(constants.SMALLEST, dim=1).values[:, -1:])
        return (_fisher(values).minimum(heights) - share * heights).clip(0)
    count, p = values.shape
    depth = min(_GROUP, p // constants.SMALLEST)
    floors = heights_of(values[:, : p // depth * depth].reshape(count, depth, -1).max(axis=1))
    places = np.flatnonzero(values > np.tanh(share * _fisher(floors.clip(_TINY)))[:, None])
    found, (rows, genes) = values.reshape(-1)[places], np.divmod(places, p)
    is_high = found >= floors[rows]
    heights = _fisher(_fifth_highest(found[is_high], rows[is_high], count))[rows]
    excess = np.minimum(_fisher(found), heights) - share * heights
    kept = excess > 0
    starts = np.searchsorted(rows[kept], np.arange(count + 1)).astype(np.int32)
    return sp.csr_array((excess[kept], genes[kept].astype(np.int32), starts), (count, p))


def heights_of(values: NDArray[Any]) -> NDArray[Any]:
    """The fifth highest of each row."""
    return np.partition(values, -constants.SMALLEST, axis=1)[:, -constants.SMALLEST]


def inverse_lengths(weights: Weights, products: Array) -> Array:
    """Of each row's score, from the rows' `products` with the correlations."""
    if not sp.issparse(weights):
        return (weights * products).sum(axis=1).clip(_TINY**2) ** -0.5
    rows = rows_of(weights)
    squares = np.bincount(rows, weights.data * products[rows, weights.indices], len(products))
    return (squares.clip(_TINY**2) ** -0.5).astype(products.dtype)


def rows_scaled(weights: Weights, factors: Array) -> Weights:
    """A copy."""
    if not sp.issparse(weights):
        return weights * factors[:, None]
    return with_entries(weights, weights.data * np.repeat(factors, np.diff(weights.indptr)))


def unit(weights: Weights) -> Weights:
    """Each row at length 1, unless it is empty."""
    if sp.issparse(weights):
        squares = np.bincount(rows_of(weights), weights.data**2, weights.shape[0])
    else:
        squares = (weights**2).sum(axis=1)
    return rows_scaled(weights, squares.clip(_TINY**4) ** -0.5)


def largest_and_count(weights: Weights) -> tuple[Array, Array]:
    """Each row's largest weight, and its number of genes."""
    if not sp.issparse(weights):
        return weights.amax(dim=1), (weights > 0).sum(axis=1)
    counts = np.diff(weights.indptr)
    return np.maximum.reduceat(np.append(weights.data, 0), weights.indptr[:-1]) * (
        counts > 0
    ), counts


def repeat_earlier(rows: Weights, earlier: Weights, cosine: float) -> Array:
    """For rows of length 1: whether each has a higher cosine with any row before it."""
    every, first = joined([earlier, rows]), earlier.shape[0]
    if not sp.issparse(rows):
        return (rows @ every.T > cosine).tril(first - 1).any(dim=1)
    by_gene, count = every.T.tocsr(), rows.shape[0]

    def of_band(band: slice) -> Array:
        products = (rows[band] if len(parts) > 1 else rows) @ by_gene
        return np.tril(products.toarray() > cosine, first + band.start - 1).any(axis=1)

    parts = spans(0, count, -(-count // (rows.nnz // _BAND_WEIGHTS + 1)))
    return np.concatenate(each(of_band, parts, fewest=2))


def remove_own_noise(values: Array, weights: Weights) -> None:
    """From the genes' correlations with scores of length 1, in place."""
    if sp.issparse(weights):
        places = rows_of(weights), weights.indices
        own = values[places]
        values[places] = own - weights.data * (1 - own**2)
    else:
        values -= weights * (1 - values**2)


def on_host(weights: Weights) -> sp.csr_array:
    """Wherever they were."""
    return weights if sp.issparse(weights) else sp.csr_array(to_host(weights))


def rows_of(weights: sp.csr_array) -> Indices:
    """The row of each entry."""
    return np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))


def _fifth_highest(values: NDArray[Any], rows: Indices, count: int) -> NDArray[Any]:
    """In each of these sorted rows, or 0 if it has fewer."""
    ranked = np.append(values[np.lexsort((-values, rows))], values.dtype.type(0))
    starts = np.searchsorted(rows, np.arange(count + 1))
    is_full = np.diff(starts) >= constants.SMALLEST
    return np.asarray(ranked[np.where(is_full, starts[:-1] + constants.SMALLEST - 1, -1)])


def _fisher(values: Array) -> Array:
    return namespace(values).atanh(values.clip(0, _HIGHEST))
