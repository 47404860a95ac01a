"""The steps of preparing counts, which Python, R and the shell share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gradspca._arguments import check_flag
from gradspca._messages import collect_warnings, counted, setting, term, warn
from gradspca._types import Floats, Indices, Mask, Matrix
from gradspca.data._blocks import read_blocks
from gradspca.data._covariates import read_covariates
from gradspca.data._matrix import gene_columns, gene_rows
from gradspca.data._samples import sample_frame
from gradspca.data._scale import Scale
from gradspca.data._stored import in_blocks
from gradspca.data._study_record import StudyRecord
from gradspca.data._table import Table
from gradspca.linalg._arrays import joined
from gradspca.linalg._threads import bands
from gradspca.preparation._library_sizes import LibrarySizes, library_sizes
from gradspca.preparation._raw_counts import RawCounts, read_counts, sparse_rows
from gradspca.preparation._recipe import Recipe, check_recipe
from gradspca.preparation._unwanted_effects import unwanted_effects

MOST_LOADED_VALUES = 5e7  # Other than 0. So many take a gigabyte, as counts and as logarithms.
_USUAL_SUM = 1e4  # That of Seurat, and of scanpy's tutorials.
_NEARLY_NONE = 0.1  # Of the genes with any count. Bulk studies keep a third or more.
# A gene of a small group: as in edgeR's filterByExpr, so many reads in a typical library.
_CLEAR_COUNT, _SMALLEST_GROUP, _LEAST_GROUP_SHARE = 10, 3, 0.05
_SOURCES = {
    "length": "TMM, with the transcripts' lengths",
    "avgTxLength": "TMM, with the transcripts' lengths",
    "total": "totals",
    "tmm": "TMM",
    "size_factors": "the given size factors",
    "norm.factors": "the container's lib.size and norm.factors",
}


@dataclass(frozen=True)
class Prepared:
    """The values of the `kept` genes, dense or for UMI counts CSR, and what was done."""

    values: Matrix
    kept: Mask
    report: dict[str, Any]
    study: StudyRecord


def read_raw(table: Table, check_input: bool, **settings: Any) -> tuple[RawCounts, Recipe]:
    """The counts, and the recipe that the `settings` or else the counts call for."""
    check_recipe(are_cells=True, **settings)  # Before a long pass.
    raw = read_counts(table, check_flag("check_input", check_input))
    recipe = check_recipe(are_cells=raw.are_cells, **settings)
    return raw if recipe.is_umi else replace(raw, table=table.in_memory()), recipe


def prepare(
    table: Table, size_factors: Any, covariates: Any, protect: Any, blocks: Any, **settings: Any
) -> Prepared:
    """The report lacks the dropped genes, and the study the sample sheet."""
    with collect_warnings() as warnings:
        covariates = read_covariates(table.sheet, covariates).frame
        protect = read_covariates(table.sheet, protect, "protect").frame
        blocks = read_blocks(table.sheet, blocks)
        raw, recipe = read_raw(table, **settings)
        if recipe.is_umi and covariates.size:
            raise ValueError(
                f"{setting('recipe', 'umi')}, for cells, keeps zeros, which removing "
                f"{term('covariates')} would fill in. Give them to {term('discover_modules()')} "
                "instead, which removes them while the data stays sparse."
            )
        effects = unwanted_effects(covariates, protect)
        sizes = sizes_of(raw, recipe, size_factors)
        kept, rule = kept_genes(raw, recipe, sizes)
        _check_kept(kept, raw, recipe)
    report = {
        "covariates": [str(name) for name in covariates],
        "protect": [str(name) for name in protect],
        "recipe": recipe.name,
        "normalisation": sizes.source,
        **recipe.own_settings(),
        **rule,
        **({"cautions": "\n".join(warnings)} if warnings else {}),
    }
    depths = sizes.values if sizes.values.ndim == 1 else np.exp(np.log(sizes.values).mean(axis=1))
    if recipe.is_umi:
        report["target_sum"] = target = recipe.target_sum or _default_sum(sizes)
        values = sparse_log1p(raw, np.flatnonzero(kept), target / sizes.values)
        scale = Scale(math.e, target)
    else:
        values = log_cpm(raw.table, np.flatnonzero(kept), sizes.values, recipe.prior_count)
        prior = recipe.prior_count / float(depths.mean())
        scale = Scale(2.0, 1e6 / (1 + 2 * prior), 1e6 * prior / (1 + 2 * prior))
    if effects is not None:
        effects.remove_from(values)
    study = StudyRecord(dict(report), scale, recipe.is_umi, table.samples, depths, blocks=blocks)
    if sizes.values.ndim == 1:
        report["library_sizes"] = sizes.values.tolist()
    return Prepared(values, kept, report, study.with_covariates(covariates))


def sizes_of(raw: RawCounts, recipe: Recipe, size_factors: Any) -> LibrarySizes:
    """From the user's factors in any form, or else as the recipe has it."""
    if size_factors is None:
        return library_sizes(raw, recipe, None)
    given = pd.Series(size_factors) if isinstance(size_factors, Mapping) else size_factors
    return library_sizes(raw, recipe, sample_frame(raw.table.sheet, given, "size_factors"))


