"""Time the first fit of the example in a new process, in both languages.

R must find the package and its Python, as with R_LIBS=.venv/rlib and RETICULATE_PYTHON.
"""

import statistics
import subprocess
import sys

PYTHON = """
import time; start = time.perf_counter()
import gradspca; gradspca.fit(gradspca.datasets.myoblasts()); print(time.perf_counter() - start)
"""
R = """
invisible(suppressMessages(loadNamespace("SummarizedExperiment")))
cat(system.time(gradspca::fit(gradspca::myoblasts()))[["elapsed"]])
"""


def main() -> None:
    """Print the medians of five runs."""
    for name, command in (("Python", [sys.executable, "-c", PYTHON]), ("R", ["Rscript", "-e", R])):
        times = [float(subprocess.check_output(command)) for _ in range(5)]
        print(f"{name}: {statistics.median(times):.2f} seconds")


if __name__ == "__main__":
    main()
