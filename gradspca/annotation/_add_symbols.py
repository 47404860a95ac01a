"""Giving the genes of modules their symbols."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gradspca._messages import term
from gradspca.annotation._symbols import known_symbols
from gradspca.data._genes import as_gene_series
from gradspca.data._table import has_names
from gradspca.modules._module_set import ModuleSet, as_module_set
from gradspca.results._names import (
    as_words,
    symbols_or_ids,
)
from gradspca.results._origin import with_symbols_noted


def with_symbols(
    modules: ModuleSet, symbols: Any, background: list[Any] | None, builtin: bool, argument: str
) -> ModuleSet:
    """The user's come first, then those that the modules have, then the built-in ones."""
    result, members = modules.result, modules.members
    if result is None:
        measured = background or modules.origin.background or []
        genes = pd.Index([*measured, *members.index]).unique()
        known = modules.origin.symbols | _symbols_in(members)
        earlier = [known.get(str(gene), "") for gene in genes]
    else:
        genes = result.weights.index
        earlier = [] if result.symbols is None else result.symbols.tolist()
    given = _given_symbols(symbols, genes, result is not None, argument)
    found = np.array(known_symbols(genes) if builtin else [""] * len(genes), object)
    for own in filter(None, [earlier, given]):
        found = np.where(np.array(own, object) == "", found, own)
    # A column that only repeats the ids would say nothing.
    found[found == symbols_or_ids(genes, None)] = ""
    if not found.any():
        return modules
    series = pd.Series(found, genes, object)
    if result is not None:
        return as_module_set(replace(result, symbols=series))
    members = members.assign(symbol=series.reindex(members.index).to_numpy())
    by_text = {str(gene): symbol for gene, symbol in series.items() if symbol}
    origin = replace(modules.origin, symbols=by_text)
    return replace(modules, members=with_symbols_noted(members, series), origin=origin)


def _symbols_in(members: pd.DataFrame) -> dict[str, str]:
    pairs = zip(members.index, as_words(members.get("symbol", [])), strict=False)
    return {str(gene): symbol for gene, symbol in pairs if symbol}


def _given_symbols(symbols: Any, genes: pd.Index, is_whole: bool, argument: str) -> list[str]:
    """If these are all the data's genes, `is_whole`, the symbols may simply be in their order."""
    if symbols is None:
        return []
    if isinstance(symbols, Mapping):
        symbols = pd.Series(symbols)
    if isinstance(symbols, pd.Series):
        # Ids may repeat, each time with a symbol of its own.
        is_aligned = symbols.index.equals(genes)
        if not (is_aligned or has_names(symbols.index)):
            raise ValueError(
                f"{term(argument)} has row numbers in place of the genes' ids. Name it by those."
            )
        # A file turns Entrez ids from text into numbers, or the other way.
        symbols, genes = symbols.rename(str), genes.to_flat_index().map(str)
    else:
        is_aligned = is_whole and np.shape(symbols) == (len(genes),)
    found = symbols if is_aligned else as_gene_series(symbols, genes, term(argument))
    return [symbol.strip() for symbol in as_words(found)]
