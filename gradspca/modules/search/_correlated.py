"""From the samples and a basis of their covariates to the correlations that are searched."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gradspca._messages import term
from gradspca._options import Options
from gradspca._progress import ProgressCallback
from gradspca._types import Device, Floats, Indices, Mask, Matrix, Precision
from gradspca.covariance._first_pass import MakeCovariance, first_pass
from gradspca.covariance._given import GivenCovariance, cache_if_faster, is_worth_forming
from gradspca.covariance._operator import Products, Root
from gradspca.covariance._partial import PartialCorrelations
from gradspca.covariance._rare_genes import root_of
from gradspca.covariance._sampled import SampledCovariance, sampled_covariance
from gradspca.covariance._scatter import fits_float32
from gradspca.data._moments import Moments
from gradspca.data._reader import Reader, Standardised
from gradspca.data._survey import survey
from gradspca.data._table import Table
from gradspca.linalg._arrays import keeps_float32
from gradspca.model._inputs import Inputs, read_samples
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._held import HeldSamples, hold_samples, most_held
from gradspca.modules.search._residuals import Residuals

# Float32 loses what is left of a gene once covariates explain nearly all of it, as for the Y
# chromosome and sex. That matters where it holds for more than a few genes.
LITTLE_LEFT, _FEW_GENES = 0.01, 0.01


@dataclass(frozen=True)
class Correlated:
    """The genes less their covariates, by sample as `residuals` and by pair as `partial`.

    Attributes:
        inputs: The genes as they came.
        searched: For each gene, whether enough samples have it, and the covariates leave any of it.
        detections: For each gene, the number of samples in which it came as other than 0.
        units: For each sample, a number that it shares with the few others of its block.
        sizes: For each gene, the number of samples of equal weight that its own are worth.
        n_free: The same for all genes, less what the covariates use up.
    """

    inputs: Inputs
    residuals: Residuals
    partial: PartialCorrelations
    held: HeldSamples
    searched: Mask
    detections: Indices
    units: Indices
    sizes: Floats
    n_free: int


def correlate(
    table: Table, basis: Matrix, units: Indices, options: Options, on_progress: ProgressCallback
) -> Correlated:
    """Read the samples, and remove an orthonormal `basis` of covariates, which may be sparse."""
    max_bytes, device, n = options.max_memory_gb * 1e9, options.device, len(units)
    options = replace(options, check_input=False)
    precision: Precision = np.float32 if keeps_float32(device) else np.float64
    read = partial(_first_pass, precision)
    inputs = read_samples(table, options, on_progress, _require_genes, basis, read)
    assert inputs.root is not None
    on_progress("Correlating", 0)
    root, p = inputs.root, len(inputs.genes)
    seen = survey(root, basis, with_tails=n > most_held(p, np.float64, max_bytes))
    if precision is np.float32 and _needs_float64(root, seen.effects):
        precision = np.float64
        if isinstance(inputs.covariance, GivenCovariance):
            inputs = replace(inputs, covariance=sampled_covariance(root, device))  # Frees S.
            reader = Reader(root.values, root.genes)
            values, _, remake = _first_pass(precision, reader, max_bytes, on_progress, device)
            root = replace(root, values=values)
            inputs = replace(inputs, root=root, covariance=remake(root, device))
    residuals = Residuals(root, basis, seen.effects)
    most = most_held(p, precision, max_bytes)
    held = hold_samples(residuals, seen, units, most, precision, device)
    if held.are_all and isinstance(inputs.covariance, SampledCovariance):
        # They are whitened first, and only then is S formed.
        left, removed = root.variances - (seen.effects**2).sum(axis=0), seen.effects[:0]
        covariance: Products = root_of(Root(held.genes, left), root, basis, seen.detections)
    else:
        covariance = cache_if_faster(inputs.covariance, n, precision, max_bytes)
        removed = seen.effects
    pairs = PartialCorrelations.given(covariance, removed, precision)
    detections = inputs.detections(inputs.genes) if inputs.converted.is_changed else seen.detections
    sizes = np.full(p, float(n))
    return Correlated(
        inputs, residuals, pairs, held, pairs.scales > 0, detections, units, sizes, residuals.n_free
    )


def _first_pass(
    precision: Precision,
    reader: Reader,
    max_bytes: float,
    on_progress: ProgressCallback,
    device: Device,
) -> tuple[Matrix, Moments, MakeCovariance]:
    """S is formed at once if it is worth forming, and not all samples are to be held."""
    n, p = reader.n_samples, max(len(reader.genes), 1)
    is_formed = is_worth_forming(n, p, precision, max_bytes)
    most = most_held(p, precision, max_bytes) if is_formed else None
    return first_pass(reader, max_bytes, on_progress, device, precision, most)


def _needs_float64(root: Standardised, effects: Floats) -> bool:
    is_coarse = np.mean((effects**2).sum(axis=0) > 1 - LITTLE_LEFT) > _FEW_GENES
    return bool(is_coarse or not fits_float32(root))


def _require_genes(_: Options, n_genes: int) -> None:
    if n_genes < constants.SMALLEST:
        raise ValueError(
            f"A module has at least {constants.SMALLEST} genes, but the data has {n_genes}, apart "
            f"from masked and constant ones. Check {term('mask')}, and that it is not transposed."
        )
