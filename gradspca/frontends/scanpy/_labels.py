"""Labels for the modules that an AnnData holds, and for scanpy's plots of them."""

from functools import reduce
from typing import TYPE_CHECKING, Any

import pandas as pd

from gradspca.annotation import _annotate
from gradspca.data._genes import gene_column, symbol_headings
from gradspca.data._score_columns import is_among
from gradspca.frontends.scanpy._slots import copy_of, require_storable
from gradspca.frontends.scanpy._stored_modules import (
    KEY,
    gene_tables,
    notes_on,
    score_columns,
    stored_modules,
)
from gradspca.results._modules import Modules
from gradspca.results._names import as_words, labels_of

if TYPE_CHECKING:
    from anndata import AnnData


def annotate(
    adata: "AnnData",
    gene_sets: Any = None,
    *,
    symbols: Any = None,
    key: str | None = None,
    copy: bool = False,
) -> "AnnData | None":
    """Label the stored modules with the cell types and processes that they stand for.

    This is `gradspca.annotate` for the modules that `discover_modules` has left in `adata`. The
    labels and their evidence go to `uns["gradspca_modules"]["table"]`. They survive `write_h5ad`,
    and come back with `stored_modules`. The columns in `obs` keep their names, such as M1, and
    `module_panels` puts the labels above scanpy's plots.

    Args:
        adata: The AnnData that holds the modules.
        gene_sets: Your own sets of marker genes, as for `gradspca.annotate`. By default, the
            built-in vocabulary for human and mouse.
        symbols: The column of `var` that holds the gene symbols, or a mapping from `var_names` to
            symbols. By default, a column with a name such as "gene_symbols" or "feature_name".
            Human and mouse Ensembl ids are translated without one.
        key: The `key_added` that the modules were stored with, if any.
        copy: Return a changed copy, instead of changing `adata` and returning None.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> gradspca.tl.discover_modules(cells, n_modules=2)
        >>> mine = {"Mitosis": ["CDK1", "CCNB1", "CENPF", "PRC1", "NUSAP1", "PBK", "BIRC5"]}
        >>> gradspca.tl.annotate(cells, mine)
        >>> gradspca.tl.stored_modules(cells).labels["M2"]
        'Mitosis'
    """
    require_storable(adata, key, copy)
    modules = stored_modules(adata, key)
    if symbols is None or isinstance(symbols, str):
        symbols = _symbols_in(adata, symbols, modules)
    notes = notes_on(_annotate.annotate(modules, gene_sets, symbols=symbols))
    if copy:
        adata = copy_of(adata)
    adata.uns[key or KEY] = {**adata.uns[key or KEY], **notes}
    return adata if copy else None


def module_panels(
    adata: "AnnData", modules: Any = None, *, key: str | None = None
) -> dict[str, list[str]]:
    """The arguments `color` and `title` that show modules under their labels in scanpy's plots.

    `sc.pl.umap(adata, **gradspca.tl.module_panels(adata))` draws a panel for each module, with a
    title such as "M4 NK cells". It works with `sc.pl.tsne` and `sc.pl.embedding` too.

    Args:
        adata: The AnnData that holds the modules.
        modules: Which to show, by names such as "M4" or by labels. By default, all.
        key: The `key_added` that the modules were stored with, if any.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> modules = gradspca.discover_modules(cells, n_modules=2)
        >>> gradspca.tl.store_modules(cells, modules.relabel({"M2": "Mitosis"}))
        >>> gradspca.tl.module_panels(cells)
        {'color': ['M1', 'M2'], 'title': ['M1', 'M2 Mitosis']}
    """
    from gradspca.plot._style import module_titles  # Matplotlib is slow to import.

    stored = stored_modules(adata, key)
    stored = stored if modules is None else stored.select(modules)
    columns = {
        name: column
        for column in score_columns(adata, key).unique()
        if (name := column.rpartition("_")[2]) in stored.scores
        and is_among(adata.obs[column], stored.scores[[name]].to_numpy())
    }
    if lacking := [name for name in stored.scores if name not in columns]:
        raise KeyError(
            f"obs has no column with the scores of {lacking[0]}. Write them again, by passing the "
            "result of gradspca.tl.stored_modules to gradspca.tl.store_modules."
        )
    return {
        "color": [columns[name] for name in stored.scores],
        "title": module_titles(stored.scores.columns, labels_of(stored)),
    }


def _symbols_in(adata: "AnnData", column: str | None, modules: Modules) -> pd.Series | None:
    """From `var`, and for further genes from `.raw`. Symbols that were given before stay."""
    if column is None and modules.symbols is not None:
        return None
    tables, genes = gene_tables(adata), modules.weights.index.map(str)
    if column is None:
        found = [table[name] for table in tables for name in symbol_headings(table)[:1]]
    else:
        found = [table[column] for table in tables if column in table]
        found = found or [gene_column(adata.var, column, "symbols")]
    found = [pd.Series(as_words(x), x.index, object) for x in found]
    if found and found[0].index.equals(genes):
        symbols: pd.Series = found[0].set_axis(modules.weights.index)
        return symbols
    found = [x[(x != "") & ~x.index.duplicated(keep=False)] for x in found]
    return reduce(pd.Series.combine_first, found) if any(map(len, found)) else None
