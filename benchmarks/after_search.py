"""The time of the tests on modules, and of robust correlations, beside that of the search.

Usage: after_search.py [tests] [precision] [robust], by default all three.
"""

import ctypes
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
import scipy.sparse as sp

import gradspca

from module_studies import BULK, study
from run_python import peak_kb

MANY_CELLS, MANY_GENES = 100_000, 5000
ROBUST_CELLS, ROBUST_SHAPES = 50_000, [(2000, 0.05), (2000, 0.15), (5000, 0.05)]
SIZES, BATCHES, BLOCK, REPEATS = [6, 8, 12, 25, 50, 100, 200, 400], 4, 2000, 3


def simulated_cells(n: int, p: int, density: float, seed: int = 0) -> sp.csr_array:
    """Log-normalised counts of varying depth, with programmes that 5% of the cells have."""
    rng, blocks = np.random.default_rng(seed), []
    rates = np.random.default_rng(0).lognormal(0, 1, p)
    rates *= density / rates.mean()
    programmes = np.split(np.arange(sum(SIZES)), np.cumsum(SIZES)[:-1])
    for _ in range(n // BLOCK):
        # Each count falls on a gene at random, which is far quicker than a draw for every entry.
        depths = rng.lognormal(0, 0.3, BLOCK)
        rows = [np.repeat(np.arange(BLOCK), rng.poisson(depths * rates.sum()))]
        columns = [
            rng.permutation(
                np.repeat(np.arange(p), rng.multinomial(len(rows[0]), rates / rates.sum()))
            )
        ]
        for genes in programmes:
            amounts = 2 * len(genes) * depths * (rng.random(BLOCK) < 0.05)
            rows.append(np.repeat(np.arange(BLOCK), rng.poisson(amounts)))
            columns.append(rng.choice(genes, len(rows[-1])))
        places = tuple(np.concatenate(x).astype(np.int32) for x in (rows, columns))
        counts = sp.csr_array((np.ones(len(places[0]), np.float32), places), (BLOCK, p))
        totals = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
        counts.data = np.log1p(1e4 * counts.data / totals)
        blocks.append(counts)
    return sp.vstack(blocks, format="csr")


def measured(work: Callable[[], Any], repeats: int = 1) -> tuple[Any, float, float]:
    """Its result, its least seconds, and the most MB that it added, on Linux."""
    ctypes.CDLL("libc.so.6").malloc_trim(0)  # Memory that was freed earlier would hide some.
    Path("/proc/self/clear_refs").write_text("5")
    before, seconds = peak_kb(), []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - began)
    return result, min(seconds), (peak_kb() - before) / 1e3


def studies() -> Iterator[tuple[str, Any]]:
    """Each is made only when its turn comes."""
    for name in [*BULK, "pbmc"]:
        yield name, study(name)
    yield "Simulated cells", simulated_cells(MANY_CELLS, MANY_GENES, 0.09)


def tests() -> None:
    """Seconds, and in brackets their ratio to the search's."""
    names = ["`preservation`", "`compare_modules`", "`module_stability`"]
    print(f"| Study | Samples x genes | Members | Search | {' | '.join(names)} |")
    print(f"|---|---|{'--:|' * 5}")
    for name, data in studies():
        (n, p), rng, is_large = data.shape, np.random.default_rng(0), sp.issparse(data)
        repeats = 1 if is_large else REPEATS
        if is_large:
            warm_up()
        found, search, _ = measured(partial(gradspca.discover_modules, data), repeats)
        # Samples that are renamed and reordered pass for new ones.
        order = rng.permutation(n)
        new = data[order] if is_large else data.iloc[order].set_axis(range(n, 2 * n))
        seconds = [
            measured(partial(gradspca.preservation, found, new), repeats)[1],
            measured(partial(gradspca.compare_modules, data, found, order % 2), repeats)[1],
            measured(partial(gradspca.module_stability, data, found))[1],
        ]
        figures = " | ".join(f"{x:.2f} ({x / search:.2f})" for x in seconds)
        about = f"{name} | {n:,} x {p:,} | {len(found.members):,}"
        print(f"| {about} | {search:.2f} | {figures} |", flush=True)


def precision() -> None:
    """How `module_stability` with its default five subsamples differs from that with 40 others."""
    print("| Study | Correlation of `jaccard` | Root mean square difference |\n|---|--:|--:|")
    for name in BULK:
        found = gradspca.discover_modules(data := study(name))
        few = gradspca.module_stability(data, found).table["jaccard"]
        many = gradspca.module_stability(data, found, n_subsamples=40, random_state=1).table[
            "jaccard"
        ]
        print(f"| {name} | {few.corr(many):.2f} | {((few - many) ** 2).mean() ** 0.5:.3f} |")


def warm_up() -> None:
    """Compile the loops for sparse cells, which a process does once."""
    for kind in ("pearson", "spearman"):
        gradspca.fit(simulated_cells(14_000, MANY_GENES, 0.02), 1, lam=0.3, correlation=kind)


def robust() -> None:
    """Seconds, their ratio to Pearson's, and the MB that were added."""
    print("| Genes | Not zero | Task | Pearson | MB | bicor | MB | Spearman | MB |")
    print(f"|--:|--:|---|{'--:|' * 6}")
    warm_up()
    batches = pd.Categorical(np.arange(ROBUST_CELLS) % BATCHES)
    for p, density in ROBUST_SHAPES:
        cells = simulated_cells(ROBUST_CELLS, p, density)
        with tempfile.TemporaryDirectory() as folder:
            anndata.AnnData(cells).write_h5ad(path := Path(folder) / "cells.h5ad")
            backed = anndata.read_h5ad(path, backed="r")
            tasks: dict[str, Any] = {
                "Search": partial(gradspca.discover_modules, cells),
                "Search less a batch": partial(
                    gradspca.discover_modules, cells, covariates=batches
                ),
                "Search of a file": partial(gradspca.discover_modules, backed),
                "`fit`": partial(gradspca.fit, cells, 2, lam=0.3),
            }
            for name, task in tasks.items():
                kinds = ("pearson", "bicor", "spearman")
                runs = [measured(partial(task, correlation=kind))[1:] for kind in kinds]
                figures = [f"{x:.1f} ({x / runs[0][0]:.2f}) | {mb:,.0f}" for x, mb in runs]
                about = f"{p:,} | {cells.nnz / ROBUST_CELLS / p:.0%} | {name}"
                print(f"| {about} | {' | '.join(figures)} |", flush=True)
            backed.file.close()


if __name__ == "__main__":
    warnings.simplefilter("ignore", gradspca.GradspcaWarning)
    for table in (tests, precision, robust):
        if table.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            table()
            print(flush=True)
