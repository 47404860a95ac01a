"""Genes measured within one cohort, in a single pass that keeps sparse values sparse."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gradspca._messages import counted, listed
from gradspca._types import Array, Floats, Indices, Mask, Matrix
from gradspca.data._checks import require_finite
from gradspca.data._maps import linear_moments
from gradspca.data._matrix import canonical
from gradspca.data._moments import allowing_non_finite
from gradspca.data._reader import Reader, centred, count_detections
from gradspca.data._stored import in_blocks
from gradspca.data._table import Table
from gradspca.linalg._arrays import namespace, to_host

FEWEST_SAMPLES = 8  # For modules, apart from those that the covariates use up.
_LEAST_DETECTED, _DETECTED_RANGE = 0.005, (3, 20)
_NEGLIGIBLE = 1e-10  # Of a gene's sum of squares.


class GeneMoments(NamedTuple):
    """Each gene's mean, the deviation of its residuals, and its `effects` as genes by basis.

    A gene that is too rare, constant or all covariates has the deviation 0.
    """

    means: Floats
    deviations: Floats
    effects: Floats

    def only(self, genes: Indices | Mask) -> "GeneMoments":
        """Those of some genes."""
        return GeneMoments(*(values[genes] for values in self))


def fewest_detections(n_samples: int) -> float:
    """In so many samples a gene must be other than 0. Rarer ones make a module of every cell."""
    return float(np.clip(_LEAST_DETECTED * n_samples, *_DETECTED_RANGE))


def require_large_cohorts(n_free: dict[str, int]) -> None:
    """Refuse any that has too few samples, apart from those that its covariates use up."""
    if small := [f"{name!r} ({max(n, 0)})" for name, n in n_free.items() if n < FEWEST_SAMPLES]:
        raise ValueError(
            f"A cohort needs at least {FEWEST_SAMPLES} samples, beside one for each term of its "
            f"covariates, to tell anything of a module. Found {counted(len(small), 'cohort')} with "
            f"fewer: {listed(small)}. Leave them out, join them with others, or remove fewer "
            "covariates."
        )


def gene_moments(table: Table, genes: Indices, basis: Floats, allows_missing: bool) -> GeneMoments:
    """For a centred orthonormal `basis` of the covariates. Missing values are passed over."""
    n, p = len(basis), len(genes)
    design = np.column_stack([np.full(n, n**-0.5), basis])
    # Dense values are measured from the first sample, so that a large mean costs no digits.
    first = (
        np.zeros((1, p))
        if sp.issparse(table.values)
        else in_blocks(table.values).rows(slice(0, 1))[:, genes]
    )
    origin = np.zeros(p) if sp.issparse(first) else first[0].astype(float)
    parts = Reader(table.values, genes).each_part(_sums_of_part, (origin,), (design,))
    with allowing_non_finite():
        totals = to_host(sum(parts))
    sums, squares, detections = totals[:-2].T, totals[-2], totals[-1]
    with allowing_non_finite():
        left = squares - (sums**2).sum(axis=1)
        deviations = np.sqrt(left * (left > _NEGLIGIBLE * squares) / (n - 1))
        moments = GeneMoments(origin + sums[:, 0] * n**-0.5, deviations, sums[:, 1:])
    if len(gaps := np.flatnonzero(~np.isfinite(left))):
        require_finite(table, genes[gaps], allows_missing=allows_missing, names_option=True)
        values = in_blocks(table.values).load(genes[gaps])
        found = linear_moments(values, np.arange(len(gaps)), basis)
        for whole, part in zip(moments, found, strict=True):
            whole[gaps] = part
    moments.deviations[detections < fewest_detections(n)] = 0
    return moments


def _sums_of_part(values: Matrix, origin: Array, design: Array) -> Array:
    """Rows of the genes' products with the design, their sums of squares and their detections."""
    xp = namespace(origin)
    with allowing_non_finite():
        if sp.issparse(values):
            block = canonical(values)
            squares = np.bincount(block.indices, np.square(block.data, dtype=float), len(origin))
        else:
            block = centred(values, origin)
            squares = xp.einsum("ij,ij->j", block, block)
        detections = count_detections(values) + xp.zeros_like(origin)
        return xp.concat([(block.T @ design).T, xp.stack([squares, detections])])
