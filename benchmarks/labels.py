"""The labels of `annotate` on human studies, how often nonsense gets one, and how long it takes.

Usage: GRADSPCA_DATA=... python benchmarks/labels.py
"""

import statistics
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import gradspca

from module_studies import study

STUDIES, SHUFFLES = ["cortex", "proteome", "pbmc", "sorted", "pancreas"], 50
FIRST_CALL = """
import sys, time, gradspca
modules = gradspca.load(sys.argv[1])
start = time.perf_counter(); gradspca.annotate(modules); print(time.perf_counter() - start)
"""


def labelled_after_shuffling(modules: gradspca.Modules) -> int:
    """Summed over the shuffles of the genes' names."""
    genes = modules.weights.index.to_numpy()
    shuffles = (np.random.default_rng(seed).permutation(genes) for seed in range(SHUFFLES))
    return sum(int(gradspca.annotate(modules, symbols=x).labels.ne("").sum()) for x in shuffles)


def first_call_seconds(modules: gradspca.Modules) -> float:
    """The median of five new processes, each of which has to read the vocabulary."""
    with tempfile.TemporaryDirectory() as folder:
        modules.save(path := Path(folder, "modules.zip"))
        command = [sys.executable, "-c", FIRST_CALL, str(path)]
        return statistics.median(float(subprocess.check_output(command)) for _ in range(5))


def main() -> None:
    """Print each study's labels beside the hubs, for reading, and then its figures."""
    warnings.simplefilter("ignore", gradspca.GradspcaWarning)
    for name in STUDIES:
        modules = gradspca.discover_modules(study(name))
        table = gradspca.annotate(modules).table
        print(table[["label", "runner_up", "hubs"]].to_string())
        print(
            f"{name}: {table['label'].ne('').sum()} of {len(table)} labelled; "
            f"{labelled_after_shuffling(modules)} of {SHUFFLES * len(table)} after shuffling; "
            f"{first_call_seconds(modules):.2f} seconds\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
