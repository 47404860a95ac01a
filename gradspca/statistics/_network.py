"""The genes of modules as a network, whose edges are their strongest correlations."""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import check_number, check_result, check_whole
from gradspca._messages import counted, term, warn
from gradspca._types import Floats, Indices
from gradspca.io._network_files import distinct, write_network_files
from gradspca.linalg._threads import bands
from gradspca.modules._module_set import ModuleSet, as_module_set
from gradspca.modules.search._residuals import Residuals
from gradspca.results._names import labels_of, symbols_or_ids
from gradspca.results._selection import positions_of
from gradspca.statistics._cohort import read_cohort
from gradspca.statistics._gene_modules import OTHERS, modules_by_gene
from gradspca.statistics._standardised_members import StandardisedMembers, standardise_members

_NEIGHBOURS = 5
_MOST_EDGES = 2_000_000
_BAND_ENTRIES = 2**23
_FEWEST_SAMPLES = 4
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class ModuleNetwork:
    """The genes of some modules, and the pairs of them that are joined. From `module_network`.

    Attributes:
        nodes: A row for each gene, by module and with the hubs first. `id` is its name in the data,
            followed by " (2)" and so on if that repeats. `symbol` is the id where no symbol is
            known. `module`, `label`, `weight` and `kme` belong to the module in which the gene has
            the highest kME, and `other_modules` lists any more of the network's that it is in.
        edges: A row for each joined pair, strongest first: the ids `source` and `target`, their
            `correlation`, and its absolute value as the `weight`. Edges have no direction.
    """

    nodes: pd.DataFrame
    edges: pd.DataFrame

    def __repr__(self) -> str:
        modules = counted(self.nodes["module"].nunique(), "module")
        return (
            f"A network of {counted(len(self.nodes), 'gene')} in {modules}, with "
            f"{counted(len(self.edges), 'edge')}. See its nodes and edges."
        )


def module_network(
    data: Any,
    modules: Any,
    *,
    select: Any = None,
    n_genes: int | None = None,
    n_neighbors: int | None = None,
    threshold: float | None = None,
    layer: str | None = None,
    covariates: Any = None,
    missing: str | None = None,
) -> ModuleNetwork:
    """The network of a module's genes, or of several modules', for `plot_network` or Cytoscape.

    Nearly all pairs of genes in a module are correlated, so a network of all of them shows nothing.
    By default each gene is joined to the five that it is most strongly correlated with, whatever
    the sign. A hub has more edges, since many genes choose it.

    The correlations are of the kind that the modules were found with, after the same covariates are
    removed. An edge does not show that one gene regulates the other.

    Args:
        data: Samples by genes, as for `module_scores`. Of several cohorts, pass one at a time.
        modules: The result of `discover_modules`, or any other modules that `module_scores` takes.
        select: The modules to use, by name or label, or counted from 1. By default all.
        n_genes: Keep only so many hubs of each module. By default all its genes.
        n_neighbors: How many edges each gene chooses. By default 5, or with `threshold` no limit.
        threshold: Join only pairs whose correlation is at least this large, whatever the sign.
            With 0, all pairs are joined. Over two million edges are refused.
        layer: As for `module_scores`.
        covariates: What to remove from every gene, instead of what the search removed.
        missing: "refuse" missing values, or "impute" them. By default, as the modules were found.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> modules = gradspca.discover_modules(cells, n_modules=2)
        >>> network = gradspca.module_network(cells, modules, select="M2", n_genes=30)
        >>> network.nodes[["id", "module", "kme"]].head(1).round(1)
            id module  kme
        0  PBK     M2  0.9
        >>> gradspca.write_network(network, "mitosis.graphml")
    """
    if n_neighbors is not None or threshold is None:
        wanted = _NEIGHBOURS if n_neighbors is None else n_neighbors
        n_neighbors = check_whole("n_neighbors", wanted, 1)
    if threshold is not None:
        threshold = check_number("threshold", threshold, "from 0 to 1", lambda x: 0 <= x <= 1)
    n_genes = None if n_genes is None else check_whole("n_genes", n_genes, 1)
    given = as_module_set(modules)
    rows = _selected(given, select)
    cohort = read_cohort(data, given, layer, covariates, missing)
    cohort.require_samples(_FEWEST_SAMPLES)
    members = given.members.iloc[rows]
    members = members.assign(module=members["module"].cat.remove_unused_categories())
    given = replace(given, members=members)
    standardised = standardise_members(
        replace(cohort, modules=given, columns=cohort.columns[rows]), with_background=False
    )
    nodes, places = _nodes(given, standardised, n_genes)
    first, second, r = _pairs(standardised.residuals.only(places), n_neighbors, threshold or 0)
    ids = nodes["id"].to_numpy()
    edges = pd.DataFrame(
        {"source": ids[first], "target": ids[second], "weight": np.abs(r), "correlation": r}
    )
    if edges.empty and threshold:
        warn(f"No two genes correlate at {threshold:g} or more. Lower {term('threshold')}.")
    edges = edges.sort_values("weight", ascending=False, kind="stable", ignore_index=True)
    return ModuleNetwork(nodes, edges)


def write_network(
    network: ModuleNetwork,
    path: str | os.PathLike[str],
    *,
    nodes: str | os.PathLike[str] | None = None,
) -> None:
    """Write a network to a file that Cytoscape, igraph and networkx open.

    A file is written whole or not at all. Control characters in names, which these formats cannot
    hold, are spelt out as in "U+0007". In a table, a name that a spreadsheet would run as a formula
    gets an apostrophe in front.

    Args:
        network: The result of `module_network`. Columns that you add to its tables are written too.
        path: A name that ends in .graphml gives one file with the edges and all that is known of
            the genes. One that ends in .tsv or .txt gives the table of edges, with tabs, and with
            the symbols of both genes.
        nodes: Where to write the table of nodes too, in a file that ends in .tsv or .txt.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> network = gradspca.module_network(cells, gradspca.discover_modules(cells), select=1)
        >>> gradspca.write_network(network, "edges.tsv", nodes="nodes.tsv")
    """
    write_network_files(*tables_of(network), path, nodes)


