"""One file about a study's modules, for a reader who does not code.

The template escapes every value, so that users' names stay text.
"""

import os
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from gradspca._arguments import check_flag, check_save_path
from gradspca._messages import collect_warnings, counted
from gradspca.data._table import open_table
from gradspca.io._write import replacing, write_table
from gradspca.reporting import _figures, _tables
from gradspca.reporting._contents import Contents, collect_contents
from gradspca.reporting._identifiers import without_identifiers
from gradspca.reporting._methods import methods_of
from gradspca.results._names import with_labels
from gradspca.results._summaries import note_on_copies
from gradspca.statistics._significance import LEVEL

_MOST_SCORES = 500_000  # To download; about 5 MB.


def report(
    modules: Any,
    path: str | os.PathLike[str],
    *,
    data: Any = None,
    groups: Any = None,
    traits: Any = None,
    reference: Any = None,
    blocks: Any = None,
    pathways: Any = None,
    preservation: Any = None,
    comparison: Any = None,
    stability: Any = None,
    rename: Any = None,
    annotate: bool = True,
    layer: str | None = None,
    title: str = "Gene modules",
    warnings: Iterable[str] = (),
    identifiers: bool = False,
) -> Path:
    """Write the modules and the results of any tests to one HTML file, for reading and sharing.

    The file opens in any browser without an internet connection. It has an overview of the modules
    with their labels, each module's genes and scores, a search box for genes and labels, the test
    results, all warnings, and a methods paragraph. It does not name any sample, donor or file
    unless you set `identifiers`.

    Args:
        modules: The result of `discover_modules`, or any other modules that `module_scores` takes.
        path: The file to write, such as "report.html".
        data: The data in which the modules were found. `groups` and `traits` may name columns of
            its sample table. Modules that have no scores of their own, such as gene lists, are
            scored in it.
        groups: The groups by which to plot the scores. Give one label per sample, or the name of a
            column in `obs`. If the report tests the `traits` itself, the default is the first
            categorical one.
        traits: The result of `model_traits` or `associate_traits`. You can also give traits in any
            form that `model_traits` accepts, and the report then tests them itself.
        reference: The level with which the others are compared, such as "control". Give it only if
            the report tests the traits itself.
        blocks: The donor of each sample, as in `model_traits`. Give it only if the report tests the
            traits itself.
        pathways: The result of `enrich`, or gene sets to test, in any form that `enrich` accepts.
        preservation: The result of `preservation`, or a dictionary of such results by cohort.
        comparison: The result of `compare_modules`, or a dictionary of such results by name.
        stability: The result of `module_stability`.
        rename: Your own gene symbols, as a Series or dictionary from gene ids to symbols, or the
            name of a column in `var`. By default a column with a name such as "symbol" is used, or
            else the built-in symbols of `annotate`.
        annotate: Whether to label the modules and add gene symbols, if you have not already done so
            with `annotate`.
        layer: The AnnData layer from which to compute the scores. It is needed only for a table of
            modules that no longer records its layer.
        title: The title of the report.
        warnings: Any further warnings to show, in addition to those stored with the results.
        identifiers: Whether to name samples and donors in the plots and warnings, and to offer the
            samples' scores as a download.

    Returns:
        The path of the file.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells)
        >>> gradspca.report(modules, "report.html", data=cells, traits="medium").name
        'report.html'
    """
    given: dict[str, Any] = dict(locals()) | {
        "data": data if isinstance(data, Mapping | None) else open_table(data)
    }
    target = check_save_path(path)
    check_flag("identifiers", identifiers)
    check_flag("annotate", annotate)
    # Nothing is written unless all that is given can be shown.
    with collect_warnings() as collected:
        contents = collect_contents(**given)
    further = [warnings] if isinstance(warnings, str) else list(map(str, warnings))
    # A name read from a broken file may hold what UTF-8 cannot.
    page = _page_of(contents, str(title), collected + further).encode(errors="backslashreplace")
    with replacing(target) as file:
        file.write(page)
    return target


