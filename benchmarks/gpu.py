"""Count what fits ask of a torch device, check it against the CPU and time both, as two tables.

Usage: python benchmarks/gpu.py [DEVICE], by default cuda if there is one. The counts are the same
without a GPU. It exits with 1 if the answers disagree.

Of compiled packages it needs only NumPy, SciPy, pandas and torch. On a machine without R, first
copy build/benchmarks/*.bin, which any other benchmark makes, from a machine that has it.
"""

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
from problems import PROBLEMS, Matrix, planted

LEAST_SHARED = 0.9  # Of the selected genes; the faintest come and go within the tolerance.
SIZES = [200, 150, 120, 100, 80]


def cases() -> Iterator[tuple[str, Matrix, Callable[..., Any]]]:
    """Each problem's name, its data, and the call."""
    yield "cortex, no tuning argument", PROBLEMS["cortex"].data(), gradspca.fit
    for name, it in PROBLEMS.items():
        yield (
            name,
            it.data(),
            partial(gradspca.fit, n_components=it.n_components, lam=it.lam, scale=it.scale),
        )
    fit = partial(gradspca.fit, lam=0.7)
    yield "Tall: 50,000 x 4,000", planted(50_000, 4000, SIZES).astype(np.float32), fit
    yield "Wide: 200 x 100,000", planted(200, 100_000, SIZES), fit
    dense = planted(300, 8000, [1500, 1300, 1100, 900, 700])
    yield "Dense: 5,500 genes selected", dense, partial(gradspca.fit, lam=0.4)
    yield "Modules: 128 x 20,000", planted(128, 20_000, SIZES * 8), gradspca.discover_modules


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
        first, second = (set().union(*found.genes.values()) for found in (one, other))
        return len(first & second) >= LEAST_SHARED * len(first | second)
    shared = np.sum(one.support & other.support) / np.sum(one.support | other.support)
    brackets = max(one.objective, other.objective) <= min(one.dual_bound, other.dual_bound)
    is_comparable = abs(one.lam - other.lam) <= 1e-9
    is_sound = one.converged and other.converged and (brackets or not is_comparable)
    return bool(is_sound and shared >= LEAST_SHARED)


def print_counts(device: str) -> None:
    """In a process of its own, since watching NumPy slows it."""
    watch_numpy()
    warnings.simplefilter("ignore")
    print("| Problem | Launches | Synchronisations | GFlop | In torch |\n|---|--:|--:|--:|--:|")
    for name, data, call in cases():
        seen = count(partial(call, torch.from_numpy(data), device=device, progress=False))
        total = seen.torch_flops + seen.numpy_flops
        row = f"{seen.launches:,} | {seen.synchronisations:,} | {total / 1e9:,.0f}"
        print(f"| {name} | {row} | {seen.torch_flops / total:.0%} |", flush=True)


def main(device: str = "cuda" if torch.cuda.is_available() else "cpu") -> int:
    """Print one row for each problem in each table."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(print_counts, device).result()
    warnings.simplefilter("ignore")
    title = torch.cuda.get_device_name(device) if device.startswith("cuda") else "torch on the CPU"
    print(f"\n| Problem | NumPy, seconds | {title}, seconds | Agree |\n|---|--:|--:|---|")
    verdicts = []
    for name, data, call in cases():
        host_time, expected = timed(partial(call, data, progress=False))
        tensor = torch.from_numpy(data)
        device_time, result = timed(partial(call, tensor, device=device, progress=False))
        verdicts.append(agree(result, expected))
        row = [name, f"{host_time:.2f}", f"{device_time:.2f}", "yes" if verdicts[-1] else "NO"]
        print("|", " | ".join(row), "|", flush=True)
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
