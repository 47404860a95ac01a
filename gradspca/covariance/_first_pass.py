"""The first pass over the samples, which forms S if they outnumber the genes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from gradspca._arguments import require_room
from gradspca._messages import term
from gradspca._progress import ProgressCallback
from gradspca._types import Device, Matrix, Precision
from gradspca.covariance._operator import Covariance
from gradspca.covariance._sampled import sampled_covariance
from gradspca.covariance._scatter import Scatter
from gradspca.covariance._screen import MOST_HELD
from gradspca.data._matrix import by_gene
from gradspca.data._moments import Moments
from gradspca.data._on_device import OnDevice, on_device
from gradspca.data._reader import Reader, Standardised
from gradspca.data._stored import Stored, is_long

MakeCovariance: TypeAlias = Callable[[Standardised, Device], Covariance]


def first_pass(
    reader: Reader,
    max_bytes: float,
    on_progress: ProgressCallback,
    device: Device = None,
    precision: Precision = np.float64,
    most_held: int | None = None,
) -> tuple[Matrix, Moments, MakeCovariance]:
    """The values as they are best read from now on, their moments, and what makes S of some genes.

    S is formed, in that `precision`, if it fits, and if the samples outnumber the genes or the
    `most_held`. Otherwise the samples are held in memory.
    """
    values, p = reader.values, len(reader.genes)
    is_too_long = isinstance(values, Stored) and values.nbytes > max_bytes
    room = max_bytes * (1 if is_too_long else MOST_HELD)
    size = np.dtype(precision).itemsize
    is_tall = reader.n_samples > min(p, most_held or p)
    forms_matrix = is_tall and size * p**2 <= room
    if reader.is_remote and (values.is_on_cluster or not forms_matrix):
        from gradspca.covariance._distributed import DistributedCovariance

        return values, reader.moments(), DistributedCovariance
    if forms_matrix:
        if device is not None and is_long(*values.shape):
            values = on_device(values, device)
        scatter = Scatter(replace(reader, values=values), on_progress, device, max_bytes, precision)
        return values, scatter.moments, scatter.covariance
    if isinstance(values, Stored):
        n, most = reader.n_samples, int((max_bytes / size) ** 0.5)
        what = "A fit from a file holds either the samples or the covariance of the genes, and that"
        remedy = f"fit at most {min(most, n - 1):,} genes, chosen with {term('mask')}"
        if not isinstance(values, OnDevice):
            require_room(
                min(values.nbytes, size * p**2 if is_tall else np.inf), max_bytes, what, remedy
            )
        values = values.load()
    values = by_gene(values)
    moments = Reader(values, reader.genes).moments()
    return values, moments, partial(sampled_covariance, max_bytes=max_bytes)
