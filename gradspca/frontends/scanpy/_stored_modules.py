"""Modules in the slots of an AnnData, and back."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gradspca._types import Floats
from gradspca.data._genes import symbol_headings
from gradspca.data._score_columns import plan_columns, stored_columns
from gradspca.frontends.scanpy._slots import (
    by_variable,
    copy_of,
    packed,
    require_same_genes,
    require_storable,
    unpacked,
)
from gradspca.results._archive import MODULES
from gradspca.results._modules import Modules
from gradspca.results._names import as_words
from gradspca.results._record import single_values

if TYPE_CHECKING:
    from anndata import AnnData

KEY = "gradspca_modules"


def store_modules(
    adata: "AnnData", modules: Modules, *, key_added: str | None = None, copy: bool = False
) -> "AnnData | None":
    """Store modules in an AnnData, in place of any that it holds.

    Use it after you have relabelled, selected or merged modules, or for modules that you found
    with `gradspca.discover_modules` or loaded from a file. It fills these slots:

    - `obs["M1"]`, `obs["M2"]` and so on: each module's score in each cell, for scanpy's plots.
    - `obsm["X_gradspca_modules"]`: the same scores as one matrix.
    - `varm["gradspca_modules"]`: each gene's weight in each module, which is 0 for non-members.
    - `varm["gradspca_modules_kme"]`: each gene's correlation with each module's score (its kME).
    - `uns["gradspca_modules"]`: the `table` of modules, each module's `genes`, the `params` of the
      search, single values such as `stopped` and `converged`, and what `stored_modules` needs.

    The score columns of the modules that were stored before are removed, unless you have changed
    their values. Your own columns are never overwritten. If one of them, or a gene, is already
    called M1, the scores are stored as `gradspca_M1`, `gradspca_M2` and so on, with a warning.

    Args:
        adata: The cells that the modules were found in, or some of them. Cells and genes are
            matched by name.
        modules: The result of `gradspca.discover_modules` or `stored_modules`.
        key_added: A name to store them under, beside other modules. With "mine", the scores are
            `obs["mine_M1"]` and so on, the kME is `varm["mine_kme"]`, and the other slots are all
            called "mine".
        copy: Return a changed copy, instead of changing `adata` and returning None.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> gradspca.tl.discover_modules(cells, n_modules=3)
        >>> modules = gradspca.tl.stored_modules(cells)
        >>> gradspca.tl.store_modules(cells, modules.drop(["M2"]))
        >>> list(cells.obs.columns)
        ['hours', 'medium', 'M1', 'M3']
    """
    require_storable(adata, key_added, copy)
    if not isinstance(modules, Modules):
        raise TypeError(
            "modules must be the result of gradspca.discover_modules or gradspca.tl.stored_modules,"
            f" but it is a {type(modules).__name__}. To score a table or lists of genes, use "
            "gradspca.module_scores."
        )
    require_same_genes(modules.weights.index, adata.var_names, "the modules")
    scores, key = _scores_of(modules, adata.obs_names), key_added or KEY
    params = adata.uns[key].get("params", {}) if _holds_search_of(adata, key, modules) else {}
    plan = plan_columns(
        adata.obs,
        scores,
        list(modules.scores.columns),
        earlier=adata.obsm.get(key_added or f"X_{KEY}"),
        key=key_added,
        genes=_gene_names(adata),
        study=modules.study,
    )
    notes = notes_on(modules) | {"params": dict(params)}
    if copy:
        adata = copy_of(adata)
    adata.obsm[key_added or f"X_{KEY}"] = scores
    adata.varm[key] = by_variable(modules.weights, adata.var_names, 0)
    adata.varm[f"{key}_kme"] = by_variable(modules.kme, adata.var_names, np.nan)
    adata.uns[key] = notes
    added = pd.DataFrame(scores, adata.obs_names, plan.names)
    adata.obs = pd.concat([adata.obs.loc[:, ~plan.is_stale], added], axis=1)
    return adata if copy else None


def stored_modules(adata: "AnnData", key: str | None = None) -> Modules:
    """Get the modules back out of an AnnData, to print, test, plot or report them.

    Their scores are those of the cells that `adata` holds now, so they follow any subsetting.
    Their `weights` and `kme` keep all the genes of the search, also those that `adata` has lost.

    Args:
        adata: The AnnData that holds the modules.
        key: The `key_added` that they were stored with, if any.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> gradspca.tl.discover_modules(cells, n_modules=2)
        >>> gradspca.tl.stored_modules(cells[:100]).scores.shape
        (100, 2)
    """
    result: Modules = unpacked(adata, key or KEY, MODULES, "modules", "discover_modules")
    scores_slot = key or f"X_{KEY}"
    if scores_slot not in adata.obsm:
        raise KeyError(
            f"obsm[{scores_slot!r}] held the modules' scores, but is gone. Put it back, or run "
            "gradspca.tl.discover_modules again."
        )
    scores = pd.DataFrame(np.array(adata.obsm[scores_slot]), adata.obs_names, result.scores.columns)
    return replace(result, scores=scores)


def score_columns(adata: "AnnData", key: str | None) -> pd.Index:
    """Those of `obs` that hold the scores of the stored modules."""
    scores = np.asarray(adata.obsm.get(key or f"X_{KEY}", np.zeros((adata.n_obs, 0))), float)
    columns: pd.Index = adata.obs.columns[stored_columns(adata.obs, scores, key)]
    return columns


def notes_on(modules: Modules) -> dict[str, Any]:
    """What goes to `uns`. A file cannot hold a column that mixes text and missing values."""
    texts = {str(name): as_words(x) for name, x in modules.table.items() if x.dtype == object}
    return {
        "table": modules.table.assign(**texts).astype(dict.fromkeys(texts, object)),
        "genes": {name: np.array(genes, object) for name, genes in modules.genes.items()},
        **single_values(modules),
        "modules": packed(replace(modules, scores=modules.scores.iloc[:0]), MODULES),
    }


def gene_tables(adata: "AnnData") -> list[pd.DataFrame]:
    """`var`, and then that of any `.raw`."""
    return [adata.var] if adata.raw is None else [adata.var, adata.raw.var]


def _gene_names(adata: "AnnData") -> set[str]:
    """All that scanpy's plots may take for a gene. They refuse a name that `obs` has too."""
    names = set[str]()
    for genes in gene_tables(adata):
        names.update(genes.index, *(genes[column] for column in symbol_headings(genes)))
    return names