def tables_of(network: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Its nodes, and the edges between them, since a user may have left some nodes out."""
    check_result(network, ModuleNetwork, "module_network")
    nodes, edges = network.nodes, network.edges
    has_columns = {"id", "symbol", "module"} <= set(nodes) and {"source", "target"} <= set(edges)
    if not has_columns or nodes.empty or nodes["id"].duplicated().any():
        raise ValueError(
            "A network needs nodes with a distinct id, a symbol and a module, and edges with a "
            "source and a target. Keep those columns, and at least one node."
        )
    return nodes, edges[edges["source"].isin(nodes["id"]) & edges["target"].isin(nodes["id"])]


def _selected(modules: ModuleSet, select: Any) -> Indices:
    """The rows of those modules' members."""
    codes, rows = modules.member_modules.codes, np.arange(len(modules.members))
    if select is not None and len(rows):
        names = modules.member_modules.categories.map(str)
        rows = rows[np.isin(codes, positions_of(select, names, "select", labels_of(modules)))]
    if not len(rows):
        raise ValueError(f"There is no module to use. Find some, and {term('select')} one or more.")
    return rows


def _nodes(
    modules: ModuleSet, standardised: StandardisedMembers, n_genes: int | None
) -> tuple[pd.DataFrame, Indices]:
    """Their table, and where they stand among the standardised genes."""
    members = modules.members
    weights, places = members["weight"].to_numpy(float), np.full(len(members), -1)
    kme = members["kme"].to_numpy(float) if "kme" in members else np.full(len(members), np.nan)
    ranked = []
    for genes, rows in zip(standardised.genes, standardised.rows, strict=True):
        if "kme" not in members and len(rows):
            kme[rows] = _kme(standardised.residuals.only(genes), weights[rows])
        ranks = members["hub_rank"].to_numpy()[rows] if modules.is_weighted else -kme[rows]
        kept = np.argsort(ranks, kind="stable")[:n_genes]
        places[rows[kept]] = genes[kept]
        ranked.append(rows[kept])
    rows = np.concatenate(ranked)
    # A gene in several modules has one node, which stands where its best module has it.
    by_kme = rows[np.argsort(-np.abs(kme[rows]), kind="stable")]
    rows = rows[np.isin(rows, by_kme[np.unique(places[by_kme], return_index=True)[1]])]
    columns, ids = pd.Index(places[rows]).get_indexer(pd.Index(places)), members.index[rows]
    about = modules_by_gene(modules, columns, kme, ids)
    nodes = {
        "id": distinct(list(map(str, ids))),
        "symbol": symbols_or_ids(ids, about.get("symbol")),
        "module": about["module"],
        "label": about.get("label", ""),
        "weight": weights[rows],
        "kme": about["kme"],
        OTHERS: about[OTHERS],
    }
    return pd.DataFrame(nodes), places[rows]


def _kme(genes: Residuals, weights: Floats) -> Floats:
    """Each gene's correlation with their weighted sum."""
    parts = bands(len(weights), genes.reader.n_samples, _BAND_ENTRIES)
    score = np.sum([weights[band] @ genes.unit_rows(band) for band in parts], axis=0)
    score /= np.linalg.norm(score) or np.nan
    return np.concatenate([genes.unit_rows(band) @ score for band in parts])


def _correlations(genes: Residuals, band: slice) -> Floats:
    """Those of some genes with all, in one pass over the samples."""
    total = np.zeros((band.stop - band.start, len(genes.reader.genes)))
    for rows, batch in genes.reader.batches(max(_BAND_ENTRIES // total.shape[1], 1)):
        block = batch.block(order="C") - genes.basis[rows] @ genes.effects
        total += block[:, band].T @ block
    return total.clip(-1, 1)


def _pairs(
    genes: Residuals, n_neighbors: int | None, threshold: float
) -> tuple[Indices, Indices, Floats]:
    """Each once, with its correlation. The whole matrix of correlations is never held."""
    n, found = len(genes.reader.genes), list[Floats]()
    for band in bands(n, n, _BAND_ENTRIES):
        own, r = np.arange(n)[band], _correlations(genes, band)
        sizes = np.where(own[:, None] == np.arange(n), -1, np.abs(r))
        is_kept = sizes >= threshold - _ROUNDING
        if n_neighbors is None or n_neighbors >= n - 1:
            is_kept &= own[:, None] < np.arange(n)
        else:
            weaker = np.argpartition(-sizes, n_neighbors - 1, axis=1)[:, n_neighbors:]
            np.put_along_axis(is_kept, weaker, False, axis=1)
        first, second = np.nonzero(is_kept)
        found.append(np.vstack([np.sort([own[first], second], axis=0), r[first, second]]))
        if sum(part.shape[1] for part in found) > _MOST_EDGES:
            raise ValueError(
                f"This network would have over {_MOST_EDGES:,} edges. Raise {term('threshold')}, "
                f"or pass a small {term('n_neighbors')} or {term('n_genes')}."
            )
    pairs = np.hstack(found)
    first, second, r = pairs[:, np.unique(pairs[0] * n + pairs[1], return_index=True)[1]]
    return first.astype(np.intp), second.astype(np.intp), r