def _page_of(contents: Contents, title: str, warnings: list[str]) -> str:
    """The whole file."""
    environment = Environment(
        loader=PackageLoader("gradspca.reporting", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["embedded"] = _embedded
    traits, (methods, references) = contents.traits, methods_of(contents)
    return environment.get_template("page.html").render(
        title=title,
        level=LEVEL,
        summary=_summary(contents),
        warnings=_shown(_each_once([*_warnings(contents), *warnings]), contents),
        identifiers=contents.identifiers,
        is_labelled=bool(contents.labels),
        overview=_tables.overview(contents),
        overview_figure=_figures.overview_figure(contents),
        tree_figure=_figures.tree_figure(contents),
        cohorts=_tables.cohort_table(contents),
        cohort_figure=_figures.cohort_figure(contents),
        forest_figure=_figures.forest_figure(contents),
        modules=list(_modules(contents)),
        anchors={name: f"module-{number}" for number, name in enumerate(contents.names, 1)},
        traits=None if traits is None else _tables.trait_table(traits[traits["q"] <= LEVEL], True),
        trait_figure=_figures.trait_figure(contents),
        preservation={x: _tables.preservation_table(y) for x, y in contents.preservation.items()},
        comparison={x: _tables.comparison_table(y) for x, y in contents.comparison.items()},
        downloads=dict(_downloads(contents)),
        methods=methods,
        references=references,
    )


def _embedded(text: str, kind: str) -> str:
    return f"data:{kind};base64,{b64encode(text.encode(errors='backslashreplace')).decode()}"


def _summary(contents: Contents) -> str:
    if not contents.names and contents.result is not None:
        return " ".join(contents.result.summary().split())
    genes = counted(contents.members["gene"].nunique(), "gene")
    samples = "" if contents.scores is None else f", in {len(contents.scores):,} samples"
    if contents.result is not None and contents.result.cohorts:
        samples += f" of {len(contents.result.cohorts):,} cohorts"
    count = sum(map(bool, contents.labels.values()))
    labelled = (
        f" {counted(count, 'module')} {'has' if count == 1 else 'have'} a label." if count else ""
    )
    return f"{counted(len(contents.names), 'module')} with {genes}{samples}.{labelled}"


def _warnings(contents: Contents) -> Iterator[str]:
    """Those that the results kept, in the order of the work."""
    for preparation in contents.preparation.get("each", [contents.preparation]):
        yield from str(preparation.get("cautions", "")).splitlines()
    yield from contents.origin.warnings
    if contents.result is not None and contents.result.copies:
        yield note_on_copies(contents.result.copies)
    for name, tables in (
        ("Stability", {"": contents.stability}),
        ("Preservation", contents.preservation),
        ("Group comparison", contents.comparison),
        ("Traits", {"": contents.traits}),
    ):
        for label, table in tables.items():
            texts = [] if table is None else table.attrs.get("warnings", [])
            yield from (f"{name}{f' ({label})' if label else ''}: {text}" for text in texts)


def _each_once(texts: list[str]) -> list[str]:
    """A warning may come both from its result, with a heading, and from the caller."""
    kept: list[str] = []
    for text in texts:
        if not any(earlier.endswith(text) for earlier in kept):
            kept.append(text)
    return kept


def _shown(warnings: list[str], contents: Contents) -> list[str]:
    """As they are, or with only the names of genes and of the sample table's columns."""
    if contents.identifiers:
        return warnings
    origin, traits = contents.origin, contents.traits
    genes = origin.background or [] if origin.genes is None else origin.genes
    harmless = {*map(str, genes), *contents.members["gene"], *origin.covariates}
    harmless |= set() if traits is None else set(map(str, traits["trait"]))
    harmless |= set([] if contents.result is None else contents.result.cohorts)
    samples = origin.marker.index if contents.scores is None else contents.scores.index
    return [without_identifiers(text, samples, harmless) for text in warnings]


def _modules(contents: Contents) -> Iterator[dict[str, Any]]:
    scores, result = contents.scores, contents.result
    groups = {} if scores is None else _figures.score_groups(scores.index, contents.groups)
    for name in contents.names:
        members, traits, pathways = (
            None if table is None else table[table["module"] == name]
            for table in (contents.members, contents.traits, contents.pathways)
        )
        assert members is not None
        yield {
            "name": name,
            "label": contents.labels.get(name, ""),
            "evidence": _tables.label_evidence(contents, name, len(members)),
            "size": counted(len(members), "gene"),
            "hubs": _tables.hubs(members["name"]),
            "few_samples": result is not None and result.table["few_samples"][name],
            "genes": _tables.gene_table(members),
            "scores": None if scores is None else _figures.score_plot(scores[name], groups),
            "traits": None if traits is None else _tables.trait_table(traits, False),
            "pathways": None if pathways is None else _tables.pathway_table(pathways),
        }


def _downloads(contents: Contents) -> Iterator[tuple[str, str]]:
    tables: dict[str, pd.DataFrame | None] = {"genes": contents.members, "traits": contents.effects}
    if contents.labels:
        tables["labels"] = with_labels(contents.evidence.reset_index(), contents.labels)
    tables["cohorts"] = None if contents.result is None else contents.result.cohort_table
    if (
        contents.identifiers
        and contents.scores is not None
        and contents.scores.size <= _MOST_SCORES
    ):
        tables["scores"] = contents.scores.round(4)
    if (pathways := contents.pathways) is not None:
        tables["pathways"] = pathways[pathways["q"] <= LEVEL]
    for name, table in tables.items():
        if table is not None:
            text, heading = StringIO(), "sample" if name == "scores" else None
            write_table(table.round({"weight": 6, "kme": 4}), heading, text)
            yield f"{name}.tsv", text.getvalue()
