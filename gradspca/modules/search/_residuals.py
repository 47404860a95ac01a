"""The genes less their covariates, made dense only a block at a time."""

from dataclasses import dataclass, replace

import numpy as np

from gradspca._types import Floats, Indices, Matrix
from gradspca.data._matrix import ALL
from gradspca.data._moments import centre
from gradspca.data._reader import Standardised
from gradspca.data._survey import survey

_NEGLIGIBLE = 1e-20  # Of a gene's sum of squares, which is 1.


@dataclass(frozen=True)
class Residuals:
    """Z - basis @ effects, for an orthonormal `basis` of the covariates."""

    reader: Standardised
    basis: Matrix
    effects: Floats

    @classmethod
    def of(cls, reader: Standardised, basis: Matrix) -> "Residuals":
        """One pass finds the effects, if there are covariates."""
        if not basis.shape[1]:
            return cls(reader, basis, np.zeros((0, len(reader.genes))))
        return cls(reader, basis, survey(reader, basis, with_tails=False).effects)

    @property
    def n_free(self) -> int:
        """The samples, less one for each column of the basis."""
        return self.reader.n_samples - len(self.effects)

    def scores(self, weights: Floats) -> Floats:
        """For a column of weights of the genes each. Sparse values stay sparse."""
        if not len(used := np.flatnonzero(weights.any(axis=1))):
            return np.zeros((self.reader.n_samples, weights.shape[1]))
        own, weights = self.only(used), weights[used]
        scores = own.reader.scores(np.zeros(len(used)), weights)
        scores -= self.basis @ (own.effects @ weights)
        return scores

    def products(self, scores: Floats) -> Floats:
        """Those of each column of scores with all genes, as a row."""
        own = Residuals.of(self.reader, np.ascontiguousarray(scores)).effects
        return np.asarray(own - (self.basis.T @ scores).T @ self.effects)

    def only(self, kept: Indices) -> "Residuals":
        """Some of the genes."""
        names = ("genes", "means", "weights", "variances")
        reader = replace(self.reader, **{x: getattr(self.reader, x)[kept] for x in names})
        return Residuals(reader, self.basis, self.effects[:, kept])

    def of_samples(self, rows: Indices) -> "Residuals":
        """Some samples in increasing order, in memory and quick to read by gene."""
        return Residuals(self.reader.of_samples(rows), self.basis[rows], self.effects)

    def values(self) -> Floats:
        """Samples by genes, dense."""
        return self._less_effects(self.reader.block(), ALL, ALL)

    def unit_rows(self, genes: Indices | slice) -> Floats:
        """These genes as rows, centred and of length 1, or 0 if constant."""
        block = self._less_effects(self.reader.block(genes), ALL, genes)
        squares = centre(block).squares
        block /= np.sqrt(np.where(squares > _NEGLIGIBLE, squares, np.inf))
        return block.T

    def _less_effects(self, block: Floats, rows: slice, genes: Indices | slice) -> Floats:
        if len(self.effects):
            block -= self.basis[rows] @ self.effects[:, genes]
        return block
