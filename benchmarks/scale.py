"""Time and memory as genes and samples grow, and at the limit, as Markdown tables.

Each row is a process of its own, so that its peak memory is its own. Linux only.
"""

import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np

from gradspca import fit  # Loaded now, so that no time includes it.

from problems import PROBLEMS, planted
from run_python import peak_kb

MODULE_SIZES = [200, 150, 120, 100, 80]
MEMORY_CAP = 2 * 10**9


def alone(work: Callable[..., str], *arguments: Any) -> None:
    """Print what `work` returns in a fresh process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        print(pool.submit(work, *arguments).result(), flush=True)


def floor(values: np.ndarray, side: int = 1024) -> float:
    """Seconds to multiply out half of S in float32, and do nothing with it."""
    root, start = np.ascontiguousarray(values.T, np.float32), time.perf_counter()
    for i in range(0, len(root), side):
        for j in range(i, len(root), side):
            root[i : i + side] @ root[j : j + side].T
    return time.perf_counter() - start


def grown(n: int, p: int) -> str:
    """Five modules among ever more noise."""
    values, start = planted(n, p, MODULE_SIZES), time.perf_counter()
    result = fit(values, 5, lam=0.7, progress=False)
    took, peak = time.perf_counter() - start, peak_kb() / 1e3
    assert result.converged
    return (
        f"| {n:,} | {p:,} | {took:.2f} | {took / floor(values):.1f} | {peak:,.0f} "
        f"| {values.nbytes / 1e6:,.0f} |"
    )


def capped(lam: float, max_memory_gb: float) -> str:
    """The leukemia problem, in a process that cannot take more than the cap."""
    values, start = PROBLEMS["leukemia"].data(), time.perf_counter()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    try:
        result = fit(values, 5, lam=lam, max_memory_gb=max_memory_gb, progress=False)
        outcome = f"{len(result.selected):,} genes, gap {result.gap:.1e}"
    except ValueError as refusal:
        outcome = str(refusal)
    took = time.perf_counter() - start
    return f"| {lam} | {max_memory_gb} | {took:.1f} | {peak_kb() / 1e3:,.0f} | {outcome} |"


def main() -> None:
    """Print both tables."""
    print("| lam | max_memory_gb | Seconds | Peak MB | Outcome |\n|--:|--:|--:|--:|---|")
    for lam, budget in ((0.05, 4), (0.05, 1), (0.7, 1)):
        alone(capped, lam, budget)
    print("\n| Samples | Genes | Seconds | Times the floor | Peak MB | Input MB |")
    print("|--:|--:|--:|--:|--:|--:|")
    for p in (10_000, 20_000, 40_000, 80_000, 160_000):
        alone(grown, 200, p)
    for n in (200, 800, 3200, 12_800, 51_200):
        alone(grown, n, 4000)


if __name__ == "__main__":
    main()
