"""The hubs of any modules, and their overlap with other labels."""

from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import check_whole
from gradspca._messages import term, warn
from gradspca._types import Floats, Matrix
from gradspca.data._genes import as_gene_series
from gradspca.data._maps import linear_moments
from gradspca.data._matrix import as_dense
from gradspca.data._reader import unit_length
from gradspca.modules._module_scores import weighted_means
from gradspca.modules._module_set import as_module_set, holds_lists, loaded, spelt_as
from gradspca.results._modules import Modules


def hub_genes(modules: Any, n: int = 5, *, data: Any = None) -> pd.DataFrame:
    """List each module's hub genes: the members with the largest weights in its score.

    A hub is a good marker of its module. It is not necessarily a regulator.

    Args:
        modules: The result of `discover_modules`, or any other modules that `module_scores` takes.
        n: The number of genes to list for each module.
        data: Expression on a log scale, with samples in rows. It is used only for modules without
            weights, such as gene lists or WGCNA's colours. Their genes are then ranked by kME, the
            correlation with the module's score in this data. Without `data`, you get the first
            genes of each such module, and a warning.

    Returns:
        A table with one row for each hub of each module, indexed by gene.

        - `module` is the gene's module, and `weight` is its weight in the score.
        - `hub_rank` is the gene's rank in its module, with 1 for the top hub.
        - `kme` is the gene's correlation with the score. It is present for the result of
          `discover_modules`, and for genes that were ranked in `data`.
        - `symbol` and `label` are the gene's symbol and the module's label, if `annotate` has added
          them.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> modules = gradspca.discover_modules(cells)
        >>> gradspca.hub_genes(modules, n=1)[["module", "hub_rank"]].head(2)
               module  hub_rank
        CHRNA1     M1         1
        PBK        M2         1
    """
    count, given = check_whole("n", n, 1), as_module_set(modules)
    members = given.members
    if not given.is_weighted and data is None:
        warn(
            "These modules have no weights, so these are only their first genes. For hubs, pass "
            f"{term('data')}."
        )
    elif not given.is_weighted:
        table = loaded(given.table_of(data, None, lazily=True))
        scores, columns = weighted_means(table, given), given.columns_in(table.genes)
        kme = np.full(len(members), np.nan)
        for code, score in enumerate(scores.to_numpy().T):
            own = (given.member_modules.codes == code) & (columns >= 0)
            kme[own] = _correlations(table.values[:, columns[own]], score)
        ranks = pd.Series(kme).groupby(given.member_modules.codes).rank("first", False, "bottom")
        members = members.assign(kme=kme, hub_rank=ranks.to_numpy(int))
        members = members.sort_values(["module", "hub_rank"])
    return members[members["hub_rank"] <= count]


def _correlations(genes: Matrix, score: Floats) -> Floats:
    """Each gene's with the score, over the samples that have both."""
    with np.errstate(invalid="ignore", divide="ignore"):
        if np.isnan(genes.sum()) or not score.std() > 0:
            return np.asarray(pd.DataFrame(as_dense(genes)).corrwith(pd.Series(score)), np.float64)
        unit = unit_length(score[None]).T
        _, deviations, along = linear_moments(genes, np.arange(genes.shape[1]), unit)
        return np.asarray(along[:, 0] / np.hypot(along[:, 0], deviations * (len(unit) - 1) ** 0.5))


def cross_tabulate(modules: Any, labels: Any) -> pd.DataFrame:
    """Count the genes that each module shares with each module of another set, such as WGCNA's.

    Args:
        modules: The result of `discover_modules`, or any other modules that `module_scores` takes.
        labels: The classification to compare them with. Give a Series or a dictionary with one
            label per gene, such as WGCNA's colours, or a second set of modules.

    Returns:
        A table of gene counts, with one row per module and one column per label. Members that have
        no label are counted in the column "unlabelled". A gene that is in several modules is
        counted in each.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> modules = gradspca.discover_modules(cells, n_modules=2)
        >>> colours = {"CDK1": "blue", "TOP2A": "blue", "TNNT2": "brown"}
        >>> gradspca.cross_tabulate(modules, colours)[["blue", "brown"]]
        label   blue  brown
        module
        M1         0      1
        M2         2      0
    """
    given = as_module_set(modules)
    members, rows = given.members, given.fitted_positions()
    if members.empty:
        return pd.DataFrame(0, pd.Index([], name="module"), pd.Index([], name="label"))
    if isinstance(labels, Modules | pd.DataFrame) or holds_lists(labels):
        other = as_module_set(labels).members["module"].astype(object).rename("label")
        members = members[["module"]].set_axis(spelt_as(members.index, other.index)).join(other)
        labels = members["label"]
    elif (
        isinstance(labels, pd.Series)
        and rows is not None
        and labels.index.equals(given.origin.genes)
    ):
        labels = labels.iloc[rows]  # Names may repeat.
    else:
        known = pd.Index(list(labels.keys()) if hasattr(labels, "keys") else [])
        labels = as_gene_series(labels, spelt_as(members.index, known), "labels")
    labels = np.where(labels.isna(), "unlabelled", labels.astype(object))
    return pd.crosstab(members["module"].array, labels, None, ["module"], ["label"])
