"""From the files and flags that were given to the data that a command works on."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from anndata import AnnData

import gradspca
from gradspca._messages import counted, term
from gradspca._options import Options
from gradspca.data._blocks import donor_columns
from gradspca.data._cohorts import in_cohort
from gradspca.data._columns import as_groups
from gradspca.data._covariates import terms_of
from gradspca.data._formula import Formula, is_formula
from gradspca.data._infer_study import DEPTH_TERMS
from gradspca.data._sheet_file import read_sample_sheet
from gradspca.data._study_record import read_record
from gradspca.data._table import STUDY
from gradspca.frontends.shell._parser import PREPARING, READING, options_of
from gradspca.preparation._steps import describe_values

_TOO_LONG = ("dropped", "library_sizes")  # For the JSON.
_DESIGN = ("traits", "protect", "covariates")


class Input(NamedTuple):
    """The data, the layer to read from it, and what was done to it, for the JSON and to print."""

    data: AnnData | dict[str, AnnData]
    layer: str | None
    facts: dict[str, Any]
    lines: list[str]


def read_input(given: dict[str, Any], regress: bool) -> Input:
    """With `regress`, preparing the counts removes the covariates. Without, the command does."""
    if len(paths := given["input"]) == 1:
        return _read_file(paths[0], given, regress)
    parts = {}
    for name, path in zip(_cohort_names(paths), paths, strict=True):
        with in_cohort(name):
            parts[name] = _read_file(path, given, regress)
    facts = [part.facts["prepare_counts"] for part in parts.values() if part.facts]
    lines = [f"{name}: {line}" for name, part in parts.items() for line in part.lines]
    data: Any = {name: part.data for name, part in parts.items()}
    return Input(data, next(iter(parts.values())).layer, {"cohorts": facts} if facts else {}, lines)


def _cohort_names(paths: list[Path]) -> list[str]:
    """The files' own without their endings, or if those repeat, their folders' or their own."""
    whole = [path.resolve() for path in paths]
    stems = [Path(path.name.removesuffix(".gz")).stem for path in whole]
    for names in (stems, [path.parent.name for path in whole], [path.name for path in whole]):
        if len(set(names)) == len(names):
            return names
    raise ValueError("Two of the input files have one name. Give each cohort once, under its own.")


def _read_file(path: Path, given: dict[str, Any], regress: bool) -> Input:
    preparing, layer = options_of(given, PREPARING), given.get("layer")
    is_raw = preparing.pop("prepare_counts", False)
    if regress and "covariates" in given:
        preparing["covariates"] = given["covariates"]
    if preparing and not is_raw:
        raise ValueError(f"{term(next(iter(preparing)))} needs --prepare-counts.")
    reading = options_of(given, READING)
    # The flag is the solver's budget, and a low one is no reason to refuse a file.
    reading["max_memory_gb"] = max(Options.max_memory_gb, given.get("max_memory_gb", 0))
    data = gradspca.read(path, backed=True, **reading)
    _attach_columns(data, given)
    if not is_raw:
        return Input(data, layer, {}, [])
    preparing["check_input"] = given.get("check_input", True)
    prepared = gradspca.prepare_counts(data, layer=layer, verbose=False, **preparing)
    report, design = prepared.uns["prepare_counts"], read_record(prepared.uns[STUDY]).covariates
    lines = [
        f"Kept {prepared.n_vars:,} expressed genes of {data.n_vars:,}.",
        describe_values(report),
        *describe_covariates(terms_of(design, most_levels=len(design))),
    ]
    settings = {name: value for name, value in report.items() if name not in _TOO_LONG}
    return Input(prepared, None, {"prepare_counts": settings}, lines)


def columns_named(words: str | list[str]) -> list[str]:
    """Those that a flag's words name, or that its formula reads."""
    return Formula(words).variables if isinstance(words, str) else words


def with_formulas(given: dict[str, Any]) -> dict[str, Any]:
    """The words of a flag as one text, if they are a formula."""
    joined = {flag: " ".join(given[flag]) for flag in _DESIGN if flag in given}
    return given | {flag: text for flag, text in joined.items() if is_formula(text)}


def describe_covariates(terms: pd.DataFrame) -> list[str]:
    """A line on how each was taken, as a file does not show whether batch 2 is a number."""
    if "cohort" in terms:
        lines = (
            (name, describe_covariates(own.drop(columns="cohort")))
            for name, own in terms.groupby("cohort", sort=False)
        )
        return [f"{name}: {line}" for name, own in lines for line in own]
    kinds = [
        f"{name} as {'a number' if own['is_number'].all() else counted(len(own), 'group')}"
        for name, own in terms.groupby("covariate", sort=False)
        if name not in DEPTH_TERMS
    ]
    return [f"Took {', '.join(kinds)}."] if kinds else []


def _attach_columns(data: AnnData, given: dict[str, Any]) -> None:
    """Make each one that a flag names a column of `obs`, of the type that was asked for."""
    categorical = given.get("categorical", [])
    design = {x: flag for flag in _DESIGN for x in columns_named(given.get(flag, []))}
    flags = design | {
        given[flag]: flag for flag in ("size_factors", "blocks", "cohorts") if flag in given
    }
    columns = dict(data.obs.items())
    if "sample_sheet" in given:
        sheet = read_sample_sheet(given["sample_sheet"], data.obs_names)
        columns |= dict(sheet.items())
        if not flags:
            raise ValueError(
                f"--sample-sheet needs --covariates, to say which of {list(columns)} to remove, "
                f"or {'--traits' if given['command'] == 'modules' else '--size-factors'}."
            )
    if len(given["input"]) > 1:
        # Cohorts need not have the same columns, and the search names any that none has.
        flags = {name: flag for name, flag in flags.items() if name in columns}
    if unknown := [name for name in flags if name not in columns]:
        remedy = f"Choose from {list(columns)}, with spaces between them"
        raise ValueError(
            f"{term(flags[unknown[0]])} names {unknown[0]!r}, but the samples have no such column. "
            f"{remedy if columns else 'Give a table that has it as --sample-sheet'}."
        )
    if unused := [name for name in categorical if name not in design]:
        raise ValueError(
            f"--categorical names {unused[0]!r}. Name it in --covariates too, or in "
            f"{'--traits or ' * (given['command'] == 'modules')}--protect."
        )
    # Donors serve as blocks without being named, and a test looks for them under any heading.
    keeps_all = "traits" in given or len(given["input"]) > 1
    for name in columns if keeps_all else [*flags, *donor_columns(pd.DataFrame(columns))]:
        data.obs[name] = as_groups(columns[name]) if name in categorical else columns[name]
