"""The arguments."""

import argparse
from collections.abc import Iterable
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeAlias, get_args

import gradspca
from gradspca._options import ModuleOptions, Options, RecordedOptions

Flags: TypeAlias = dict[str, dict[str, Any]]

_INPUTS = (
    "a CSV, TSV, GCT, BED or GEO series matrix (or .gz), .xlsx, a 10x folder or .h5, .h5ad, .zarr, "
    ".rds or .Rdata"
)
READING: Flags = {
    "--samples-in-rows": {"dest": "genes_in_rows", "action": "store_false", "help": "not genes"},
    "--genes-in-rows": {"action": "store_true", "help": "even if the names suggest samples"},
    "--name": {"help": "the object to read, of several in an R file, or 10x's type of feature"},
    "--sheet": {"metavar": "NAME", "help": "the sheet to read, of several in a workbook"},
    "--sep": {"metavar": "CHARACTER", "help": r"the separator; \t for a tab"},
    "--decimal": {"metavar": "CHARACTER", "help": "the decimal mark"},
    "--thousands": {"metavar": "CHARACTER", "help": "the mark between thousands"},
    "--encoding": {"help": "such as cp1252 or utf-16 (default: utf-8)"},
    "--skip-rows": {"type": int, "metavar": "N", "help": "lines above the header"},
    "--header": {"action": argparse.BooleanOptionalAction, "help": "the first row has names"},
    "--row-names": {"action": argparse.BooleanOptionalAction, "help": "the first column has names"},
    "--annotation": {"nargs": "+", "metavar": "COLUMN", "help": "columns that describe the rows"},
}
_COLUMNS = {"nargs": "+", "metavar": "COLUMN"}
PREPARING: Flags = {
    "--prepare-counts": {"action": "store_true", "help": "filter and normalise raw counts"},
    "--recipe": {
        "help": "bulk for log-CPM, or umi for cells, which stay sparse (default: as they look)"
    },
    "--normalisation": {"help": "tmm or total (default: the input's own, or tmm for bulk)"},
    "--size-factors": {"metavar": "COLUMN", "help": "a sample column to normalise by instead"},
    "--protect": {**_COLUMNS, "help": "sample columns whose effects stay while covariates go"},
    "--min-cpm": {"type": float, "help": "bulk: keep genes above this CPM... (default: 1)"},
    "--min-share": {"type": float, "help": "...in this share of samples (default: 0.5; umi: 0.02)"},
    "--prior-count": {"type": float, "help": "bulk: added before the logarithm (default: 2)"},
    "--min-cells": {"type": int, "help": "umi: keep genes found in so many cells (default: 20)"},
    "--target-sum": {"type": float, "help": "umi: a cell's scaled total (default: 10000)"},
}
COVARIATES: Flags = {
    "--covariates": {**_COLUMNS, "help": "sample columns to regress out, or one formula"},
    "--sample-sheet": {
        "type": Path,
        "metavar": "FILE",
        "help": "a table with those columns and the samples' names, if the input lacks them",
    },
    "--categorical": {**_COLUMNS, "help": "columns in which each value names a group"},
}
REPORTING: Flags = {
    "--traits": {**_COLUMNS, "help": "sample columns to model the scores on, given the covariates"},
    "--reference": {"metavar": "LEVEL", "help": "the level of a trait to compare the others with"},
    "--blocks": {"metavar": "COLUMN", "help": "a sample column of donors (default: one headed so)"},
    "--no-blocks": {"action": "store_true", "help": "the samples are independent"},
    "--gene-sets": {"type": Path, "metavar": "FILE", "help": "a GMT file of pathways to test"},
}
NAMING: Flags = {
    "--no-annotate": {"action": "store_true", "help": "add no labels, and no built-in symbols"},
    "--label-sets": {
        "type": Path,
        "nargs": "+",
        "metavar": "FILE",
        "help": "your own gene sets to take labels from; the word builtin adds the built-in ones",
    },
    "--rename": {"metavar": "COLUMN", "help": "a gene column of symbols (default: one headed so)"},
}


