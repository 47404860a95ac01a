"""Finding genes in a table, by mask or by name."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gradspca._messages import caller, counted, term
from gradspca._types import Indices, Mask
from gradspca.data._table import Table, describe, has_names
from gradspca.io._headings import GENE_SYMBOLS, is_a, stem

# Symbols have short numbers, and the accessions of databases have long ones or nothing else.
_ACCESSION = re.compile(r"\d{5}|^\d+$|_at$")
_LEAST_ALIKE = 0.1


def gene_column(gene_table: pd.DataFrame, name: str, argument: str) -> pd.Series:
    """The one that an argument names."""
    if name not in gene_table:
        raise ValueError(
            f"{term(argument)} names {name!r}, but the genes have the columns {list(gene_table)}. "
            "Name one of those, or leave it out."
        )
    return gene_table[name]


def symbol_headings(gene_table: pd.DataFrame) -> list[Hashable]:
    """Those that stand for symbols, such as gene_symbols or feature_name."""
    return [name for name in gene_table if is_a(GENE_SYMBOLS, str(name))]


def symbol_column(gene_table: pd.DataFrame) -> pd.Series | None:
    """The column that is headed as symbols, or else as the genes' names, if it looks like them."""
    headings = symbol_headings(gene_table)
    for heading in sorted(headings, key=lambda name: "symbol" not in str(name).lower()):
        words = [str(word) for word in gene_table[heading].dropna() if word != ""]
        symbols = {word for word in words if " " not in word and not form_of(word)}
        if len(symbols) > _LEAST_ALIKE * len(words):
            return gene_table[heading]
    return None


def masked_genes(table: Table, mask: Any) -> Indices:
    """Positions of the genes that a mask lets into the fit."""
    if mask is None:
        return np.arange(len(table.genes))
    if isinstance(mask, str):
        mask = gene_column(table.container.gene_table, mask, "mask")
    flags = np.asarray(mask)
    if flags.dtype != bool or flags.shape != (len(table.genes),):
        raise ValueError(
            f"mask must hold one Boolean for each of the {len(table.genes):,} genes, but it holds "
            f"{flags.dtype} in shape {flags.shape}. For a list of names, pass genes.isin(names)."
        )
    if isinstance(mask, pd.Series):
        flags = flags[match_genes(table.genes, np.arange(len(flags)), mask.index, "mask")]
    return np.flatnonzero(flags)


def in_order(batch: Table, genes: pd.Index) -> Table:
    """A batch with exactly these genes, in this order."""
    if batch.genes.equals(genes):
        return batch
    columns = match_genes(genes, np.arange(len(genes)), batch.genes, "the batch")
    if len(batch.genes) > len(genes):
        raise ValueError(
            f"Gene {describe(batch.genes, int(batch.genes.isin(genes).argmin()))} was not in the "
            "first batch. Give every batch the same genes."
        )
    return Table(batch.values[:, columns], batch.samples, genes)


def match_genes(known: pd.Index, wanted: Indices, offered: pd.Index, source: str) -> Indices:
    """Where the `wanted` ones of the `known` genes stand among those that `source` offers."""
    if not _are_matched_by_name(known, offered):
        if len(offered) != len(known):
            raise ValueError(
                f"Expected {counted(len(known), 'gene')}, but {source} has {len(offered):,}. "
                "Genes without names are matched by position, so pass all of them, as "
                f"{'rows' if caller() == 'r' else 'columns'}."
            )
        return wanted
    return find_genes(known[wanted], offered, source, known.duplicated(keep=False)[wanted])


def present_genes(
    known: pd.Index, wanted: Indices, offered: pd.Index, source: str
) -> tuple[Indices, Indices]:
    """Those of the `wanted` genes that are offered, if any is, and where they stand."""
    if len(wanted) and _are_matched_by_name(known, offered):
        is_present = known[wanted].isin(offered)
        require_same_ids(known[wanted], offered, source)
        wanted = wanted[is_present]
    return wanted, match_genes(known, wanted, offered, source)


