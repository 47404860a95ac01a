"""The kME of the genes that the search left out, such as those that are not highly variable.

The scores are already free of the covariates. So a gene's product with a score is that of its
residuals, and one pass over the values as they are gives every correlation. Only ranks, biweights
and missing values need all samples of a gene at once.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gradspca._options import Options
from gradspca._types import Floats, Indices, Mask, Matrix
from gradspca.data._maps import linear_moments, mapped
from gradspca.data._matrix import dense_block, gene_columns
from gradspca.data._reader import Reader
from gradspca.data._sparse_maps import mapped_sparse
from gradspca.data._sparse_sums import squares_and_products
from gradspca.data._stored import Stored, in_blocks
from gradspca.linalg._threads import bands, each
from gradspca.modules.search._adjusted import AdjustedData
from gradspca.modules.search._assemble import searched_scores
from gradspca.modules.search._correlated import Correlated
from gradspca.modules.search._pooled import AdjustedCohort, cohort_weights
from gradspca.results._modules import Modules

_LARGEST = 1e100  # Beyond it, sums of squares may overflow.
_NEGLIGIBLE = 1e-10  # Of a gene's sum of squares.
_BYTES_PER_ENTRY = 32  # As read, as float64, and as much again to spare.
_MOST_LOADED = 1 / 4  # Of the memory budget.
_LOADED_ENTRIES = 2**23


class Measured(NamedTuple):
    """Genes by scores, with NaN for a gene that `is_flat` or has unusable values."""

    correlations: Floats
    is_flat: Mask


def with_masked_genes(modules: Modules, adjusted: AdjustedData, options: Options) -> Modules:
    """After the search of one table."""
    data, genes = adjusted.genes, adjusted.masked
    if not len(genes) or not len(modules):
        return modules
    scores = modules.scores.to_numpy()
    if data.inputs.converted.is_changed:
        scores = searched_scores(data, modules.weights.to_numpy())
    found = _correlate(adjusted.values, genes, data.residuals.basis, scores, options)
    return _with_rows(modules, genes, found.correlations)


def with_unpooled_genes(
    modules: Modules, pooled: Correlated, cohorts: list[AdjustedCohort], options: Options
) -> Modules:
    """After that of several cohorts, for genes that are masked, or that too few of them have."""
    genes = np.flatnonzero(~modules.fitted)
    if not len(genes) or not len(modules):
        return modules
    scores = searched_scores(pooled, modules.weights.to_numpy())
    return _with_rows(modules, genes, _correlate_in_cohorts(cohorts, genes, scores, options))


def _with_rows(modules: Modules, genes: Indices, correlations: Floats) -> Modules:
    """The table of modules is left as it is, and so describes only the searched genes."""
    kme = modules.kme.to_numpy(copy=True)
    kme[genes] = correlations.clip(-1, 1)
    return replace(modules, kme=pd.DataFrame(kme, modules.kme.index, modules.kme.columns))


def _correlate(
    values: Matrix, genes: Indices, basis: Floats, scores: Floats, options: Options
) -> Measured:
    """In the search's kind of correlation, less an orthonormal `basis` of covariates."""
    known = np.column_stack([np.full(len(basis), len(basis) ** -0.5), basis])
    scores = scores - known @ (known.T @ scores)
    lengths = np.linalg.norm(scores, axis=0)
    scores = scores / np.where(lengths > 0, lengths, np.inf)
    design, max_bytes = np.column_stack([known, scores]), options.max_memory_gb * 1e9
    if options.correlation == "pearson":
        sums = _sums_in_one_pass(values, genes, design, max_bytes)
    else:
        parts = _each_part(values, genes, max_bytes)
        sums = np.concatenate([_mapped_sums(x, design, basis, options.correlation) for x in parts])
    squares, effects, products = np.split(sums, [1, 1 + known.shape[1]], axis=1)
    left = squares - (effects**2).sum(axis=1, keepdims=True)
    is_flat = left <= _NEGLIGIBLE * squares
    correlations = products / np.sqrt(np.where(is_flat, np.nan, left))
    if options.missing == "impute" and len(gaps := np.flatnonzero(np.isnan(left))):
        parts = _each_part(values, genes[gaps], max_bytes)
        correlations[gaps] = np.concatenate(
            [
                _over_known_samples(block, basis, scores, options.correlation)
                for part in parts
                for block in _each_block(part)
            ]
        )
    return Measured(correlations, is_flat[:, 0])


def _correlate_in_cohorts(
    cohorts: list[AdjustedCohort], genes: Indices, scores: Floats, options: Options
) -> Floats:
    """With the pooled `scores`, over the cohorts that measured the gene, at their weights."""
    products, score_squares = np.zeros((2, len(genes), scores.shape[1]))
    gene_squares = np.zeros((len(genes), 1))
    parts = np.split(scores, np.cumsum([len(cohort.removed) for cohort in cohorts[:-1]]))
    for cohort, weight, own in zip(cohorts, cohort_weights(cohorts), parts, strict=True):
        rows = pd.Index(genes).get_indexer(pd.Index(cohort.places))
        if not len(columns := np.flatnonzero(rows >= 0)):
            continue
        basis, rows, squares = cohort.residuals.basis, rows[columns], (own**2).sum(axis=0)
        found = _correlate(cohort.table.values, columns, basis, own, options)
        varies = ~np.isnan(found.correlations[:, 0])
        products[rows[varies]] += found.correlations[varies] * np.sqrt(weight * squares)
        gene_squares[rows[varies]] += weight
        score_squares[rows[varies | found.is_flat]] += squares
    squares = gene_squares * score_squares
    return np.asarray(products / np.sqrt(np.where(squares > 0, squares, np.nan)))


