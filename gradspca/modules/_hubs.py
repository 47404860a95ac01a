"""The hubs of any modules, and their overlap with other labels."""

from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import check_whole
from gradspca._messages import term, warn
from gradspca.data._genes import as_gene_series
from gradspca.data._matrix import dense_block
from gradspca.modules._module_scores import weighted_means
from gradspca.modules._module_set import as_module_set, holds_lists, spelt_as
from gradspca.results._modules import Modules


def hub_genes(modules: Any, n: int = 5, *, data: Any = None) -> pd.DataFrame:
    """The rows of each module's `n` genes of largest weight.

    `modules` is any that `module_scores` takes. Gene lists and labels have no weights, so with
    `data` their genes are ranked by `kme`, their correlation there with the module's score.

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
        table = given.table_of(data, None)
        scores, columns = weighted_means(table, given), given.columns_in(table.genes)
        kme = np.full(len(members), np.nan)
        for code, (_, score) in enumerate(scores.reset_index(drop=True).items()):
            own = (given.member_modules.codes == code) & (columns >= 0)
            with np.errstate(invalid="ignore", divide="ignore"):
                kme[own] = pd.DataFrame(dense_block(table.values, columns[own])).corrwith(score)
        ranks = pd.Series(kme).groupby(given.member_modules.codes).rank("first", False, "bottom")
        members = members.assign(kme=kme, hub_rank=ranks.to_numpy(int))
        members = members.sort_values(["module", "hub_rank"])
    return members[members["hub_rank"] <= count]


def cross_tabulate(modules: Any, labels: Any) -> pd.DataFrame:
    """Count the genes by module (rows) and by an outside label (columns), such as WGCNA's.

    `labels` is a Series or a mapping by gene, or any other modules. Genes that it lacks count as
    "unlabelled". A gene counts in each module that it is in.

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
