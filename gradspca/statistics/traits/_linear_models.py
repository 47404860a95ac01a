"""Linear models with a random intercept for each block, whose estimates are those of `lmer`.

Without blocks they are those of `lm`. Responses with missing values each have their own design, in
which those rows are 0. So arrays are models by samples by columns: one model with many responses,
or many models with one each.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar

from gradspca._types import Floats, Indices, Mask
from gradspca.statistics.traits._block_layout import BlockLayout
from gradspca.statistics.traits._sandwich import NEGLIGIBLE, Estimates, Freedom, Sandwich

_LOG_RATIOS = np.arange(-12.0, 19)
_RATIO_STEP = 1 / 8  # Of the logarithm, which a study of a thousand donors knows no better.
_UNDETERMINED = 1e-11  # The share of a direction of the design that the samples present hold.


class LinearModel:
    """One orthonormal design, and some contrasts of its coefficients as columns.

    Args:
        present: Models by samples. By default there is one model, of all samples.

    Attributes:
        is_mixed: For each model, whether the variance between blocks can be estimated.
    """

    def __init__(
        self, design: Floats, contrasts: Floats, blocks: Indices, present: Mask | None = None
    ) -> None:
        self._layout = layout = BlockLayout(blocks)
        present = np.ones((1, len(design)), bool) if present is None else present
        self._present = layout.arranged(present[:, :, None].astype(float))
        self._design = layout.arranged(design[None]) * self._present
        self._sizes, self._contrasts = layout.sums(self._present), contrasts
        # What the samples leave undetermined, such as an absent batch, is held at 0 by extra rows.
        shares, directions = np.linalg.eigh(self._design.mT @ self._design)
        self._held = (directions * (shares < _UNDETERMINED)[:, None]).mT
        n, p = present.sum(axis=1), (shares >= _UNDETERMINED).sum(axis=1)
        n_blocks, rank = np.count_nonzero(self._sizes, axis=(1, 2)), 0
        if layout.has_repeats:
            tolerance = NEGLIGIBLE * np.linalg.norm(design)
            rank = np.linalg.matrix_rank(self._less_means(self._design, 1.0), tolerance)
        df_within, df_between = n - n_blocks - rank, n_blocks - (p - rank)
        pooled = np.where(df_within > 0, np.minimum(df_within, df_between), n - p)
        self.is_mixed = (df_within > 0) & (df_between > 0)
        self._freedom = Freedom(n - p, pooled, n_blocks < n)
        lost = np.linalg.norm(self._held @ contrasts, axis=1) / np.linalg.norm(contrasts, axis=0)
        self._is_estimable = ((lost < NEGLIGIBLE**0.5) & (n > p)[:, None])[:, :, None]

    def fit(self, responses: Floats) -> Estimates:
        """Of one model, for samples by responses. What the samples are too few to test is NaN."""
        if not self.is_mixed.any():
            return Estimates(*(x[0] for x in self.at(np.zeros(1))(responses[None], False)))
        parts = [self.at(self._ratio(y))(y, False) for y in responses.T[:, None, :, None]]
        return Estimates(*np.concatenate(parts, axis=3)[:, 0])

    def at(self, ratios: Floats) -> Callable[[Floats, Mask | bool], Estimates]:
        """What fits responses, given each model's variance between blocks over that within them."""
        # Taking this share of its block's mean from each row makes the rows independent.
        shares = 1 - 1 / np.sqrt(1 + ratios[:, None, None] * self._sizes)
        design = self._less_means(self._design, shares)
        basis, root = np.linalg.qr(np.concatenate([design, self._held], axis=1))
        basis = basis[:, : design.shape[1]]
        weights = basis @ np.linalg.solve(root.mT, self._contrasts)
        sandwich = Sandwich(basis, weights, self._layout, self._freedom)

        def fit(responses: Floats, has_ties: Mask | bool) -> Estimates:
            responses = self._less_means(self._layout.arranged(responses), shares)
            found = sandwich.fit(responses, has_ties)
            return Estimates(*np.where(self._is_estimable, found, np.nan))

        return fit

    def rounded_ratios(self, responses: Floats) -> Floats:
        """Models by responses, to within about a tenth, so that many responses share a model.

        The sandwich holds for any ratio, so rounding does not change the level of a test.
        """
        if not self.is_mixed.any():
            return np.zeros(responses.shape[::2])
        deviances = np.array(list(map(self._deviance(responses), _LOG_RATIOS)))
        best = deviances.argmin(axis=0).clip(1, len(_LOG_RATIOS) - 2)
        low, middle, high = (
            np.take_along_axis(deviances, best[None] + i, 0)[0] for i in (-1, 0, 1)
        )
        # The lowest point of the parabola through those three.
        shifts = (low - high) / np.maximum(2 * (low - 2 * middle + high), NEGLIGIBLE)
        logs = _LOG_RATIOS[best] + np.round(shifts.clip(-1, 1) / _RATIO_STEP) * _RATIO_STEP
        return np.asarray(np.exp(logs) * self.is_mixed[:, None])

    def _ratio(self, response: Floats) -> Floats:
        of_ratio = self._deviance(response)

        def deviance(log_ratio: float) -> float:
            return of_ratio(log_ratio).item()

        start = min(_LOG_RATIOS, key=deviance)
        best = minimize_scalar(deviance, bounds=(start - 1, start + 1), options={"xatol": 1e-7})
        return np.exp([best.x])

    def _deviance(self, responses: Floats) -> Callable[[float], Floats]:
        """That of restricted maximum likelihood, as a function of the logarithm of the ratio."""
        design, responses = self._design, self._layout.arranged(responses)
        # This changes nothing but the rounding, which a large mean would spoil.
        gram = design.mT @ design + self._held.mT @ self._held
        responses = responses - design @ np.linalg.solve(gram, design.mT @ responses)
        x, y = self._less_means(design, 1.0), self._less_means(responses, 1.0)
        xx, xy, yy = x.mT @ x + self._held.mT @ self._held, x.mT @ y, (y**2).sum(axis=1)
        x_means, y_means = self._means(design), self._means(responses)
        y_squares = y_means**2

        def deviance(log_ratio: float) -> Floats:
            variances = 1 + np.exp(log_ratio) * self._sizes
            weights = (self._sizes / variances).mT
            weighted = x_means.mT * weights
            gram, products = xx + weighted @ x_means, xy + weighted @ y_means
            explained = (products * np.linalg.solve(gram, products)).sum(axis=1)
            left = np.maximum(yy + (weights @ y_squares)[:, 0] - explained, np.finfo(float).tiny)
            logs = np.log(variances).sum(axis=(1, 2)) + np.linalg.slogdet(gram)[1]
            return np.asarray(logs[:, None] + self._freedom.residual[:, None] * np.log(left))

        return deviance

    def _means(self, columns: Floats) -> Floats:
        return self._layout.sums(columns) / np.maximum(self._sizes, 1)

    def _less_means(self, columns: Floats, shares: Floats | float) -> Floats:
        if not np.any(shares):
            return columns
        return columns - (shares * self._means(columns))[:, self._layout.blocks] * self._present
