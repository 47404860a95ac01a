"""Modules in any of the forms that users have, as the one type that the analyses read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gradspca._messages import counted, listed, warn
from gradspca._types import Indices, Mask
from gradspca.data._genes import find_genes, present_genes, require_same_ids
from gradspca.data._stored import Stored
from gradspca.data._table import Table, as_table, open_table
from gradspca.io._headings import IDS, SYMBOLS, is_a
from gradspca.results._modules import Modules
from gradspca.results._origin import FOUND_WITH, Origin, origin_of

_GREY = ("grey", "gray")  # WGCNA's labels for a gene in no module, beside the number 0.
# What the shell, R, reset_index and read_csv call the genes.
_GENE_HEADINGS = ["gene", "index", "Unnamed: 0"]
_FEWEST_IN_ORDER = 5  # Fewer genes of a module may stand in the data by falling weight.


@dataclass(frozen=True)
class ModuleSet:
    """Some modules.

    Attributes:
        members: A row for each gene of each module, indexed by gene: the `module` as a category,
            its `weight` and its `hub_rank`, and any further columns.
        origin: How they were found.
        is_weighted: False if the weights are all 1, and the ranks only the order of a list.
        has_lost_origin: Whether we made the table, and a join or a file has dropped its `attrs`.
        result: The search that gave them, if it is at hand.
    """

    members: pd.DataFrame
    origin: Origin
    is_weighted: bool = True
    has_lost_origin: bool = False
    result: Modules | None = None

    @property
    def member_modules(self) -> pd.Categorical:
        """Each member's module."""
        return pd.Categorical(self.members["module"])

    def table_of(self, data: Any, layer: str | None, lazily: bool = False) -> Table:
        """From the layer given, or else from the one that the modules were found in."""
        table = open_table(data)
        layers = [name for name in table.container.layers if name != table.container.layer]
        if (
            layer is None
            and self.has_lost_origin
            and table.values is None
            and {*layers} - {"counts"}
        ):
            raise ValueError(
                "This table of modules does not say which layer they were found in, as happens "
                f"after a join, a merge or a file. Pass layer, one of {['X', *layers]}."
            )
        return as_table(table, layer, lazily, self.origin.layer)

    def columns_in(self, offered: pd.Index) -> Indices:
        """Where each member stands among some data's genes, or -1 if it is absent."""
        if (rows := self.fitted_positions()) is not None:
            assert self.origin.genes is not None
            columns = np.full(len(self.origin.genes), -1)
            present, places = present_genes(self.origin.genes, np.unique(rows), offered, "the data")
            columns[present] = places
            return np.asarray(columns[rows])
        names = spelt_as(self.members.index, offered)
        require_same_ids(names.unique(), offered, "the data")
        columns, is_present = np.full(len(names), -1), names.isin(offered)
        # A gene may be in several modules, but a name twice in one must stand for two genes.
        is_twice = pd.MultiIndex.from_arrays(
            [names.to_flat_index(), self.member_modules]
        ).duplicated()
        columns[is_present] = find_genes(
            names[is_present], offered, "the data", is_twice[is_present]
        )
        return columns

    def background_in(self, offered: pd.Index) -> Indices:
        """Where the genes that could have been members stand."""
        origin = self.origin
        is_known = offered.isin(spelt_as(pd.Index(origin.background or []), offered))
        is_by_position = origin.genes is not None and len(origin.genes) == len(offered)
        if is_by_position and (offered.equals(origin.genes) or not is_known.any()):
            return np.flatnonzero(np.asarray(origin.fitted))
        return np.flatnonzero(is_known) if is_known.any() else np.arange(len(offered))

    def fitted_positions(self) -> Indices | None:
        """Where the members stood in the data that they were found in, if that is known."""
        origin, members = self.origin, self.members
        if origin.genes is None:
            return None
        places = {
            (name, rank): row
            for name, rows in origin.positions.items()
            for rank, row in enumerate(rows, 1)
        }
        keys = zip(members["module"], members["hub_rank"], strict=True)
        rows = np.array([places.get(key, -1) for key in keys], int)
        return rows if (rows >= 0).all() and origin.genes[rows].equals(members.index) else None


