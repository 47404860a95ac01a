"""Run gradspca beside the installed peers, each in its own process, and print a Markdown table."""

import argparse
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from problems import HERE, PROBLEMS, Problem

Matrix = NDArray[np.float64]
PYTHON_TOOLS = {"gradspca": "gradspca", "scikit-learn": "sklearn"}
TOOLS = ["gradspca", "gradfps", "fps", "PMA", "scikit-learn"]
RETURNS_LOADINGS = {"PMA", "scikit-learn"}


def rscript(tool: str) -> str:
    """The Rscript that has this peer: RSCRIPT_PMA, say, if it lives in another installation."""
    return os.environ.get(f"RSCRIPT_{tool.upper()}", "Rscript")


def is_installed(tool: str) -> bool:
    """Whether the tool can be loaded."""
    if tool in PYTHON_TOOLS:
        return importlib.util.find_spec(PYTHON_TOOLS[tool]) is not None
    probe = [rscript(tool), "-e", f"loadNamespace('{tool}')"]
    return (
        bool(shutil.which(probe[0])) and not subprocess.run(probe, capture_output=True).returncode
    )


def run(tool: str, problem: Problem, limit: float) -> Matrix:
    """The numbers that the tool's process wrote."""
    data = problem.path()
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "result.bin"
        settings = [problem.n_components, problem.lam, problem.scale]
        command = [rscript(tool), HERE / "run_peer.R", tool, data, output, *settings]
        if tool in PYTHON_TOOLS:
            command = [sys.executable, HERE / "run_python.py", tool, problem.name, output]
        subprocess.run(list(map(str, command)), check=True, timeout=limit, stdout=sys.stderr)
        return np.fromfile(output)


def nearest_feasible(tool: str, solution: Matrix, d: int) -> Matrix:
    """A factor of the point of the Fantope that is nearest to the tool's answer."""
    if tool in RETURNS_LOADINGS:
        return np.asarray(np.linalg.qr(solution).Q)
    if tool == "gradspca":
        return solution
    values, vectors = np.linalg.eigh((solution + solution.T) / 2)
    shift = brentq(lambda t: np.clip(values - t, 0, 1).sum() - d, values[0] - 2, values[-1])
    weights = np.clip(values - shift, 0, 1)
    return np.asarray(vectors[:, weights > 0] * np.sqrt(weights[weights > 0]))


def objective(root: Matrix, factor: Matrix, lam: float) -> float:
    """<S, X> - lam |X|_1 at X = factor factor', a band of rows at a time."""
    used = factor[np.any(factor != 0, axis=1)]
    bands = np.array_split(used, len(used) // 1000 + 1)
    return float(((root @ factor) ** 2).sum() - lam * sum(abs(b @ used.T).sum() for b in bands))


def measure(tool: str, problem: Problem, limit: float) -> list[str]:
    """Seconds, objective and peak memory, as table cells."""
    try:
        result = run(tool, problem, limit)
    except subprocess.TimeoutExpired:
        return [f"over {limit:.0f}", "", ""]
    except subprocess.CalledProcessError as error:
        return [f"failed with status {error.returncode}", "", ""]
    seconds, peak_kb, count = result[0], result[1], int(result[2])
    features, solution = result[3 : 3 + count].astype(int), result[3 + count :].reshape(-1, count).T
    factor = nearest_feasible(tool, solution, problem.n_components)
    value = objective(problem.root()[:, features], factor, problem.lam)
    return [f"{seconds:.2f}", f"{value:.4f}", f"{peak_kb * 1.024e-3:.0f}"]


def main() -> None:
    """Print one row for each problem and tool."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--limit", type=float, default=1200, help="seconds allowed for one fit")
    options = parser.parse_args()
    tools = [tool for tool in options.tools if is_installed(tool)]
    for tool in sorted(set(options.tools) - set(tools)):
        print(f"{tool} is not installed, so it is left out.", file=sys.stderr)
    print("| Problem | Tool | Seconds | Objective | Peak MB |\n|---|---|--:|--:|--:|")
    for name in options.problems:
        for tool in tools:
            cells = [name, tool, *measure(tool, PROBLEMS[name], options.limit)]
            print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
