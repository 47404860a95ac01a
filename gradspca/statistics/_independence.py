"""Whether a test without blocks would take a donor's samples for independent ones."""

import re
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gradspca._messages import term
from gradspca._types import Floats, Indices
from gradspca.data._blocks import FEWEST_DONORS, MANY_ROWS, group_means, is_nested
from gradspca.data._columns import is_number
from gradspca.data._covariates import basis_of
from gradspca.data._matrix import dense_block
from gradspca.data._samples import sheet_of
from gradspca.data._table import Table
from gradspca.io._headings import is_a

# Headings of what samples are, or of what was done to them. Such samples are alike by design.
_KINDS = re.compile(
    r"\w*(type|class|cluster|leiden|louvain|snnres|annot|lineage|phase|state|stage|grade|tissue"
    r"|region|group|condition|treatment|diagnosis|disease|time|day|hour|dose)\w*|labels?"
)
_FEWEST_BY_LAYOUT = 5  # Fewer labels are more likely the cells of a two-way design.
_ROWS_PER_LABEL = 1.5
# A variance that is understated by this factor turns a level of 5% into 8%.
_HARMFUL_INFLATION, _LEVEL = 1.25, 0.005
_LARGEST_Z = 4  # So that one module does not decide.
_TELLING_GENES, _TELLING_ROWS = 50, 30_000


def require_independence(
    values: Floats, traits: pd.DataFrame, sheet: pd.DataFrame, adjusted: pd.DataFrame
) -> None:
    """Refuse if a column of the `sheet`, under any heading, acts on the `values` as donors do.

    Among the `traits`, where every label is meant for a test, the layout alone is enough.
    """
    if len(values) > _TELLING_ROWS:
        rows = np.random.default_rng(0).choice(len(values), _TELLING_ROWS, replace=False)
        traits, sheet, adjusted = (frame.iloc[rows] for frame in (traits, sheet, adjusted))
        values = values[rows]
    # Entries that are lists cannot be compared.
    columns = [x for _, x in sheet.items() if pd.api.types.infer_dtype(x) != "mixed"]
    # The widest comes first, since it keeps pairs together.
    candidates = sorted(filter(_could_name_donors, columns), key=pd.Series.nunique)
    is_known = adjusted.notna().all(axis=1).to_numpy()
    suspects = _repeated_labels(traits)
    for name, trait in traits.items():
        for other in suspects:
            if other != name and _lies_within(traits[other], trait):
                _refuse(other, f"always share their {name!r}")
        others = adjusted.drop(columns=name, errors="ignore")
        for column in (column for column in candidates if column.name != name):
            used = is_known & trait.notna().to_numpy() & column.notna().to_numpy()
            labels, own = column[used], trait[used]
            if (
                (_lies_within(labels, own) or _has_cells_across(labels, own))
                and not any(_combines(labels, own, other[used]) for other in columns)
                and _inflates(values[used], labels, own, others[used])
            ):
                _refuse(column.name, f"resemble each other beyond their {name!r}")


