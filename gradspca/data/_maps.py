"""Robust correlations, as a map of each gene's values after which a product gives them.

Spearman's is Pearson's of the ranks. The biweight midcorrelation (Langfelder and Horvath 2012) is
the cosine of (x - m)(1 - u^2)^2, with m the median and u = (x - m) / (9 MAD), taken as 0 beyond
|u| = 1. A gene whose MAD is 0 is only centred on its mean, as WGCNA does by default.

Blocks are samples by genes, and NaN stays NaN.
"""

import numpy as np
import scipy.sparse as sp

from gradspca._types import Floats, Indices, Mask, Matrix
from gradspca.data._matrix import dense_block, gene_columns
from gradspca.data._moments import allowing_non_finite
from gradspca.data._sparse_sums import squares_and_products
from gradspca.linalg._threads import bands, each

_MADS = 9
# At most this share on either side are outliers, as with WGCNA's maxPOutliers. More are a group.
_MOST_OUTLIERS = 0.1
_TIED = 0.1  # Of the samples, with one value.
_REFILLS = 10
_NEGLIGIBLE = 1e-18  # Of a gene's sum of squares.
_LEAST_LEFT = 1e-3  # Of the same. A difference of sums loses too many digits of less.


def mapped(block: Floats, correlation: str, basis: Floats | None = None) -> Floats:
    """Each gene under the map that its own values give, less an orthonormal `basis` of covariates.

    Those go first, or a small batch would pass for outliers. But in a gene with many ties, such as
    the zeros of cells, they would only put the ties in order.
    """
    if correlation == "pearson":
        return block
    if basis is not None and basis.size and len(loose := np.flatnonzero(~_has_ties(block))):
        residuals = _regressed(block[:, loose], basis)[2]
        whole = np.nanvar(block[:, loose], axis=0)
        is_left = np.nanvar(residuals, axis=0) > _NEGLIGIBLE * whole
        block = block.copy(order="F")
        block[:, loose[is_left]] = residuals[:, is_left]
    return _ranks(block) if correlation == "spearman" else _biweighted(block)


def linear_moments(values: Matrix, genes: Indices, basis: Floats) -> tuple[Floats, Floats, Floats]:
    """What scores need, from the unmapped values that are there.

    That is each gene's mean, the deviation of its residuals, and its effects as genes by basis.
    """

    def from_residuals(rows: Indices) -> None:
        block = dense_block(values, genes[rows])
        counts = np.count_nonzero(~np.isnan(block), axis=0)
        block[:, counts == 0] = 0
        means, effects, residuals = _regressed(block, basis)
        squares = np.nansum(residuals**2, axis=0)
        squares[squares <= _NEGLIGIBLE * (effects**2).sum(axis=0)] = 0
        deviations = np.sqrt(squares / np.maximum(counts - 1, 1))
        moments[rows] = np.vstack([means, deviations, effects]).T

    moments = _from_sums(values, genes, basis)
    is_lost = np.isnan(moments[:, 1])
    lost = np.flatnonzero(is_lost)
    if sp.issparse(values) and len(lost):
        values, genes = sp.csc_array(values[:, genes[lost]]), np.cumsum(is_lost) - 1
    each(from_residuals, [lost[band] for band in bands(len(lost), values.shape[0])])
    return moments[:, 0], moments[:, 1], moments[:, 2:]


def _from_sums(values: Matrix, genes: Indices, basis: Floats) -> Floats:
    """The same as one table. The deviation is NaN for a gene with gaps, or with little left."""
    n = values.shape[0]
    design, origins = np.column_stack([np.ones(n), basis]), np.zeros(len(genes))

    def about_first_values(band: slice) -> Floats:
        block = dense_block(values, genes[band])
        origins[band] = block[0]
        with allowing_non_finite():
            block -= origins[band]
            return np.column_stack([np.einsum("ij,ij->j", block, block), block.T @ design])

    if sp.issparse(values):
        sums = squares_and_products(gene_columns(values, genes), design)
    else:
        parts = each(about_first_values, bands(len(genes), n))
        sums = np.concatenate([np.zeros((0, 1 + design.shape[1])), *parts])
    with allowing_non_finite():
        squares, means = sums[:, 0], sums[:, 1] / n
        effects = sums[:, 2:] - np.outer(means, basis.sum(axis=0))
        left = squares - n * means**2 - (effects**2).sum(axis=1)
        left[~np.isfinite(left) | (left < _LEAST_LEFT * squares)] = np.nan
        return np.column_stack([origins + means, np.sqrt(left / max(n - 1, 1)), effects])


