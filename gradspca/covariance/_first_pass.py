"""The first pass over the samples, which decides how S is held."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from gradspca._arguments import require_room
from gradspca._messages import term
from gradspca._progress import ProgressCallback
from gradspca._types import Device, Matrix
from gradspca.covariance._operator import Covariance
from gradspca.covariance._sampled import sampled_covariance
from gradspca.covariance._scatter import Scatter
from gradspca.covariance._screen import MOST_HELD
from gradspca.data._moments import Moments
from gradspca.data._reader import Reader, Standardised
from gradspca.data._stored import Stored

MakeCovariance: TypeAlias = Callable[[Standardised, Device], Covariance]


def first_pass(
    reader: Reader, max_bytes: float, on_progress: ProgressCallback, device: Device = None
) -> tuple[Matrix, Moments, MakeCovariance]:
    """The values as they are best read from now on, their moments, and what makes S of some genes.

    S is formed if it is the smaller and fits. Otherwise the samples are held in memory.
    """
    values, p = reader.values, len(reader.genes)
    if reader.is_remote:
        from gradspca.covariance._distributed import DistributedCovariance

        return values, reader.moments(), DistributedCovariance
    is_too_long = isinstance(values, Stored) and values.nbytes > max_bytes
    if reader.n_samples > p and 8 * p**2 <= max_bytes * (1 if is_too_long else MOST_HELD):
        scatter = Scatter(reader, on_progress, device, max_bytes)
        return values, scatter.moments, scatter.covariance
    if isinstance(values, Stored):
        n, most = reader.n_samples, int((max_bytes / 8) ** 0.5)
        what = "A fit from a file holds either the samples or the covariance of the genes, and that"
        remedy = f"fit at most {min(most, n - 1):,} genes, chosen with {term('mask')}"
        require_room(min(values.nbytes, 8 * p**2 if n > p else np.inf), max_bytes, what, remedy)
        values = values.load()
    values = sp.csc_array(values) if sp.issparse(values) else values
    moments = Reader(values, reader.genes).moments()
    return values, moments, partial(sampled_covariance, max_bytes=max_bytes)
