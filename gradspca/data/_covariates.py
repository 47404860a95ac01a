"""Covariates as columns of numbers, which new samples can be put in too."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gradspca._messages import counted, term, warn
from gradspca._types import Floats, Indices
from gradspca.data._columns import as_groups, is_number, is_numbered_group
from gradspca.data._formula import Formula, is_formula
from gradspca.data._samples import sample_frame
from gradspca.data._study_record import join_columns
from gradspca.linalg._threads import bands

TERM_TYPES = {"covariate": str, "level": str, "is_number": bool, "mean": float}
_BAND_ENTRIES = 2**20
_MOST_TERMS = 1000
_NEGLIGIBLE = 1e-9  # Of the largest singular value: such a direction repeats the others.
_FLAGS = {"TRUE": "True", "FALSE": "False"}


@dataclass(frozen=True)
class Covariates:
    """A column for each, as numbers or groups. Some may be derived from `variables`."""

    frame: pd.DataFrame
    variables: pd.DataFrame
    formula: str = ""


def read_covariates(
    sheet: pd.DataFrame,
    given: Any,
    argument: str = "covariates",
    complete: bool = True,
    blocks: Indices | None = None,
) -> Covariates:
    """From any form of the argument. Few repeated whole numbers become groups."""
    if isinstance(given, Covariates):
        return given
    frame = variables = sample_frame(sheet, given, argument, complete)
    formula = Formula(given) if is_formula(given) else None
    if formula:
        frame = formula.columns(variables)
    columns = []
    for name, column in frame.items():
        is_plain = formula is None or name in formula.plain
        # What is the same in all samples of a donor has been measured only once for each.
        is_by_block = blocks is not None and column.groupby(blocks).nunique().max() == 1
        n_units = len(np.unique(blocks)) if blocks is not None and is_by_block else len(column)
        is_grouped = is_plain and is_numbered_group(column, n_units)
        columns.append((as_groups(column) if is_grouped else column).to_frame(name))
    frame = join_columns(sheet.index, *columns)
    if formula and formula.derived:
        return Covariates(frame, variables, given)
    return Covariates(frame, pd.DataFrame(index=sheet.index))


def warn_of_unremoved(names: list[str]) -> None:
    """For new samples that lack the values of covariates which a search removed."""
    warn(
        f"The modules were found after removing {', '.join(names)}, whose effects stay in these "
        f"samples. Pass their values as {term('covariates')}, or an empty list if they do not "
        "apply."
    )


def basis_of(covariates: pd.DataFrame) -> Floats:
    """An orthonormal basis of their centred columns."""
    numbered = covariates.set_axis(range(covariates.shape[1]), axis=1)
    return orthonormal_basis(design_of(numbered, terms_of(numbered)))[0]


def terms_of(covariates: pd.DataFrame, most_levels: int = _MOST_TERMS) -> pd.DataFrame:
    """A row for each covariate that is a number or a date, and for each level of any other."""
    if covariates.columns.astype(str).has_duplicates:
        raise ValueError(f"{term('covariates')} has two columns of one name. Keep or rename one.")
    rows = []
    for name, column in covariates.items():
        if is_number(column):
            rows.append((str(name), "", True, float(_as_numbers(column).mean())))
            continue
        shares = _as_levels(column).value_counts(normalize=True).sort_index()
        if len(shares) > most_levels:
            raise ValueError(
                f"Covariate {name!r} has {len(shares):,} levels, and at most {most_levels:,} can "
                "be removed. Leave it out, or convert it if it holds numbers as text."
            )
        rows += [(str(name), str(level), False, share) for level, share in shares.items()]
    return pd.DataFrame(rows, columns=list(TERM_TYPES)).astype(TERM_TYPES)


def design_of(covariates: pd.DataFrame, terms: pd.DataFrame) -> Floats:
    """Samples by terms, about the terms' means. A level that they lack counts as that mean."""
    covariates, design = covariates.rename(columns=str), np.zeros((len(covariates), len(terms)))
    for name, own in terms.groupby("covariate", sort=False):
        column, means = covariates[str(name)], own["mean"].to_numpy()
        if own["is_number"].all():
            design[:, own.index] = _as_numbers(column)[:, None] - means
            continue
        codes = pd.Index(own["level"]).get_indexer(pd.Index(_as_levels(column)))
        is_known = codes >= 0
        rows = np.vstack([np.eye(len(own)) - means, 0 * means])
        for band in bands(*design.shape):
            design[band, own.index] = rows[codes[band]]
        if not is_known.all():
            warn(
                f"Covariate {name!r} has levels that the modules were not found with, such as "
                f"{str(column[~is_known].iloc[0])!r}. Their effect is unknown, so it stays in the "
                f"scores of {counted(int((~is_known).sum()), 'sample')}."
            )
    return design


def orthonormal_basis(design: Floats, negligible: float = _NEGLIGIBLE) -> tuple[Floats, Floats]:
    """A basis B of a design's columns, and the matrix M with `design @ M == B`.

    B takes over the design's memory, which is large for many cells in many batches.
    """
    lengths = np.sqrt(np.einsum("ij,ij->j", design, design))
    # A constant column is only the rounding of its mean.
    lengths[np.ptp(design, axis=0) == 0] = np.inf
    parts, upper = bands(len(design), len(lengths), _BAND_ENTRIES), design[:0]
    for band in parts:
        upper = np.asarray(np.linalg.qr(np.vstack([upper, design[band] / lengths]), mode="r"))
    _, values, right = np.linalg.svd(upper, full_matrices=False)
    kept = values > negligible * values.max(initial=0)
    to_basis = right[kept].T / values[kept] / lengths[:, None]
    basis = design.reshape(-1)[: len(design) * kept.sum()].reshape(len(design), kept.sum())
    for band in parts:
        basis[band] = design[band] @ to_basis
    return basis, to_basis


def _as_levels(column: pd.Series) -> pd.Series:
    """As text, in which batch 1 and batch 1.0 are the same, and so are R's TRUE and True."""
    codes, levels = pd.factorize(column)
    texts = [f"{x:.15g}" if isinstance(x, float) else _FLAGS.get(x, str(x)) for x in levels]
    return pd.Series(np.array(texts, object)[codes])


def _as_numbers(column: pd.Series) -> Floats:
    if column.dtype.kind == "M":
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind not in "biuf":
        raise TypeError(
            f"Covariate {column.name!r} was a number when the modules were found, but it is "
            f"{column.dtype} here. Convert it."
        )
    return np.asarray(column.to_numpy(np.float64))
