"""How much of each module's score some data has the genes for."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gradspca._messages import warn
from gradspca._types import Floats, Indices
from gradspca.data._genes import present_genes


class Coverage(NamedTuple):
    """The members that are present: their rows in a `Modules`, and their `columns` in the data."""

    genes: Indices
    columns: Indices
    table: pd.DataFrame

    @property
    def shares(self) -> Floats:
        """What each score is divided by, so that the genes that are present stand for all."""
        return np.asarray(self.table["share"].where(self.table["share"] > 0))

    def warn_of_absent(self, modules: Any) -> None:
        """If any members are."""
        count, shares = np.count_nonzero(modules.weights.any(axis=1)), self.table["share"]
        if len(self.genes) < count:
            warn(
                f"The new data lacks {count - len(self.genes):,} of the modules' {count:,} genes, "
                f"so the others stand for them. {shares.idxmin()} has lost the most, "
                f"{1 - shares.min():.0%} of its score. The coverage gives each module's share."
            )


def coverage_of(modules: Any, offered: pd.Index) -> Coverage:
    """For data with these genes."""
    weights = modules.weights.to_numpy()
    members = np.flatnonzero(weights.any(axis=1))
    genes, columns = present_genes(modules.weights.index, members, offered, "the new data")
    shares = shares_of(score_parts(weights, modules.kme.to_numpy()), genes)
    present = np.count_nonzero(weights[genes], axis=0)
    counts = {"present": present, "absent": modules.table["size"] - present}
    table = pd.DataFrame(counts).assign(share=shares)
    return Coverage(genes, columns, table)


def worst_of(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """For each module, its row in the cohort where its share is least."""
    rows = pd.concat(tables).sort_values("share", kind="stable")
    return rows[~rows.index.duplicated()].loc[tables[0].index]


def score_parts(weights: Floats, kme: Floats) -> Floats:
    """Each gene's part in the variance of each score."""
    return np.nan_to_num(weights * np.abs(kme))


def shares_of(parts: Floats, genes: Indices) -> Floats:
    """That of some genes in each score, which is exactly 1 if they are all."""
    present = parts[genes].sum(axis=0)
    return np.asarray(present / (present + np.delete(parts, genes, axis=0).sum(axis=0)))
