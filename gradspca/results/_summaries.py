"""Modules as text, and the remarks that they share with fits."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import check_whole
from gradspca._messages import counted, listed
from gradspca.data._infer_study import DEPTH_TERMS

_WIDTH = 96
# Near copies have a mean correlation half-way from lam to 1, but within these limits.
COPIES_CORRELATE, MOST_COPIES = (0.9, 0.95), 30
CORRELATIONS = {
    "pearson": "Pearson's correlation",
    "spearman": "Spearman's correlation",
    "bicor": "biweight midcorrelation",
}


def summarise(modules: Any, n: int | None) -> str:
    """A line for each of the first `n` of a `Modules`, between a heading and some notes."""
    table, n_samples = modules.table, len(modules.scores)
    shown = table if n is None else table.iloc[: check_whole("n", n, 0)]
    searched = f"{counted(int(modules.fitted.sum()), 'gene')} in {n_samples:,} samples"
    if modules.cohorts:
        searched += f" of {len(modules.cohorts):,} cohorts"
    if removed := [x for x in modules.terms["covariate"].unique() if x not in DEPTH_TERMS[1:]]:
        searched += f", after removing {', '.join(removed)}"
    if table.empty:
        return textwrap.fill(f"No modules among {searched}: {modules.stopped}.", _WIDTH)
    n_members = np.count_nonzero(modules.weights.to_numpy().any(axis=1))
    lines = [
        f"{counted(len(table), 'module')} with {n_members:,} of {searched}",
        "",
        *_aligned(_columns(shown, modules.labels)),
    ]
    if len(shown) < len(table):
        lines.append(f"... and {len(table) - len(shown)} more, in the table")
    ending = f"The list ends because {modules.stopped}."
    if modules.n_found:
        ending = f"These were selected from {modules.n_found:,} modules."
    notes = [ending, _gaps(modules), *_few_samples(modules)]
    if modules.copies:
        notes.append(note_on_copies(modules.copies))
    return "\n".join([*lines, "", *(textwrap.fill(note, _WIDTH) for note in notes)])


def _columns(table: pd.DataFrame, labels: pd.Series) -> list[tuple[str, str, list[str]]]:
    """Each with its heading and alignment. Labels take the room of strength and variance."""
    rows, is_labelled = list(table.itertuples()), labels.any()
    columns = [("", "<", [f"{x.Index}{'*' * bool(x.few_samples)}".ljust(4) for x in rows])]
    if is_labelled:
        columns += [("label", "<", [" ".join(x.split()) for x in labels[table.index]])]
    columns += [("genes", ">", [f"{size:,}" for size in table["size"]])]
    if "n_cohorts" in table:
        columns += [("cohorts", ">", [f"{count:,}" for count in table["n_cohorts"]])]
    columns += [("stability", ">", [f"{x.stability:.2f}" for x in rows])]
    if not is_labelled:
        columns += [
            ("strength (null)", ">", [f"{x.strength:.2f} ({x.null_strength:.2f})" for x in rows]),
            ("variance", ">", [f"{x.variance_explained:.2%}" for x in rows]),
        ]
    return columns + [(name, "<", list(map(str, table[name]))) for name in ("family", "hubs")]


def _aligned(columns: list[tuple[str, str, list[str]]]) -> list[str]:
    padded = [
        [f"{cell:{side}{max(map(len, [heading, *cells]))}}" for cell in [heading, *cells]]
        for heading, side, cells in columns
    ]
    return ["  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]


def _gaps(modules: Any) -> str:
    verdict = "converged" if modules.converged else f"NOT converged to tol = {modules.tol:g}"
    return (
        f"The largest gap is {modules.table['gap'].max():.1g} ({verdict}). A gap certifies a "
        "module's core, not its list of genes"
        f"{matrix_in_words(modules.correlation, modules.n_imputed)}."
    )


def _few_samples(modules: Any) -> list[str]:
    flagged = modules.scores.loc[:, modules.table["few_samples"]].abs()
    named = ", ".join(f"{name} ({scores.idxmax()})" for name, scores in flagged.items())
    return [f"* Driven by one to three samples, mainly the one named: {named}."] if named else []


def note_on_copies(copies: str) -> str:
    """For components or modules that are joined by ", "."""
    return (
        f"{listed(copies.split(', '))}: the genes are nearly copies of one another. If they are "
        "probes or isoforms of one gene, that is no module: keep one row for each gene."
    )


def matrix_in_words(correlation: str, n_imputed: int) -> str:
    """What S is, as the end of a sentence about the gap, or "" for the data as it came."""
    filled = f"with {counted(n_imputed, 'missing value')} imputed"
    if correlation != "pearson":
        return f", on {CORRELATIONS[correlation]}s{f' {filled}' if n_imputed else ''}"
    return f", on the data {filled}" if n_imputed else ""
