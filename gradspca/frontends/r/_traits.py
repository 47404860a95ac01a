"""Tests of traits, on R's scores."""

from typing import Any

import pandas as pd

import gradspca
from gradspca.data._study_record import StudyRecord
from gradspca.data._table import STUDY
from gradspca.frontends.r._cohorts import table_for_r
from gradspca.frontends.r._input import arguments_from_r, table_from_r


def on_traits(
    name: str, scores: Any, removed: Any, data: Any, by_sample: dict[str, Any], **options: Any
) -> dict[str, Any]:
    """The public function of that name. A result without a record names what was `removed`."""
    table = table_from_r(scores)
    values = pd.DataFrame(table.values, table.samples, table.genes)
    values.attrs[STUDY] = table.record or StudyRecord(removed=removed or []).to_text()
    given = arguments_from_r(by_sample, table.samples)
    return table_for_r(getattr(gradspca, name)(values, data=table_from_r(data), **given, **options))
