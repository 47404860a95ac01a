"""Scores: weighted sums of standardised genes, whichever correlation found the weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gradspca._options import Options
from gradspca._types import Floats, Indices
from gradspca.data._checks import require_finite
from gradspca.data._reader import Reader
from gradspca.data._study_record import StudyRecord, read_record
from gradspca.data._table import STUDY, Table

_LEAST_SHARE = 0.1  # Of a score. A sample with less of it has none.


@dataclass(frozen=True)
class Scoring:
    """How the values of a sample become standardised ones. A result has these fields too.

    Attributes:
        effects: Genes by the columns of a design, to be taken out first.
    """

    center: Floats | None
    scale: Floats | None
    missing: str = Options.missing
    effects: Floats | None = None

    @classmethod
    def of(cls, result: Any) -> "Scoring":
        """That of a `Fit` or of `Modules`."""
        scoring = cls(result.center, result.scale, result.missing, getattr(result, "effects", None))
        if result.knots is None:
            return scoring
        return _without_map(scoring, result.correlation, result.knots)

    def sums(
        self,
        table: Table,
        columns: Indices,
        genes: Indices,
        weights: Floats,
        parts: Floats,
        design: Floats | None = None,
        rescale: Callable[[Floats], Floats] | None = None,
    ) -> Floats:
        """The standardised `genes`, which stand in these columns, times their weights.

        A missing value leaves out its gene's one of the `parts` of a sum, which is then scaled up.
        """
        if not len(columns):
            return np.zeros((len(table.samples), weights.shape[1]))
        # Scaling the weights saves a pass over the samples.
        weights = weights / (1 if self.scale is None else self.scale[genes, None])
        center = np.zeros(len(genes)) if self.center is None else self.center[genes]
        effects = np.zeros((0, len(genes))) if self.effects is None else self.effects[genes].T
        design = np.zeros((len(table.samples), len(effects))) if design is None else design
        reader, allows_missing = Reader(table.values, columns), self.missing == "impute"
        if rescale is None and not allows_missing:
            scores = reader.scores(center, weights)
            if not np.isfinite(scores).all():
                require_finite(table, columns)
            scores -= design @ (effects @ weights)
            return scores
        require_finite(table, columns, allows_missing=allows_missing)
        parts = parts / np.maximum(parts.sum(axis=0), np.finfo(float).tiny)
        pieces = [weights[:0]]
        for span, batch in reader.batches():
            block = batch.block() if rescale is None else rescale(batch.block())
            block -= center + design[span] @ effects
            absent = np.isnan(block)
            shares = 1 - absent @ parts
            shares[shares < _LEAST_SHARE] = np.nan
            pieces.append(np.where(absent, 0, block) @ weights / shares)
        return np.concatenate(pieces)


def with_study(scores: pd.DataFrame, study: StudyRecord | str) -> pd.DataFrame:
    """The same table, with what a test of traits must know of its samples, if anything."""
    record = read_record(study) if isinstance(study, str) else study
    if record.removed or record.of_cells or record.blocks.shape[1] or record.cohorts.shape[1]:
        scores.attrs[STUDY] = study if isinstance(study, str) else study.to_text()
    return scores


def _without_map(scoring: Scoring, correlation: str, knots: Floats) -> Scoring:
    """For a saved result whose fields belong to ranks or biweights, which its `knots` give.

    Each gene's map is replaced by a straight line. docs/formats.md describes the knots.
    """
    assert scoring.center is not None
    assert scoring.scale is not None
    center, slopes = scoring.center.copy(), np.ones(len(scoring.center))
    genes, starts = np.unique(knots[:, 0].astype(int), return_index=True)
    if correlation == "bicor":
        center[genes] += knots[starts, 1]
    else:
        for gene, own in zip(genes, np.split(knots, starts[1:]), strict=True):
            # A rank lies in the middle of its ties, so the ranks tell each value's share.
            signs = (-1.0) ** np.arange(len(own))
            shares = np.diff(2 * signs * np.cumsum(signs * own[:, 2]), prepend=0).clip(0)
            center[gene] = np.average(own[:, 1], weights=shares)
            values, ranks = np.cov(own[:, 1:].T, aweights=shares, ddof=0).diagonal()
            slopes[gene] = np.sqrt(values / ranks)
    effects = None if scoring.effects is None else scoring.effects * slopes[:, None]
    return Scoring(center, scoring.scale * slopes, scoring.missing, effects)
