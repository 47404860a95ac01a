"""Least squares, with a random intercept for each block, and errors that allow unequal variances.

The estimates are those of `lm`, or with blocks of `lmer`. The errors are the bias-reduced sandwich
of Bell and McCaffrey (2002), known as HC2 and with blocks as CR2, with Satterthwaite's degrees of
freedom. For two groups of one size that is Welch's test, and for complete pairs the paired t-test.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.optimize import minimize_scalar

from gradspca._types import Floats, Indices

_LOG_RATIOS = np.arange(-12.0, 19)
_NEGLIGIBLE = 1e-8


class Estimates(NamedTuple):
    """Contrasts by responses. `r` is the partial correlation."""

    estimate: Floats
    se: Floats
    df: Floats
    r: Floats


class LinearModel:
    """One design of full rank, and some contrasts of its coefficients as columns."""

    def __init__(self, design: Floats, contrasts: Floats, blocks: Indices) -> None:
        self._design, self._contrasts = design, contrasts
        self._blocks = pd.factorize(blocks)[0]
        self._sizes = np.bincount(self._blocks)
        order = np.argsort(self._blocks, kind="stable")
        sizes = self._sizes[self._blocks[order]]
        # Blocks of one size are handled together, as the rows of a matrix of samples.
        self._alike = [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
        (n, p), within = design.shape, design - self._block_means(design)[self._blocks]
        rank = np.linalg.matrix_rank(within, _NEGLIGIBLE * np.linalg.norm(design))
        df_within, df_between = n - len(self._sizes) - rank, len(self._sizes) - (p - rank)
        self._is_mixed = df_within > 0 and df_between > 0
        self._pooled_df = min(df_within, df_between) if df_within > 0 else n - p

    def fit(self, responses: Floats) -> Estimates:
        """For samples by responses. What the samples are too few to test is NaN."""
        if not self._is_mixed:
            return self._fit(responses, 0.0)
        parts = [self._fit(y[:, None], self._ratio(y)) for y in responses.T]
        return Estimates(*map(np.hstack, zip(*parts, strict=True)))

    def _block_means(self, columns: Floats) -> Floats:
        return pd.DataFrame(columns).groupby(self._blocks).mean().to_numpy()

    def _ratio(self, response: Floats) -> float:
        """The variance between blocks over that within them, by restricted maximum likelihood."""
        columns = np.column_stack([self._design, response])
        means = self._block_means(columns)
        within = np.linalg.qr(columns - means[self._blocks], "r")
        n_free = len(response) - self._design.shape[1]

        def deviance(log_ratio: float) -> float:
            variances = 1 + np.exp(log_ratio) * self._sizes
            between = means * np.sqrt(self._sizes / variances)[:, None]
            root = np.linalg.qr(np.vstack([within, between]), "r")
            logs = np.log(np.maximum(np.diagonal(root) ** 2, np.finfo(float).tiny))
            return float(np.log(variances).sum() + logs[:-1].sum() + n_free * logs[-1])

        start = min(_LOG_RATIOS, key=deviance)
        best = minimize_scalar(deviance, bounds=(start - 1, start + 1), options={"xatol": 1e-7})
        return float(np.exp(best.x))

    def _fit(self, responses: Floats, ratio: float) -> Estimates:
        # Taking this share of its block's mean from each row makes the rows independent.
        shares = (1 - 1 / np.sqrt(1 + ratio * self._sizes))[:, None]
        design, responses = (
            x - (shares * self._block_means(x))[self._blocks] for x in (self._design, responses)
        )
        basis, root = np.linalg.qr(design)
        weights = basis @ solve_triangular(root, self._contrasts, trans="T")
        residuals = responses - basis @ (basis.T @ responses)
        estimates, n_free = weights.T @ responses, len(design) - design.shape[1]
        pooled = (residuals**2).sum(axis=0) / max(n_free, 1)
        pairs = zip(weights.T, self._inflated(weights, basis).T, strict=True)
        errors = [self._error(own, inflated, basis, residuals, pooled) for own, inflated in pairs]
        se, df = np.transpose(errors, (1, 0, 2))
        unexplained = np.outer((weights**2).sum(axis=0), pooled) * n_free
        if len(self._sizes) < len(design):
            unexplained = se**2 * df
        with np.errstate(invalid="ignore"):
            r = estimates / np.sqrt(estimates**2 + unexplained)
        return Estimates(*(np.where(np.isnan(se), np.nan, x) for x in (estimates, se, df, r)))

    def _inflated(self, weights: Floats, basis: Floats) -> Floats:
        """Each block's weights times (I - H)^(-1/2), which undoes the shrinking of residuals."""
        inflated = weights.copy()
        for rows in self._alike:
            left, values, _ = np.linalg.svd(basis[rows], full_matrices=False)
            rest = 1 - values**2
            gains = 1 / np.sqrt(np.where(rest > _NEGLIGIBLE, rest, np.inf)) - 1
            inflated[rows] += left @ (gains[:, :, None] * (left.transpose(0, 2, 1) @ weights[rows]))
        return inflated

    def _error(
        self, weights: Floats, inflated: Floats, basis: Floats, residuals: Floats, pooled: Floats
    ) -> tuple[Floats, Floats]:
        """One contrast's standard errors, and their degrees of freedom.

        Those are the fewer of two: if all blocks vary alike, and if the two sides of the contrast
        vary as they seem to, as Welch has it. Each is too many where the other is right.
        """

        def by_block(factors: Floats, columns: Floats) -> Floats:
            return np.vstack([np.einsum("bi,bij->bj", factors[x], columns[x]) for x in self._alike])

        lengths, fitted = by_block(inflated, inflated[:, None])[:, 0], by_block(inflated, basis)
        net, gross = by_block(weights, np.column_stack([np.ones(len(basis)), np.sign(weights)])).T
        # A block that holds both sides, such as a pair, is of neither.
        sides = np.sign(net) * (2 * np.abs(net) > gross) == np.array([[-1], [0], [1]])
        # Were all variances 1: the mean of each side's part of the sandwich, and half the
        # covariances of those parts.
        explained, whole = (fitted**2).sum(axis=1), weights @ weights
        means = sides @ (lengths - explained)
        grams = np.array([(fitted[side].T @ fitted[side]).ravel() for side in sides])
        spreads = np.diag(sides @ (lengths * (lengths - 2 * explained))) + grams @ grams.T
        parts = sides @ by_block(inflated, residuals) ** 2
        variances, unseen = parts.sum(axis=0), whole - means.sum()
        if unseen > _NEGLIGIBLE**0.5 * whole:
            # A block that is fitted exactly, such as a group's only sample, shows no variance of
            # its own. It gets that of all the others.
            if self._pooled_df < 1:
                return np.full(len(pooled), np.nan), np.full(len(pooled), np.nan)
            spread = spreads.sum() + (2 * means.sum() + unseen) * unseen / self._pooled_df
            return np.sqrt(variances + unseen * pooled), np.full(len(pooled), whole**2 / spread)
        seen = parts / np.where(means > _NEGLIGIBLE * whole, means, np.inf)[:, None]
        with np.errstate(invalid="ignore"):
            as_seen = variances**2 / np.einsum("ik,ij,jk->k", seen, spreads, seen)
        return np.sqrt(variances), np.fmin(whole**2 / spreads.sum(), as_seen)
