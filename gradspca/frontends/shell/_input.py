"""From the files and flags that were given to the data that a command works on."""

from typing import Any, NamedTuple

import pandas as pd
from anndata import AnnData

import gradspca
from gradspca._messages import counted, term
from gradspca._options import Options
from gradspca.data._blocks import donor_columns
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

    data: AnnData
    layer: str | None
    facts: dict[str, Any]
    lines: list[str]


def read_input(given: dict[str, Any], regress: bool) -> Input:
    """With `regress`, preparing the counts removes the covariates. Without, the command does."""
    preparing, layer = options_of(given, PREPARING), given.get("layer")
    is_raw = preparing.pop("prepare_counts", False)
    if regress and "covariates" in given:
        preparing["covariates"] = given["covariates"]
    if preparing and not is_raw:
        raise ValueError(f"{term(next(iter(preparing)))} needs --prepare-counts.")
    reading = options_of(given, READING)
    # The flag is the solver's budget, and a low one is no reason to refuse a file.
    reading["max_memory_gb"] = max(Options.max_memory_gb, given.get("max_memory_gb", 0))
    data = gradspca.read(given["input"], backed=not is_raw, **reading)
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
    flags = design | {given[flag]: flag for flag in ("size_factors", "blocks") if flag in given}
    columns = dict(data.obs.items())
    if "sample_sheet" in given:
        sheet = read_sample_sheet(given["sample_sheet"], data.obs_names)
        columns |= dict(sheet.items())
        if not flags:
            raise ValueError(
                f"--sample-sheet needs --covariates, to say which of {list(columns)} to remove, "
                f"or {'--traits' if given['command'] == 'modules' else '--size-factors'}."
            )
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
    for name in columns if "traits" in given else [*flags, *donor_columns(pd.DataFrame(columns))]:
        data.obs[name] = as_groups(columns[name]) if name in categorical else columns[name]
