"""The record of a table's study, held against what its values show.

A record outlives later steps of the user's own, such as scaling, and a plain matrix has none.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from gradspca._types import Floats
from gradspca.data._scale import (
    Scale,
    are_cells,
    depths_shown,
    even_total,
    preview,
    scale_shown,
)
from gradspca.data._study_record import StudyRecord, read_record
from gradspca.data._table import Table

RECORDED_TOTALS = ("total_counts", "n_counts", "nCount_RNA")  # From scanpy and Seurat.
DEPTH = "log depth"
# The mean of log(1 + scaled count) bends with depth, and a straight line leaves a false module.
_DEPTH_POWERS = {DEPTH: 1, f"{DEPTH}^2": 2, f"{DEPTH}^3": 3}
DEPTH_TERMS = list(_DEPTH_POWERS)
_SAME_TARGET = 0.01


def study_of(table: Table, with_depths: bool = True) -> StudyRecord:
    """Lined up with the table's samples. `with_depths` may take a pass over the values."""
    record = read_record(table.record).of_samples(table.samples)
    record = replace(record, sheet=pd.DataFrame(index=table.samples))
    block = preview(table.values)
    if not block.size:
        return record
    if record.preparation and not record.of_cells:
        return replace(record, scale=None) if is_centred(block) else record
    shown = scale_shown(block)
    if shown is None:
        scale = record.scale if np.nanmin(block, initial=0) == 0 else None
        depths = _stated_depths(table, block) if record.depths is None else record.depths
        of_cells = record.of_cells or depths is not None
        return replace(record, scale=scale, depths=depths, of_cells=of_cells)
    counts = shown.shares(block).sum(axis=1) * depths_shown(block, shown)
    of_cells = record.of_cells or are_cells(counts, np.count_nonzero(block, axis=0))
    scale = _reconciled(shown, record, block)
    depths = record.depths
    if depths is None and with_depths:
        depths = depths_shown(table.values, scale)
    return replace(record, scale=scale, of_cells=of_cells, depths=depths)


def depth_columns(study: StudyRecord, within: Floats | None = None) -> pd.DataFrame:
    """The covariates that stand for a cell's depth, held `within` the range of other depths."""
    if not study.of_cells or study.depths is None:
        return pd.DataFrame(index=study.samples)
    depths = study.depths if within is None else study.depths.clip(within.min(), within.max())
    powers = {name: np.log(depths) ** power for name, power in _DEPTH_POWERS.items()}
    return pd.DataFrame(powers, study.samples)


def is_centred(block: Floats) -> bool:
    """Whether most genes have a mean near 0, as after scaling."""
    known = np.nan_to_num(block)
    is_near = np.abs(known.mean(axis=0)) < known.std(axis=0) / 2
    return bool(np.mean(known < 0) > 0.25 and is_near.mean() > 0.75)


def _reconciled(shown: Scale, record: StudyRecord, block: Floats) -> Scale:
    """Once genes are dropped, only the record knows the target. It must fit the values."""
    noted = record.scale
    if shown.is_exact or noted is None or noted.base != shown.base:
        return shown
    noted = replace(noted, total=even_total(noted.shares(block).sum(axis=1) * noted.target))
    if record.depths is None:
        return noted if shown.target <= noted.target * (1 + _SAME_TARGET) else shown
    # The previewed samples' depths are among the recorded ones, if the target is still the same.
    seen, known = depths_shown(block, noted), np.sort(record.depths)
    nearest = known[np.searchsorted(known, seen * (1 - 1e-4)).clip(max=len(known) - 1)]
    return noted if np.median(np.abs(nearest / seen - 1)) < 1e-4 else shown


def _stated_depths(table: Table, block: Floats) -> Floats | None:
    """Those in the sample table of cells whose values were scaled or corrected."""
    names = [name for name in RECORDED_TOTALS if name in table.sheet]
    # Where a gene has no count, its value is still its lowest.
    if not names or np.mean(block == block.min(axis=0)) < 0.5 + 1 / len(block):
        return None
    totals = pd.to_numeric(table.sheet[names[0]], errors="coerce").to_numpy(float)
    return totals if (totals > 0).all() else None
