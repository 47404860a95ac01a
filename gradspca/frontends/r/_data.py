"""Prepared counts for R."""

from typing import Any

from gradspca.analysis._counts import describe_preparation, prepared_values
from gradspca.data._table import as_table


def prepare_counts(
    counts: Any,
    design: Any,
    covariates: list[str],
    min_cpm: float,
    min_share: float,
    prior_count: float,
) -> dict[str, Any]:
    """Log-CPM of the kept genes, and the report."""
    values, kept = prepared_values(as_table(counts.T), design, min_cpm, min_share, prior_count)
    report = describe_preparation(kept, min_cpm, min_share, covariates)
    return {"values": values.T, "kept": kept, "report": report}
