"""Labels for modules, and symbols for their genes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, overload

import numpy as np
import pandas as pd

from gradspca._messages import term, warn
from gradspca.annotation._add_symbols import with_symbols
from gradspca.annotation._enrichment import gene_list, require_match
from gradspca.annotation._gene_sets import as_gene_sets
from gradspca.annotation._labels import best_labels
from gradspca.annotation._symbols import known_symbols
from gradspca.annotation._vocabulary import are_human_or_mouse
from gradspca.data._genes import gene_column, symbol_column
from gradspca.data._table import Table
from gradspca.modules._module_set import ModuleSet, as_module_set
from gradspca.results._modules import Modules
from gradspca.results._names import (
    BUILTIN,
    MANUAL,
    NO_LABEL,
    as_words,
    gene_names,
    labels_of,
)


@overload
def annotate(
    modules: Modules, gene_sets: Any = None, *, symbols: Any = None, background: Any = None
) -> Modules: ...
@overload
def annotate(
    modules: Any, gene_sets: Any = None, *, symbols: Any = None, background: Any = None
) -> Any: ...
def annotate(
    modules: Any, gene_sets: Any = None, *, symbols: Any = None, background: Any = None
) -> Any:
    """Label each module with the cell type or process that it stands for, and add gene symbols.

    With no other argument, this works offline for human and mouse genes, given as symbols or
    Ensembl ids. It compares each module with a built-in vocabulary of common cell types and
    programmes. A module gets a label only if the overlap is significant and includes its leading
    genes, so many modules stay unlabelled. A label is a suggestion: read the genes behind it.

    The labels and symbols then appear in printing, tables, figures, GMT files, the report and
    saved files. The modules themselves do not change, and labels set with `relabel` are kept.

    Args:
        modules: The result of `discover_modules`, or any other modules that `module_scores` takes.
        gene_sets: Your own sets to use instead of the built-in ones, for any species. A set's name
            becomes the label. Give a GMT file, a table of terms and genes, a mapping from names to
            genes, or a list of several of these. Add "builtin" to the list to use the built-in
            vocabulary for the modules that none of your sets fits.
        symbols: Your own symbols, such as those of probes or of another species: a Series or a
            mapping from the data's gene ids to symbols, or a list with one for each gene.
        background: All genes that were measured. It is needed only for plain gene lists, or for a
            table of modules that has been through a file, since these do not record it.

    Returns:
        A copy of the modules with `symbols`, and with these further columns in its `table`:
        the `label`, or "" for none; `label_overlap`, the number of the module's genes in that
        set; `label_q`, the p-value of the overlap, adjusted for the number of sets; `label_genes`,
        the overlapping genes; `label_source`, which is "builtin", "manual" or the place of your
        set in `gene_sets`; and `runner_up`, the next best label. For other modules than those of
        `discover_modules`, a table with a row for each gene of each module, its `symbol`, and the
        same columns. All functions take that table as modules.

    Examples:
        >>> modules = gradspca.discover_modules(gradspca.datasets.myoblasts())
        >>> named = gradspca.annotate(modules)
        >>> "muscle" in named.labels["M1"].lower()
        True
        >>> mine = {"Mitosis": ["CDK1", "CCNB1", "CENPF", "PRC1", "NUSAP1", "PBK", "BIRC5"]}
        >>> gradspca.annotate(modules, [mine, "builtin"]).labels["M2"]
        'Mitosis'
    """
    given = as_module_set(modules)
    genes = None if background is None else gene_list(background, "background")
    named = with_symbols(given, symbols, genes, True, "symbols")
    labelled = _with_best_labels(named, gene_sets, genes)
    if labelled is None:
        examples = list(gene_names(named.members.iloc[:3]))
        warn(
            f"No module is labelled, because the genes, such as {examples}, are not known as human "
            f"or mouse genes. If they are probes or other ids, pass their {term('symbols')}. For "
            f"another species, pass your own {term('gene_sets')}."
        )
        labelled = _with_columns(named, pd.DataFrame(NO_LABEL, _names(named)))
    if labelled.result is not None:
        return labelled.result
    table = labelled.members.drop(columns=[] if given.is_weighted else ["weight", "hub_rank"])
    if not given.has_lost_origin:
        table.attrs["background"] = given.origin.background or genes
    return table


def _with_best_labels(
    modules: ModuleSet, gene_sets: Any, background: list[Any] | None = None
) -> ModuleSet | None:
    """None if there are no sets for these genes."""
    ids = background or modules.origin.background
    if ids is None:
        raise ValueError(
            "A label must be tested against all the genes that were measured, and these modules "
            f"do not record them. Pass them as {term('background')}."
        )
    members, symbols = modules.members, modules.origin.symbols
    names = {str(gene): symbols.get(str(gene), str(gene)) for gene in [*ids, *members.index]}
    measured = list(dict.fromkeys(names.values()))
    own_sets, uses_builtin = _sources(gene_sets, names)
    is_known = are_human_or_mouse(measured)
    uses_builtin = uses_builtin and is_known
    if not (own_sets or uses_builtin or members.empty):
        return None
    # From arrays, since pandas would copy the members' `attrs` for every module.
    order = np.argsort(members["hub_rank"].to_numpy(), kind="stable")
    ranked = pd.Series(members["weight"].to_numpy(), [names[str(x)] for x in members.index])
    groups = ranked.iloc[order].groupby(pd.Index(modules.member_modules[order]), observed=True)
    weights = {str(name): own for name, own in groups}
    return _with_columns(modules, best_labels(weights, measured, own_sets, uses_builtin, is_known))


def annotated_if_possible(
    modules: ModuleSet, data: Table | None, symbols: Any, is_wanted: bool, gene_sets: Any = None
) -> ModuleSet:
    """For the report and the shell. `symbols` may name a column that describes the data's genes."""
    columns = pd.DataFrame() if data is None else data.container.gene_table
    if isinstance(symbols, str):
        symbols = gene_column(columns, symbols, "rename")
    is_wanted = is_wanted and not _is_annotated(modules)
    if modules.members.empty or not (is_wanted or symbols is not None):
        return modules
    if symbols is None and (found := symbol_column(columns)) is not None:
        found = found[~found.index.duplicated()]
        symbols = found if found.index.isin(modules.members.index).any() else None
    # Gene lists do not know what else was measured, and the data does.
    genes = modules.origin.background or (None if data is None else data.genes.tolist())
    named = with_symbols(modules, symbols, genes, is_wanted, "rename")
    if not is_wanted or genes is None:
        return named
    return _with_best_labels(named, gene_sets, genes) or named


