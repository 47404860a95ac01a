"""The rows that read counters add to a table, and that are not genes."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

# HTSeq has put two underscores in front since version 0.5.4, and R's make.names
# puts an X before those.
_HTSEQ = r"(?:X?__)?(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
_STAR = r"N_(?:unmapped|multimapping|noFeature|ambiguous)"
_FEATURECOUNTS = r"Assigned|Unassigned_\w+"
_COUNTER = re.compile(f"{_HTSEQ}|{_STAR}|{_FEATURECOUNTS}", re.IGNORECASE)


def is_counter(names: pd.Index) -> NDArray[np.bool_]:
    """Which ``names`` are tallies of reads by HTSeq, STAR or featureCounts, not genes."""
    found = [isinstance(x, str) and bool(_COUNTER.fullmatch(x.strip())) for x in names.tolist()]
    return np.array(found, dtype=bool)
