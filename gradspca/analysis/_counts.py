"""From raw counts to values that are fit for a correlation."""

import sys
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gradspca._arguments import check_flag, check_non_negative, check_number, check_positive
from gradspca._messages import counted, warn
from gradspca.analysis._log_cpm import is_expressed, library_sizes, log_cpm, regress_out
from gradspca.data._samples import sample_frame
from gradspca.data._table import Table, as_table, from_r, is_anndata
from gradspca.linalg._arrays import Floats

_LEAST_PLAUSIBLE_PEAK = 30  # Log-transformed values stay below this, and estimated counts do not.


def prepare_counts(
    counts: Any,
    *,
    covariates: Any = None,
    min_cpm: float = 1.0,
    min_share: float = 0.5,
    prior_count: float = 2.0,
    layer: str | None = None,
    verbose: bool = True,
) -> Any:
    """Keep the expressed genes, take log2 counts per million, and regress out covariates.

    Library sizes are totals over all genes, and the logarithm is that of `edgeR::cpm`.

    Args:
        counts: Samples by genes: an array, DataFrame, sparse matrix or AnnData. Or an rpy2
            experiment, which gives a SummarizedExperiment.
        covariates: What to regress out: names of columns in an AnnData's `obs`, or a table or
            vector with a row for each sample. Numbers enter linearly; text and categories enter
            as groups. Each gene keeps its mean.
        min_cpm: A gene is kept if its counts per million exceed this...
        min_share: ...in at least this share of the samples. 0 keeps every gene.
        prior_count: What is added to a count, on average, before the logarithm.
        layer: The AnnData layer that holds the counts, instead of `X`.
        verbose: Whether to say on standard error what was kept.

    Returns:
        A new, dense container of the kind that was given. An AnnData has the kept genes' counts
        in `layers["counts"]`. The report, with the dropped genes, is under "prepare_counts" in its
        `uns` or in a DataFrame's `attrs`. For an array, `expressed_genes` tells which were kept.
    """
    given, counts = counts, from_r(counts)
    if counts is not given and layer is None and "counts" in counts.layers:
        layer = "counts"
    verbose, table = check_flag("verbose", verbose), as_table(counts, layer)
    frame = sample_frame(
        counts, table.samples, [] if covariates is None else covariates, "covariates"
    )
    design = pd.get_dummies(frame.apply(_as_regressor)).to_numpy(float) if frame.size else None
    values, kept = prepared_values(table, design, min_cpm, min_share, prior_count)
    names = [str(name) for name in frame]
    report = {
        "dropped": table.genes[~kept].tolist(),
        "covariates": names,
        "min_cpm": min_cpm,
        "min_share": min_share,
        "prior_count": prior_count,
    }
    if verbose:
        print(describe_preparation(kept, min_cpm, min_share, names), file=sys.stderr)
    if is_anndata(counts):
        result = counts[:, kept].copy()
        if layer in (None, result.uns.get("X_name")) and "counts" not in result.layers:
            result.layers["counts"] = result.X
        if "X_name" in result.uns:
            result.uns["X_name"] = "logcounts"
        result.X = None  # Assigned over integer or sparse values, the new ones could be cast.
        result.X, result.uns["prepare_counts"] = np.ascontiguousarray(values), report
        return result if counts is given else _back_in_r(result)
    if isinstance(counts, pd.DataFrame):
        result = pd.DataFrame(values, table.samples, table.genes[kept])
        result.attrs["prepare_counts"] = report
        return result
    return values


def expressed_genes(
    counts: Any, *, min_cpm: float = 1.0, min_share: float = 0.5, layer: str | None = None
) -> NDArray[np.bool_]:
    """For each gene, whether `prepare_counts` keeps it."""
    table = as_table(counts, layer)
    return is_expressed(table, library_sizes(table), *_check_filter(min_cpm, min_share))


def prepared_values(
    table: Table, design: Floats | None, min_cpm: float, min_share: float, prior_count: float
) -> tuple[Floats, NDArray[np.bool_]]:
    """The prepared matrix, and which genes it holds."""
    min_cpm, min_share = _check_filter(min_cpm, min_share)
    prior_count = check_positive("prior_count", prior_count)
    sizes = library_sizes(table)
    kept = is_expressed(table, sizes, min_cpm, min_share)
    if not kept.any():
        raise ValueError(
            f"No gene has a CPM above min_cpm = {min_cpm:g} in min_share = {min_share:g} of the "
            f"{counted(len(sizes), 'sample')}. Lower them, as single cells need."
        )
    if table.values.max() < _LEAST_PLAUSIBLE_PEAK and np.any(np.abs(sizes - sizes.round()) > 1e-6):
        warn("The values are small and not whole, like logarithms. Prepare raw counts only.")
    values = log_cpm(table, np.flatnonzero(kept), sizes, prior_count)
    if design is not None:
        regress_out(values, design)
    return values, kept


def describe_preparation(
    kept: NDArray[np.bool_], min_cpm: float, min_share: float, covariates: list[str]
) -> str:
    """What was kept and what was taken out, in a line."""
    removed = f" Regressed out: {', '.join(covariates)}." if covariates else ""
    return (
        f"Kept {kept.sum():,} of {counted(len(kept), 'gene')}, with a CPM above {min_cpm:g} in at "
        f"least {100 * min_share:g}% of the samples; dropped {(~kept).sum():,}.{removed}"
    )


def _back_in_r(adata: Any) -> Any:
    from gradspca.io._to_r import to_experiment

    return to_experiment(adata)[0]


def _check_filter(min_cpm: object, min_share: object) -> tuple[float, float]:
    return (
        check_non_negative("min_cpm", min_cpm),
        check_number("min_share", min_share, "a number from 0 to 1", lambda x: 0 <= x <= 1),
    )


def _as_regressor(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "mM":
        return pd.Series((column - column.min()).dt.total_seconds())
    return column