def kept_genes(raw: RawCounts, recipe: Recipe, sizes: LibrarySizes) -> tuple[Mask, dict[str, Any]]:
    """For each gene, whether it passes the recipe's filter, and the limits that the data set."""
    n = len(raw.totals)
    if recipe.is_umi:
        return raw.is_gene & (raw.detections >= recipe.fewest_cells(n)), {}
    clear = max(recipe.min_cpm, _CLEAR_COUNT * 1e6 / float(np.median(sizes.values)))
    fewest = max(_SMALLEST_GROUP, math.ceil(_LEAST_GROUP_SHARE * n))
    usual, in_group = samples_above(raw.table, sizes.values, [recipe.min_cpm, clear])
    kept = (usual / n >= recipe.min_share) | (recipe.keeps_groups & (in_group >= fewest))
    rule = {"group_cpm": clear, "group_size": fewest} if recipe.keeps_groups else {}
    return raw.is_gene & kept, rule


def describe_preparation(report: Mapping[str, Any], kept: Mask) -> str:
    """What was kept and what was done to it, in a line."""
    return (
        f"Kept {kept.sum():,} of {counted(len(kept), 'gene')}, {describe_filter(report)}; dropped "
        f"{(~kept).sum():,}. {describe_values(report)}"
    )


def describe_filter(report: Mapping[str, Any]) -> str:
    """Which genes were kept."""
    share = f"{100 * report['min_share']:g}%"
    if report["recipe"] == "bulk":
        rule = f"with a CPM above {report['min_cpm']:g} in at least {share} of the samples"
        if "group_cpm" not in report:
            return rule
        return f"{rule} or above {report['group_cpm']:,.1f} in {report['group_size']:,} of them"
    rule = f"found in at least {counted(report['min_cells'], 'cell')}"
    return f"{rule} and {share} of all" if report["min_share"] else rule


def describe_values(report: Mapping[str, Any]) -> str:
    """The normalisation, and what was removed."""
    source = _SOURCES.get(name := report["normalisation"], f"the container's {name}")
    line = f"Normalised by {source}"
    line += f" to {report['target_sum']:,.6g} counts a cell." if report["recipe"] == "umi" else "."
    for label, key in (("Regressed out", "covariates"), ("Protected", "protect")):
        if len(report[key]):
            line += f" {label}: {', '.join(report[key])}."
    return line


def _default_sum(sizes: LibrarySizes) -> float:
    """Size factors are centred at 1, as in scuttle, so that a typical cell keeps its counts."""
    return _USUAL_SUM if sizes.source == "total" else float(sizes.values.mean())


def _check_kept(kept: Mask, raw: RawCounts, recipe: Recipe) -> None:
    n, n_seen = len(raw.totals), np.count_nonzero(raw.detections)
    if recipe.is_umi:
        if not kept.any():
            raise ValueError(
                f"No gene is found in {recipe.fewest_cells(n):,} of the {counted(n, 'cell')}. "
                f"Lower {term('min_cells')} or {term('min_share')}."
            )
        return
    rule = (
        f"a CPM above {term('min_cpm')} = {recipe.min_cpm:g} in {term('min_share')} = "
        f"{recipe.min_share:g} of the {counted(n, 'sample')}"
    )
    remedy = f"For single cells, pass {setting('recipe', 'umi')}. Otherwise lower those two."
    if not kept.any():
        raise ValueError(f"No gene has {rule}. {remedy}")
    if kept.sum() < _NEARLY_NONE * n_seen:
        warn(f"Only {kept.sum():,} of the {n_seen:,} genes with counts have {rule}. {remedy}")


def samples_above(table: Table, sizes: Floats, levels: list[float]) -> Indices:
    """Levels by genes: the number of samples whose CPM is above each."""
    genes, counts = np.arange(len(table.genes)), np.empty((len(levels), len(table.genes)), np.intp)
    for band in bands(len(genes), len(sizes)):
        cpm = gene_rows(table.values, genes[band]) / _of_genes(sizes, genes[band]) * 1e6
        counts[:, band] = [np.count_nonzero(cpm > level, axis=1) for level in levels]
    return counts


def log_cpm(table: Table, genes: Indices, sizes: Floats, prior_count: float) -> Floats:
    """Log2 counts per million. The prior scales with the library, so that all zeros are equal."""
    sizes, rows = _of_genes(sizes, genes), gene_rows(table.values, genes)
    priors = prior_count * sizes / sizes.mean(axis=-1, keepdims=True)
    rows += priors
    rows *= 1e6 / (sizes + 2 * priors)
    return np.asarray(np.log2(rows, out=rows).T)


def sparse_log1p(raw: RawCounts, genes: Indices, scales: Floats) -> Matrix:
    """log(1 + count * its sample's scale), as a CSR array. A large Dask array gives another."""
    values: Any = in_blocks(raw.table.values)
    if values.is_remote and raw.detections.sum() > MOST_LOADED_VALUES:
        work = partial(_normalised_chunk, genes)
        return values.mapped(work, sp.csr_matrix((0, len(genes))), scales)
    return joined(values.each_part(_normalised, genes, (), (scales,)))


def _normalised(counts: Matrix, scales: Floats) -> sp.csr_array:
    rows = sparse_rows(counts)
    rows.data *= np.repeat(scales, np.diff(rows.indptr))
    np.log1p(rows.data, out=rows.data)
    return rows


def _normalised_chunk(genes: Indices, counts: Matrix, scales: Floats) -> sp.csr_matrix:
    return sp.csr_matrix(_normalised(gene_columns(counts, genes), scales))


def _of_genes(sizes: Floats, genes: Indices) -> Floats:
    """To go with genes by samples, whether or not each gene has its own."""
    return sizes if sizes.ndim == 1 else sizes[:, genes].T
