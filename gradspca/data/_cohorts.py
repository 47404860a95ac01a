"""Several cohorts, from a mapping of tables or from one table and a label for each sample."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gradspca._messages import about, listed, term, warn
from gradspca._options import Options
from gradspca._types import Indices, Matrix
from gradspca.data._formula import is_formula
from gradspca.data._ids import id_text
from gradspca.data._samples import (
    column_names,
    given_columns,
    group_rows,
    sample_labels,
    sheet_of,
    sheet_with,
)
from gradspca.data._scale import preview
from gradspca.data._stored import Stored, in_blocks
from gradspca.data._study_record import read_record
from gradspca.data._table import Container, Table, as_table, open_table

HEADING = "cohort"  # Unless the labels have a name.
_MOST_LOADED = 1 / 4  # Of the memory budget.


@dataclass(frozen=True)
class Cohorts:
    """Each cohort's table, whose sheet has the columns that are known for it.

    Attributes:
        labels: The cohort of every sample, under the name that the sample has in results.
        sheet: The sample table of them all.
    """

    tables: dict[str, Table]
    labels: pd.Series
    sheet: pd.DataFrame

    @cached_property
    def rows(self) -> dict[str, Indices]:
        """Where each cohort's samples stand among all."""
        return {name: np.flatnonzero(self.labels.cat.codes == i) for i, name in enumerate(self)}

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)

    def in_order(self, stacked: Any) -> Any:
        """Rows that run through one cohort after another, in the order of the samples."""
        return _in_order(stacked, self.labels)

    def stacked(self, frames: list[pd.DataFrame]) -> pd.DataFrame:
        """A table for each cohort as one. A column is missing in the cohorts that lack it."""
        return _stacked(frames, self.labels)

    def covariates(self, given: Any) -> dict[str, Any]:
        """The argument for each cohort. A column that is unknown in a cohort does not apply."""
        if given is None or is_by_cohort(given, self) or is_formula(given):
            return for_each(given, list(self))
        frame = given_columns(self.sheet, given, "covariates")
        own = {name: frame.iloc[rows] for name, rows in self.rows.items()}
        warn_of_unknown(frame, self.labels)
        if (names := column_names(given, self.sheet)) is not None:
            return {name: [x for x in names if own[name][x].count()] for name in self}
        return {
            name: part.dropna(axis=1, how="all").set_axis(self.tables[name].samples)
            for name, part in own.items()
        }

    def outline(self) -> Table:
        """All that is known of the samples and the genes, without their values."""
        parts = [
            x.container.gene_table if x.container.gene_table.size else pd.DataFrame(index=x.genes)
            for x in self.tables.values()
        ]
        genes = pd.concat(parts).groupby(level=0, sort=False).first()
        return Table(None, self.labels.index, genes.index, self.sheet, "", Container(genes))


def in_cohort(name: str) -> AbstractContextManager[None]:
    """Name the cohort in the errors and warnings of a block."""
    return about(f"In cohort {name!r}: ")


def is_by_cohort(given: Any, names: Any) -> bool:
    """Whether an argument maps the names of cohorts to their own."""
    keys = [id_text(key) for key in given] if isinstance(given, Mapping) else []
    if 0 < len(unknown := [key for key in keys if key not in names]) < len(keys):
        raise ValueError(
            f"There is no cohort {unknown[0]!r}. Name some of {listed(list(map(repr, names)))}."
        )
    return bool(keys) and not unknown


def for_each(given: Any, names: list[str]) -> dict[str, Any]:
    """Each cohort's own value of an argument, or else the same for all."""
    if not is_by_cohort(given, names):
        return dict.fromkeys(names, given)
    return dict.fromkeys(names) | {id_text(name): own for name, own in given.items()}


def gathered(given: Any, argument: str, labels: pd.Series | None, sheet: pd.DataFrame) -> Any:
    """An argument that is given by cohort as one table of all samples, and any other as it is."""
    groups, frames = {} if labels is None else group_rows(labels), []
    if labels is None or not is_by_cohort(given, groups):
        return given
    for (name, rows), own in zip(groups.items(), for_each(given, [*groups]).values(), strict=True):
        with in_cohort(name):
            part = sheet.iloc[rows].dropna(axis=1, how="all")
            part = part.set_axis(own_names(part.index, name))
            frames.append(given_columns(part, [] if own is None else own, argument))
    return _stacked(frames, labels)


def own_names(samples: pd.Index, cohort: str) -> pd.Index:
    """The names that a cohort's samples came with."""
    prefix = f"{cohort}:"
    if not all(isinstance(name, str) and name.startswith(prefix) for name in samples):
        return samples
    names: pd.Index = samples.str.removeprefix(prefix)
    return pd.RangeIndex(len(names)) if [*names] == [*map(str, range(len(names)))] else names


def warn_of_unknown(covariates: pd.DataFrame, labels: pd.Series) -> None:
    """Name the covariates that a whole cohort lacks, since a heading may be misspelt."""
    counts = covariates.groupby(labels.array, observed=True).count()
    for name, own in counts.items():
        if not own.all():
            warn(
                f"Covariate {name!r} is unknown in {listed(list(map(repr, own.index[own == 0])))}, "
                "so it applies only to the other cohorts."
            )


