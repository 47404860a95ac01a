"""Taking covariates out of prepared values, beside a design that is to stay."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gradspca._messages import term
from gradspca._types import Floats
from gradspca.data._covariates import design_of, orthonormal_basis, terms_of
from gradspca.linalg._threads import bands

_COLLINEAR = 1e-7  # As in R's lm. Covariates that were rounded to float32 still repeat each other.


@dataclass(frozen=True)
class UnwantedEffects:
    """`estimator @ values` are each gene's effects, and `design @` those is what it loses."""

    design: Floats
    estimator: Floats

    def remove_from(self, values: Floats) -> None:
        """In place. Without the first sample's value, a constant gene stays exactly constant."""
        for band in bands(values.shape[1], len(values)):
            values[:, band] -= self.design @ (self.estimator @ (values[:, band] - values[:1, band]))


def unwanted_effects(covariates: pd.DataFrame, protect: pd.DataFrame) -> UnwantedEffects | None:
    """By least squares on both tables together. None if there is nothing to remove."""
    if protect.size and not covariates.size:
        raise ValueError(
            f"{term('protect')} names what must stay while {term('covariates')} are removed, but "
            "there are none. Give both, or neither."
        )
    if not covariates.size:
        return None
    basis, to_basis = _basis(covariates)
    if basis.shape[1] > max(len(basis) - 3, 0):
        raise ValueError(
            f"The covariates take up {basis.shape[1]:,} degrees of freedom of {len(basis):,} "
            "samples, which leaves nothing to analyse. Drop some, such as a column of sample ids "
            "or of numbers stored as text."
        )
    if not protect.size:
        return UnwantedEffects(basis, basis.T)
    protected = _basis(protect)[0]
    if _overlap(basis, protected):
        raise ValueError(_describe_confounding(covariates, protect))
    apart = basis - protected @ (protected.T @ basis)
    estimator = np.asarray(np.linalg.pinv(apart), np.float64)
    return UnwantedEffects(_as_in_limma(covariates) @ to_basis, estimator)


def _numbered(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table and its terms. Names may repeat here, since no new sample is matched to them."""
    frame = frame.set_axis(range(frame.shape[1]), axis=1)
    return frame, terms_of(frame, most_levels=len(frame))


def _basis(frame: pd.DataFrame) -> tuple[Floats, Floats]:
    return orthonormal_basis(design_of(*_numbered(frame)), _COLLINEAR)


def _as_in_limma(covariates: pd.DataFrame) -> Floats:
    """The design about the plain mean of the groups, whatever their sizes, and numbers about 0.

    Dates have no natural 0, so they keep their mean.
    """
    frame, terms = _numbered(covariates)
    n_levels = terms.groupby("covariate")["level"].transform("size")
    is_date = terms["covariate"].isin([str(i) for i in frame if frame[i].dtype.kind == "M"])
    origins = np.select([is_date, terms["is_number"]], [terms["mean"], 0.0], 1 / n_levels)
    return design_of(frame, terms.assign(mean=origins))


def _overlap(basis: Floats, other: Floats) -> bool:
    """Whether two spans share a direction: the singular values are the sines of their angles."""
    sines = np.linalg.svd(basis - other @ (other.T @ basis), compute_uv=False)
    return bool(np.any(sines < _COLLINEAR))


def _describe_confounding(covariates: pd.DataFrame, protect: pd.DataFrame) -> str:
    removed = _fewest_that_overlap(covariates, protect)
    kept = _fewest_that_overlap(protect, removed)
    first, second = (", ".join(f"'{name}'" for name in frame) for frame in (removed, kept))
    return (
        f"{first} in {term('covariates')} is confounded with {second} in {term('protect')}: some "
        "of its effects cannot be told from those to keep, as when each batch holds one condition. "
        "Leave it out of one of the two."
    )


def _fewest_that_overlap(frame: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Without each column that the overlap does not need."""
    needed, span = list(range(frame.shape[1])), _basis(other)[0]
    for column in needed.copy():
        rest = [i for i in needed if i != column]
        if rest and _overlap(_basis(frame.iloc[:, rest])[0], span):
            needed = rest
    return frame.iloc[:, needed]
