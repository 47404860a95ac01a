"""Time and memory for patients of 2,000 cells each, as cohorts and pooled.

Usage: python benchmarks/patients.py [GENES]
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anndata
import numpy as np
import scipy.sparse as sp

import gradspca

from run_python import peak_kb
from scale import alone

CELLS, SHARED, OWN, SIZE = 2000, 15, 5, 30


def tumours(count: int, n_genes: int) -> anndata.AnnData:
    """All have 15 programmes of 30 genes. Each of the first five has one of its own."""
    rng, parts = np.random.default_rng(0), []
    levels = rng.normal(-2.5, 1.2, n_genes)
    levels[: (SHARED + OWN) * SIZE] += 1
    for patient in range(count):
        logs = levels + rng.normal(0, 0.3, n_genes) + rng.normal(0, 0.3, (CELLS, 1))
        for number in [*range(SHARED), *[SHARED + patient] * (patient < OWN)]:
            logs[:, SIZE * number : SIZE * (number + 1)] += rng.normal(0, 0.8, (CELLS, 1))
        counts = rng.poisson(np.exp(logs)).astype(np.float32)
        parts.append(sp.csr_array(np.log1p(counts / counts.sum(axis=1, keepdims=True) * 1e4)))
    cells = anndata.AnnData(sp.vstack(parts, format="csr"))
    cells.obs["patient"] = np.repeat([f"p{number}" for number in range(count)], CELLS)
    return cells


def row(path: str, argument: str, budget: float) -> str:
    """One search, in a process of its own."""
    cells, discover = anndata.read_h5ad(path), gradspca.discover_modules
    given: dict[str, Any] = {argument: "patient"}
    before, start = peak_kb(), time.perf_counter()
    found = discover(cells, max_memory_gb=budget, progress=False, **given)
    seconds, added = time.perf_counter() - start, (peak_kb() - before) / 1e6
    planted = [{str(SIZE * i + j) for j in range(SIZE)} for i in range(SHARED + OWN)]
    hits = [any(len(x & {*y}) > 0.7 * len(x | {*y}) for y in found.genes.values()) for x in planted]
    counts = [len(found), sum(hits[:SHARED]), sum(hits[SHARED:])]
    entries = [cells.n_obs // CELLS, argument, budget, *counts, f"{seconds:.1f}", f"{added:.2f}"]
    return f"| {' | '.join(map(str, entries))} |"


def main(n_genes: int = 2000) -> None:
    """Print a Markdown table."""
    print(
        "| Patients | As | Budget, GB | Modules | Shared | Own | Seconds | GB added |", flush=True
    )
    with TemporaryDirectory() as folder:
        for count in (10, 50):
            tumours(count, n_genes).write_h5ad(path := Path(folder, "cells.h5ad"))
            alone(row, str(path), "covariates", 4)
            for budget in (4, 1)[: 1 + (count == 50)]:
                alone(row, str(path), "cohorts", budget)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
