"""Several cohorts as one data set, whose correlations are a weighted mean of theirs.

Each gene is brought to the same length within each cohort, a block at a time as it is read. Offsets
and covariates are removed as those of one table are, so sparse cohorts stay sparse.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._options import ModuleOptions, Options
from gradspca._progress import ProgressCallback
from gradspca._types import Floats, Indices, Matrix
from gradspca.data._cohort_genes import match_cohorts
from gradspca.data._cohorts import Cohorts, for_each, in_cohort, is_by_cohort
from gradspca.data._converted import convert
from gradspca.data._covariates import basis_of
from gradspca.data._genes import masked_genes
from gradspca.data._matrix import as_dense, gene_columns
from gradspca.data._reader import Standardised
from gradspca.data._stored import Stored, in_blocks
from gradspca.data._study_record import StudyRecord
from gradspca.data._table import Table
from gradspca.data._within import GeneMoments, gene_moments, require_large_cohorts
from gradspca.linalg._arrays import joined
from gradspca.linalg._threads import each
from gradspca.model._inputs import check_input
from gradspca.modules.search._adjusted import record_and_covariates
from gradspca.modules.search._correlated import Correlated, correlate
from gradspca.modules.search._residuals import Residuals


@dataclass(frozen=True)
class AdjustedCohort:
    """One cohort's genes less its covariates.

    Attributes:
        given: The options, as they apply to this cohort.
        removed: Its covariates, and the depth of cells.
        places: Where each of its genes stands among those of all cohorts.
        moments: Those of the values as they came, for every gene.
        residuals: Those genes that can be searched, at length 1, under the chosen correlation.
    """

    table: Table
    given: ModuleOptions
    record: StudyRecord
    removed: pd.DataFrame
    places: Indices
    moments: GeneMoments
    residuals: Residuals
    n_imputed: int

    @property
    def usable(self) -> Indices:
        """Where the genes of the `residuals` stand among those of all cohorts."""
        return np.asarray(self.places[self.residuals.reader.genes])


def adjust_cohorts(
    cohorts: Cohorts, given: ModuleOptions, options: Options, on_progress: ProgressCallback
) -> tuple[pd.Index, dict[str, AdjustedCohort]]:
    """The genes of all, and each cohort. All are checked before the first is measured."""
    require_large_cohorts({name: len(rows) for name, rows in cohorts.rows.items()})
    masks = _masks(cohorts, options.mask)
    for name, table in cohorts.tables.items():
        with in_cohort(name):
            if options.check_input:
                check_input(table, masked_genes(table, masks[name]))
    matched = match_cohorts({name: table.genes for name, table in cohorts.tables.items()})
    covariates, designs = cohorts.covariates(given.covariates), {}
    for name, table in cohorts.tables.items():
        with in_cohort(name):
            own = replace(given, covariates=covariates[name], samples=None, blocks=[])
            record, removed = record_and_covariates(table, own)
            designs[name] = replace(own, mask=masks[name]), record, removed, basis_of(removed)
    require_large_cohorts({name: len(x[3]) - x[3].shape[1] for name, x in designs.items()})
    adjusted = {}
    for number, (name, (own, record, removed, basis)) in enumerate(designs.items()):
        on_progress("Standardising cohorts", number / len(cohorts))
        with in_cohort(name):
            table = cohorts.tables[name]
            measured = _measured(table, masked_genes(table, own.mask), basis, options)
        adjusted[name] = AdjustedCohort(
            table, own, record, removed, matched.places[name], *measured
        )
    return matched.genes, adjusted


def _masks(cohorts: Cohorts, mask: Any) -> dict[str, Any]:
    """One that names its genes serves cohorts that have only some of them."""
    if isinstance(mask, pd.Series) and mask.dtype == bool:
        chosen = mask.index[mask.to_numpy()]
        own = cohorts.tables.items()
        return {x: mask if mask.index.equals(y.genes) else y.genes.isin(chosen) for x, y in own}
    first, *others = (table.genes for table in cohorts.tables.values())
    is_by_position = not (mask is None or isinstance(mask, str) or is_by_cohort(mask, cohorts))
    if is_by_position and not all(map(first.equals, others)):
        raise ValueError(
            "The cohorts have different genes, so a mask must name its genes, or be given for "
            "each cohort under its name."
        )
    return for_each(mask, list(cohorts))


def _measured(
    table: Table, genes: Indices, basis: Floats, options: Options
) -> tuple[GeneMoments, Residuals, int]:
    """The last fields of an `AdjustedCohort`, for the genes that a mask lets in."""
    moments = gene_moments(table, genes, basis, options.missing == "impute")
    # Scores take the values as they came, and a gene that is masked here counts as silent.
    as_given = GeneMoments(*(np.zeros((len(table.genes), *x.shape[1:])) for x in moments))
    for whole, part in zip(as_given, moments, strict=True):
        whole[genes] = part
    genes, moments = genes[moments.deviations > 0], moments.only(moments.deviations > 0)
    if not len(genes):
        raise ValueError("No gene varies, apart from any covariates. Check the layer and the mask.")
    if (converted := convert(table, genes, options, basis)).table is not table:
        table, genes = converted.table, converted.genes
        moments = gene_moments(table, genes, basis, allows_missing=False)
        genes, moments = genes[moments.deviations > 0], moments.only(moments.deviations > 0)
    weights = 1 / (moments.deviations * np.sqrt(len(basis) - 1))
    reader = Standardised(table.values, genes, moments.means, weights, np.ones(len(genes)), 1.0)
    return as_given, Residuals(reader, basis, moments.effects.T * weights), converted.n_imputed


def cohort_weights(adjusted: list[AdjustedCohort]) -> Floats:
    """A small cohort counts by its size, and none counts for more than the median one."""
    sizes = np.array([cohort.residuals.n_free for cohort in adjusted])
    weights = sizes.clip(max=np.quantile(sizes, 0.5, method="lower"))
    return np.asarray(weights / weights.sum())


def pool(
    adjusted: list[AdjustedCohort],
    samples: pd.Index,
    genes: pd.Index,
    fewest: int,
    units: Indices,
    options: Options,
    on_progress: ProgressCallback,
) -> Correlated:
    """The cohorts one after another, in the genes that at least the `fewest` of them can use."""
    weights, has = cohort_weights(adjusted), np.zeros((len(adjusted), len(genes)))
    for row, cohort in zip(has, adjusted, strict=True):
        row[cohort.usable] = 1
    is_searched = has.sum(axis=0) >= fewest
    columns = [np.full((len(x.removed), 1), len(x.removed) ** -0.5) for x in adjusted]
    bases = [np.hstack(x) for x in zip(columns, (x.residuals.basis for x in adjusted), strict=True)]
    table = Table(_stacked(adjusted, weights, len(genes)), samples, genes)
    plain = replace(options, mask=is_searched, correlation="pearson", missing="refuse")
    found = correlate(table, sp.csr_array(sp.block_diag(bases)), units, plain, on_progress)
    # Samples of unequal weight are worth fewer, and a gene has only those of its own cohorts.
    has, n_free = has[:, found.inputs.genes], np.array([x.residuals.n_free for x in adjusted])
    sizes = (weights @ has) ** 2 / (weights**2 / [len(basis) for basis in bases] @ has)
    return replace(found, sizes=sizes, n_free=round(1 / np.sum(weights**2 / n_free)))


def _stacked(adjusted: list[AdjustedCohort], weights: Floats, n_genes: int) -> Stored:
    """The scaled values of all cohorts, with zeros for the genes that one lacks."""
    values: list[Any] = [in_blocks(cohort.residuals.reader.values) for cohort in adjusted]
    dtype = np.result_type(np.float32, *(own.source.dtype for own in values))
    counts = [np.prod(x.shape) if x.n_stored is None else x.n_stored for x in values]
    is_remote, n = all(x.is_remote for x in values), sum(x.shape[0] for x in values)
    is_sparse = all(x.is_sparse for x in values) if is_remote else 2 * sum(counts) < n * n_genes
    scalings = []
    for cohort, weight in zip(adjusted, weights, strict=True):
        genes, means = cohort.residuals.reader.genes, cohort.residuals.reader.means
        scales = (cohort.residuals.reader.weights * weight**0.5).astype(dtype)
        scalings.append(_Scaling(genes, means, scales, cohort.usable, n_genes, is_sparse))
    if is_remote:
        like = np.zeros((0, n_genes), dtype)
        like = sp.csr_array(like) if is_sparse else like
        parts = [own.mapped(scaling, like) for own, scaling in zip(values, scalings, strict=True)]
        from gradspca.data._remote import Remote

        return Remote(np.concatenate(parts))
    return Stored(
        _Stacked(values, scalings, (n, n_genes), dtype), int(sum(counts)) if is_sparse else None
    )


@dataclass(frozen=True)
class _Scaling:
    """Takes a cohort's `genes` to their `places` among all, at their weight in the mean."""

    genes: Indices
    means: Floats
    scales: NDArray[Any]
    places: Indices
    n_genes: int
    is_sparse: bool

    def __call__(self, rows: Matrix) -> Matrix:
        rows, dtype = gene_columns(rows, self.genes), self.scales.dtype
        shape = rows.shape[0], self.n_genes
        if self.is_sparse:
            # Next to a large mean, the variation would be lost in float32.
            rows = rows if sp.issparse(rows) else sp.csr_array(rows - self.means)
            columns = self.places.astype(rows.indices.dtype)[rows.indices]
            values = np.multiply(rows.data, self.scales[rows.indices], dtype=dtype)
            return sp.csr_array((values, columns, rows.indptr.copy()), shape)
        rows = (as_dense(rows) if sp.issparse(rows) else rows) - self.means.astype(dtype)
        rows = np.multiply(rows, self.scales, dtype=dtype)
        if np.array_equal(self.places, np.arange(self.n_genes)):
            return rows
        whole = np.zeros(shape, dtype)
        whole[:, self.places] = rows
        return whole


@dataclass(frozen=True)
class _Stacked:
    """The rows of one cohort after another, scaled as they are read."""

    values: list[Stored]
    scalings: list[_Scaling]
    shape: tuple[int, int]
    dtype: Any

    def __getitem__(self, span: slice) -> Matrix:
        starts = np.cumsum([0, *(values.shape[0] for values in self.values)])
        ends = starts.clip(span.start, span.stop)
        # Only the calling thread may read from R.
        parts = [
            (self.scalings[i], self.values[i].rows(slice(ends[i] - start, ends[i + 1] - start)))
            for i, start in enumerate(starts[:-1])
            if ends[i] < ends[i + 1]
        ]
        return joined(each(lambda part: part[0](part[1]), parts))
