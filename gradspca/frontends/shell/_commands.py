"""The two commands: from their flags to the files that they write."""

from functools import partial
from pathlib import Path
from typing import Any
from warnings import WarningMessage

import gradspca
from gradspca._messages import listed, warn
from gradspca.annotation._annotate import annotated_if_possible
from gradspca.data._cohorts import described
from gradspca.frontends.shell._input import columns_named, describe_covariates, read_input
from gradspca.frontends.shell._output import Outcome, Writer, without_paths
from gradspca.frontends.shell._parser import DISCOVERING, FITTING, options_of
from gradspca.io._write import write_table
from gradspca.modules._module_set import as_module_set
from gradspca.results._modules import Modules
from gradspca.results._names import BUILTIN
from gradspca.results._record import single_values

_KME_DECIMALS = 6  # The correlations come from float32, and this is by far the largest table.


def run_fit(given: dict[str, Any]) -> Outcome:
    """Fit sparse components."""
    data, layer, preparation, report = read_input(given, regress=True)
    result = gradspca.fit(data, **options_of(given | {"layer": layer}, FITTING))
    assert result.scores is not None
    writers: dict[str, Writer] = {
        "loadings.tsv": partial(write_table, result.loadings, "gene"),
        "scores.tsv": partial(write_table, result.scores, "sample"),
        "fit.zip": result.save,
        "loadings.png": lambda path: gradspca.plot_loadings(result).savefig(path, dpi=150),
    }
    facts = {
        "n_samples": len(result.scores),
        "n_genes": len(result.loadings),
        "n_selected": len(result.selected),
        "n_components": result.n_components,
        **preparation,
        **single_values(result),
        "explained_variance_ratio": result.explained_variance_ratio.tolist(),
        "top_genes": {name: list(map(str, top.index)) for name, top in result.top_genes().items()},
    }
    return Outcome(writers, facts, [*report, result.summary()], data)


def run_modules(given: dict[str, Any], caught: list[WarningMessage]) -> Outcome:
    """Find every module. The report shows the warnings that are `caught` until it is written."""
    gene_sets, label_sets = _read_report_inputs(given), _read_label_sets(given)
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
    naming = (given.get("rename"), "no_annotate" not in given, label_sets)
    result = annotated_if_possible(as_module_set(result), described(data), *naming).result or result
    writers: dict[str, Writer] = {
        "modules.tsv": partial(write_table, result.table, "module"),
        "members.tsv": partial(write_table, result.members, "gene"),
        "module_scores.tsv": partial(write_table, result.scores, "sample"),
        "kme.tsv": partial(write_table, result.kme.round(_KME_DECIMALS), "gene"),
        "modules.gmt": partial(_write_gmt, result),
        "modules.zip": result.save,
        "modules.png": lambda path: gradspca.plot_modules(result).savefig(path, dpi=150),
        **_cohort_writers(result),
        **_report_writers(result, data, gene_sets, blocks, given, caught),
    }
    facts = {
        "n_samples": len(result.scores),
        "n_genes": len(result.weights),
        "n_searched": int(result.fitted.sum()),
        "n_modules": result.n_modules,
        "covariates": result.covariates,
        **preparation,
        **single_values(result),
        # JSON has no NaN, which is the q of a module without a label.
        "modules": result.table.astype(object).where(result.table.notna(), None).to_dict("index"),
    }
    lines = [*report, *describe_covariates(result.terms), result.summary()]
    return Outcome(writers, facts, lines, data)


def _cohort_writers(result: Modules) -> dict[str, Writer]:
    if result.cohort_table is None or not result:
        return {}
    return {
        "module_cohorts.tsv": partial(write_table, result.cohort_table, None),
        "module_cohorts.png": lambda path: gradspca.plot_cohorts(result).savefig(path, dpi=150),
    }


def _write_gmt(result: Modules, path: Path) -> None:
    try:
        result.to_gmt(path)
    except ValueError as error:
        # The other files can hold any name, so they are still worth having.
        warn(f"{path.name} is left out. {error}")


def _read_report_inputs(given: dict[str, Any]) -> Any:
    """Any gene sets, read before the search so that a wrong flag is refused at once."""
    if "reference" in given and "traits" not in given:
        raise ValueError("--reference needs --traits.")
    return gradspca.read_gene_sets(given["gene_sets"]) if "gene_sets" in given else None


def _read_label_sets(given: dict[str, Any]) -> list[Any] | None:
    if "label_sets" not in given:
        return None
    if "no_annotate" in given:
        raise ValueError("--label-sets and --no-annotate contradict each other. Give one.")
    return [
        BUILTIN if str(x) == BUILTIN else gradspca.read_gene_sets(x) for x in given["label_sets"]
    ]


def _report_writers(
    result: Modules,
    data: Any,
    gene_sets: Any,
    blocks: Any,
    given: dict[str, Any],
    caught: list[WarningMessage],
) -> dict[str, Writer]:
    """The report comes last, so that it has the other files' warnings."""
    tables = dict[str, Any]()
    if "traits" in given:
        tables["traits"] = gradspca.model_traits(
            result.scores,
            given["traits"],
            data=data,
            reference=given.get("reference"),
            blocks=blocks,
        )
    if gene_sets is not None:
        tables["pathways"] = gradspca.enrich(result, gene_sets)

    def write_report(path: Path) -> None:
        is_named = "identifiers" in given
        gradspca.report(
            result,
            path,
            data=data,
            groups=next(iter(columns_named(given.get("traits", []))), None),
            annotate=False,
            title="Gene modules"
            + f" of {listed([x.absolute().name for x in given['input']])}" * is_named,
            warnings=[without_paths(str(item.message), given) for item in caught],
            identifiers=is_named,
            **tables,
        )

    # Most of a module's pathways share no gene with it.
    shown = {name: x[x["overlap"] > 0] if "overlap" in x else x for name, x in tables.items()}
    writers = {f"module_{name}.tsv": partial(write_table, x, None) for name, x in shown.items()}
    return {**writers, "report.html": write_report}
