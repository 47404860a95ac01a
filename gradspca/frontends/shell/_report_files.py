"""The report of gradspca modules, and the tests that go into it."""

from functools import partial
from pathlib import Path
from typing import Any
from warnings import WarningMessage

import pandas as pd
from anndata import AnnData

import gradspca
from gradspca.frontends._screenless import draw_off_screen
from gradspca.frontends.shell._input import columns_named
from gradspca.frontends.shell._output import Writer, without_paths
from gradspca.io._tsv import write_table
from gradspca.results._modules import Modules


def read_report_inputs(given: dict[str, Any]) -> Any:
    """Any gene sets, read before the search so that a wrong flag is refused at once."""
    if "reference" in given and "traits" not in given:
        raise ValueError("--reference needs --traits.")
    return gradspca.read_gene_sets(given["gene_sets"]) if "gene_sets" in given else None


def report_writers(
    result: Modules,
    data: AnnData,
    gene_sets: Any,
    given: dict[str, Any],
    caught: list[WarningMessage],
) -> dict[str, Writer]:
    """The report comes last, so that it has the other files' warnings."""
    tables, rename = dict[str, Any](), _gene_names(data, given.get("rename"))
    if "traits" in given:
        tables["traits"] = gradspca.model_traits(
            result.scores,
            given["traits"],
            data=data,
            reference=given.get("reference"),
            blocks=[] if "no_blocks" in given else given.get("blocks"),
        )
    if gene_sets is not None:
        tables["pathways"] = gradspca.enrich(result, gene_sets, rename=rename)

    def write_report(path: Path) -> None:
        draw_off_screen()
        is_named = "identifiers" in given
        gradspca.report(
            result,
            path,
            data=data,
            groups=next(iter(columns_named(given.get("traits", []))), None),
            rename=rename,
            title="Gene modules" + f" of {given['input'].absolute().name}" * is_named,
            warnings=[without_paths(str(item.message), given) for item in caught],
            identifiers=is_named,
            **tables,
        )

    # Most of a module's pathways share no gene with it.
    shown = {name: x[x["overlap"] > 0] if "overlap" in x else x for name, x in tables.items()}
    writers = {f"module_{name}.tsv": partial(write_table, x, None) for name, x in shown.items()}
    return {**writers, "report.html": write_report}


def _gene_names(data: AnnData, column: str | None) -> pd.Series | None:
    if column is not None and column not in data.var:
        raise ValueError(
            f"--rename names {column!r}, but the genes have the columns {list(data.var)}. Name one "
            "of those, or leave it out."
        )
    return None if column is None else pd.Series(data.var[column])