def _flag_for(option: Field[Any]) -> dict[str, Any]:
    """Argparse's settings for a declared option. The first type of a union is the one typed in."""
    kind, summary = (get_args(option.type) or [option.type])[0], option.metadata["summary"]
    if option.default is not None and option.default is not False:
        summary += f" (default: {option.default})"
    if kind is not bool:
        return {"type": kind if kind in (int, float) else str, "help": summary}
    action = "store_true" if option.default is False else argparse.BooleanOptionalAction
    return {"action": action, "help": summary}


def _flags_for(options: Iterable[Field[Any]]) -> Flags:
    return {f"--{option.name.replace('_', '-')}": _flag_for(option) for option in options}


# Those that no fit records come first, as they are the ones most often given.
_DECLARED = sorted(fields(Options), key=lambda option: hasattr(RecordedOptions, option.name))
FITTING = _flags_for(_DECLARED)
_BY_SAMPLE = ("covariates", "blocks", "samples")
DISCOVERING = _flags_for(x for x in fields(ModuleOptions) if x.name not in _BY_SAMPLE)
_MERGING: Flags = {"--merge": {"action": "store_true", "help": "give one module for each family"}}


class Command(NamedTuple):
    """Its line of help, its flags by title, the files it writes, and the remedy for low memory."""

    summary: str
    groups: dict[str, Flags]
    other_files: str
    json_file: str
    saves_memory: str

    @property
    def files(self) -> list[str]:
        """The JSON comes last, so that a pipeline can wait for it."""
        return [*self.other_files.split(), self.json_file]


# No file name is in both, so that the two commands can share a folder.
COMMANDS = {
    "modules": Command(
        "find every gene module of an expression matrix",
        {
            "searching": DISCOVERING | _MERGING,
            "covariates": COVARIATES,
            "raw counts": PREPARING,
            "labels and symbols": NAMING,
            "report": REPORTING,
        },
        "report.html modules.tsv members.tsv module_scores.tsv kme.tsv modules.gmt modules.zip "
        "modules.png module_traits.tsv module_pathways.tsv module_cohorts.tsv "
        "module_cohorts.png",
        "modules.json",
        "Lower --max-memory-gb, or search fewer genes.",
    ),
    "fit": Command(
        "fit a few sparse components to an expression matrix",
        {"fitting": FITTING, "raw counts": PREPARING, "covariates, for raw counts": COVARIATES},
        "loadings.tsv scores.tsv fit.zip loadings.png",
        "summary.json",
        "Raise --lam, or fit fewer genes.",
    ),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"gradspca: error: {message}. See {self.prog} --help.\n")


def parse(arguments: list[str] | None) -> dict[str, Any]:
    """Only the options that were given, so that the defaults stay those of the functions."""
    parser = _Parser(prog="gradspca", description=gradspca.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"gradspca {gradspca.__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    for name, command in COMMANDS.items():
        *first, last = command.files
        own = subparsers.add_parser(
            name,
            help=command.summary,
            description=f"{command.summary.capitalize()}. Writes {', '.join(first)} and {last}.",
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        if name == "modules":
            several = f"{_INPUTS}. Several are cohorts, which take the names of their files"
            own.add_argument("input", type=Path, nargs="+", help=several)
        else:
            own.add_argument("input", type=Path, nargs=1, help=_INPUTS)
        own.add_argument("--out", type=Path, required=True, metavar="DIR", help="the output folder")
        own.add_argument(
            "--identifiers",
            action="store_true",
            help="name samples and files in the report and JSON",
        )
        for title, flags in (command.groups | {"reading": READING}).items():
            group = own.add_argument_group(title)
            for flag, settings in flags.items():
                group.add_argument(flag, **settings)
    return vars(parser.parse_args(arguments))


def options_of(given: dict[str, Any], flags: Flags) -> dict[str, Any]:
    """Those of the given options that belong to one group."""
    names = (settings.get("dest", flag[2:].replace("-", "_")) for flag, settings in flags.items())
    return {name: given[name] for name in names if name in given}
