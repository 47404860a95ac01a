"""One table and its covariates, checked and made ready for the search."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gradspca._messages import counted
from gradspca._options import ModuleOptions, Options
from gradspca._progress import ProgressCallback
from gradspca._types import Floats, Indices, Matrix
from gradspca.data._blocks import MANY_ROWS, block_numbers, read_blocks
from gradspca.data._covariates import design_of, orthonormal_basis, read_covariates, terms_of
from gradspca.data._genes import masked_genes
from gradspca.data._infer_study import depth_columns, study_of
from gradspca.data._samples import sheet_of, sheet_with
from gradspca.data._study_record import StudyRecord, join_columns
from gradspca.data._table import Table
from gradspca.data._within import FEWEST_SAMPLES, fewest_detections
from gradspca.model._inputs import check_input
from gradspca.modules.search._correlated import Correlated, correlate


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
