"""The trimmed mean of M-values, of Robinson and Oshlack (2010), Genome Biology 11, R25."""

import math
import statistics
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from gradspca._types import Floats, Indices, Mask
from gradspca.data._matrix import as_dense
from gradspca.data._table import Table

_RATIO_TRIM, _ABUNDANCE_TRIM = 0.3, 0.05  # The paper's shares, cut from each end.
_SAME = 1e-6  # Libraries whose log ratios all lie within this are the same.


def tmm_sizes(table: Table, genes: Indices, sizes: Floats | None) -> Floats:
    """The library `sizes`, by default totals, times the factors of `edgeR::calcNormFactors`.

    `genes` are those with any count. The factors have a product of 1.
    """
    summaries = [(_total(x), np.quantile(x, 0.75), np.sqrt(x).sum()) for x in _rows(table, genes)]
    totals, quartiles, roots = np.array(summaries).T
    sizes = totals if sizes is None else sizes
    chosen = _reference(quartiles / sizes, roots)
    reference = next(islice(_rows(table, genes), chosen, None))
    pairs = zip(_rows(table, genes), sizes, strict=True)
    logs = np.array([_log_factor(row, size, reference, sizes[chosen]) for row, size in pairs])
    return np.asarray(sizes * 2 ** (logs - logs.mean()))


def _rows(table: Table, genes: Indices) -> Iterator[Floats]:
    for batch in table.batches():
        yield from as_dense(batch.values[:, genes])


def _reference(quartiles: Floats, roots: Floats) -> int:
    """The sample with the most typical upper quartile, or the fullest where most of those are 0."""
    if np.median(quartiles) == 0:
        return int(roots.argmax())
    return int(np.abs(quartiles - statistics.mean(quartiles.tolist())).argmin())


def _log_factor(counts: Floats, size: float, reference: Floats, reference_size: float) -> float:
    """The precision-weighted mean of the log ratios, without extreme ratios and abundances."""
    in_both = (counts > 0) & (reference > 0)
    counts, reference = counts[in_both], reference[in_both]
    shares, reference_shares = counts / size, reference / reference_size
    ratios = _log2(shares / reference_shares)
    if np.abs(ratios).max(initial=0) < _SAME:
        return 0.0
    abundances = _log2(shares) + _log2(reference_shares)
    kept = _is_central(ratios, _RATIO_TRIM) & _is_central(abundances, _ABUNDANCE_TRIM)
    variances = (1 - shares[kept]) / counts[kept] + (1 - reference_shares[kept]) / reference[kept]
    # Ties can leave no gene between the cuts, and then nothing speaks for a correction.
    return float(np.average(ratios[kept], weights=1 / variances)) if kept.any() else 0.0


def _is_central(values: Floats, trim: float) -> Mask:
    """Tied values share their mean rank, so they stay or go together."""
    n, cut = len(values), math.floor(len(values) * trim)
    low, high = np.sort(values)[[cut, n - cut - 1]]
    is_kept = (values >= low) & (values <= high)
    for edge in (low, high):
        is_tied = values == edge
        rank = np.count_nonzero(values < edge) + (np.count_nonzero(is_tied) + 1) / 2
        if not cut + 1 <= rank <= n - cut:
            is_kept &= ~is_tied
    return np.asarray(is_kept)


def _log2(values: Floats) -> Floats:
    """The C library's, as in R. NumPy's last digit depends on the processor, and decides ties."""
    places, distinct = pd.factorize(values)  # Counts repeat.
    return np.fromiter(map(math.log2, distinct.tolist()), np.float64, len(distinct))[places]


def _total(counts: Floats) -> float:
    """In order and in extended precision, as in R, for the same reason."""
    return float(np.cumsum(counts, dtype=np.longdouble)[-1])