def _regressed(block: Floats, basis: Floats) -> tuple[Floats, Floats, Floats]:
    """Each gene's mean, its effects on a centred orthonormal basis, and its residuals.

    Missing values are filled with the fit, again and again, which tends to the fit of the others.
    """
    absent, lowest = np.isnan(block), np.nanmin(block, axis=0)
    filled = block - lowest  # Leaves a constant gene exactly zero.
    fit = np.nanmean(filled, axis=0)
    for _ in range(_REFILLS if absent.any() and basis.size else 1):
        np.copyto(filled, fit, where=absent)
        means, effects = filled.mean(axis=0), basis.T @ filled
        fit = means + basis @ effects
    return lowest + means, effects, np.where(absent, np.nan, filled - fit)


def _has_ties(block: Floats) -> Mask:
    reach = max(int(_TIED * len(block)), 2)
    is_tied = np.count_nonzero(block == 0, axis=0) > reach
    ordered = np.sort(block.T[~is_tied], axis=1)
    is_tied[~is_tied] = (ordered[:, reach:] == ordered[:, :-reach]).any(axis=1)
    return np.asarray(is_tied)


def _ranks(block: Floats) -> Floats:
    """As shares from 0 to 1 of the values that are there. Ties get their mean rank."""
    rows = np.ascontiguousarray(block.T)
    order = np.argsort(rows, axis=1) + rows.shape[1] * np.arange(len(rows))[:, None]
    ranks, is_known = np.empty(rows.shape), ~np.isnan(rows)
    starts, lengths = runs_of_ties(rows.take(order).ravel(), np.arange(0, rows.size, len(block)))
    ranks.put(order, np.repeat(starts % len(block) + lengths / 2, lengths))
    return np.where(is_known, ranks / is_known.sum(axis=1, keepdims=True), np.nan).T


def runs_of_ties(ordered: Floats, firsts: Indices) -> tuple[Indices, Indices]:
    """Their starts and lengths, in the sorted values of genes that begin at these `firsts`."""
    is_first = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:-1])
    is_first[firsts] = True
    edges = np.flatnonzero(is_first)
    return edges[:-1], np.diff(edges)


def _biweighted(block: Floats) -> Floats:
    low, medians, high = _quantiles(block, [_MOST_OUTLIERS, 0.5, 1 - _MOST_OUTLIERS])
    deviations = block - medians
    widths = _MADS * _quantiles(np.abs(deviations), [0.5])[0]
    is_flat = widths == 0
    widths[is_flat] = np.inf
    # Each side is widened until its quantile lies at most half-way out.
    below, above = np.maximum(widths, 2 * (medians - low)), np.maximum(widths, 2 * (high - medians))
    weights = (1 - (deviations / np.where(deviations < 0, below, above)).clip(-1, 1) ** 2) ** 2
    deviations[:, is_flat] -= np.nanmean(deviations[:, is_flat], axis=0)
    return np.asarray(deviations * weights)


def _quantiles(block: Floats, shares: list[float]) -> Floats:
    """Many times faster than `nanquantile`. Sorting puts NaN last."""
    ordered, counts = np.sort(block.T, axis=1), (~np.isnan(block)).sum(axis=0)
    places = np.outer(counts - 1, shares)
    lower, upper = (
        np.take_along_axis(ordered, whole(places).astype(int), axis=1)
        for whole in (np.floor, np.ceil)
    )
    return np.asarray(lower + (upper - lower) * (places % 1)).T
