"""From a user's data and covariates to the correlations that the search starts from."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from gradspca._messages import counted, term
from gradspca._options import ModuleOptions, Options
from gradspca._progress import ProgressCallback
from gradspca._types import Device, Floats, Indices, Mask, Matrix, Precision
from gradspca.covariance._first_pass import MakeCovariance, first_pass
from gradspca.covariance._given import GivenCovariance, cache_if_faster, is_worth_forming
from gradspca.covariance._operator import Products, Root
from gradspca.covariance._partial import PartialCorrelations
from gradspca.covariance._rare_genes import root_of
from gradspca.covariance._sampled import SampledCovariance, sampled_covariance
from gradspca.data._blocks import MANY_ROWS, block_numbers, read_blocks
from gradspca.data._covariates import design_of, orthonormal_basis, read_covariates, terms_of
from gradspca.data._genes import masked_genes
from gradspca.data._infer_study import depth_columns, study_of
from gradspca.data._moments import Moments
from gradspca.data._reader import Reader, Standardised
from gradspca.data._samples import sheet_of, sheet_with
from gradspca.data._study_record import StudyRecord, join_columns
from gradspca.data._survey import survey
from gradspca.data._table import Table
from gradspca.data._within import FEWEST_SAMPLES, fewest_detections
from gradspca.linalg._arrays import keeps_float32
from gradspca.model._inputs import Inputs, check_input, read_samples
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._held import HeldSamples, hold_samples, most_held
from gradspca.modules.search._residuals import Residuals

# Float32 loses what is left of a gene once covariates explain nearly all of it, as for the Y
# chromosome and sex. That matters where it holds for more than a few genes.
_LITTLE_LEFT, _FEW_GENES = 0.01, 0.01
_MOST_DIGITS = 12  # Before or after the point. The squares of other values leave float32's range.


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


@dataclass(frozen=True)
class AdjustedData:
    """One table, ready for the search.

    Attributes:
        record: What is known of the samples, and was removed from them.
        terms: The covariates' columns.
        to_basis: What turns those columns into the basis of the residuals.
        values: Those of all genes as they came, also of the `masked` ones.
    """

    genes: Correlated
    record: StudyRecord
    terms: pd.DataFrame
    to_basis: Floats
    values: Matrix
    masked: Indices


def adjust_data(
    table: Table, given: ModuleOptions, options: Options, on_progress: ProgressCallback
) -> AdjustedData:
    """Check the covariates first, since reading the samples may take long."""
    table = _gathered_if_wide(table, options.max_memory_gb * 1e9)
    genes = masked_genes(table, options.mask)
    if options.check_input:
        check_input(table, genes)
    _require_samples(table, 0)
    record, frame = record_and_covariates(table, given)
    terms = terms_of(frame)
    basis, to_basis = orthonormal_basis(design_of(frame, terms))
    _require_samples(table, basis.shape[1])
    options = replace(options, mask=np.isin(np.arange(len(table.genes)), genes))
    found = correlate(table, basis, units_of(record.blocks), options, on_progress)
    is_common = found.detections >= fewest_detections(len(basis))
    found = replace(found, searched=found.searched & is_common)
    masked = np.flatnonzero(~options.mask)
    return AdjustedData(found, record, terms, to_basis, table.values, masked)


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
        covariance, removed = (
            cache_if_faster(inputs.covariance, n, precision, max_bytes),
            seen.effects,
        )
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
    is_coarse = np.mean((effects**2).sum(axis=0) > 1 - _LITTLE_LEFT) > _FEW_GENES
    return bool(is_coarse or np.abs(np.log10(root.weights)).max() > _MOST_DIGITS)


def units_of(blocks: pd.DataFrame) -> Indices:
    """The many cells of a donor are units of their own, since a module may be one donor's."""
    numbers = block_numbers(blocks, complete=False)
    is_alone = (numbers < 0) | (np.bincount(numbers + 1)[numbers + 1] >= MANY_ROWS)
    return pd.factorize(np.where(is_alone, -1 - np.arange(len(numbers)), numbers))[0]


def record_and_covariates(table: Table, given: ModuleOptions) -> tuple[StudyRecord, pd.DataFrame]:
    """The record that the result keeps, and all that is to be removed."""
    sheet = sheet_with(sheet_of(table, table.samples), given.samples)
    covariates = read_covariates(sheet, given.covariates)
    record = study_of(table, with_depths=given.remove_depth)
    record = replace(
        record.with_covariates(covariates.frame),
        formula=covariates.formula,
        variables=covariates.variables,
        blocks=read_blocks(sheet, given.blocks, record),
        depths=record.depths if given.remove_depth and record.of_cells else None,
    )
    return record, join_columns(table.samples, covariates.frame, depth_columns(record))


def _gathered_if_wide(table: Table, max_bytes: float) -> Table:
    """The search asks many small questions, each of which would be a trip to Dask's workers."""
    values, (n, p) = table.values, table.values.shape
    if getattr(values, "is_remote", False) and n <= p and values.nbytes <= max_bytes:
        return table.in_memory()
    return table


def _require_samples(table: Table, n_terms: int) -> None:
    n, p = table.values.shape
    if n < FEWEST_SAMPLES:
        raise ValueError(
            f"Modules need at least {FEWEST_SAMPLES} samples, and a few dozen to find much, but "
            f"the data has {counted(n, 'sample')} of {counted(p, 'gene')}. Check that it is not "
            "transposed."
        )
    if n - n_terms < FEWEST_SAMPLES:
        raise ValueError(
            f"The covariates use up {n_terms:,} of the {n:,} samples, and modules need "
            f"{FEWEST_SAMPLES} more. Remove fewer, and none with a level for every sample."
        )


def _require_genes(_: Options, n_genes: int) -> None:
    if n_genes < constants.SMALLEST:
        raise ValueError(
            f"A module has at least {constants.SMALLEST} genes, but the data has {n_genes}, apart "
            f"from masked and constant ones. Check {term('mask')}, and that it is not transposed."
        )