def read_cohorts(
    data: Any,
    cohorts: Any = None,
    layer: Any = None,
    samples: Any = None,
    default_layer: str | None = None,
    max_memory_gb: float = Options.max_memory_gb,
) -> Cohorts:
    """From a mapping, or from a table with `cohorts`. A table without those is one cohort."""
    if isinstance(data, Mapping):
        if cohorts is not None:
            raise ValueError(
                f"The data is several cohorts already, so leave {term('cohorts')} out. That "
                "divides one table."
            )
        return _of_tables(data, layer, samples, default_layer)
    table = as_table(data, layer, True, default_layer)
    table = replace(table, sheet=sheet_with(sheet_of(table, table.samples), samples))
    labels = pd.Series(HEADING, table.samples)
    if cohorts is not None:
        labels = sample_labels(replace(table, record=""), table.samples, cohorts, "cohorts")
    return _of_labels(table, labels, max_memory_gb * 1e9)


def described(data: Any) -> Table:
    """One table or several cohorts, for their sample table and what they say of the genes."""
    return read_cohorts(data).outline() if isinstance(data, Mapping) else open_table(data)


def _of_tables(data: Any, layer: Any, samples: Any, default_layer: str | None) -> Cohorts:
    names = [id_text(name) for name in data]
    if not names or len(set(names)) < len(names) or not all(names):
        raise ValueError(f"Each cohort needs a name of its own, but they are {names}.")
    tables, layers = {}, for_each(layer, names)
    for name, own in zip(names, data.values(), strict=True):
        with in_cohort(name):
            table = _by_sample(as_table(own, layers[name], True, default_layer))
            tables[name] = _measured(replace(table, sheet=sheet_of(table, table.samples)))
    codes = np.repeat(np.arange(len(names)), [len(table.samples) for table in tables.values()])
    labels = pd.Series(
        pd.Categorical.from_codes(codes, pd.Index(names)), _sample_names(tables), name=HEADING
    )
    cohorts = Cohorts(tables, labels, pd.DataFrame(index=labels.index))
    sheet = cohorts.stacked([table.sheet for table in tables.values()])
    sheet = sheet_with(sheet, gathered(samples, "samples", labels, sheet))
    for name, rows in cohorts.rows.items() if samples is not None else []:
        own = sheet.iloc[rows].dropna(axis=1, how="all")
        tables[name] = replace(tables[name], sheet=own.set_axis(tables[name].samples))
    return replace(cohorts, sheet=sheet if HEADING in sheet else sheet.assign(**{HEADING: labels}))


def _of_labels(table: Table, labels: pd.Series, max_bytes: float) -> Cohorts:
    """Nothing is copied but a small file, in which a cohort's samples may lie far apart."""
    groups, codes = group_rows(labels), np.zeros(len(labels), int)
    is_small = isinstance(table.values, Stored) and table.values.nbytes <= _MOST_LOADED * max_bytes
    if is_small and table.values.is_remote:
        is_small = len(table.samples) <= len(table.genes)  # Cells stay on Dask's workers.
    values = _by_sample(table.in_memory() if is_small else table).values
    record, tables = read_record(table.record).of_samples(table.samples), {}
    record = replace(record, sheet=pd.DataFrame(index=table.samples))
    for code, (name, rows) in enumerate(groups.items()):
        own = replace(
            table,
            values=values if len(groups) == 1 else in_blocks(values).part(rows),
            samples=table.samples[rows],
            sheet=table.sheet.iloc[rows],
            record=record.of_rows(rows).to_text(),
        )
        tables[id_text(name)], codes[rows] = _measured(own), code
    heading = labels.name if isinstance(labels.name, str) else HEADING
    labels = pd.Series(
        pd.Categorical.from_codes(codes, pd.Index(list(tables))), table.samples, name=heading
    )
    return Cohorts(tables, labels, table.sheet)


def _by_sample(table: Table) -> Table:
    return replace(table, values=sp.csr_array(table.values)) if sp.issparse(table.values) else table


def _measured(table: Table) -> Table:
    """Without the genes that have no value at all, as an outer join of platforms leaves them."""
    values: Matrix = table.values
    is_blank: Any = np.isnan(preview(values)).all(axis=0) & bool(len(table.samples))
    for _, rows in in_blocks(values).blocks() if is_blank.any() else []:
        block = rows[:, np.flatnonzero(is_blank)]
        is_blank[is_blank] = np.isnan(block.toarray() if sp.issparse(block) else block).all(axis=0)
    if not is_blank.any():
        return table
    kept, genes = np.flatnonzero(~is_blank), table.container.gene_table
    container = replace(table.container, gene_table=genes.iloc[kept] if genes.shape[1] else genes)
    values = in_blocks(values).part(np.arange(len(table.samples)), kept)
    return replace(table, values=values, genes=table.genes[kept], container=container)


def _sample_names(tables: dict[str, Table]) -> pd.Index:
    """Their own, or if two cohorts use one name, each after that of its cohort, as "a:S1"."""
    first, *others = (table.samples for table in tables.values())
    if first.unique().append([x.unique() for x in others]).map(str).is_unique:
        names: pd.Index = first.append(others)
        return names
    return pd.Index([f"{name}:{x}" for name, table in tables.items() for x in table.samples])


def _in_order(stacked: Any, labels: pd.Series) -> Any:
    return stacked.take(np.argsort(np.argsort(labels.cat.codes.to_numpy(), kind="stable")), axis=0)


def _stacked(frames: list[pd.DataFrame], labels: pd.Series) -> pd.DataFrame:
    columns = dict.fromkeys(name for frame in frames for name in frame)
    ends = np.cumsum([len(frame) for frame in frames])
    numbered = [x.set_axis(range(end - len(x), end)) for x, end in zip(frames, ends, strict=True)]
    parts = {name: pd.concat([x[name] for x in numbered if name in x]) for name in columns}
    frame: pd.DataFrame = _in_order(pd.DataFrame(parts, pd.RangeIndex(ends[-1])), labels)
    return frame.set_axis(labels.index)
