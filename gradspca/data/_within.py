"""Genes measured within one cohort, in a single pass that keeps sparse values sparse."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gradspca._messages import counted, listed
from gradspca._types import Floats, Indices, Mask
from gradspca.data._checks import require_finite
from gradspca.data._maps import linear_moments
from gradspca.data._matrix import gene_columns
from gradspca.data._moments import allowing_non_finite
from gradspca.data._reader import Reader
from gradspca.data._stored import in_blocks
from gradspca.data._table import Table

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
    design, origin = np.column_stack([np.full(n, n**-0.5), basis]), np.zeros(p)
    sums, squares, detections = np.zeros((p, design.shape[1])), np.zeros(p), np.zeros(p)
    for span, batch in Reader(table.values, genes).batches():
        block = gene_columns(batch.values, batch.genes)
        with allowing_non_finite():
            if sp.issparse(block):
                block.sum_duplicates()
                detections += np.bincount(block.indices, block.data != 0, p)
                squares += np.bincount(block.indices, np.square(block.data, dtype=float), p)
            else:
                detections += np.count_nonzero(block, axis=0)
                # From the first sample, so that a large mean costs no digits.
                origin = origin if span.start else block[0].astype(float)
                block = block - origin
                squares += np.einsum("ij,ij->j", block, block)
            sums += block.T @ design[span]
    with allowing_non_finite():
        left = squares - (sums**2).sum(axis=1)
        deviations = np.sqrt(left * (left > _NEGLIGIBLE * squares) / (n - 1))
        moments = GeneMoments(origin + sums[:, 0] * n**-0.5, deviations, sums[:, 1:])
    if len(gaps := np.flatnonzero(~np.isfinite(left))):
        require_finite(table, genes[gaps], allows_missing=allows_missing, names_option=True)
        values = in_blocks(table.values).load(genes[gaps])
        parts = linear_moments(values, np.arange(len(gaps)), basis)
        for whole, part in zip(moments, parts, strict=True):
            whole[gaps] = part
    moments.deviations[detections < fewest_detections(n)] = 0
    return moments
