"""What each count is divided by: totals, TMM, or the factors of the user or the container."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gradspca._messages import counted, setting, term, warn
from gradspca._types import Floats
from gradspca.data._infer_study import RECORDED_TOTALS
from gradspca.data._matrix import as_dense
from gradspca.data._study_record import read_record
from gradspca.data._table import Container, as_table, describe
from gradspca.preparation._raw_counts import RawCounts
from gradspca.preparation._recipe import Recipe
from gradspca.preparation._tmm import tmm_sizes

# Columns of the sample table and layers, under the names that edgeR, DESeq2 and scuttle give them.
_EDGER, _SIZE_FACTOR = ("lib.size", "norm.factors"), "sizeFactor"
_OFFSET, _GENE_FACTORS = "offset", "normalizationFactors"
_LENGTHS = ("length", "avgTxLength")  # From tximeta, and from DESeq2.
_UNEVEN_DEPTH = 0.1  # Of the logarithms of totals. Below this, size factors need not follow them.


@dataclass(frozen=True)
class LibrarySizes:
    """Effective library sizes, in reads.

    Attributes:
        values: One for each sample, or samples by genes.
        source: Where they are from, for the report.
    """

    values: Floats
    source: str


def library_sizes(raw: RawCounts, recipe: Recipe, factors: pd.DataFrame | None) -> LibrarySizes:
    """`factors` are the user's, with a row for each sample."""
    if factors is not None:
        return _given(raw, recipe, factors)
    if recipe.normalisation == "total":
        return LibrarySizes(raw.totals, "total")
    sizes = _brought(raw, recipe) if _describes_these_counts(raw.table.container) else None
    if sizes is None and recipe.is_umi and recipe.normalisation is None:
        return LibrarySizes(_whole_totals(raw), "total")
    if sizes is None:
        genes = np.flatnonzero(raw.detections)
        return LibrarySizes(tmm_sizes(raw.table, genes, _stated_sizes(raw)), "tmm")
    if recipe.is_umi and sizes.values.ndim == 2:
        raise ValueError(
            f"{setting('recipe', 'umi')} takes one factor for each cell, but {sizes.source!r} has "
            f"one for each gene too. Pass {term('size_factors')}, or "
            f"{setting('normalisation', 'total')}."
        )
    return sizes


def _given(raw: RawCounts, recipe: Recipe, frame: pd.DataFrame) -> LibrarySizes:
    if recipe.normalisation is not None:
        raise ValueError(f"Give {term('normalisation')} or {term('size_factors')}, not both.")
    if frame.shape[1] != 1:
        raise ValueError(
            f"{term('size_factors')} has {counted(frame.shape[1], 'column')}. Pass one number for "
            "each sample."
        )
    factors = _positive(frame.iloc[:, 0], term("size_factors"), raw, "Leave that sample out.")
    if frame.columns[0] == _EDGER[1]:
        stated = _stated_sizes(raw)
        return LibrarySizes(factors * (raw.totals if stated is None else stated), "size_factors")
    if _are_like_norm_factors(factors, raw.totals):
        raise ValueError(
            f"{term('size_factors')} look like edgeR's norm.factors, which leave out the depth, so "
            "that it would stay in the values. Multiply those by the library sizes. If they are "
            "meant as they are, multiply them by any constant."
        )
    return LibrarySizes(_in_reads(factors, raw), "size_factors")


def _are_like_norm_factors(factors: Floats, totals: Floats) -> bool:
    """Their product is 1, and on a log scale they rise less than half as fast as the totals."""
    logs, depths = np.log(factors), np.log(totals) - np.log(totals).mean()
    is_uneven = logs.any() and depths.std() > _UNEVEN_DEPTH
    return bool(is_uneven and abs(logs.mean()) < 1e-6 and logs @ depths < depths @ depths / 2)


def _describes_these_counts(container: Container) -> bool:
    """Factors that were made for the counts would normalise a layer of TPM twice."""
    return container.layer in (None, "counts") or "counts" not in container.layers


def _brought(raw: RawCounts, recipe: Recipe) -> LibrarySizes | None:
    """As in edgeR and DESeq2, a factor for each gene wins over one for each sample.

    As in edgeR, an offset wins even over TMM that is asked for.
    """
    columns, layers = raw.table.sheet, raw.table.container.layers
    is_edger, is_default = set(_EDGER) <= set(columns), recipe.normalisation is None
    if _GENE_FACTORS in layers and is_default:
        factors = _positive_layer(_layer(raw, _GENE_FACTORS), _GENE_FACTORS, raw)
        return LibrarySizes(_in_reads(factors, raw), _GENE_FACTORS)
    if _OFFSET in layers and (is_edger or is_default):
        return _from_offsets(raw, is_edger)
    lengths = [name for name in _LENGTHS if name in layers]
    # tximport may have taken the lengths out of the counts already.
    is_scaled = raw.table.container.notes.get("countsFromAbundance", "no") != "no"
    if lengths and not (recipe.is_umi or is_scaled):
        return _from_lengths(raw, lengths[0])
    if not is_default:
        return None
    if is_edger and np.any((factors := _column(raw, _EDGER[1])) != 1):
        if _SIZE_FACTOR in columns:
            warn(
                f"The samples have both norm.factors and {_SIZE_FACTOR}, and the first were used. "
                f"For the second, pass {setting('size_factors', _SIZE_FACTOR)}."
            )
        return LibrarySizes(_column(raw, _EDGER[0]) * factors, _EDGER[1])
    if _SIZE_FACTOR in columns:
        return LibrarySizes(_in_reads(_column(raw, _SIZE_FACTOR), raw), _SIZE_FACTOR)
    return None


