"""The report, from results that R hands back."""

from typing import Any

import numpy as np
import pandas as pd

from gradspca.frontends._screenless import draw_off_screen
from gradspca.frontends.r._analysis import gene_sets_from_r
from gradspca.frontends.r._cohorts import cohort_from_r
from gradspca.frontends.r._input import arguments_from_r, frame_from_r, table_from_r
from gradspca.reporting._report import write_report
from gradspca.statistics._module_stability import ModuleStability

# R cannot tell a list of one from a single value.
_LISTS = ["covariates", "levels", "sizes", "traits", "warnings"]


def report_from(
    cohort: dict[str, Any],
    sheet: Any,
    by_sample: dict[str, Any],
    results: dict[str, Any],
    several: dict[str, Any],
    stability: dict[str, Any] | None,
    rename: list[list[Any]] | None,
    **given: Any,
) -> None:
    """`results` holds single tables, and `several` a table for each label.

    Modules with scores of their own need only the `sheet` of the data, which is it without genes.
    """
    draw_off_screen()
    modules, data = cohort_from_r(**cohort)
    if data is None and sheet is not None:
        data = table_from_r(sheet)
    samples = pd.Index([]) if data is None else data.samples
    samples = samples if modules.result is None else modules.result.scores.index
    given |= arguments_from_r(by_sample, samples)
    given["pathways"] = gene_sets_from_r(given["pathways"])
    given |= {name: _table(**x) for name, x in (results or {}).items()}
    for name, tables in several.items():
        given[name] = {label: _table(**x) for label, x in zip(*tables, strict=True)}
    stable = None
    if stability is not None:
        members = modules.members[["module"]].assign(frequency=stability["frequency"])
        stable = ModuleStability(
            table=_table(**stability["table"]).set_index("module"), members=members
        )
    names = None if rename is None else dict(zip(*rename, strict=True))
    write_report(modules=modules, data=data, layer=None, stability=stable, rename=names, **given)


def _table(columns: dict[str, Any], about: dict[str, Any] | None) -> pd.DataFrame:
    table = frame_from_r(columns)
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), object))
    table.attrs = {
        name: np.ravel(np.asarray(x, object)).tolist() if name in _LISTS else x
        for name, x in (about or {}).items()
    }
    return table
