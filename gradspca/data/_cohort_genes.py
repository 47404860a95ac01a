"""The genes of several cohorts, matched by name."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gradspca._messages import counted, term
from gradspca._types import Indices
from gradspca.data._cohort_record import joint_record
from gradspca.data._cohorts import Cohorts
from gradspca.data._converted import among_all
from gradspca.data._genes import mismatch
from gradspca.data._infer_study import study_of
from gradspca.data._table import Table, has_names

_FEWEST_SHARED = 100  # Or half of a cohort's genes, if that is fewer.


class MatchedGenes(NamedTuple):
    """The `genes` that any cohort has, and where each cohort's stand among them."""

    genes: pd.Index
    places: dict[str, Indices]


def match_cohorts(own: dict[str, pd.Index]) -> MatchedGenes:
    """Cohorts with the same genes in the same order need no names, and may repeat them."""
    first, *others = own.values()
    if all(first.equals(genes) for genes in others):
        return MatchedGenes(first, dict.fromkeys(own, np.arange(len(first))))
    if len({genes.dtype.kind in "iu" for genes in own.values()}) > 1:
        # A file turns Entrez ids from text into numbers.
        own = {name: x.astype(str) if has_names(x) else x for name, x in own.items()}
    for name, genes in own.items():
        _require_names(name, genes)
    first, *others = own.values()
    genes = first.append(others).unique()
    places = {name: genes.get_indexer(x) for name, x in own.items()}
    counts = np.bincount(np.concatenate(list(places.values())))
    widest = max(own, key=lambda name: len(own[name]))
    for name in sorted(own, key=lambda name: name == widest):
        other = widest if name != widest else next(x for x in own if x != name)
        shared, cause = np.count_nonzero(counts[places[name]] > 1), mismatch(own[name], own[other])
        if cause or shared < min(_FEWEST_SHARED, min(len(own[name]), len(own[other])) / 2):
            raise ValueError(
                f"Cohorts {name!r} and {other!r} share only "
                f"{counted(int(own[name].isin(own[other]).sum()), 'gene')}, too few to search. "
                f"Theirs look like {own[name][:3].tolist()} and {own[other][:3].tolist()}. {cause}"
                "Give all cohorts the same kind of id, and all their genes rather than a selection."
            )
    return MatchedGenes(genes, places)


def joined(cohorts: Cohorts) -> Table:
    """As one table in memory, in which a gene is 0 in the cohorts that lack it."""
    matched = match_cohorts({name: table.genes for name, table in cohorts.tables.items()})
    parts = [
        among_all(
            table.in_memory().values[:, np.argsort(places)], np.sort(places), len(matched.genes)
        )
        for table, places in zip(cohorts.tables.values(), matched.places.values(), strict=True)
    ]
    values = (
        sp.vstack(list(map(sp.csr_array, parts)))
        if any(map(sp.issparse, parts))
        else np.vstack(parts)
    )
    record = joint_record(cohorts, [study_of(table) for table in cohorts.tables.values()])
    return Table(values, cohorts.labels.index, matched.genes, cohorts.sheet, record.to_text())


def _require_names(cohort: str, genes: pd.Index) -> None:
    if not has_names(genes):
        raise ValueError(
            f"The genes of cohort {cohort!r} have no names, and the cohorts do not all have the "
            "same genes. Name them, so that they can be matched."
        )
    if (unclear := genes.duplicated() | genes.to_flat_index().isna()).any():
        raise ValueError(
            f"In cohort {cohort!r}, the gene name {genes[unclear].tolist()[0]!r} is repeated or "
            "blank, so it cannot be matched with the other cohorts' genes. Keep one row for each "
            f"gene, such as the probe with the highest mean. Or: {term('Make the names unique')}."
        )
