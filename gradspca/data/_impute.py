"""Filling each missing value with its expectation, given the values beside it.

With more genes than samples, each gene is taken as a draw from a normal law over the samples,
whose covariance G the more complete half of the genes give. So a missing value is a ridge
regression on the same gene in the other samples. With more samples than genes, the two swap roles.

G is kept as its leading eigenvectors and a multiple of I, so that its inverse is a multiple of
I - BB'. For x with zeros in its missing places m, the expectation is (I - B_m B_m')^-1 B_m B'x.
"""

import numpy as np
from scipy.linalg import eigh

from gradspca._types import Floats, Indices, Mask
from gradspca.linalg._threads import bands, each

_MOST_RANK = 300  # Bounds the cost of a pattern of missing values. Later eigenvalues are pooled.
_RIDGES = np.geomspace(0.01, 100, 13)  # In units of a gene's variance.
_HELD_OUT_EVERY, _MOST_HELD_OUT = 5, 500
# A gene's mean over its known samples is not its mean, least of all where low values are missing.
_MEAN_VARIANCE = 1.0


def impute(values: Floats) -> None:
    """Fill a matrix of samples by genes in place. Every gene must have some values."""
    absent, lowest = np.isnan(values), np.nanmin(values, axis=0)
    standard = values - lowest  # Leaves a constant gene exactly zero.
    means, deviations = np.nanmean(standard, axis=0), np.nanstd(standard, axis=0)
    standard -= means
    standard /= np.where(deviations > 0, deviations, 1)
    standard[absent] = 0
    if len(values) <= values.shape[1]:
        _fill_rows(standard.T, absent.T, _MEAN_VARIANCE)
    else:
        _fill_rows(standard, absent, 0)
        # Here G cannot allow for the genes' means, so a second pass starts from better ones.
        shifts = standard.mean(axis=0)
        standard = np.where(absent, 0, standard - shifts)
        _fill_rows(standard, absent, 0)
        standard += shifts
    standard *= deviations
    standard += means + lowest
    values[absent] = standard[absent]


def _fill_rows(rows: Floats, absent: Mask, mean_variance: float) -> None:
    counts = absent.sum(axis=1)
    known = np.flatnonzero((counts <= np.median(counts)) & rows.any(axis=1))
    if len(known) < 2:
        return
    held = known[:: max(_HELD_OUT_EVERY, len(known) // _MOST_HELD_OUT)]
    spectrum = _Spectrum(rows[np.setdiff1d(known, held)], mean_variance)
    ridge = min(_RIDGES, key=lambda x: _miss(spectrum.basis(x), rows[held], absent[held]))
    basis = _Spectrum(rows[known], mean_variance).basis(ridge)
    groups = _by_pattern(absent, np.flatnonzero(counts))

    def fill(band: slice) -> None:
        for members in groups[band]:
            places = np.flatnonzero(absent[members[0]])
            rows[np.ix_(members, places)] = _expected(basis[places], rows[members] @ basis)

    each(fill, bands(len(groups), basis.size))


class _Spectrum:
    """The leading eigenpairs of G, and the mean of its other eigenvalues."""

    def __init__(self, rows: Floats, mean_variance: float) -> None:
        gram, size = rows.T @ rows / len(rows) + mean_variance, rows.shape[1]
        rank, total = min(size, _MOST_RANK), gram.trace()
        self.values, self.vectors = eigh(gram, subset_by_index=(size - rank, size - 1))
        self.rest = (total - self.values.sum()) / (size - rank) if rank < size else 0.0

    def basis(self, ridge: float) -> Floats:
        """B, for G + ridge I."""
        excess = (self.values - self.rest).clip(0)
        return np.asarray(self.vectors * np.sqrt(excess / (excess + self.rest + ridge)))


def _miss(basis: Floats, rows: Floats, absent: Mask) -> float:
    """The squared error in predicting each known value of these rows from the others."""
    errors = (rows - rows @ basis @ basis.T) / (1 - (basis**2).sum(axis=1))
    return float((errors[~absent] ** 2).sum())


def _by_pattern(absent: Mask, rows: Indices) -> list[Indices]:
    """Rows that lack the same places, as the proteins that one batch missed do, share a solve."""
    groups: dict[bytes, list[int]] = {}
    for row, pattern in zip(rows, np.packbits(absent[rows], axis=1), strict=True):
        groups.setdefault(pattern.tobytes(), []).append(row)
    return [np.array(members) for members in groups.values()]


def _expected(part: Floats, scores: Floats) -> Floats:
    """From B_m and rows B'x, by the smaller of two equal solves."""
    count, rank = part.shape
    if count <= rank:
        return np.asarray(np.linalg.solve(np.eye(count) - part @ part.T, part @ scores.T).T)
    return np.asarray(part @ np.linalg.solve(np.eye(rank) - part.T @ part, scores.T)).T
