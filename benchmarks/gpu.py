"""Count what fits and searches ask of a torch device, check them against the CPU, and time both.

Usage: python benchmarks/gpu.py [counts | times] [--device DEVICE] [--only WORD]. By default it
prints both tables, for cuda if there is one. The counts are the same without a GPU. It exits with 1
if the answers disagree.

All data is simulated, so it needs no R and no download.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import numpy as np
import torch

import gradspca

from counting import count, watch_numpy
from problems import planted, planted_cells

LEAST_SHARED = 0.9  # Of the selected genes; the faintest come and go within the tolerance.
SIZES, LARGE_SIZES = [200, 150, 120, 100, 80], [1500, 1300, 1100, 900, 700]
SEARCH, FIT = "discover_modules", "fit"
# Each problem's function and arguments, and what makes its data.
CASES: dict[str, tuple[str, dict[str, Any], Callable[[], Any]]] = {
    "Modules of 128 x 20,000": (SEARCH, {}, partial(planted, 128, 20_000, SIZES * 8)),
    "Modules of 50,000 x 8,000": (SEARCH, {}, partial(planted, 50_000, 8000, SIZES * 4, 0, "f4")),
    "Modules of 100,000 sparse cells x 5,000": (
        SEARCH,
        {},
        lambda: planted_cells(100_000, 5000)[0],
    ),
    "Small fit, 128 x 12,000": (FIT, {}, partial(planted, 128, 12_000, SIZES)),
    "Tall fit, 50,000 x 4,000": (FIT, {"lam": 0.7}, partial(planted, 50_000, 4000, SIZES, 0, "f4")),
    "Wide fit, 200 x 100,000": (FIT, {"lam": 0.7}, partial(planted, 200, 100_000, SIZES)),
    "Fit of 5,500 selected genes": (FIT, {"lam": 0.4}, partial(planted, 300, 8000, LARGE_SIZES)),
}


def cases(only: str) -> Iterator[tuple[str, Any, Callable[..., Any]]]:
    """Each problem's name, its data, and the call."""
    for name, (function, options, make) in CASES.items():
        if only in name:
            yield name, make(), partial(getattr(gradspca, function), progress=False, **options)


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """The better of two runs, since the first also loads kernels. A result is on the host."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def agree(one: Any, other: Any) -> bool:
    """Whether the genes match, and of fits, neither bound cuts off the other's certified value."""
    if isinstance(one, gradspca.Modules):
        first, second = ([set(genes) for genes in found.genes.values()] for found in (one, other))
        jaccard = np.array([[len(x & y) / len(x | y) for y in second] for x in first])
        return bool(min(jaccard.max(axis=0).min(), jaccard.max(axis=1).min()) >= LEAST_SHARED)
    shared = np.sum(one.support & other.support) / np.sum(one.support | other.support)
    brackets = max(one.objective, other.objective) <= min(one.dual_bound, other.dual_bound)
    is_comparable = abs(one.lam - other.lam) <= 1e-9
    is_sound = one.converged and other.converged and (brackets or not is_comparable)
    return bool(is_sound and shared >= LEAST_SHARED)


def print_counts(device: str, only: str) -> None:
    """In a process of its own, since watching NumPy slows it."""
    watch_numpy()
    warnings.simplefilter("ignore")
    print("| Problem | Launches | Synchronisations | GFlop | In torch |\n|---|--:|--:|--:|--:|")
    for name, data, call in cases(only):
        seen = count(partial(call, data, device=device))
        total = seen.torch_flops + seen.numpy_flops
        row = f"{seen.launches:,} | {seen.synchronisations:,} | {total / 1e9:,.0f}"
        print(f"| {name} | {row} | {seen.torch_flops / total:.1%} |", flush=True)


def print_times(device: str, only: str) -> bool:
    """From the host's memory, and for dense data also from a tensor that is on the device."""
    warnings.simplefilter("ignore")
    title = torch.cuda.get_device_name(device) if device.startswith("cuda") else "torch on the CPU"
    print(f"\n| Problem | NumPy, seconds | {title} | Speed-up | From a tensor | Speed-up | Agree |")
    print("|---|--:|--:|--:|--:|--:|---|")
    verdicts = []
    for name, data, call in cases(only):
        host_time, expected = timed(partial(call, data))
        forms = (
            [data, torch.as_tensor(data, device=device)] if isinstance(data, np.ndarray) else [data]
        )
        runs = [timed(partial(call, form, device=device)) for form in forms]
        verdicts.append(all(agree(result, expected) for _, result in runs))
        cells = [x for time, _ in runs for x in (f"{time:.2f}", f"{host_time / time:.1f}")]
        row = [name, f"{host_time:.2f}", *[*cells, "", ""][:4], "yes" if verdicts[-1] else "NO"]
        print("|", " | ".join(row), "|", flush=True)
    return all(verdicts)


def main() -> int:
    """Print one row for each problem in each table."""
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("table", nargs="?", choices=["counts", "times"])
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu:0")
    parser.add_argument("--only", default="")
    given = parser.parse_args()
    if given.table != "times":
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(print_counts, given.device, given.only).result()
    return int(given.table != "counts" and not print_times(given.device, given.only))


if __name__ == "__main__":
    sys.exit(main())