def _from_lengths(raw: RawCounts, name: str) -> LibrarySizes:
    """The offsets that tximport gives edgeR: relative lengths, and TMM of the counts over those."""
    counts, lengths = as_dense(raw.table.values), _layer(raw, name)
    # A transcript without reads can have the length 0.
    lengths = _positive_layer(np.where((lengths > 0) | (counts > 0), lengths, 1), name, raw)
    logs = np.log(lengths) - np.log(lengths).mean(axis=0)
    corrected = replace(raw.table, values=counts / np.exp(logs))
    logs += np.log(tmm_sizes(corrected, np.flatnonzero(raw.detections), None))[:, None]
    return LibrarySizes(np.exp(logs - logs.mean(axis=0) + np.log(raw.totals).mean()), name)


def _from_offsets(raw: RawCounts, is_edger: bool) -> LibrarySizes:
    with np.errstate(over="ignore"):
        sizes = np.exp(_layer(raw, _OFFSET))
    sizes = _positive_layer(sizes, _OFFSET, raw)
    stated = _column(raw, _EDGER[0]) if is_edger else raw.totals
    if not stated.min() / 10 < np.median(sizes) < stated.max() * 10:
        if not is_edger:
            raise ValueError(
                f"{_OFFSET!r} does not hold the logarithms of library sizes, and tools differ in "
                "its sign. Put it in a DGEList, or ignore it with "
                f"{setting('normalisation', 'tmm')}."
            )
        # As edgeR::scaleOffset does, so that the filter sees counts per million.
        sizes *= np.exp(np.log(stated).mean() - np.log(sizes).mean(axis=0))
    return LibrarySizes(sizes, _OFFSET)


def _stated_sizes(raw: RawCounts) -> Floats | None:
    """Those of a DGEList, which may date from before its genes were filtered. Without tallies."""
    if not (set(_EDGER) <= set(raw.table.sheet) and _describes_these_counts(raw.table.container)):
        return None
    stated = _column(raw, _EDGER[0])
    return stated - raw.tallies if np.allclose(stated, raw.totals + raw.tallies) else stated


def _whole_totals(raw: RawCounts) -> Floats:
    """Those of cells. If genes were dropped or chosen already, those from before that."""
    earlier = read_record(raw.table.record).of_samples(raw.table.samples)
    if earlier.preparation.get("normalisation") == "total" and earlier.depths is not None:
        return np.maximum(earlier.depths, raw.totals)
    columns = raw.table.sheet
    for name in (name for name in RECORDED_TOTALS if name in columns):
        if pd.to_numeric(columns[name], errors="coerce").sum() > 2 * raw.totals.sum():
            return _column(raw, name)
    return raw.totals


def _in_reads(factors: Floats, raw: RawCounts) -> Floats:
    """Size factors have no unit, so they take the geometric mean of the totals."""
    return np.asarray(factors * np.exp(np.log(raw.totals).mean() - np.log(factors).mean()))


def _layer(raw: RawCounts, name: str) -> Floats:
    return as_dense(as_table(raw.table.container.layers[name]()).values)


def _column(raw: RawCounts, name: str) -> Floats:
    remedy = f"Compute them again, or ignore them with {setting('normalisation', 'total')}."
    return _positive(raw.table.sheet[name], f"Column {name!r}", raw, remedy)


def _positive(column: pd.Series, name: str, raw: RawCounts, remedy: str) -> Floats:
    values = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if not (is_valid := np.isfinite(values) & (values > 0)).all():
        sample = int(is_valid.argmin())
        raise ValueError(
            f"{name} must hold numbers above 0, but has {column.iloc[sample]} for sample "
            f"{describe(raw.table.samples, sample)}. {remedy}"
        )
    return values


def _positive_layer(factors: Floats, name: str, raw: RawCounts) -> Floats:
    if not (is_valid := np.isfinite(factors) & (factors > 0)).all():
        sample, gene = np.argwhere(~is_valid)[0]
        raise ValueError(
            f"{name!r} has no usable value for gene {describe(raw.table.genes, gene)}, sample "
            f"{describe(raw.table.samples, sample)}. Leave that gene out, or ignore them all "
            f"with {setting('normalisation', 'total')}."
        )
    return factors
