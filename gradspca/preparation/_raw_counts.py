"""Raw counts, and one pass that checks and sums them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._messages import counted, switched_off, term, warn
from gradspca._types import Floats, Indices, Mask, Matrix
from gradspca.data._checks import require_finite, require_orientation
from gradspca.data._matrix import as_dense, canonical
from gradspca.data._moments import allowing_non_finite
from gradspca.data._reader import count_detections
from gradspca.data._scale import are_cells
from gradspca.data._stored import in_blocks
from gradspca.data._table import Table, describe
from gradspca.io._headings import is_counter

_LEAST_PLAUSIBLE_PEAK = 30  # Log-transformed values stay below this, and estimated counts do not.
_FEWEST_CELLS = 40  # The filter for cells would leave nothing of fewer.


@dataclass(frozen=True)
class RawCounts:
    """Samples by genes, known to be finite and not negative.

    Attributes:
        is_gene: False for the tallies that a read counter adds, such as `__no_feature`.
        totals: Each sample's sum over the genes.
        tallies: Its sum over the rest.
        detections: For each gene, the number of samples that have it. 0 for a tally.
    """

    table: Table
    is_gene: Mask
    totals: Floats
    tallies: Floats
    detections: NDArray[np.int64]

    @property
    def are_cells(self) -> bool:
        """Whether they look like those of single cells."""
        return len(self.totals) >= _FEWEST_CELLS and are_cells(self.totals, self.detections)


def read_counts(table: Table, check_input: bool) -> RawCounts:
    """With `check_input`, logarithms and a transposed table are refused."""
    if check_input:
        require_orientation(table.samples, table.genes)
    names, genes = table.genes.map(str), np.arange(len(table.genes))
    is_gene, lowest, peak = ~is_counter(names), 0.0, 0.0
    sums, detections = [np.empty((0, 2))], np.zeros(len(genes), np.int64)
    kinds = np.column_stack([is_gene, ~is_gene]).astype(float)
    for own, seen, ends in in_blocks(table.values).each_part(_summed, genes, (kinds,), ()):
        sums.append(own)
        detections += seen
        lowest, peak = min(lowest, ends[0]), max(peak, ends[1])
    totals, tallies = np.concatenate(sums).T
    if not np.isfinite(totals).all():
        require_finite(table, genes)
    if lowest < 0:
        _refuse_negative(table)
    _require_counts(totals, table.samples)
    is_fractional = np.any(np.abs(totals - totals.round()) > 1e-6)
    if check_input and peak < _LEAST_PLAUSIBLE_PEAK and is_fractional:
        raise ValueError(
            "These values are small and not whole, as logarithms are. Fit them as they are, or "
            f"prepare the raw counts; {term('layer')} chooses "
            f"among those of a container. If they are counts, pass {switched_off('check_input')}."
        )
    if not is_gene.all():
        warn(
            f"Left {', '.join(names[~is_gene])} out of the genes and the library sizes: a read "
            "counter adds such tallies of the reads that it gave to no gene."
        )
    return RawCounts(table, is_gene, totals, tallies, detections * is_gene)


def sparse_rows(values: Matrix) -> Matrix:
    """A fresh CSR array of float64, with one entry for each value that is not 0."""
    if not sp.issparse(values):
        return sp.csr_array(as_dense(values))
    rows = sp.csr_array(values, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows


def _summed(counts: Matrix, kinds: Floats) -> tuple[Floats, Indices, tuple[float, float]]:
    """Each sample's sums, each gene's detections, and the lowest and the highest count."""
    rows = canonical(counts) if sp.issparse(counts) else as_dense(counts)
    values: Any = rows.data if sp.issparse(rows) else rows
    with allowing_non_finite():
        return rows @ kinds, count_detections(rows), (values.min(initial=0), values.max(initial=0))


def _refuse_negative(table: Table) -> None:
    for span, rows in in_blocks(table.values).blocks():
        if (rows := sparse_rows(rows)).min() < 0:
            sample, gene = (int(places[0]) for places in (rows < 0).nonzero())
            raise ValueError(
                f"Counts cannot be negative, but gene {describe(table.genes, gene)}, sample "
                f"{describe(table.samples, span.start + sample)} has {rows[sample, gene]:g}. If "
                "the values are already normalised, fit them as they are."
            )


def _require_counts(totals: Floats, samples: pd.Index) -> None:
    if not len(totals):
        raise ValueError("The counts have no samples. Check the filter that chose them.")
    if not totals.all():
        raise ValueError(
            f"Found {counted(int((totals == 0).sum()), 'sample')} without any count; the first is "
            f"{describe(samples, int(totals.argmin()))}. Leave those out."
        )
