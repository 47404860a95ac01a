"""The samples that a search keeps at hand: all of them, or a weighted subsample of very many.

Correlations always come from all samples. These only tell how long the tails of a score are, and
how it would move in a subsample. Unusual samples make the tails, so they are the likeliest taken.
"""

from typing import NamedTuple

import numpy as np

from gradspca._types import Array, Device, Floats, Indices, Precision
from gradspca.data._on_device import OnDevice
from gradspca.data._survey import Survey
from gradspca.linalg._arrays import cast, dense_on, to_device, to_host
from gradspca.linalg._threads import bands, each
from gradspca.modules.search._residuals import Residuals

_MOST_HELD = 1 / 8  # Of the memory budget.
_FEWEST_SAMPLES, _MOST_SAMPLES = 64, 8192
_BUFFER_BYTES = 2**24
_CAPPING_STEPS = 8


class HeldSamples(NamedTuple):
    """Some `rows` of the data, each of which stands for `counts` samples.

    Attributes:
        genes: Their values less the covariates, with a row for each gene, on the device.
        missed: What each gene's sum of fourth powers has beyond the one that they suggest.
    """

    rows: Indices
    counts: Floats
    genes: Array
    missed: Floats

    @property
    def are_all(self) -> bool:
        """Whether no sample is left out."""
        return bool(self.counts.max() == 1)


def most_held(n_genes: int, precision: Precision, max_bytes: float) -> int:
    """The number of samples."""
    room = max(_MOST_HELD * max_bytes, _BUFFER_BYTES) / n_genes / np.dtype(precision).itemsize
    return int(np.clip(room, _FEWEST_SAMPLES, _MOST_SAMPLES))


def hold_samples(
    residuals: Residuals,
    survey: Survey,
    units: Indices,
    most: int,
    precision: Precision,
    device: Device,
) -> HeldSamples:
    """All, if they are at `most` so many. Otherwise about half of that, by whole units."""
    n, p = len(units), len(residuals.reader.genes)
    rows, counts = (
        (np.arange(n), np.ones(n)) if n <= most else _chosen(survey.lengths, units, most // 2)
    )
    basis, missed = residuals.basis[rows], np.zeros(p)

    def finish(block: Array, genes: slice, place: Device) -> Array:
        if len(rows) < n:
            missed[genes] = survey.fourth[genes] - to_host(
                to_device(counts, place) @ (block**2) ** 2
            )
        if len(residuals.effects):
            block.T[:] -= to_device(residuals.effects[:, genes].T, place) @ dense_on(place, basis).T
        return block.T

    reader = residuals.reader
    if isinstance(reader.values, OnDevice) and device is not None:
        block = reader.values.gathered(rows, reader.genes) - to_device(reader.means, device)
        block *= to_device(reader.weights, device)
        values = cast(finish(block, slice(None), device), precision)
    else:
        reader, values = reader.of_samples(rows), np.empty((p, len(rows)), precision)

        def fill(genes: slice) -> None:
            values[genes] = finish(reader.block(genes), genes, None)

        each(fill, bands(p, len(rows)))
        values = to_device(values, device)
    return HeldSamples(rows, counts, values, missed.clip(0))


def _chosen(lengths: Floats, units: Indices, most: int) -> tuple[Indices, Floats]:
    """At even steps through the units in the order of their lengths, so not by where they stand."""
    sizes = np.bincount(units)
    lengths = np.bincount(units, lengths) / sizes
    importance, chances = 1 + (lengths / lengths.mean()) ** 2, np.zeros(len(sizes))
    for _ in range(_CAPPING_STEPS):
        is_open = chances < 1
        room = (most - sizes[~is_open].sum()) / (sizes * importance)[is_open].sum()
        chances = np.where(is_open, room * importance, 1).clip(max=1)
    order, is_taken = np.argsort(lengths, kind="stable"), chances == 1
    order = order[~is_taken[order]]
    is_taken[order] = np.diff(np.floor(np.cumsum(chances[order]) + 0.5), prepend=0) > 0
    rows = np.flatnonzero(is_taken[units])
    return rows, 1 / chances[units[rows]]
