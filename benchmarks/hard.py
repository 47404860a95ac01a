"""Fits that strain the solver, and its limits on time and memory, as Markdown tables.

Usage: python benchmarks/hard.py [hard | seconds | memory ...]. Each row is a process of its own.
"""

import sys
import time
import timeit
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from gradspca import fit

from module_studies import study
from problems import PROBLEMS, planted
from run_python import peak_kb
from scale import alone

SEEDS = 3
HARD: list[tuple[str, int, dict[str, Any]]] = [
    ("leukemia", 20, {}),
    ("leukemia", 20, {"lam": 0.72}),
    ("leukemia", 50, {"lam": 0.8}),
    ("cortex", 20, {"lam": 0.9}),
    ("leukemia", 5, {"n_selected": 2000}),
    ("pbmc's 1,500 most dispersed genes", 10, {}),
    ("6 samples of cortex", 5, {}),
    ("noise, 100 x 15,000", 5, {}),
    ("bacillus", 20, {}),
    ("proteome", 20, {}),
    ("myoblasts", 20, {}),
    ("sorted", 10, {}),
]
TIMED: list[tuple[str, int, dict[str, Any]]] = [
    *(("leukemia", 20, {"lam": 0.72, "max_seconds": limit}) for limit in (1, 3, 6)),
    ("leukemia", 20, {"max_seconds": 3}),
    ("noise, 100 x 15,000", 5, {"lam": 0.3, "max_seconds": 5}),
]
CAPPED: list[tuple[str, int, dict[str, Any]]] = [
    ("noise, 100 x 15,000", 5, {"max_memory_gb": 0.25}),
    ("noise, 100 x 15,000", 5, {"lam": 0.33, "max_memory_gb": 0.25}),
    ("noise, 100 x 15,000", 5, {"lam": 0.235, "max_memory_gb": 0.25}),
    ("leukemia", 20, {"lam": 0.72, "max_memory_gb": 0.25}),
    ("leukemia", 5, {"n_selected": 2000, "max_memory_gb": 0.5}),
    ("tall, 20,000 x 4,000", 5, {"lam": 0.7, "max_memory_gb": 0.25}),
    ("wide, 2,000 x 20,000", 5, {"lam": 0.7, "max_memory_gb": 0.25}),
]


def data(name: str) -> Any:
    """Samples by genes."""
    if name in PROBLEMS:
        return PROBLEMS[name].data()
    if name.startswith("pbmc"):
        cells = study("pbmc")
        return cells[(cells.var() / cells.mean()).nlargest(1500).index]
    if name.startswith("6 samples"):
        return PROBLEMS["cortex"].data()[:6]
    if " x " in name:
        n, _, p = name.replace(",", "").split()[1:]
        return planted(int(n), int(p), [] if name.startswith("noise") else [200, 150, 100, 80, 50])
    return study(name)


def unit_seconds() -> float:
    """The time of one 4096 x 4096 float32 product, which makes machines comparable."""
    square = np.ones((4096, 4096), np.float32)
    return min(timeit.repeat(lambda: square @ square, number=1, repeat=2))


def row(name: str, d: int, options: dict[str, Any], seeds: int, unit: float) -> str:
    """The first seed's result and added memory, and the median and the longest time."""
    warnings.simplefilter("ignore")
    values, times, outcome = data(name), [], ""
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from here.
    before = peak_kb()
    for seed in range(seeds):
        start = time.perf_counter()
        result = fit(values, d, progress=False, random_state=seed, **options)
        times.append(time.perf_counter() - start)
        found = f"{result.lam:.3f} | {len(result.selected):,} | {result.gap:.1e}"
        outcome = outcome or f"{found} | {(peak_kb() - before) / 1e3:,.0f}"
        assert result.converged or seeds == 1
    given = ", ".join(f"`{key}={value}`" for key, value in options.items())
    longest = f" ({max(times):.1f})" if seeds > 1 else ""
    median = float(np.median(times))
    return f"| {name} | {d} | {given} | {outcome} | {median:.1f}{longest} | {median / unit:.1f} |"


def main(names: list[str]) -> None:
    """Print the tables that are named, or all."""
    tables = {"hard": (HARD, SEEDS), "seconds": (TIMED, 1), "memory": (CAPPED, 1)}
    unit = unit_seconds()
    print(f"A unit is {unit:.2f} seconds.")
    for requests, seeds in (tables[name] for name in names or tables):
        print("\n| Data | Components | Given | lam | Genes | Gap | MB added | Seconds | Units |")
        print("|---|--:|---|--:|--:|--:|--:|--:|--:|", flush=True)
        for request in requests:
            alone(row, *request, seeds, unit)


if __name__ == "__main__":
    main(sys.argv[1:])
