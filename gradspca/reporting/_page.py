"""Filling in the page. The template escapes every value, so that users' names stay text."""

from base64 import b64encode
from collections.abc import Iterator
from io import StringIO
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from gradspca._messages import counted
from gradspca.io._write import write_table
from gradspca.reporting import _figures, _tables
from gradspca.reporting._contents import Contents
from gradspca.reporting._identifiers import without_identifiers
from gradspca.reporting._methods import methods_of
from gradspca.results._summaries import note_on_copies
from gradspca.statistics._significance import LEVEL

_MOST_SCORES = 500_000  # To download; about 5 MB.


def page_of(contents: Contents, title: str, warnings: list[str]) -> str:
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
        overview=_tables.overview(contents),
        overview_figure=_figures.overview_figure(contents),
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
    return f"{counted(len(contents.names), 'module')} with {genes}{samples}."


def _warnings(contents: Contents) -> Iterator[str]:
    """Those that the results kept, in the order of the work."""
    yield from str(contents.preparation.get("cautions", "")).splitlines()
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
            "size": counted(len(members), "gene"),
            "hubs": _tables.hubs(members["name"]),
            "few_samples": result is not None and result.table["few_samples"][name],
            "genes": _tables.gene_table(members),
            "scores": None if scores is None else _figures.score_plot(scores[name], groups),
            "traits": None if traits is None else _tables.trait_table(traits, False),
            "pathways": None if pathways is None else _tables.pathway_table(pathways),
        }


def _downloads(contents: Contents) -> Iterator[tuple[str, str]]:
    tables: dict[str, pd.DataFrame | None] = {"genes": contents.members, "traits": contents.traits}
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
