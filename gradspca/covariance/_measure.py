"""The first pass over the samples, which decides how S is held."""

from collections.abc import Callable
from typing import Any, NamedTuple

import scipy.sparse as sp

from gradspca._messages import term
from gradspca._progress import Report
from gradspca.covariance._operator import Covariance
from gradspca.covariance._sampled import sampled_covariance
from gradspca.covariance._scatter import Scatter
from gradspca.covariance._screen import MemoryLimitError
from gradspca.data._matrix import Matrix
from gradspca.data._moments import Moments, Scaling
from gradspca.data._reader import Reader
from gradspca.data._stored import Stored
from gradspca.linalg._arrays import Device, Indices


class Measured(NamedTuple):
    """The values as they are best read from now on, and the moments of the genes.

    `covariance` makes S among some of those genes, given by their places among them.
    """

    values: Matrix | Stored
    moments: Moments
    covariance: Callable[[Indices, Scaling, Device], Covariance]


def measure(values: Matrix | Stored, genes: Indices, max_bytes: float, report: Report) -> Measured:
    """S is formed if it is the smaller and fits. Otherwise the samples are held in memory."""
    if isinstance(values, Stored) and values.is_remote:
        return _measure_remote(values, genes)
    matrix_bytes = 8 * len(genes) ** 2
    if values.shape[0] > len(genes) and matrix_bytes <= max_bytes:
        scatter = Scatter(Reader(values, genes), report)
        return Measured(values, scatter.moments, scatter.covariance)
    if isinstance(values, Stored):
        if values.nbytes > max_bytes:
            raise _refusal(values, len(genes), max_bytes)
        values = values.load()
    reader = Reader(sp.csc_array(values) if sp.issparse(values) else values, genes)

    def covariance(kept: Indices, scaling: Scaling, device: Device) -> Covariance:
        return sampled_covariance(reader.scaled(scaling, kept), scaling, device)

    return Measured(reader.values, reader.moments(), covariance)


def _measure_remote(values: Any, genes: Indices) -> Measured:
    from gradspca.covariance._distributed import DistributedCovariance

    return Measured(
        values,
        values.moments(genes),
        lambda kept, scaling, device: DistributedCovariance(values, genes[kept], scaling, device),
    )


def _refusal(values: Stored, n_genes: int, max_bytes: float) -> MemoryLimitError:
    n, most = values.shape[0], int((max_bytes / 8) ** 0.5)
    needed = min(values.nbytes, 8 * n_genes**2) if n > n_genes else values.nbytes
    return MemoryLimitError(
        f"A fit from a file holds either the samples or the covariance of the genes, and that "
        f"takes {needed / 1e9:.3g} GB here, above max_memory_gb = {max_bytes / 1e9:g}. Fit at most "
        f"{min(most, n - 1):,} genes, chosen with {term('mask')}, or raise max_memory_gb."
    )
