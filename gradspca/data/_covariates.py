"""Covariates as columns of numbers, which new samples can be put in too."""

import numpy as np
import pandas as pd

from gradspca._messages import counted, term, warn
from gradspca.linalg._arrays import Floats

_MOST_TERMS = 1000
_NEGLIGIBLE = 1e-9  # Of the largest singular value: such a direction repeats the others.


def terms_of(covariates: pd.DataFrame) -> pd.DataFrame:
    """A row for each covariate that is a number or a date, and for each level of any other."""
    if covariates.columns.astype(str).has_duplicates:
        raise ValueError(f"{term('covariates')} has two columns of one name. Keep or rename one.")
    rows = []
    for name, column in covariates.items():
        if column.dtype.kind in "iufmM":
            rows.append((str(name), "", True, float(_as_numbers(column).mean())))
            continue
        shares = column.astype(str).value_counts(normalize=True).sort_index()
        if len(shares) > _MOST_TERMS:
            raise ValueError(
                f"Covariate {name!r} has {len(shares):,} levels, and at most {_MOST_TERMS:,} can "
                "be removed. Leave it out, or convert it if it holds numbers as text."
            )
        rows += [(str(name), str(level), False, share) for level, share in shares.items()]
    return pd.DataFrame(rows, columns=["covariate", "level", "is_number", "mean"])


def design_of(covariates: pd.DataFrame, terms: pd.DataFrame) -> Floats:
    """Samples by terms, about the terms' means. A level that they lack counts as that mean."""
    covariates, design = covariates.rename(columns=str), np.zeros((len(covariates), len(terms)))
    for name, own in terms.groupby("covariate", sort=False):
        if name not in covariates:
            raise ValueError(
                f"{term('covariates')} has the columns {list(covariates)}, but lacks {name!r}, "
                "which was removed when the modules were found. Add it."
            )
        column, means = covariates[str(name)], own["mean"].to_numpy()
        if own["is_number"].all():
            design[:, own.index] = _as_numbers(column)[:, None] - means
            continue
        codes = pd.Index(own["level"]).get_indexer(pd.Index(column.astype(str)))
        is_known = codes >= 0
        design[:, own.index] = ((codes[:, None] == np.arange(len(own))) - means) * is_known[:, None]
        if not is_known.all():
            warn(
                f"Covariate {name!r} has levels that the modules were not found with, such as "
                f"{str(column[~is_known].iloc[0])!r}. Their effect is unknown, so it stays in the "
                f"scores of {counted(int((~is_known).sum()), 'sample')}."
            )
    return design


def orthonormal_basis(design: Floats) -> tuple[Floats, Floats]:
    """A basis B of a design's columns, and the matrix M with `design @ M == B`."""
    lengths = np.linalg.norm(design, axis=0)
    # A constant column is only the rounding of its mean.
    lengths[np.ptp(design, axis=0) == 0] = np.inf
    left, values, right = np.linalg.svd(design / lengths, full_matrices=False)
    kept = values > _NEGLIGIBLE * values.max(initial=0)
    return left[:, kept], right[kept].T / values[kept] / lengths[:, None]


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
