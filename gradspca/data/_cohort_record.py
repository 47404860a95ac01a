"""One record for the samples of several cohorts, and their covariates as one design."""

from typing import Any

import numpy as np
import pandas as pd

from gradspca.data._blocks import FEWEST_DONORS, read_blocks
from gradspca.data._cohorts import Cohorts, gathered
from gradspca.data._columns import is_number
from gradspca.data._covariates import design_of, terms_of
from gradspca.data._ids import Ids
from gradspca.data._study_record import StudyRecord, join_columns

AS_NUMBER = " (number)"


def joint_record(cohorts: Cohorts, records: list[StudyRecord], blocks: Any = None) -> StudyRecord:
    """From the record of each cohort, and the argument that names the donors."""
    first, depths = records[0], None
    of_cells = any(record.of_cells for record in records)
    if any(record.of_cells and record.depths is not None for record in records):
        own = [x.depths if x.of_cells and x.depths is not None else x.samples for x in records]
        parts = [np.ones(len(x)) if isinstance(x, pd.Index) else x for x in own]
        depths = cohorts.in_order(np.concatenate(parts))
    # A batch may be numbered in one cohort and named in another.
    labels = {name for x in records for name, own in x.covariates.items() if not is_number(own)}
    numbers = [labels.intersection(x.covariates.select_dtypes("number")) for x in records]
    covariates = cohorts.stacked(
        [
            record.covariates.rename(columns={name: f"{name}{AS_NUMBER}" for name in own})
            for record, own in zip(records, numbers, strict=True)
        ]
    )
    settings = [record.preparation for record in records]
    return StudyRecord(
        preparation=first.preparation
        if settings == settings[:1] * len(cohorts)
        else {"each": settings},
        of_cells=of_cells,
        samples=cohorts.labels.index,
        depths=depths,
        removed=list(dict.fromkeys([*covariates, *(y for x in records for y in x.removed)])),
        covariates=covariates,
        formula=first.formula if all(x.formula == first.formula for x in records) else "",
        blocks=_blocks(cohorts, records, blocks, of_cells),
        cohorts=cohorts.labels.to_frame(),
    )


def _blocks(cohorts: Cohorts, records: list[StudyRecord], given: Any, of_cells: bool) -> Any:
    """A label stands for one donor in all cohorts, as across regions.

    Tests keep their level if two strangers share a label, and not if one donor has two.
    """
    recorded = list(dict.fromkeys(name for record in records for name in record.blocks))
    if given is None and recorded and set(recorded) <= set(cohorts.sheet):
        given = recorded[0]
    blocks = read_blocks(cohorts.sheet, gathered(given, "blocks", cohorts.labels, cohorts.sheet))
    if given is None and not blocks.shape[1]:
        blocks = _implied_blocks(cohorts, records, of_cells)
    if not blocks.shape[1]:
        return blocks
    numbers = blocks.to_numpy(int, copy=True)[:, 0]
    for rows in (rows for rows in cohorts.rows.values() if numbers[rows].max() < 0):
        numbers[rows] = numbers.max() + 1 + np.arange(len(rows))
    return pd.DataFrame(numbers, blocks.index, blocks.columns)


def _implied_blocks(cohorts: Cohorts, records: list[StudyRecord], of_cells: bool) -> pd.DataFrame:
    """Those of each cohort's record, or the cohorts of cells, or the names that samples share."""
    labels, names = cohorts.labels, pd.Index([x for own in records for x in own.samples.map(str)])
    if any(record.blocks.shape[1] for record in records):
        own = cohorts.stacked([x.blocks.set_axis([0] * x.blocks.shape[1], axis=1) for x in records])
        pairs = own.groupby([labels.cat.codes.to_numpy(), own[0].where(own[0] >= 0).to_numpy()])
        return pairs.ngroup().fillna(-1).to_frame("blocks")
    if of_cells and len(cohorts) >= FEWEST_DONORS:
        return labels.cat.codes.to_frame(labels.name)
    are_numbered = any(Ids(x.samples).counts_from(first) for x in records for first in (0, 1))
    if of_cells or are_numbered or names.is_unique:
        return pd.DataFrame(index=labels.index)
    return pd.DataFrame({"sample name": cohorts.in_order(pd.factorize(names)[0])}, labels.index)


def with_constants(covariates: pd.DataFrame, labels: pd.Series | None) -> pd.DataFrame:
    """A covariate is constant in the cohorts that it does not apply to, instead of missing."""
    if labels is None:
        return covariates
    columns = []
    for name, column in covariates.items():
        lacks = column.groupby(labels.array, observed=True).transform("count").to_numpy() == 0
        fills = lacks.any() and not lacks.all()
        filled = column.mask(lacks, column.dropna().iloc[0]) if fills else column
        columns.append(filled.to_frame(name))
    return join_columns(covariates.index, *columns)


def by_cohort(covariates: pd.DataFrame, labels: pd.Series | None) -> pd.DataFrame:
    """The cohorts as a covariate, and complete covariates with their own effects in each."""
    if labels is None:
        return covariates
    codes, columns = pd.factorize(labels)[0], [labels.astype("category").to_frame()]
    for name, column in covariates.items():
        if is_number(column):
            numbers = design_of(column.to_frame(), terms_of(column.to_frame()))
            own = pd.DataFrame(numbers * (codes[:, None] == np.unique(codes)))
            columns.append(own.add_prefix(f"{name} in "))
        else:
            pairs = pd.factorize(column)[0] * len(codes) + codes
            columns.append(pd.DataFrame({f"{name} by cohort": pd.Categorical(pairs)}))
    return join_columns(covariates.index, *columns)
