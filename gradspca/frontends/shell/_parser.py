"""The arguments."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

import gradspca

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
FITTING: dict[str, dict[str, Any]] = {
    "--n-components": {"type": int, "metavar": "N", "help": "(default: 5)"},
    "--lam": {"type": float, "help": "the penalty; between 0 and 1 for correlations"},
    "--n-selected": {"type": int, "metavar": "N", "help": "genes wanted (default: 50 a component)"},
    "--scale": {"action": argparse.BooleanOptionalAction, "help": "fit correlations (the default)"},
    "--layer": {"help": "the layer or assay (default: X, or logcounts, or the first assay)"},
    "--mask": {"metavar": "COLUMN", "help": "a Boolean column that marks the genes to fit"},
    "--solver": {"help": "auto, ppg, subgradient, adam or admm"},
    "--mu": {"type": float, "help": "a finite penalty for leaving the Fantope"},
    "--step": {"type": float, "help": "the first step size of the gradient solvers"},
    "--deflate": {"action": "store_true", "help": "find the components one at a time"},
    "--tighten": {"action": "store_true", "help": "refit the loadings on their genes"},
    "--tol": {"type": float, "help": "the largest gap to accept (default: 0.001)"},
    "--max-iter": {"type": int, "metavar": "N", "help": "the most steps at one penalty"},
    "--max-memory-gb": {"type": float, "metavar": "GB", "help": "the solver's budget (default: 4)"},
    "--device": {"help": "cpu or cuda"},
    "--progress": {"action": argparse.BooleanOptionalAction, "help": "show a bar"},
    "--random-state": {"type": int, "metavar": "SEED", "help": "(default: 0)"},
}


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
