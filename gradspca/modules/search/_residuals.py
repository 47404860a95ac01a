"""The genes less their covariates, made dense only a block at a time."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from gradspca._types import Device, Floats, Indices, Matrix
from gradspca.data._matrix import ALL
from gradspca.data._moments import centre
from gradspca.data._reader import Standardised

_BAND_ENTRIES = 2**19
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
        effects = np.zeros((basis.shape[1], len(reader.genes)))
        if len(effects):
            parts = reader.each_band(lambda rows, block: basis[rows].T @ block, _BAND_ENTRIES)
            effects = sum(parts, effects)
        return cls(reader, basis, effects)

    @property
    def n_free(self) -> int:
        """The samples, less one for each column of the basis."""
        return self.reader.n_samples - len(self.effects)

    def each_band(
        self, work: Callable[[slice, Floats], Any], device: Device = None
    ) -> Iterator[Any]:
        """As `Reader.each_band`. A band is a whole batch if the work is done on a device."""
        entries = _BAND_ENTRIES if device is None else sys.maxsize
        return self.reader.each_band(
            lambda rows, block: work(rows, self._less_effects(block, rows, ALL)), entries
        )

    def only(self, kept: Indices) -> "Residuals":
        """Some of the genes."""
        names = ("genes", "means", "weights", "variances")
        reader = replace(self.reader, **{x: getattr(self.reader, x)[kept] for x in names})
        return Residuals(reader, self.basis, self.effects[:, kept])

    def of_samples(self, rows: Indices) -> "Residuals":
        """Some samples in increasing order, in memory and quick to read by gene."""
        reader = self.reader
        if len(rows) == reader.n_samples and isinstance(reader.values, np.ndarray):
            return self
        parts = [
            batch.values[rows[(span.start <= rows) & (rows < span.stop)] - span.start][
                :, batch.genes
            ]
            for span, batch in reader.batches()
        ]
        values = sp.vstack(parts, format="csc") if sp.issparse(parts[0]) else np.concatenate(parts)
        reader = replace(reader, values=values, genes=np.arange(len(reader.genes)))
        return Residuals(reader, self.basis[rows], self.effects)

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