def _sums_in_one_pass(values: Matrix, genes: Indices, design: Floats, max_bytes: float) -> Floats:
    """As `_sums`, for values of any size, wherever they are."""
    if getattr(values, "format", None) == "csc":
        return np.concatenate([_sums(x, design) for x in _each_part(values, genes, max_bytes)])
    if (reader := Reader(values, genes)).is_remote:
        block = reader.block().map_blocks(_without_junk)
        block = block - block[0]
        lazy: Any = np.concatenate([(block**2).sum(axis=0)[:, None], block.T @ design], axis=1)
        return np.asarray(lazy.compute())
    stored, sums = in_blocks(values), np.zeros((len(genes), 1 + design.shape[1]))
    height = int(np.clip(max_bytes / _BYTES_PER_ENTRY / values.shape[1], 1, stored.height))
    origin = None
    for span, rows in stored.blocks(height):
        block = gene_columns(rows, genes)
        if origin is None and not sp.issparse(block):
            origin = _without_junk(block[0])
        sums += _sums(block, design[span], origin)
    return sums


def _sums(block: Matrix, design: Floats, origin: Floats | None = None) -> Floats:
    """A row for each gene: its sum of squares, and then its product with each column.

    Dense values are measured from an `origin`, so that a large mean costs no digits.
    """
    if sp.issparse(block):
        parts = _without_junk(block.data), block.indices, block.indptr
        return squares_and_products(type(block)(parts, block.shape), design)
    block = _without_junk(block)
    block -= block[0].copy() if origin is None else origin
    return np.column_stack([np.einsum("ij,ij->j", block, block), block.T @ design])


def _without_junk(values: Floats) -> Floats:
    """A float64 copy with NaN for what is infinite or huge, since NaN spreads without a warning."""
    values = np.array(values, np.float64)
    values[(values > _LARGEST) | (values < -_LARGEST)] = np.nan
    return values


def _each_part(values: Matrix, genes: Indices, max_bytes: float) -> Iterator[Matrix]:
    """All samples of some genes at a time, dense or CSC. A file is read as seldom as may be."""
    if isinstance(values, Stored):
        size = values.nbytes // values.shape[1]
        parts = bands(len(genes), size, int(_MOST_LOADED * max_bytes))
        return (values.load(genes[part]) for part in parts)
    height = values.nnz // values.shape[1] if sp.issparse(values) else len(values)
    parts = bands(len(genes), height, int(min(_LOADED_ENTRIES, max_bytes / _BYTES_PER_ENTRY)))
    convert = sp.csc_array if sp.issparse(values) else np.asarray
    return (convert(gene_columns(values, genes[part])) for part in parts)


def _each_block(part: Matrix) -> Iterator[Floats]:
    genes = np.arange(part.shape[1])
    return (dense_block(part, genes[band]) for band in bands(len(genes), part.shape[0]))


def _mapped_sums(part: Matrix, design: Floats, basis: Floats, correlation: str) -> Floats:
    """As `_sums`, for ranks or biweights. A gene with any missing value has NaN."""
    sums = np.full((part.shape[1], 1 + design.shape[1]), np.nan)
    if sp.issparse(part):
        part = sp.csc_array((_without_junk(part.data), part.indices, part.indptr), part.shape)
        whole = np.flatnonzero(~np.isnan(part.T @ np.ones(part.shape[0])))
        sums[whole] = _sums(mapped_sparse(gene_columns(part, whole), correlation, basis)[0], design)
        return sums

    def fill(genes: Indices) -> None:
        block = _without_junk(dense_block(part, genes))
        if (is_whole := ~np.isnan(block).any(axis=0)).any():
            sums[genes[is_whole]] = _sums(mapped(block[:, is_whole], correlation, basis), design)

    every = np.arange(part.shape[1])
    each(fill, [every[band] for band in bands(len(every), part.shape[0])])
    return sums


def _over_known_samples(block: Floats, basis: Floats, scores: Floats, correlation: str) -> Floats:
    """For genes with missing values. As in the search, half of the samples must have a gene."""
    correlations = np.full((block.shape[1], scores.shape[1]), np.nan)
    is_known, block = ~np.isnan(block), _without_junk(block)
    is_usable = (2 * is_known.sum(axis=0) >= len(block)) & (is_known != np.isnan(block)).all(axis=0)
    if not is_usable.any():
        return correlations
    block, is_known = mapped(block[:, is_usable], correlation, basis), is_known[:, is_usable]
    means, deviations, effects = linear_moments(block, np.arange(block.shape[1]), basis)
    residuals, counts = np.nan_to_num(block - means - basis @ effects.T), is_known.sum(axis=0)
    score_squares = is_known.T @ scores**2 - (is_known.T @ scores) ** 2 / counts[:, None]
    squares = (deviations**2 * (counts - 1))[:, None] * score_squares
    correlations[is_usable] = residuals.T @ scores / np.sqrt(np.where(squares > 0, squares, np.nan))
    return correlations
