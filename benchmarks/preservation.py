"""The tests on real modules: their times, their level, and the verdicts beside WGCNA's.

Usage: GRADSPCA_DATA=FOLDER python benchmarks/preservation.py [PERMUTATIONS_OF_WGCNA]
"""

import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import gradspca

from module_studies import study
from problems import HERE

_LOST_EVERY = 3


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """Its result, and the median seconds of three runs."""
    seconds = []
    for _ in range(3):
        start, result = time.perf_counter(), work()
        seconds.append(time.perf_counter() - start)
    return result, float(np.median(seconds))


def on_all_of_cortex() -> None:
    """The comparison's level under labels that mean nothing."""
    data = gradspca.prepare_counts(gradspca.datasets.cortex(), verbose=False)
    modules = gradspca.discover_modules(data, covariates="organism_part")
    is_well = data.obs["disease"] == "normal"
    hubs, rng = gradspca.hub_genes(modules, 30), np.random.default_rng(0)
    data = data[:, hubs.index.unique()].copy()
    p = [
        gradspca.compare_modules(
            data, hubs, rng.permutation(is_well), blocks=[], n_permutations=199, random_state=rng
        )["p"]
        for _ in range(200)
    ]
    print(
        f"  Under 200 random labellings, {np.mean(np.array(p) <= 0.05):.1%} of p are at most 0.05"
    )


def wgcna(first: pd.DataFrame, second: pd.DataFrame, labels: pd.Series, count: int) -> pd.DataFrame:
    """Its Zsummary by module, and its seconds."""
    with TemporaryDirectory() as folder:
        for name, table in (("first", first), ("second", second), ("labels", labels)):
            table.to_csv(Path(folder, f"{name}.csv"), index=False)
        command = ["Rscript", str(HERE / "run_preservation.R"), folder, str(count)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return pd.read_csv(Path(folder, "result.csv"), index_col="module")


def beside_wgcna(title: str, first: pd.DataFrame, second: pd.DataFrame, count: int) -> None:
    """Both get the same modules, with each gene in the one that it follows most, as WGCNA needs.

    In every third module, each gene of the second cohort keeps its part of the first principal
    component, and has the rest shuffled. Those modules are `lost`.
    """
    first, second = first.align(second.loc[:, second.std() > 0], "inner", axis=1)
    modules = gradspca.discover_modules(first, remove_depth=False)
    members = modules.members.sort_values("kme", ascending=False)
    members = members[~members.index.duplicated()]
    members = members[members.groupby("module", observed=True)["kme"].transform("size") >= 5]
    lost, rng = modules.table.index[_LOST_EVERY - 1 :: _LOST_EVERY], np.random.default_rng(0)
    values = ((second - second.mean()) / second.std()).to_numpy(float)
    factor = np.linalg.eigh(values @ values.T).eigenvectors[:, -1:]
    columns = second.columns.isin(members.index[members["module"].isin(lost)])
    kept = factor @ (factor.T @ values[:, columns])
    values[:, columns] = kept + rng.permuted(values[:, columns] - kept, axis=0)
    second = pd.DataFrame(values, second.index, second.columns).add_prefix("new ", axis=0)

    ours, seconds = timed(lambda: gradspca.preservation(members, second))
    labels = members["module"].astype(str).reindex(first.columns, fill_value="grey")
    theirs = wgcna(first, second, labels, count)
    table = ours[["present", "effect", "q", "preserved"]].assign(
        Zsummary=theirs["z"], lost=ours.index.isin(lost), hubs=modules.table["hubs"]
    )
    each = theirs["seconds"].iloc[0] / count
    print(f"\n{title}\n{table.round(3).to_string()}")
    print(f"A draw takes {1000 * seconds / 999:.2f} ms, and {each:.1f} s in WGCNA")
    verdicts = table.assign(ours=table["q"] <= 0.05, wgcna=table["Zsummary"] > 2)
    print(verdicts.groupby("lost")[["ours", "preserved", "wgcna"]].agg(["sum", "size"]), flush=True)


def main(count: int = 20) -> None:
    """Brodmann area 11 against areas 9 and 24, and one sample of blood cells against another."""
    warnings.simplefilter("ignore", gradspca.GradspcaWarning)
    on_all_of_cortex()
    cortex = study("cortex")
    regions = gradspca.datasets.cortex().obs["organism_part"][cortex.index]
    is_first = regions.str.endswith("11")
    beside_wgcna("cortex", cortex[is_first], cortex[~is_first], count)
    beside_wgcna("pbmc in sorted", study("pbmc"), study("sorted"), count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
