"""Modules of several cohorts, beside pooling and beside WGCNA's consensus modules.

Usage: LIVERS=FOLDER BRAIN=FOLDER GRADSPCA_DATA=FOLDER python benchmarks/cohorts.py CACHE

WGCNA takes most of an hour in all, so its answers are kept in the folder CACHE.
"""

import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from cohort_studies import cohorts_of

import gradspca
from gradspca import discover_modules  # Loaded before the clock starts, as WGCNA is.

from module_studies import score
from problems import HERE

Cohorts: TypeAlias = dict[str, pd.DataFrame]
Found: TypeAlias = tuple[pd.DataFrame, float]  # Each member's module and weight, and the seconds.


def members_of(modules: gradspca.Modules) -> pd.DataFrame:
    """As a table that does not know its samples, so that it is tested in them too."""
    members = modules.members.reset_index(names="gene")
    return pd.DataFrame({name: members[name].to_numpy() for name in ("gene", "module", "weight")})


def together(cohorts: Cohorts, _: Path) -> Found:
    """With no argument."""
    start, found = time.perf_counter(), discover_modules(cohorts)
    return members_of(found), time.perf_counter() - start


def pooled(cohorts: Cohorts, _: Path) -> Found:
    """As one table, less the cohorts' means."""
    labels = np.repeat(list(cohorts), [len(own) for own in cohorts.values()])
    start = time.perf_counter()
    found = discover_modules(pd.concat(cohorts.values()), covariates=labels)
    return members_of(found), time.perf_counter() - start


def wgcna(cohorts: Cohorts, folder: Path, deep_split: int, smallest: int) -> Found:
    """Its `blockwiseConsensusModules`, with each gene weighted by its kME."""
    if not (result := folder / f"{deep_split}-{smallest}.txt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for name, values in cohorts.items():
            values.to_csv(folder / f"{name}.csv", index=False)
        command = ["Rscript", HERE / "run_consensus.R", folder, deep_split, smallest, result.name]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    (seconds,), labels = np.split(np.loadtxt(result), [1])
    values = pd.concat((own - own.mean()) / own.std() for own in cohorts.values()).T
    means = values.groupby(labels).transform("mean")
    members = {"gene": values.index, "module": labels, "weight": values.corrwith(means, axis=1)}
    return pd.DataFrame(members).query("module > 0").reset_index(drop=True), seconds


def verdicts(members: pd.DataFrame, data: pd.DataFrame) -> pd.DataFrame:
    """Whether each is `preserved`, and whether it `holds`, which it may do though split in two."""
    table = gradspca.preservation(members, data)
    holds = (table["q"] <= 0.05) & (table["share_held"] >= 0.5)
    return table[["preserved"]].assign(holds=holds)


def main(cache: Path) -> None:
    """Print two Markdown tables. Counts are of modules that hold, and in brackets are preserved."""
    warnings.simplefilter("ignore", gradspca.GradspcaWarning)
    tools: dict[str, Callable[[Cohorts, Path], Found]] = {
        "cohorts": together,
        "pooled": pooled,
        "WGCNA, tutorial": partial(wgcna, deep_split=2, smallest=30),
        "WGCNA, fine": partial(wgcna, deep_split=4, smallest=5),
    }
    studies = {name: cohorts_of(name) for name in ("livers", "brain")}
    print("| Study | Tool | Modules | Hold in all | Fail in some | Score | Seconds |")
    for name, cohorts in studies.items():
        for tool, find in tools.items():
            members, seconds = find(cohorts, cache / name)
            lists = members.groupby("module")["gene"].agg(list)
            each = pd.concat([verdicts(members, own) for own in cohorts.values()])
            preserved, held = each.groupby("module").all().sum()
            known = score(name, lists, next(iter(cohorts.values())).columns)
            counts = f"{held} ({preserved}) | {len(lists) - held} ({len(lists) - preserved})"
            print(
                f"| {name} | {tool} | {len(lists)} | {counts} | {known:.4f} | {seconds:.1f} |",
                flush=True,
            )
    print("\n| Left out | Tool | Modules | Hold there |", flush=True)
    for region, left_out in studies["brain"].items():
        others = {name: own for name, own in studies["brain"].items() if name != region}
        for tool, find in tools.items():
            tests = verdicts(find(others, cache / f"brain without {region}")[0], left_out)
            preserved, held = tests.sum()
            print(f"| {region} | {tool} | {len(tests)} | {held} ({preserved}) |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
