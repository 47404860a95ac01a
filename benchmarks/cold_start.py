"""Time the README's first example in a new process, imports included, beside scanpy's PCA.

R must find the package and its Python, as with R_LIBS=.venv/rlib and RETICULATE_PYTHON.
"""

import compileall
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import gradspca

TIMED = "import time; start = time.perf_counter()\n{}\nprint(time.perf_counter() - start)"
PYTHON = """
import gradspca
str(gradspca.annotate(gradspca.discover_modules(gradspca.datasets.myoblasts())))
"""
SCANPY = "import scanpy, sys; scanpy.pp.pca(scanpy.read_h5ad(sys.argv[1]))"
R = """
invisible(suppressMessages(loadNamespace("SummarizedExperiment")))
library(gradspca)
cat(system.time(format(annotate_modules(discover_modules(myoblasts()))))[["elapsed"]])
"""


def main() -> None:
    """Print the medians of nine runs, taken in turns."""
    # As pip does on installing, and has done for scanpy.
    compileall.compile_dir(Path(gradspca.__file__).parent, quiet=1)
    with TemporaryDirectory() as folder:
        gradspca.datasets.myoblasts().write_h5ad(path := Path(folder, "cells.h5ad"))
        commands = {
            "Python": [sys.executable, "-c", TIMED.format(PYTHON)],
            "scanpy": [sys.executable, "-c", TIMED.format(SCANPY), str(path)],
            "R, once Bioconductor is loaded": ["Rscript", "-e", R],
        }
        runs = [[float(subprocess.check_output(x)) for x in commands.values()] for _ in range(9)]
    for name, times in zip(commands, zip(*runs, strict=True), strict=True):
        print(f"{name}: {statistics.median(times):.2f} seconds")


if __name__ == "__main__":
    main()