def as_module_set(modules: Any, origin: Origin | None = None) -> ModuleSet:
    """From a `Modules`, a table of genes, a label for each gene, or a list of genes by module."""
    if isinstance(modules, ModuleSet):
        return modules
    if isinstance(modules, Modules):
        members = modules.members
        return ModuleSet(members, origin_of(members), result=modules)
    table = _as_members(modules)
    # R has left out the label 0 already, where it stood for no module.
    is_zero = table["module"].isin([0, "0"]).to_numpy() & (not (origin or holds_lists(modules)))
    if is_zero.any():
        warn("Took the label 0 for no module, as in WGCNA. If it is one, pass lists of genes.")
    origin = _with_correlation(origin or origin_of(table), table)
    is_ours, is_weighted = "hub_rank" in table, "weight" in table
    has_lost_origin = is_ours and origin.background is None
    is_grey = is_zero | table["module"].isin(_GREY).to_numpy()
    if is_grey.any() and origin.background is None and not is_ours:
        origin = replace(origin, background=table.index.unique().tolist())
    # An outer join brings in genes without a module, and another repeats a row for each match.
    table = table[table["module"].notna().to_numpy() & ~is_grey]
    own = table.columns.intersection(["module", "weight", "hub_rank"])
    table = table[~table[own].reset_index(allow_duplicates=True).duplicated().to_numpy()]
    if table.empty:
        raise TypeError(
            "modules has no genes in any module. Pass some, or the result of discover_modules "
            "itself."
        )
    table = table.assign(module=_in_order(table["module"]), weight=table.get("weight", 1.0))
    if not is_ours:
        sizes = table["weight"].abs().groupby(table["module"].array, observed=True)
        table = table.assign(hub_rank=sizes.rank("first", ascending=False).to_numpy(int))
    return ModuleSet(table, origin, is_weighted or is_ours, has_lost_origin)


def loaded(table: Table) -> Table:
    """In memory. Sparse values that are there already keep their format, to save time."""
    return table.in_memory() if isinstance(table.values, Stored) else table


def member_columns(modules: Any, offered: pd.Index) -> Indices:
    """`columns_in`, for modules in any form."""
    return as_module_set(modules).columns_in(offered)


def count_present(modules: ModuleSet, is_present: Mask) -> pd.DataFrame:
    """A row for each module, with its genes `present` and `absent`, of which it warns."""
    labels, genes = modules.member_modules, modules.members.index
    names = pd.Index(labels.categories, name="module")
    kinds = {"present": is_present, "absent": ~is_present}
    counts = pd.DataFrame(
        {kind: np.bincount(labels.codes[x], minlength=len(names)) for kind, x in kinds.items()},
        names,
    )
    if not is_present.all():
        lost = counts["absent"] / counts.sum(axis=1)
        few = [str(name) for name in counts.index[(counts["present"] < 2) & (lost > 0)]]
        warn(
            f"Of the modules' {counted(genes.nunique(dropna=False), 'gene')}, "
            f"{genes[~is_present].nunique(dropna=False):,} cannot be used, being absent from this "
            "data, constant or mostly missing. "
            f"{lost.idxmax()} has lost the most, {lost.max():.0%}."
            + (f" Fewer than two are left of {listed(few)}." if few else "")
        )
    return counts


def spelt_as(names: pd.Index, known: pd.Index) -> pd.Index:
    """A file turns Entrez ids from text into numbers."""
    return names.astype(str) if names.dtype.kind in "iu" and known.dtype.kind == "O" else names


