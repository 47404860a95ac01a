"""What a report is about, checked and lined up by module."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from gradspca._arguments import check_result
from gradspca._messages import listed, term
from gradspca.annotation._annotate import annotated_if_possible
from gradspca.annotation._enrichment import enrich
from gradspca.data._cohorts import described, gathered
from gradspca.data._columns import is_number
from gradspca.data._samples import given_columns, sample_labels, sheet_of
from gradspca.data._study_record import read_record
from gradspca.data._table import STUDY
from gradspca.modules._module_scores import module_scores
from gradspca.modules._module_set import ModuleSet, as_module_set
from gradspca.reporting._identifiers import anonymous_cohorts, anonymous_groups, anonymous_levels
from gradspca.results._modules import Modules
from gradspca.results._names import NO_EVIDENCE, as_words, gene_names, labels_of, with_labels
from gradspca.results._origin import Origin
from gradspca.statistics._module_stability import ModuleStability
from gradspca.statistics.traits._cohort_effects import combined_rows
from gradspca.statistics.traits._model_traits import model_traits

_MAKERS = {
    "preservation": ("preservation", ["present", "absent", "correlation", "expected", "effect"]),
    "comparison": ("compare_modules", ["effect", "tighter_in"]),
    "traits": ("model_traits", ["trait", "n", "r"]),
    "pathways": ("enrich", ["term", "overlap", "term_size", "genes"]),
}


@dataclass(frozen=True, kw_only=True)
class Contents:
    """Each table has a column `module` of text.

    Attributes:
        result: The modules, if they came from `discover_modules`.
        members: A row for each gene of each module, with its `gene` id and the `name` to show.
        labels: By module, or nothing if there are none.
        evidence: By module, as much of what `annotate` says of its label as is known.
        origin: How the modules were found.
        preparation: The settings of `prepare_counts`, or nothing.
        effects: The tests of the `traits`, with those of each cohort if there are several.
        identifiers: Whether samples, donors and files may be named.
    """

    result: Modules | None
    names: list[str]
    members: pd.DataFrame
    labels: dict[str, str]
    evidence: pd.DataFrame
    origin: Origin
    identifiers: bool
    preparation: Mapping[str, Any]
    scores: pd.DataFrame | None
    groups: pd.Series | None
    traits: pd.DataFrame | None
    effects: pd.DataFrame | None
    pathways: pd.DataFrame | None
    preservation: dict[str, pd.DataFrame]
    comparison: dict[str, pd.DataFrame]
    stability: pd.DataFrame | None


def collect_contents(
    modules: Any,
    data: Any,
    layer: str | None,
    rename: Any,
    annotate: bool,
    identifiers: bool,
    **given: Any,
) -> Contents:
    """From the arguments of `report`."""
    modules = as_module_set(modules)
    scores, data = _scores(modules, data, layer), None if data is None else described(data)
    modules = annotated_if_possible(modules, data, rename, annotate)
    result, members = modules.result, modules.members
    labels = labels_of(modules)
    labels = labels if any(labels.values()) else {}
    names = list(map(str, modules.member_modules.categories))
    members = members if modules.is_weighted else members.drop(columns="weight")
    study = read_record(
        modules.origin.study or ("" if scores is None else scores.attrs.get(STUDY, ""))
    )
    traits, pathways, groups = given["traits"], given["pathways"], given["groups"]
    design = {name: given[name] for name in ("reference", "blocks")}
    if groups is not None:
        groups = sample_labels(data, _samples(scores, "groups"), groups, "groups", complete=False)
    if traits is not None and not {"module", "trait", "p"} <= set(getattr(traits, "columns", [])):
        sheet = sheet_of(data, _samples(scores, "traits"))
        traits = gathered(traits, "traits", study.of_samples(sheet.index).cohort_labels, sheet)
        columns = given_columns(sheet, traits, "traits")
        traits = model_traits(scores, traits, data=data, **design)
        grouped = [x for x in columns if x in traits.attrs["traits"] and not is_number(columns[x])]
        if groups is None and grouped:
            groups = sample_labels(None, sheet.index, columns[grouped[0]], "groups", complete=False)
    elif unused := [name for name, value in design.items() if value is not None]:
        raise ValueError(f"{term(unused[0])} needs {term('traits')} that are yet to be tested.")
    if pathways is not None and "p" not in getattr(pathways, "columns", []):
        # Gene lists do not know what else was measured, and the data does.
        background = data.genes if data and modules.origin.background is None else None
        pathways = enrich(modules, pathways, background=background)
    traits = None if traits is None else _checked(traits, "traits", names, labels)
    if not identifiers:
        blocks = [*study.blocks, *([] if traits is None else [traits.attrs.get("blocks")])]
        groups = None if groups is None else anonymous_groups(groups, [x for x in blocks if x])
        traits = None if traits is None else anonymous_levels(traits, blocks)
        result, traits = anonymous_cohorts(result, traits, study, blocks)
    stability, shown = _with_stability(given["stability"], members, names)
    notes = data.container.notes if data else {}
    return Contents(
        result=result,
        names=names,
        members=with_labels(shown, labels),
        labels=labels,
        evidence=_evidence(modules),
        origin=modules.origin,
        identifiers=identifiers,
        preparation=study.preparation or notes.get("prepare_counts", {}),
        scores=scores,
        groups=groups,
        traits=None if traits is None else combined_rows(traits),
        effects=traits,
        pathways=None if pathways is None else _checked(pathways, "pathways", names, labels),
        preservation=_several(given["preservation"], "preservation", names, labels),
        comparison=_several(given["comparison"], "comparison", names, labels),
        stability=stability,
    )


def _evidence(modules: ModuleSet) -> pd.DataFrame:
    table = modules.members if modules.result is None else modules.result.table.reset_index()
    table = table.drop_duplicates("module").astype({"module": str}).set_index("module")
    columns = table.reindex(columns=list(NO_EVIDENCE))
    words = {name: as_words(columns[name]) for name, x in NO_EVIDENCE.items() if x == ""}
    return columns.assign(**words, label_overlap=columns["label_overlap"].fillna(0).astype(int))


def _scores(modules: ModuleSet, data: Any, layer: str | None) -> pd.DataFrame | None:
    if modules.result is not None:
        return modules.result.scores
    return None if data is None else module_scores(data, modules, layer=layer).rename(columns=str)


def _samples(scores: pd.DataFrame | None, argument: str) -> pd.Index:
    if scores is None:
        raise ValueError(
            f"{argument} needs the samples' scores, which a table of modules does not hold. Pass "
            f"what they were found in as {term('data')}."
        )
    return scores.index


def _with_stability(
    stability: Any, members: pd.DataFrame, names: list[str]
) -> tuple[pd.DataFrame | None, pd.DataFrame]:
    """The stability of the modules, and the members with theirs, by falling weight."""
    genes = members.index.to_flat_index()
    shown = pd.DataFrame(
        {
            "module": members["module"].astype(str).to_numpy(),
            "gene": [str(gene) for gene in genes],
            "name": gene_names(members),
            **{name: members[name].to_numpy() for name in ("weight", "kme") if name in members},
        }
    )
    table = None
    if stability is not None:
        check_result(stability, ModuleStability, "module_stability")
        own = zip(stability.members["module"], stability.members.index, strict=True)
        keys = [(str(module), str(gene)) for module, gene in own]
        frequencies = dict(zip(keys, stability.members["frequency"], strict=True))
        shown["frequency"] = [frequencies.get(tuple(x)) for x in shown[["module", "gene"]].values]
        if shown["frequency"].hasnans:
            raise ValueError("stability is about other modules. Pass the result for these.")
        table = stability.table.reset_index(drop="module" in stability.table).astype(
            {"module": str}
        )
    if "weight" in shown:
        shown = shown.sort_values("weight", key=lambda x: -x.abs(), kind="stable")
    return table, shown.sort_values("module", key=lambda x: x.map(names.index), kind="stable")


def _several(
    given: Any, argument: str, names: list[str], labels: dict[str, str]
) -> dict[str, pd.DataFrame]:
    given = dict(enumerate(given, 1)) if isinstance(given, list) else given
    tables = given if isinstance(given, Mapping) else {} if given is None else {"": given}
    return {str(name): _checked(table, argument, names, labels) for name, table in tables.items()}


def _checked(table: Any, argument: str, names: list[str], labels: dict[str, str]) -> pd.DataFrame:
    maker, columns = _MAKERS[argument]
    if isinstance(table, pd.DataFrame) and table.index.name == "module":
        table = table.reset_index(drop="module" in table)
    needed = ["module", *columns, "p", "q"]
    if not isinstance(table, pd.DataFrame) or not set(needed) <= set(table):
        raise TypeError(
            f"{argument} must be the result of {maker}, with the columns {needed}, but it is a "
            f"{type(table).__name__} without them."
        )
    named: pd.DataFrame = table.astype(
        dict.fromkeys(table.select_dtypes("category"), object) | {"module": str}
    )
    if unknown := sorted(set(named["module"]) - set(names)):
        raise ValueError(
            f"{argument} is about other modules, such as {listed(unknown)}. Pass the result of "
            f"{maker} for these."
        )
    # The modules may have been labelled anew since the test.
    return with_labels(named.drop(columns="label", errors="ignore"), labels)
