"""The scale of expression values: what their counts were, and whether they are logarithms."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gradspca._messages import switched_off, term
from gradspca._types import Array, Floats, Indices, Matrix
from gradspca.data._matrix import as_dense
from gradspca.data._stored import Stored, in_blocks
from gradspca.linalg._arrays import joined, namespace, to_host

_PREVIEW_SAMPLES, _PREVIEW_ENTRIES = 100, 2**19
_LARGEST_GENOTYPE = 2
# Other whole numbers may be a rating or a copy number, whose top value is not rare.
_LARGEST_RATING, _COMMON = 20, 0.003
LARGEST_LOGARITHM = 50  # Those of mass spectrometry reach about 40, in base 2.
_LOPSIDED = 10  # Times the median. Logarithms in other units stay below it.
_UNEVEN_LEVELS = 0.2  # Of the samples' means, relative to theirs.
# Cells have few counts of a gene and many zeros, or if they are read deeply, nearly all zeros.
_SHALLOW, _MANY_ZEROS, _MOSTLY_ZEROS = 25, 0.25, 0.7
_SMALL_COUNT, _ROUNDING = 20, 2e-3


@dataclass(frozen=True)
class Scale:
    """Values are log(`target` * count / depth + `offset`), in some `base`.

    Attributes:
        is_exact: False if genes were dropped after the normalisation, so that `target` is only
            the typical total of those that are left.
        total: What a sample's amounts add up to over the genes at hand, or 0 if that varies.
    """

    base: float
    target: float
    offset: float = 1.0
    is_exact: bool = True
    total: float = 0.0

    def shares(self, values: Floats) -> Floats:
        """The counts over the depth."""
        return np.asarray(np.maximum(self.base**values - self.offset, 0) / self.target)

    def values(self, shares: Floats) -> Floats:
        """The inverse."""
        return np.asarray(np.log(self.target * shares + self.offset) / math.log(self.base))


def preview(values: Matrix, genes: Indices | None = None) -> Floats:
    """A few samples, dense: the first of a file, or else spread over all."""
    n, p = values.shape
    count = min(n, int(np.clip(_PREVIEW_ENTRIES // max(p, 1), 10, _PREVIEW_SAMPLES)))
    if not count:
        return np.zeros((0, p if genes is None else len(genes)))
    if isinstance(values, Stored):
        block = values.rows(slice(0, count))
    else:
        # Not evenly spaced, since a design may alternate.
        block = values[np.sort(np.random.default_rng(0).choice(n, count, replace=False))]
    return as_dense(block) if genes is None else as_dense(block)[:, genes]


def are_cells(totals: Floats, detections: Indices) -> bool:
    """From each sample's counts, and the number of samples that have each gene."""
    seen = detections[detections > 0]
    is_shallow = np.median(totals) < _SHALLOW * seen.sum() / len(totals)
    return bool(1 - seen.mean() / len(totals) >= (_MANY_ZEROS if is_shallow else _MOSTLY_ZEROS))


def scale_shown(block: Floats) -> Scale | None:
    """That of log(1 + scaled counts), as scanpy, Seurat and scuttle make them, if it is one.

    A sample's smallest value then stands for one count, and its others for whole multiples.
    """
    if not block.size or not (block.min() == 0 and 0 < block.max() < LARGEST_LOGARITHM):
        return None
    block = block[block.any(axis=1)]
    for base in (math.e, 2.0, 10.0):
        amounts = np.expm1(block * math.log(base))
        units = np.where(amounts > 0, amounts, np.inf).min(axis=1)
        counts = amounts / units[:, None]
        small = counts[(counts > 1 + _ROUNDING) & (counts < _SMALL_COUNT)]
        is_whole = len(small) and np.mean(np.abs(small - small.round()) < _ROUNDING) > 0.9
        # Equal units are counts or genotypes that were never normalised.
        if is_whole and (len(units) == 1 or np.ptp(units) > _ROUNDING * units.mean()):
            totals = amounts.sum(axis=1)
            is_exact = len(totals) > 2 and np.ptp(totals) < 1e-4 * totals.mean()
            return Scale(base, float(np.median(totals)), 1.0, bool(is_exact), even_total(totals))
    return None


def even_total(totals: Floats) -> float:
    """Their median if they hardly vary, as when few genes were dropped, and else 0."""
    low, middle, high = np.quantile(totals, [0.1, 0.5, 0.9])
    return float(middle) if low > 0.85 * high else 0.0


def depths_shown(values: Matrix, scale: Scale) -> Floats:
    """Each sample's depth, from its smallest value above 0. An empty one has the lowest."""
    parts = in_blocks(values).each_part(_smallest_above_zero, np.arange(values.shape[1]), (), ())
    smallest = to_host(joined(parts)).astype(float)
    is_known = np.isfinite(smallest)
    return 1 / scale.shares(np.where(is_known, smallest, smallest[is_known].max()))


def _smallest_above_zero(rows: Matrix) -> Array:
    if sp.issparse(rows):
        entries = np.append(np.where(rows.data > 0, rows.data, np.inf), np.inf)
        lowest = np.minimum.reduceat(entries, rows.indptr[:-1])
        return np.where(np.diff(rows.indptr) > 0, lowest, np.inf)
    if isinstance(rows, np.ndarray) and rows.dtype in (np.float32, np.float64):
        # Far quicker: positive numbers are in the order of their bits, and 0 less 1 comes last.
        lowest = ((rows.view(f"u{rows.itemsize}") - 1).min(axis=1) + 1).view(rows.dtype)
        return np.where(lowest > 0, lowest, np.inf)
    xp = namespace(rows)
    return xp.min(xp.where(rows > 0, rows, np.inf), axis=1)


def require_logarithms(
    values: Matrix, genes: Indices | None = None, has_option: bool = True
) -> None:
    """Refuse counts, and other amounts without a logarithm, in these genes or in all."""
    block = preview(values, genes)
    block = np.where(np.isfinite(block), block, 0)
    if _are_counts(block):
        likeness = "raw counts, whose correlations mostly reflect library size"
    elif _are_amounts(block):
        likeness = (
            "counts, CPM, TPM or intensities without a logarithm, whose correlations mostly "
            "reflect the samples' totals and the few largest values"
        )
    else:
        return
    raise ValueError(
        f"The values look like {likeness}. Normalise counts with "
        f"{term('gradspca.prepare_counts()')}, or take logarithms of other amounts."
        + (f" If they are meant as they are, pass {switched_off('check_input')}." * has_option)
    )


def _are_counts(block: Floats) -> bool:
    largest = block.max(initial=0)
    if largest <= _LARGEST_GENOTYPE or block.min() < 0 or np.any(block != block.round()):
        return False
    return bool(largest > _LARGEST_RATING or np.mean(block == largest) < _COMMON)


def _are_amounts(block: Floats) -> bool:
    """Large and mostly positive, and either lopsided or on another level in each sample."""
    if block.max(initial=0) <= LARGEST_LOGARITHM or 3 * np.sum(block < 0) > np.sum(block > 0):
        return False
    middle, top = np.quantile(block[block > 0], [0.5, 0.999])
    levels = block.mean(axis=1)
    # The mean of a few genes varies by itself.
    excess = levels.var() - block.var(axis=0).mean() / block.shape[1]
    is_uneven = excess > (_UNEVEN_LEVELS * levels.mean()) ** 2
    return bool(top > LARGEST_LOGARITHM and (top > _LOPSIDED * middle or is_uneven))
