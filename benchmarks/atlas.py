"""The search for modules on many cells and many genes, beside its floor and other tools.

Usage: python benchmarks/atlas.py [studies] [growth] [million] [cells] [peers], by default all. It
writes 2 GB of simulated cells under build/benchmarks. The peers need the package cnmf.
"""

import sys
import time
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.linalg.blas import ssyrk

from gradspca import discover_modules, prepare_counts, read  # Loaded before any time starts.
from gradspca.covariance._scatter import Scatter
from gradspca.data._reader import Reader
from gradspca.linalg._threads import threaded_bands

from module_studies import agreement, study
from problems import CACHE, PROGRAMMES, planted, planted_cells
from run_python import peak_kb
from scale import alone, floor

BLOCK, BATCHES, SITES, RESTARTS = 100_000, 8, 50, 5
HEADING = "| Tool | Seconds | Peak MB | Modules | Mean Jaccard index |\n|---|--:|--:|--:|--:|"
Found = Iterable[Iterable[Any]] | None


def cells_file(n: int, p: int) -> Path:
    """Counts in 8 batches, written a block at a time. The 50 sites have no effect."""
    path = CACHE / f"counts_{n}_{p}.h5ad"
    if path.exists():
        return path
    CACHE.mkdir(parents=True, exist_ok=True)
    anndata.AnnData(shape=(n, p)).write_h5ad(draft := path.with_suffix(".partial"))
    with h5py.File(draft, "a") as file:
        batches = []
        for seed in range(n // BLOCK):
            counts, own = planted_cells(BLOCK, p, BATCHES, as_counts=True, seed=seed)
            batches.append(own)
            if seed:
                anndata.io.sparse_dataset(file["X"]).append(sp.csr_matrix(counts))
            else:
                anndata.io.write_elem(file, "X", counts, dataset_kwargs={"chunks": (2**18,)})
        batch = np.concatenate(batches)
        site = batch + BATCHES * (np.arange(n) % ((SITES - 1 - batch) // BATCHES + 1))
        columns = {"batch": pd.Categorical(batch), "site": pd.Categorical(site)}
        anndata.io.write_elem(file, "obs", pd.DataFrame(columns, np.arange(n).astype(str)))
    return draft.replace(path)


def row(name: str, call: Callable[[], Found]) -> str:
    """What a call takes, and how its modules agree with the planted ones."""
    start, found = time.perf_counter(), call()
    cells = [name, f"{time.perf_counter() - start:.1f}", f"{peak_kb() / 1e3:,.0f}", "", ""]
    if found is not None:
        found = [[int(gene) for gene in module] for module in found]
        cells[3:] = [str(len(found)), f"{agreement(PROGRAMMES, found):.2f}"]
    return f"| {' | '.join(cells)} |"


def from_disk(path: Path, covariate: str) -> str:
    """From the file of counts to the modules and every cell's scores."""

    def search() -> Found:
        cells = prepare_counts(read(path, backed=True), verbose=False)
        return discover_modules(cells, covariates=covariate, progress=False).genes.values()

    return row(f"gradspca, less the {covariate}", search)


def scanpy_pca(path: Path) -> str:
    """Reading, normalising and 50 components."""
    import scanpy

    def analyse() -> None:
        cells = anndata.read_h5ad(path)
        scanpy.pp.normalize_total(cells, target_sum=1e4)
        scanpy.pp.log1p(cells)
        scanpy.pp.pca(cells)

    return row("scanpy", analyse)


def million() -> None:
    """A million cells of 2,000 genes."""
    print(HEADING)
    path = cells_file(1_000_000, 2000)
    for covariate in ("batch", "site"):
        alone(from_disk, path, covariate)
    alone(scanpy_pca, path)


def in_memory(tool: str, is_dense: bool) -> str:
    """One tool on the logarithms of 100,000 cells."""
    cells = anndata.read_h5ad(cells_file(BLOCK, 5000))
    values, batch = cells.X.log1p(), cells.obs["batch"].to_numpy().astype(str)
    values = values.toarray() if is_dense else values

    def search() -> Found:
        return discover_modules(values, covariates=batch, progress=False).genes.values()

    def form() -> None:
        if is_dense:
            ssyrk(1, values.T)
            return
        with threaded_bands():
            Scatter(Reader(values, np.arange(5000)), lambda *_: None, None, 4e9, np.float32)

    def ica() -> Found:
        from sklearn.decomposition import PCA, FastICA

        count = len(PROGRAMMES) + BATCHES - 1
        np.subtract(values, values.mean(axis=0), out=values)
        reduced = PCA(count, copy=False, svd_solver="randomized", random_state=0).fit_transform(
            values.T
        )
        sources = FastICA(count, random_state=0).fit_transform(reduced).T
        return tails(sources * np.sign((sources**3).sum(axis=1, keepdims=True)))

    call = {"gradspca": search, "Forming S": form, "FastICA": ica}[tool]
    return row(f"{tool}, {'dense' if is_dense else 'sparse'}", call)


def consensus_nmf() -> str:
    """With as many components as there are programmes and batches, and few restarts."""
    from cnmf import cNMF

    def factorise() -> Found:
        with TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
            count, model = len(PROGRAMMES) + BATCHES, cNMF(folder, "cells")
            model.prepare(
                str(cells_file(BLOCK, 5000)), [count], RESTARTS, num_highvar_genes=5000, seed=0
            )
            model.factorize()
            model.combine()
            model.consensus(count, density_threshold=2, show_clustering=False)
            scores = model.load_results(count, 2)[1]
        return tails(scores.set_axis(scores.index.astype(int)).sort_index().to_numpy().T)

    return row(f"cNMF, {RESTARTS} restarts", factorise)


def tails(loadings: Any) -> Found:
    """The genes that are three deviations above each component's mean."""
    modules = (np.flatnonzero(x > x.mean() + 3 * x.std()) for x in loadings)
    return [genes for genes in modules if len(genes) >= 5]


def cells() -> None:
    """100,000 cells of 5,000 genes."""
    print(HEADING)
    for is_dense in (False, True):
        for tool in ("gradspca", "Forming S"):
            alone(in_memory, tool, is_dense)


def peers() -> None:
    """The same for other tools."""
    print(HEADING)
    alone(in_memory, "FastICA", True)
    alone(consensus_nmf)


def beside_floor(values: Any) -> str:
    """The better of two searches, and of two products X'X."""
    ours = min(seconds(lambda: discover_modules(values, progress=False)) for _ in range(2))
    least, (n, p) = min(floor(np.asarray(values)) for _ in range(2)), values.shape
    return f"| {n:,} | {p:,} | {ours:.2f} | {least:.2f} | {ours / least:.1f} |"


def sized(n: int, p: int) -> str:
    """That of dense simulated data."""
    return beside_floor(planted(n, p, [200, 150, 120, 100, 80] * 2, dtype="f4"))


def studies() -> None:
    """The real ones of over 5,000 genes."""
    print(
        "| Study | Samples | Genes | Seconds | Floor, seconds | Ratio |\n|---|--:|--:|--:|--:|--:|"
    )
    for name in ("cortex", "proteome", "pbmc", "sorted"):
        print(f"| {name} {beside_floor(study(name))}", flush=True)


def seconds(call: Callable[[], Any]) -> float:
    """Of one call."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def growth() -> None:
    """Ten times the samples, and ten times the genes."""
    print("| Samples | Genes | Seconds | Floor, seconds | Ratio |\n|--:|--:|--:|--:|--:|")
    for shape in [(n, 3000) for n in (100, 1000, 10_000, 100_000)] + [
        (100, 30_000),
        (1000, 30_000),
    ]:
        alone(sized, *shape)


if __name__ == "__main__":
    for table in (studies, growth, million, cells, peers):
        if table.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            table()
            print(flush=True)
