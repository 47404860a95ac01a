"""The arguments."""

import argparse
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, NoReturn, get_args

import gradspca
from gradspca._options import Options, RecordedOptions

READING: dict[str, dict[str, Any]] = {
    "--samples-in-rows": {"dest": "genes_in_rows", "action": "store_false", "help": "not genes"},
    "--name": {"help": "the object to read, of several in an R file"},
    "--sep": {"metavar": "CHARACTER", "help": r"the separator; \t for a tab"},
    "--decimal": {"metavar": "CHARACTER", "help": "the decimal mark"},
    "--thousands": {"metavar": "CHARACTER", "help": "the mark between thousands"},
    "--encoding": {"help": "such as cp1252 or utf-16 (default: utf-8)"},
    "--skip-rows": {"type": int, "metavar": "N", "help": "lines above the header"},
    "--header": {"action": argparse.BooleanOptionalAction, "help": "the first row has names"},
    "--row-names": {"action": argparse.BooleanOptionalAction, "help": "the first column has names"},
    "--annotation": {"nargs": "+", "metavar": "COLUMN", "help": "columns that describe the rows"},
}
PREPARING: dict[str, dict[str, Any]] = {
    "--prepare-counts": {"action": "store_true", "help": "filter raw counts and take log-CPM"},
    "--covariates": {"nargs": "+", "metavar": "COLUMN", "help": "sample columns to regress out"},
    "--min-cpm": {"type": float, "help": "keep genes above this CPM... (default: 1)"},
    "--min-share": {"type": float, "help": "...in this share of the samples (default: 0.5)"},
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


# Those that no fit records come first, as they are the ones most often given.
_DECLARED = sorted(fields(Options), key=lambda option: hasattr(RecordedOptions, option.name))
FITTING = {f"--{option.name.replace('_', '-')}": _flag_for(option) for option in _DECLARED}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"gradspca: error: {message}. See {self.prog} --help.\n")


def parse(arguments: list[str] | None) -> dict[str, Any]:
    """Only the options that were given, so that the defaults stay those of the functions."""
    parser = _Parser(prog="gradspca", description=gradspca.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"gradspca {gradspca.__version__}")
    command = parser.add_subparsers(required=True, metavar="COMMAND").add_parser(
        "fit",
        help="fit an expression matrix",
        description="Writes loadings.tsv, scores.tsv, summary.json, fit.zip and loadings.png.",
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    command.add_argument("input", type=Path, help="CSV or TSV (or .gz), .h5ad, .rds or .Rdata")
    command.add_argument("--out", type=Path, required=True, metavar="DIR", help="the output folder")
    for title, flags in (("fitting", FITTING), ("raw counts", PREPARING), ("reading", READING)):
        group = command.add_argument_group(title)
        for flag, settings in flags.items():
            group.add_argument(flag, **settings)
    return vars(parser.parse_args(arguments))


def options_of(given: dict[str, Any], flags: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Those of the given options that belong to one group."""
    names = (settings.get("dest", flag[2:].replace("-", "_")) for flag, settings in flags.items())
    return {name: given[name] for name in names if name in given}
