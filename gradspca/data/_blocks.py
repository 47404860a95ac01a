"""Which samples belong together, such as those of one donor."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from gradspca._messages import term
from gradspca._types import Floats, Indices
from gradspca.data._columns import DONORS, LIBRARIES, cleaned
from gradspca.data._samples import sample_frame
from gradspca.data._study_record import StudyRecord
from gradspca.io._headings import is_a

FEWEST_DONORS = 3  # With two labels, a column "patient" or "mouse" names groups.
MANY_ROWS = 10  # For each donor and condition. So many are cells, and count as their mean.


def read_blocks(
    sheet: pd.DataFrame, given: Any, *studies: StudyRecord, tested: Collection[Any] = ()
) -> pd.DataFrame:
    """One column that numbers the blocks, with -1 for unknown, or none for independent samples.

    They are those `given`, or else recorded in a study, or else a column that is headed as donors.
    What is `tested` is no block.
    """
    if given is not None:
        frame = sample_frame(sheet, given, "blocks", complete=False, as_labels=True)
        is_trait = [isinstance(name, str) and name in tested for name in frame]
        return _outermost(frame if all(is_trait) else frame.loc[:, ~np.array(is_trait)])
    for study in studies:
        if study.blocks.shape[1] and study.blocks.columns[0] not in tested:
            return study.blocks.astype(int)
    found = [name for name in donor_columns(sheet) if name not in tested]
    if not found:
        return pd.DataFrame(index=sheet.index)
    codes = pd.factorize(cleaned(sheet[found[0]], "the sample table", False))[0]
    # Nobody asked for these, so a sample without a label is not lost.
    codes[codes < 0] = codes.max() + 1 + np.arange(np.count_nonzero(codes < 0))
    return pd.DataFrame({str(found[0]): codes}, sheet.index)


def donor_columns(sheet: pd.DataFrame) -> list[Any]:
    """Those that are headed as donors, and then as libraries, and in which labels repeat."""
    return [
        name
        for headings in (DONORS, LIBRARIES)
        for name, column in sheet.items()
        if is_a(headings, str(name)) and FEWEST_DONORS <= column.nunique() < column.count()
    ]


def block_numbers(blocks: pd.DataFrame, complete: bool = True) -> Indices:
    """For each sample, the number of its block, which may be itself."""
    if not blocks.shape[1]:
        return np.arange(len(blocks))
    numbers = blocks.to_numpy(np.intp)[:, 0]
    if complete and (numbers < 0).any():
        raise ValueError(
            f"{term('blocks')} is missing for {np.count_nonzero(numbers < 0):,} of the samples. "
            "Fill them in, or leave those samples out."
        )
    return numbers


def group_means(values: Floats, labels: Any) -> Floats:
    """For each row, the means of all rows with its label."""
    return pd.DataFrame(values).groupby(labels).transform("mean").to_numpy()


def is_nested(inner: Any, outer: Any) -> bool:
    """Whether samples with one `inner` label always share their `outer` one."""
    pairs = pd.DataFrame({"inner": pd.factorize(inner)[0], "outer": pd.factorize(outer)[0]})
    return bool(pairs[(pairs >= 0).all(axis=1)].drop_duplicates()["inner"].is_unique)


def _outermost(frame: pd.DataFrame) -> pd.DataFrame:
    """Of donors and their libraries, the donors. Combining the two would undo the pairing."""
    if not frame.shape[1]:
        return frame
    columns = [column for _, column in frame.items()]
    outer = min(columns, key=lambda column: column.nunique())
    donors = [column for column in columns if is_a(DONORS, str(column.name))]
    if len(donors) == 1:
        outer = donors[0]
    elif not all(is_nested(column, outer) for column in columns):
        raise ValueError(
            f"{term('blocks')} has the columns {list(frame)}, which cut across each other. Pass "
            f"only the donors as {term('blocks')}, and the rest as {term('covariates')}. If it "
            "takes both to name a donor, join them into one label."
        )
    name = outer.name if isinstance(outer.name, str) else "blocks"
    return pd.DataFrame({name: pd.factorize(outer)[0]}, frame.index)
