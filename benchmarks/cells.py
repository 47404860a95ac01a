"""A million cells from disk, beside scanpy's ordinary PCA, as a Markdown table.

It writes a simulated file of 1.6 GB under build/benchmarks, and scanpy needs several GB more.
"""

import sys
import time
from pathlib import Path
from unittest.mock import patch

import anndata
import h5py
import numpy as np
import scipy.sparse as sp

from gradspca import fit, read  # Loaded now, as scanpy is before its time starts.

from problems import CACHE
from run_python import peak_kb
from scale import alone

CELLS, GENES, DENSITY = 1_000_000, 2000, 0.1
BLOCK, PROGRAMME_SIZES = 10_000, [80, 60, 50, 35, 25]


def block_of_cells(rng: np.random.Generator) -> sp.csr_matrix:
    """Each programme is on in a tenth of the cells, and its genes are then mostly detected."""
    chances = np.full((BLOCK, GENES), DENSITY, np.float32)
    for genes in np.split(np.arange(GENES), np.cumsum(PROGRAMME_SIZES))[:-1]:
        chances[:, genes] = np.where(rng.random((BLOCK, 1)) < DENSITY, 0.82, 0.02)
    block = sp.csr_matrix(rng.random(chances.shape, np.float32) < chances, dtype=np.float32)
    block.data = np.log1p(1 + rng.poisson(1, block.nnz)).astype(np.float32)
    return block


def write_cells(path: Path) -> None:
    """A block at a time, into the file of an AnnData."""
    rng, draft = np.random.default_rng(0), path.with_suffix(".partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    anndata.AnnData(shape=(CELLS, GENES)).write_h5ad(draft)
    with h5py.File(draft, "a") as file:
        anndata.io.write_elem(file, "X", block_of_cells(rng), dataset_kwargs={"chunks": (2**18,)})
        for _ in range(CELLS // BLOCK - 1):
            anndata.io.sparse_dataset(file["X"]).append(block_of_cells(rng))
    draft.replace(path)


def ours(path: Path) -> str:
    """Five components with no tuning argument, and every cell's scores."""
    start = time.perf_counter()
    result = fit(read(path, backed=True), 5, progress=False)
    assert result.converged
    planted = (
        f"{result.support[: sum(PROGRAMME_SIZES)].sum()} of {result.support.sum()} genes planted"
    )
    return _row(f"gradspca from disk, 5 components, {planted}", start)


def without_numba(path: Path) -> str:
    """The same fit, by dense products."""
    with patch.dict(sys.modules, numba=None):
        return ours(path).replace("from disk", "from disk without Numba")


def theirs(path: Path, count: int) -> str:
    """Reading the file, and `scanpy.pp.pca` with its default solver."""
    import scanpy

    start = time.perf_counter()
    scanpy.pp.pca(anndata.read_h5ad(path), n_comps=count)
    return _row(f"scanpy in memory, {count} components", start)


def _row(name: str, start: float) -> str:
    return f"| {name} | {time.perf_counter() - start:.1f} | {peak_kb() / 1e3:,.0f} |"


def main() -> None:
    """Print one row for each tool."""
    path = CACHE / "cells.h5ad"
    if not path.exists():
        write_cells(path)
    print("| Tool | Seconds | Peak MB |\n|---|--:|--:|")
    alone(ours, path)
    alone(theirs, path, 5)
    alone(without_numba, path)


if __name__ == "__main__":
    main()