def require_same_ids(needed: pd.Index, offered: pd.Index, source: str) -> None:
    """Refuse names of another kind or species, of which a few may match by chance."""
    is_present = needed.isin(offered)
    if is_present.mean() >= 0.5:
        return
    cause = mismatch(needed, offered)
    if cause or not is_present.any():
        count = f"Only {is_present.sum():,}" if is_present.any() else "None"
        raise ValueError(
            f"{count} of the needed genes {'are' if is_present.sum() > 1 else 'is'} in {source}. "
            f"They look like {needed[:3].tolist()}, and its genes like {offered[:3].tolist()}. "
            f"{cause}Use the same kind of id, or rename its genes, and check that it is not "
            "transposed."
        )


def _are_matched_by_name(known: pd.Index, offered: pd.Index) -> bool:
    comparable = has_names(known) or pd.api.types.is_integer_dtype(offered)
    return has_names(offered) and comparable and not known.equals(offered)


def find_genes(
    names: pd.Index, offered: pd.Index, source: str, repeated: Mask | None = None
) -> Indices:
    """Where these names stand among those offered. `repeated` marks any that name two genes."""
    missing = names[~names.isin(offered)].tolist()
    if missing:
        raise ValueError(
            f"Gene {missing[0]!r} is missing from {source} "
            f"({counted(len(missing), 'needed gene')} in all). {mismatch(names, offered)}Add it, "
            "under the same name."
        )
    repeated = names.duplicated() if repeated is None else repeated
    unclear = repeated | names.isin(offered[offered.duplicated()]) | names.to_flat_index().isna()
    if unclear.any():
        raise ValueError(
            f"The gene name {names[unclear].tolist()[0]!r} is ambiguous, as it is repeated or "
            f"blank. {term('Make the names unique')}, or give {source} the same genes in the same "
            "order."
        )
    unique = np.flatnonzero(~offered.duplicated())
    return unique[offered[unique].get_indexer(names)]


def as_gene_series(values: Any, genes: pd.Index, argument: str) -> pd.Series:
    """The values of a Series or mapping for these genes, missing where it has none."""
    if not isinstance(values, pd.Series | Mapping):
        raise TypeError(
            f"{argument} must be {term('a Series or a mapping by gene')}, not a "
            f"{type(values).__name__}."
        )
    series = pd.Series(values).dropna()
    known = series[series.index.isin(genes)]
    if known.empty:
        raise ValueError(
            f"{argument} names none of the genes. They look like {genes[:3].tolist()}, and its "
            f"names like {series.index[:3].tolist()}. Name it by the same kind of id."
        )
    known = known[~pd.MultiIndex.from_arrays([known.index, known]).duplicated()]
    if known.index.has_duplicates:
        raise ValueError(
            f"{argument} gives gene {known.index[known.index.duplicated()].tolist()[0]!r} two "
            "values. Keep one for each gene."
        )
    return known.reindex(genes)


def mismatch(genes: Iterable[Any], others: Iterable[Any]) -> str:
    """A sentence on why any names that they share are shared by chance, or else nothing."""
    own, theirs = set(map(str, genes)), set(map(str, others))
    shared = len(own & theirs)
    if 2 * shared >= min(len(own), len(theirs)):
        return ""
    folded = {name.casefold(): name for name in sorted(theirs)}
    recased = sorted(name for name in own - theirs if name.casefold() in folded)
    if len(recased) > shared:
        example = recased[len(recased) // 2]
        return (
            f"{len(recased):,} would match but for letter case, such as {example!r} and "
            f"{folded[example.casefold()]!r}: mouse and human symbols differ so. "
        )
    own_forms, their_forms = (Counter(map(form_of, names)) for names in (own, theirs))
    alike = sum(min(n / len(own), their_forms[x] / len(theirs)) for x, n in own_forms.items())
    return "These are different kinds of id. " if alike < _LEAST_ALIKE else ""


def form_of(name: str) -> str:
    """Such as ENSG0.0 for any Ensembl id with a version, and nothing for a symbol."""
    return stem(name) if _ACCESSION.search(name) else ""
