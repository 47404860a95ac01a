"""gradspca modules."""

from functools import partial
from pathlib import Path
from typing import Any
from warnings import WarningMessage

import gradspca
from gradspca._messages import warn
from gradspca.frontends.shell._input import describe_covariates, read_input
from gradspca.frontends.shell._output import Outcome, Writer, write_figure
from gradspca.frontends.shell._parser import DISCOVERING, options_of
from gradspca.frontends.shell._report_files import read_report_inputs, report_writers
from gradspca.io._tsv import write_table
from gradspca.results._modules import Modules
from gradspca.results._record import single_values

_KME_DECIMALS = 6  # The correlations come from float32, and this is by far the largest table.


def run_modules(given: dict[str, Any], caught: list[WarningMessage]) -> Outcome:
    """Find every module. The report shows the warnings that are `caught` until it is written."""
    gene_sets = read_report_inputs(given)
    # The search removes the covariates itself, so that its null and `transform` know of them.
    # But it cannot protect a design.
    regress = "protect" in given
    data, layer, preparation, report = read_input(given, regress)
    covariates = None if regress else given.get("covariates")
    options = options_of(given | {"layer": layer}, DISCOVERING)
    blocks = [] if "no_blocks" in given else given.get("blocks")
    result = gradspca.discover_modules(data, covariates=covariates, blocks=blocks, **options)
    if "merge" in given:
        result = result.merged()
    writers: dict[str, Writer] = {
        "modules.tsv": partial(write_table, result.table, "module"),
        "members.tsv": partial(write_table, result.members, "gene"),
        "module_scores.tsv": partial(write_table, result.scores, "sample"),
        "kme.tsv": partial(write_table, result.kme.round(_KME_DECIMALS), "gene"),
        "modules.gmt": partial(_write_gmt, result),
        "modules.zip": result.save,
        "modules.png": partial(write_figure, lambda: gradspca.plot_modules(result)),
        **report_writers(result, data, gene_sets, given, caught),
    }
    facts = {
        "n_samples": len(result.scores),
        "n_genes": len(result.weights),
        "n_searched": int(result.fitted.sum()),
        "n_modules": result.n_modules,
        "covariates": result.covariates,
        **preparation,
        **single_values(result),
        "modules": result.table.to_dict("index"),
    }
    lines = [*report, *describe_covariates(result.terms), result.summary()]
    return Outcome(writers, facts, lines, data)


def _write_gmt(result: Modules, path: Path) -> None:
    try:
        result.to_gmt(path)
    except ValueError as error:
        # The other files can hold any name, so they are still worth having.
        warn(f"{path.name} is left out. {error}")