def _is_annotated(modules: ModuleSet) -> bool:
    """Whether any label came from gene sets, or with a table of modules."""
    if modules.result is None:
        return bool(labels_of(modules))
    return bool({*modules.result.table.get("label_source", [])} - {"", MANUAL})


def _names(modules: ModuleSet) -> pd.Index:
    return modules.member_modules.categories.map(str)


def _sources(gene_sets: Any, names: dict[str, str]) -> tuple[dict[str, dict[str, set[str]]], bool]:
    """The user's sets by their source, under the genes' names, and whether to add the built-in."""
    given = {"gene_sets": gene_sets}
    if isinstance(gene_sets, list | tuple):
        given = {f"gene_sets {number}": sets for number, sets in enumerate(gene_sets, 1)}
    elif isinstance(gene_sets, Mapping) and any(
        isinstance(sets, Mapping | pd.DataFrame) for sets in gene_sets.values()
    ):
        given = {str(source): sets for source, sets in gene_sets.items()}
    if not given:
        raise ValueError(f"{term('gene_sets')} is empty. Give at least one, or leave it out.")
    own = {
        source: _in_names(as_gene_sets(sets), names)
        for source, sets in given.items()
        if not (sets is None or (isinstance(sets, str) and sets == BUILTIN))
    }
    return own, len(own) < len(given)


def _in_names(sets: dict[Any, set[str]], names: dict[str, str]) -> dict[str, set[str]]:
    """Sets may list the data's ids, its symbols, or other ids of the same genes."""
    measured, listed = set(names.values()), pd.Index(sorted(set[str]().union(*sets.values())))
    translated = {
        gene: names.get(gene, gene if gene in measured else symbol or gene)
        for gene, symbol in zip(listed, known_symbols(listed), strict=True)
    }
    require_match(measured, set(translated.values()), "symbols")
    return {str(name): {translated[gene] for gene in genes} for name, genes in sets.items()}


def _with_columns(modules: ModuleSet, found: pd.DataFrame) -> ModuleSet:
    """With these labels, apart from where the user has set one."""
    found = found.reindex(_names(modules))
    for name, label in _set_by_hand(modules).items():
        own = {"label": label, "label_source": MANUAL, "runner_up": str(found.at[name, "label"])}
        for column, value in (NO_LABEL | own).items():
            found.at[name, column] = value
    if modules.result is not None:
        table = modules.result.table.assign(**{x: found[x].to_numpy() for x in NO_LABEL})
        return as_module_set(replace(modules.result, table=table))
    rows = found.iloc[modules.member_modules.codes]
    members = modules.members.assign(**{x: rows[x].to_numpy() for x in NO_LABEL})
    return replace(modules, members=members)


def _set_by_hand(modules: ModuleSet) -> dict[str, str]:
    table = modules.members if modules.result is None else modules.result.table.reset_index()
    labels = labels_of(table)
    if "label_source" not in table:
        # A result's labels were then typed into its table. Those of `members` may be anyone's.
        return {x: y for x, y in labels.items() if y and modules.result is not None}
    sources = dict(zip(map(str, table["module"]), as_words(table["label_source"]), strict=True))
    return {x: y for x, y in labels.items() if sources[x] == MANUAL or (y and not sources[x])}