def _as_members(modules: Any) -> pd.DataFrame:
    """A table that is indexed by gene, and has the column `module`."""
    if isinstance(modules, pd.DataFrame) and "module" in modules:
        return modules.set_axis(_gene_names(modules))
    if holds_lists(modules):
        return _from_lists(dict(modules.items()))
    if isinstance(modules, pd.Series | Mapping):
        return pd.DataFrame({"module": pd.Series(modules)})
    raise TypeError(
        "modules must be the result of discover_modules or find_modules, a table with the columns "
        "gene and module, labels that are named by gene, or a mapping from names to lists of "
        f"genes. It is a {type(modules).__name__} and none of those. If a merge has added a suffix "
        "to the columns, rename them."
    )


def holds_lists(modules: Any) -> bool:
    """Whether it maps modules to their genes, rather than genes to their modules."""
    is_mapping = isinstance(modules, pd.Series | Mapping)
    return is_mapping and any(pd.api.types.is_list_like(x) for _, x in modules.items())


def _from_lists(lists: dict[Any, Any]) -> pd.DataFrame:
    # A set has no order of its own, and a result must not change between runs.
    genes = {
        name: sorted(x, key=str)
        if isinstance(x, set | frozenset)
        else [x]
        if isinstance(x, str)
        else list(x)
        for name, x in lists.items()
    }
    codes = np.repeat(np.arange(len(genes)), [len(own) for own in genes.values()])
    labels = pd.Categorical.from_codes(codes, pd.Index(list(genes)))
    return pd.DataFrame({"module": labels}, pd.Index([x for own in genes.values() for x in own]))


def _gene_names(table: pd.DataFrame) -> pd.Index:
    """The index, unless it only numbers the rows. Then the column that is headed as genes."""
    if table.index.dtype.kind not in "iu" or table.index.name is not None or table.empty:
        return table.index
    headings = [name for name in _GENE_HEADINGS if name in table]
    if not headings and not _numbers_rows(table):
        return table.index
    headings += [name for kind in (IDS, SYMBOLS) for name in table.columns if is_a(kind, str(name))]
    if not headings:
        raise ValueError(
            "This table of modules has only row numbers for its genes, as after a merge. Keep the "
            "genes in a column, with reset_index(names='gene') before the merge."
        )
    genes: pd.Index = pd.Index(table[headings[0]]).rename(None)
    return genes


def _numbers_rows(table: pd.DataFrame) -> bool:
    """Whether an index of integers numbers the rows, as they are or as they were before sorting."""
    if isinstance(table.index, pd.RangeIndex):
        return True
    if "hub_rank" not in table:
        return any(is_a(kind, str(name)) for kind in (IDS, SYMBOLS) for name in table)
    ranks = table.sort_index().groupby("module", observed=True)["hub_rank"]
    is_sorted = ranks.size().max() >= _FEWEST_IN_ORDER and ranks.is_monotonic_increasing.all()
    return bool(is_sorted and "background" not in table.attrs)


def _in_order(labels: pd.Series) -> pd.Categorical:
    """As text, M10 would come before M2."""
    groups = pd.Categorical(labels).remove_unused_categories()
    names = groups.categories.tolist()
    if labels.dtype != "category" and all(re.fullmatch(r"M\d+", str(name)) for name in names):
        return groups.reorder_categories(sorted(names, key=lambda name: int(name[1:])))
    return groups


def _with_correlation(origin: Origin, table: pd.DataFrame) -> Origin:
    if FOUND_WITH not in table or table.empty:
        return origin
    # Rows from a table without the column were found with the usual correlation.
    words = table.loc[table["module"].notna().to_numpy(), FOUND_WITH].astype(object)
    kinds = sorted(set(words.where(words.notna() & (words != ""), Origin.correlation)), key=str)
    if len(kinds) > 1:
        raise ValueError(
            f"The column {FOUND_WITH} shows that these modules were found with different "
            f"correlations: {', '.join(map(str, kinds))}. Pass those of one at a time."
        )
    return replace(origin, correlation=kinds[0])
