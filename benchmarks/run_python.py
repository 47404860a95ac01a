"""Time one Python tool on one problem, in the output layout of run_peer.R.

Usage: python run_python.py TOOL PROBLEM OUTPUT
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from problems import PROBLEMS, Problem

Matrix = NDArray[np.float64]


def load_tool(tool: str, problem: Problem) -> Callable[[Matrix], Matrix]:
    """A function from data to a factor of the solution. Imports happen here, off the clock."""
    if tool == "gradspca":
        import gradspca

        fit = partial(gradspca.fit, lam=problem.lam, scale=problem.scale, progress=False)
        return lambda data: fit(data, problem.n_components).factor

    from sklearn.decomposition import SparsePCA
    from sklearn.preprocessing import scale

    model = SparsePCA(problem.n_components, random_state=0)
    return lambda data: model.fit(scale(data, with_std=problem.scale)).components_.T


def peak_kb() -> float:
    """The most memory that this process has held, on Linux."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith("VmHWM"))


def main(tool: str, name: str, output: str) -> None:
    """Fit once and write the result."""
    run, data = load_tool(tool, PROBLEMS[name]), PROBLEMS[name].data()
    start = time.perf_counter()
    factor = run(data)
    header = [time.perf_counter() - start, peak_kb(), len(factor)]
    np.concatenate([header, np.arange(len(factor)), factor.T.ravel()]).tofile(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
