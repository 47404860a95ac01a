"""The genes less their covariates, made dense only a block at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from gradspca.data._matrix import ALL
from gradspca.data._moments import centre
from gradspca.data._reader import Reader, Standardised
from gradspca.linalg._arrays import Device, Floats, Indices
from gradspca.linalg._threads import bands, each

_BAND_ENTRIES = 2**19
_NEGLIGIBLE = 1e-20  # Of a gene's sum of squares, which is 1.


@dataclass(frozen=True)
class Residuals:
    """Z - basis @ effects, for an orthonormal `basis` of the covariates."""

    reader: Standardised
    basis: Floats
    effects: Floats

    @classmethod
    def of(cls, reader: Standardised, basis: Floats) -> "Residuals":
        """One pass finds the effects, if there are covariates."""
        effects = np.zeros((basis.shape[1], len(reader.genes)))
        if len(effects):
            effects = sum(_by_samples(reader, lambda rows, block: basis[rows].T @ block), effects)
        return cls(reader, basis, effects)

    @property
    def n_free(self) -> int:
        """The samples, less one for each column of the basis."""
        return self.reader.n_samples - len(self.effects)

    def each_band(
        self, work: Callable[[slice, Floats], Any], device: Device = None
    ) -> Iterator[Any]:
        """`work` on the rows and the values of each band of samples, in order."""
        return _by_samples(
            self.reader,
            lambda rows, block: work(rows, self._less_effects(block, rows, ALL)),
            device,
        )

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


def _by_samples(
    reader: Standardised, work: Callable[[slice, Floats], Any], device: Device = None
) -> Iterator[Any]:
    """Bands are as large as a batch if the work is done on a device."""
    for span, batch in reader.batches():

        def on_band(band: slice, first: int = span.start, batch: Reader = batch) -> Any:
            return work(slice(first + band.start, first + band.stop), batch.block(ALL, band, "C"))

        parts = bands(batch.n_samples, len(batch.genes), _BAND_ENTRIES)
        yield from each(on_band, parts if device is None else [slice(0, batch.n_samples)])