def _scores_of(modules: Modules, cells: pd.Index) -> Floats:
    known, scores = modules.scores.index.map(str), modules.scores.to_numpy(copy=True)
    if known.equals(cells):
        return scores
    if not known.is_unique:
        raise ValueError(
            "The names of the modules' cells repeat, so they cannot be matched with those of "
            "adata. Call obs_names_make_unique() before the search."
        )
    if ((rows := known.get_indexer(cells)) < 0).any():
        raise ValueError(
            f"The modules have no scores for {np.sum(rows < 0):,} of these {len(cells):,} cells, "
            f"such as {cells[int(rows.argmin())]!r}. Store them in the cells that they were "
            "found in. To score other cells, use modules.transform(adata)."
        )
    return scores[rows]


def _holds_search_of(adata: "AnnData", key: str, modules: Modules) -> bool:
    """Whether these modules come from the stored search, whose `params` then still apply."""
    if "modules" not in adata.uns.get(key, {}):
        return False
    try:
        stored = unpacked(adata, key, MODULES, "modules", "discover_modules")
    except ValueError:  # A damaged result must not keep a new one out.
        return False
    names = ("study", "layer", "correlation", "missing", "tol", "stopped")
    return all(getattr(stored, x) == getattr(modules, x) for x in names) and all(
        np.array_equal(getattr(stored, x), getattr(modules, x), equal_nan=True)
        for x in ("fitted", "center")
    )
