"""Check a torch device against the CPU, and time both, as a Markdown table.

Usage: python benchmarks/gpu.py [DEVICE], by default cuda. It exits with 1 if they disagree.

Of compiled packages it needs only NumPy, SciPy, pandas and torch. On a machine without R, first
copy build/benchmarks/*.bin, which any other benchmark makes, from a machine that has it.
"""

import sys
import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

import gradspca
from gradspca.datasets._commonmind import read_parts

from problems import PROBLEMS, Matrix, planted

LEAST_SHARED = 0.9  # Of the selected genes; the faintest come and go within the tolerance.


def cases() -> Iterator[tuple[str, Matrix, int, dict[str, Any]]]:
    """Each problem's name, data, number of components and options."""
    for name, problem in PROBLEMS.items():
        options = {"lam": problem.lam, "scale": problem.scale}
        yield name, problem.data(), problem.n_components, options
    with TemporaryDirectory() as folder:
        gradspca.datasets.simulate_commonmind(folder)
        parts = read_parts(folder)
    yield "CommonMind stand-in", parts.values[parts.samples["Dx"] == "Control"], 5, {"lam": 0.85}
    yield "dense solution", planted(300, 8000, [1500, 1300, 1100, 900, 700]), 5, {"lam": 0.4}


def timed(data: Any, d: int, options: dict[str, Any]) -> tuple[float, gradspca.Fit]:
    """The better of two runs, since the first also loads kernels. A result is on the host."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        fit = gradspca.fit(data, d, progress=False, **options)
        times.append(time.perf_counter() - start)
    return min(times), fit


def agree(one: gradspca.Fit, other: gradspca.Fit) -> bool:
    """Whether both are certified, neither bound cuts off the other's value, and genes match."""
    shared = np.sum(one.support & other.support) / np.sum(one.support | other.support)
    brackets = max(one.objective, other.objective) <= min(one.dual_bound, other.dual_bound)
    return bool(one.converged and other.converged and brackets and shared >= LEAST_SHARED)


def main(device: str = "cuda") -> int:
    """Print one row for each problem."""
    title = torch.cuda.get_device_name(device) if device.startswith("cuda") else "torch on the CPU"
    print(f"| Problem | Genes selected | NumPy, seconds | {title}, seconds | Agree |")
    print("|---|--:|--:|--:|---|")
    verdicts = []
    for name, data, d, options in cases():
        host_time, expected = timed(data, d, options)
        device_time, fit = timed(torch.from_numpy(data), d, options | {"device": device})
        verdicts.append(agree(fit, expected))
        row = [name, f"{len(fit.selected):,}", f"{host_time:.2f}", f"{device_time:.2f}"]
        print("|", " | ".join([*row, "yes" if verdicts[-1] else "NO"]), "|", flush=True)
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
