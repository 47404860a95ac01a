"""From a user's data or covariance to the operator that the solver reads."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gradspca._messages import counted, term
from gradspca._options import Options, check_options, require_genes
from gradspca._progress import ProgressCallback
from gradspca._types import Device, Floats, Indices, Matrix
from gradspca.covariance._first_pass import MakeCovariance, first_pass
from gradspca.covariance._given import GivenCovariance
from gradspca.covariance._operator import Covariance
from gradspca.data._checks import (
    require_finite,
    require_orientation,
    require_square,
    symmetric_block,
)
from gradspca.data._converted import Converted, convert
from gradspca.data._genes import masked_genes
from gradspca.data._maps import linear_moments
from gradspca.data._matrix import bytes_besides
from gradspca.data._moments import Moments
from gradspca.data._reader import Reader, Standardised
from gradspca.data._scale import require_logarithms
from gradspca.data._table import Table, describe, is_instance_of
from gradspca.linalg._arrays import GPU_EXTRA, import_torch
from gradspca.model._warnings import warn_of_constant_genes, warn_of_two_samples


@dataclass(frozen=True)
class Inputs:
    """S among the `genes` that are fitted. Only samples have a `center` and a `root`.

    `center` and `scale` are those of the values as they came, also under a robust correlation.
    """

    converted: Converted
    genes: Indices
    covariance: Covariance
    center: Floats | None = None
    scale: Floats | None = None
    root: Standardised | None = None
    copied_bytes: int = 0

    @property
    def table(self) -> Table:
        """The values that S is made of."""
        return self.converted.table

    def detections(self, genes: Indices) -> Indices:
        """For each of these genes, the number of samples in which it came as other than 0."""
        return Reader(self.converted.given.values, genes).detections()


def read_samples(
    table: Table,
    options: Options,
    on_progress: ProgressCallback,
    require: Callable[[Options, int], None] = require_genes,
    basis: Floats | None = None,
    read: Callable[..., tuple[Matrix, Moments, MakeCovariance]] = first_pass,
) -> Inputs:
    """Check a matrix of samples by genes. `require` is given the number of usable genes.

    A search for modules gives the `basis` of its covariates, and has its biweights centred. It
    also has its own settings for the first pass, which `read` makes.
    """
    (n_samples, n_genes), scale = table.values.shape, options.scale
    if n_samples < 2:
        raise ValueError(
            f"A fit needs at least 2 samples, but the data has {counted(n_samples, 'sample')} of "
            f"{counted(n_genes, 'gene')}. Check that it is not transposed."
        )
    original, genes = table.values, masked_genes(table, options.mask)
    if options.check_input:
        check_input(table, genes)
    converted = convert(table, genes, options, basis)
    table, genes, offsets = converted.table, converted.genes, converted.offsets
    reader = Reader(table.values, genes)
    values, moments, make_covariance = read(
        reader, options.max_memory_gb * 1e9, on_progress, options.device
    )
    table = replace(table, values=values)
    given = table if converted.given is converted.table else converted.given
    converted = replace(converted, given=given, table=table)
    if not np.isfinite(moments.deviations).all():
        require_finite(table, genes, names_option=True)
        gene = describe(table.genes, genes[np.isfinite(moments.deviations).argmin()])
        raise ValueError(f"The variance of gene {gene} overflows. Divide the data by a constant.")
    varying = moments.deviations > 0
    require(options, int(varying.sum()))
    warn_of_constant_genes(table, genes[~varying])
    if n_samples == 2:
        warn_of_two_samples()
    if options.correlation == "bicor" and basis is None:
        moments = moments.about(-offsets[genes])
    center, deviations = np.zeros(n_genes), np.ones(n_genes)
    means, spreads = moments.means, moments.deviations
    if options.correlation != "pearson":
        means, spreads, _ = linear_moments(given.values, genes, np.zeros((n_samples, 0)))
    center[genes], deviations[genes[varying]] = means, spreads[varying]
    root = Reader(values, genes[varying]).standardised(scale, moments[varying])
    covariance = make_covariance(root, options.device)
    scales = deviations if scale else None
    copied = bytes_besides(original, given.values, values)
    return Inputs(converted, genes[varying], covariance, center, scales, root, copied)


def check_input(table: Table, genes: Indices) -> None:
    """Refuse a table that is transposed, or whose genes have no logarithm."""
    require_orientation(table.samples, table.genes)
    require_logarithms(table.values, genes)


def read_covariance(table: Table, options: Options, _: ProgressCallback) -> Inputs:
    """Check a covariance matrix."""
    require_square(table)
    genes = masked_genes(table, options.mask)
    block = symmetric_block(table, genes)
    varying = block.diagonal() > 0
    require_genes(options, int(varying.sum()))
    warn_of_constant_genes(table, genes[~varying])
    block = block if varying.all() else block[np.ix_(varying, varying)]
    converted = Converted.unchanged(table, genes)
    return Inputs(converted, genes[varying], GivenCovariance(block, options.device))


def options_for(data: Any, **given: Any) -> Options:
    """Checked options, whose `device` is a torch device, or None for NumPy."""
    options = check_options(**given)
    return replace(options, device=_choose_device(data, options.device))


def _choose_device(data: Any, device: Any) -> Device:
    is_tensor = is_instance_of(data, "torch", "Tensor")
    if device is None:
        device = data.device if is_tensor else "cpu"
    if str(device) == "cpu" and not is_tensor:
        return None
    kind, colon, index = str(device).partition(":")
    if kind not in ("cpu", "cuda") or (colon and not index.isdigit()):
        raise ValueError(
            f'device must be "cpu", "cuda" or a numbered GPU such as "cuda:1", not {device!r}.'
        )
    torch = import_torch(f'device="{device}"')
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise RuntimeError(
            f'device="{device}" was asked for, but torch {torch.__version__} sees '
            f'{torch.cuda.device_count()} CUDA devices. Use device="cpu", or check the driver '
            f"with nvidia-smi and get a CUDA build of torch with: {term(GPU_EXTRA)}"
        )
    # Each thread has its own current GPU, and joblib's threads and processes would take the first.
    is_current = kind == "cuda" and not colon
    return torch.device(f"cuda:{torch.cuda.current_device()}" if is_current else device)