def require_independent_groups(
    table: Table, genes: Indices, groups: pd.Series, adjusted: pd.DataFrame
) -> None:
    """The same for a comparison of `groups`, judged by some of the `genes`."""
    sheet = sheet_of(table, table.samples)
    if len(genes) and sheet.shape[1]:
        some = dense_block(table.values, genes[:: len(genes) // _TELLING_GENES + 1])
        labels = groups.astype("category").to_frame(groups.name or "groups")
        require_independence(some, labels, sheet, adjusted)


def _refuse(name: Any, evidence: str) -> None:
    raise ValueError(
        f"Samples with one {name!r} {evidence}, as those of a donor do, and then they are not "
        f"independent. Pass {name!r} as {term('blocks')}, or {term('blocks=[]')} if the samples "
        "are independent."
    )


def _repeats(column: pd.Series, fewest: int) -> bool:
    return bool(fewest <= column.nunique() <= column.count() / _ROWS_PER_LABEL)


def _could_name_donors(column: pd.Series) -> bool:
    if is_a(_KINDS, str(column.name)) or (column.dtype.kind == "f" and (column % 1).any()):
        return False
    return _repeats(column, FEWEST_DONORS)


def _repeated_labels(traits: pd.DataFrame) -> list[Any]:
    """The traits with many labels that repeat, and that do not merely join all the others."""
    labels = {name: column for name, column in traits.items() if _is_label(column)}

    def joins_others(name: Any) -> bool:
        factors = [pd.factorize(column)[0] for other, column in labels.items() if other != name]
        return bool(factors) and is_nested(reduce(_pairs, factors), labels[name])

    return [x for x in labels if _repeats(labels[x], _FEWEST_BY_LAYOUT) and not joins_others(x)]


def _is_label(column: pd.Series) -> bool:
    return not is_number(column) or str(column.name).lower().endswith("id")


def _lies_within(column: pd.Series, trait: pd.Series) -> bool:
    """Whether the trait is fixed within each label, and each of its groups has several."""
    if trait.nunique() < 2 or not is_nested(column, trait):
        return False
    return is_number(trait) or bool(column.groupby(trait.to_numpy()).nunique().min() > 1)


def _has_cells_across(column: pd.Series, trait: pd.Series) -> bool:
    """Whether most labels have many rows in most of the trait's groups."""
    n_filled = np.sum(np.bincount(_pairs(column, trait)) >= MANY_ROWS)
    return bool(trait.nunique() > 1 and 2 * n_filled > column.nunique() * trait.nunique())


def _combines(column: pd.Series, trait: pd.Series, other: pd.Series) -> bool:
    """A label that only joins the trait to another, as "knockout, day 3" does, is no donor."""
    is_coarser = other.nunique() < column.nunique() and is_nested(column, other)
    return is_coarser and other.nunique() > 1 and is_nested(_pairs(trait, other), column)


def _pairs(first: Any, second: Any) -> Indices:
    """The number of each row's pair of labels."""
    one, two = (pd.factorize(labels, use_na_sentinel=False)[0] for labels in (first, second))
    return np.asarray(pd.factorize(one * len(two) + two)[0])


def _inflates(values: Floats, column: pd.Series, trait: pd.Series, adjusted: pd.DataFrame) -> bool:
    """Whether samples of one label and group vary together, in the typical column of `values`."""
    frame = pd.DataFrame(values).loc[:, lambda x: x.std() > 0]
    labels, units = pd.factorize(column)[0], _pairs(column, trait)
    n, n_units, n_labels = len(units), units.max() + 1, labels.max() + 1
    is_crossed = n_units > n_labels
    # Across labels, a curved response that they all share is no sign of donors.
    effects = basis_of((trait.astype(str) if is_crossed else trait).to_frame())
    # Numbers that lie within the groups may be what those were made from, and have a trend.
    trend = [column.to_numpy(float)] if column.dtype.kind in "iuf" and not is_crossed else []
    design = np.column_stack([np.ones(n), effects, basis_of(adjusted), *trend])
    left = _residuals(frame.fillna(frame.mean()).to_numpy(), design)
    variance, n_fitted = left.var(axis=0), effects.shape[1] + len(trend) + 1
    if is_crossed:
        # A donor's own level cancels between its groups.
        left = _residuals(left - group_means(left, labels), design - group_means(design, labels))
        n_fitted += n_labels - 1
    df_between, df_within = n_units - n_fitted, n - n_units
    if frame.empty or df_between < 1 or df_within < 1:
        return False
    shared = group_means(left, units)
    rest = left - shared
    between = np.sum(shared**2, axis=0) / df_between
    within = np.sum(rest**2, axis=0) / df_within
    if not within.all():
        return True  # Samples are copies of each other.
    # Stouffer's combination, in which correlated columns count for less.
    z = stats.norm.isf(stats.f.sf(between / within, df_between, df_within))
    spread = np.sqrt(np.mean(np.corrcoef(rest, rowvar=False) ** 2))
    is_shown = z.clip(-_LARGEST_Z, _LARGEST_Z).mean() > spread * stats.norm.isf(_LEVEL)
    inflation = np.median(between / variance) * df_between / stats.chi2.median(df_between)
    return bool(is_shown and inflation > _HARMFUL_INFLATION)


def _residuals(values: Floats, design: Floats) -> Floats:
    return np.asarray(values - design @ np.linalg.lstsq(design, values, rcond=1e-9)[0])
