"""Least squares with errors that allow unequal variances, for a stack of designs at once.

The errors are the bias-reduced sandwich of Bell and McCaffrey (2002), known as HC2 and with blocks
as CR2, with Satterthwaite's degrees of freedom. For two groups of one size that is Welch's test,
and for complete pairs the paired t-test. Every array has the models along its first axis.
"""

from typing import NamedTuple

import numpy as np

from gradspca._types import Floats, Mask
from gradspca.statistics.traits._block_layout import BlockLayout

NEGLIGIBLE = 1e-8
_ROUNDING = 1e-11  # Of a response's length.
_SIDES = np.array([[-1], [0], [1]])


class Estimates(NamedTuple):
    """Contrasts by responses. `r` is the partial correlation."""

    estimate: Floats
    se: Floats
    df: Floats
    r: Floats


class Freedom(NamedTuple):
    """For each model: the degrees of freedom of its residuals, and of a variance that is pooled."""

    residual: Floats
    pooled: Floats
    has_repeats: Mask


class Sandwich:
    """All that does not depend on the responses.

    Args:
        basis: Its product with its transpose projects on the design.
        weights: Samples by contrasts, whose products with a response are the estimates.
    """

    def __init__(
        self, basis: Floats, weights: Floats, layout: BlockLayout, freedom: Freedom
    ) -> None:
        self._basis, self._weights, self._freedom = basis, weights, freedom
        inflated = _inflated(weights, basis, layout)
        self._contrasts = [
            _Contrast(weights[:, :, [i]], inflated[:, :, [i]], basis, layout, freedom.pooled)
            for i in range(weights.shape[2])
        ]

    def fit(self, responses: Floats, has_ties: Mask | bool = False) -> Estimates:
        """A response that `has_ties` gets no smaller an error than equal variances would give.

        A small group may be all zeros by chance, and would then seem to have no variance.
        """
        coefficients, estimates = self._basis.mT @ responses, self._weights.mT @ responses
        residuals = responses - self._basis @ coefficients
        squares = np.einsum("gik,gik->gk", residuals, residuals)
        pooled = squares / np.maximum(self._freedom.residual, 1)[:, None]
        se, df = np.stack([x.error(residuals, pooled) for x in self._contrasts], axis=2)
        lengths = (self._weights**2).sum(axis=1)[:, :, None]
        se = np.maximum(se, np.sqrt(lengths * (pooled * has_ties)[:, None]))
        has_repeats = self._freedom.has_repeats[:, None, None]
        unexplained = np.where(has_repeats, se**2 * df, lengths * squares[:, None])
        with np.errstate(invalid="ignore", divide="ignore"):
            r = estimates / np.sqrt(estimates**2 + unexplained)
        # Of a response that is constant or all covariates, only rounding is left.
        size = np.sqrt(lengths * (squares + (coefficients**2).sum(axis=1))[:, None])
        is_known = np.hypot(estimates, se) > _ROUNDING * size
        return Estimates(*(np.where(is_known, x, np.nan) for x in (estimates, se, df, r)))


class _Contrast:
    """One contrast's standard errors, and their degrees of freedom.

    Those are the fewer of two: if all blocks vary alike, and if the two sides of the contrast
    vary as they seem to, as Welch has it. Each is too many where the other is right.
    """

    def __init__(
        self, weights: Floats, inflated: Floats, basis: Floats, layout: BlockLayout, df: Floats
    ) -> None:
        self._inflated, self._layout = inflated, layout
        lengths, fitted = layout.sums(inflated**2), layout.sums(inflated * basis)
        net, gross = layout.sums(weights).mT, layout.sums(np.abs(weights)).mT
        # A block that holds both sides, such as a pair, is of neither.
        self._sides = sides = (np.sign(net) * (2 * np.abs(net) > gross) == _SIDES).astype(float)
        # Were all variances 1: the mean of each side's part of the sandwich, and half the
        # covariances of those parts.
        explained = np.einsum("gbp,gbp->gb", fitted, fitted)[:, :, None]
        whole, means = (weights**2).sum(axis=1), sides @ (lengths - explained)
        grams = np.stack([(fitted.mT * sides[:, [i]]) @ fitted for i in range(3)], axis=1)
        grams = grams.reshape(len(grams), 3, -1)
        own = sides @ (lengths * (lengths - 2 * explained))
        self._spreads = own * np.eye(3) + grams @ grams.mT
        self._means = np.where(means > NEGLIGIBLE * whole[:, None], means, np.inf)
        # A block that is fitted exactly, such as a group's only sample, shows no variance of its
        # own. It gets that of all the others.
        seen, df = means.sum(axis=1), np.where(df >= 1, df, np.nan)[:, None]
        self._has_unseen = whole - seen > NEGLIGIBLE**0.5 * whole
        self._unseen = np.where(self._has_unseen, whole - seen + 0 * df, 0)
        pooled_spread = np.where(self._has_unseen, (whole**2 - seen**2) / df, 0)
        with np.errstate(invalid="ignore", divide="ignore"):
            self._df = whole**2 / (self._spreads.sum(axis=(1, 2))[:, None] + pooled_spread)

    def error(self, residuals: Floats, pooled: Floats) -> tuple[Floats, Floats]:
        sums = self._layout.sums(self._inflated * residuals)
        parts = self._sides @ np.square(sums, out=sums)
        variances, seen = parts.sum(axis=1), parts / self._means
        with np.errstate(invalid="ignore", divide="ignore"):
            as_seen = variances**2 / (seen * (self._spreads @ seen)).sum(axis=1)
        df = np.where(self._has_unseen, self._df, np.fmin(self._df, as_seen))
        return np.sqrt(variances + self._unseen * pooled), df


def _inflated(weights: Floats, basis: Floats, layout: BlockLayout) -> Floats:
    """Each block's weights times (I - H)^(-1/2), which undoes the shrinking of residuals."""
    parts = []
    for own, rows in zip(layout.alike(weights), layout.alike(basis), strict=True):
        leverages, directions = _leverages(rows)
        gains = 1 / np.sqrt(np.where(1 - leverages > NEGLIGIBLE, 1 - leverages, np.inf)) - 1
        inflated = own + directions @ (gains[..., None] * (directions.mT @ own))
        parts.append(inflated.reshape(len(weights), -1, weights.shape[2]))
    return np.concatenate(parts, axis=1)


def _leverages(rows: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues and eigenvectors of each block's part of H, by the cheapest way."""
    size, n_columns = rows.shape[-2:]
    if size == 1:
        return np.einsum("...j,...j", rows, rows), np.ones((*rows.shape[:-1], 1))
    if size <= n_columns:
        return np.linalg.eigh(rows @ rows.mT)
    left, values, _ = np.linalg.svd(rows, full_matrices=False)
    return values**2, left
