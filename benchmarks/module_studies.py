"""Real studies under GRADSPCA_DATA, and how well modules match what is known of their genes.

docs/performance.md says where each comes from, and what the files hold.
"""

import os
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy import stats

import gradspca

from problems import Matrix

GeneLists: TypeAlias = Iterable[Collection[Any]]

BULK, CELLS = ["bacillus", "cortex", "proteome"], ["pbmc", "sorted"]
HUMAN_SETS = ["go_bp_symbols", "reactome", "complexes"]
SMALLEST_MODULE, SET_SIZES = 5, range(8, 301)
MISSING = -32768


def folder() -> Path:
    """Where the data is."""
    path = Path(os.environ.get("GRADSPCA_DATA") or "missing")
    if not (path / "modules").is_dir():
        raise SystemExit("Set GRADSPCA_DATA to a folder with modules/, cortex/ and gene_sets/.")
    return path


def study(name: str, with_missing: bool = False) -> pd.DataFrame:
    """Samples by genes, on a log scale."""
    if name == "cortex":
        return _cortex()
    arrays = np.load(folder() / "modules" / f"{name}.npz")
    if "counts" in arrays:
        counts = arrays["counts"].astype(np.float32)
        seen = (counts > 0).mean(axis=0) >= 0.02
        values = np.log1p(counts[:, seen] / counts.sum(axis=1, keepdims=True) * 1e4)
        return pd.DataFrame(values, columns=arrays["genes"][seen])
    values = pd.DataFrame(arrays["hundredths"], columns=arrays["genes"])
    values = values.mask(values == MISSING) / 100
    return values if with_missing else values.dropna(axis=1)


def score(name: str, modules: GeneLists, genes: pd.Index) -> float:
    """Against the regulons of a bacterium, or else against human pathways. Higher is better."""
    found = _incidence([module for module in modules if len(module) >= SMALLEST_MODULE], genes)
    if not found.shape[0]:
        return 0.0
    if name == "bacillus":
        regulons = gradspca.read_gene_sets(folder() / "modules" / "bacillus.gmt.gz").values()
        known = _incidence({frozenset(x) for x in regulons if len(x) >= SMALLEST_MODULE}, genes)
        covered = known.sum(axis=0) > 0
        return _against_regulons(known.toarray()[:, covered], found.toarray()[:, covered])
    jaccard = _against_pathways(_pathways(tuple(genes)), found)
    return float(np.sqrt(jaccard.max(axis=0).mean() * jaccard.max(axis=1).mean()))


def matched_sets(modules: GeneLists, genes: pd.Index) -> int:
    """The number of distinct human pathways that are some module's best match."""
    jaccard = _against_pathways(_pathways(tuple(genes)), _incidence(modules, genes))
    return len(set(jaccard.argmax(axis=0)[jaccard.any(axis=0)]))


def found_again(first: GeneLists, second: GeneLists) -> float:
    """The share of the first modules that one of the second matches at a Jaccard index of 0.5."""
    return float(np.mean(_jaccard(first, second).max(axis=1, initial=0) >= 0.5))


def agreement(one: GeneLists, other: GeneLists) -> float:
    """The mean best Jaccard index, over the modules of each side."""
    jaccard = _jaccard(one, other)
    return float(jaccard.max(axis=0).mean() + jaccard.max(axis=1).mean()) / 2 if jaccard.size else 0


def _jaccard(one: GeneLists, other: GeneLists) -> Matrix:
    left, right = list(map(set, one)), list(map(set, other))
    return np.array([[len(a & b) / len(a | b) for b in right] for a in left])


def _cortex() -> pd.DataFrame:
    """Log CPM of the expressed genes that have a symbol, less the means of the regions."""
    counts, samples, genes = (
        pd.read_csv(folder() / "cortex" / name, sep="\t", index_col=0)
        for name in ("counts.tsv.gz", "samples.tsv", "genes.tsv.gz")
    )
    symbols = genes["symbol"].dropna().drop_duplicates()
    symbols = symbols[~symbols.index.duplicated()]
    cpm = (counts / counts.sum() * 1e6).T.loc[samples.index]
    cpm = cpm.loc[:, ((cpm > 1).mean() >= 0.5) & cpm.columns.isin(symbols.index)]
    values = pd.DataFrame(np.log2(cpm + 1)).rename(columns=symbols.to_dict())
    return values - values.groupby(samples["region"]).transform("mean")


def _incidence(sets: GeneLists, genes: pd.Index) -> sp.csr_array:
    rows = [np.setdiff1d(genes.get_indexer(pd.Index(list(members))), -1) for members in sets]
    columns, ends = np.concatenate([np.arange(0), *rows]), np.cumsum([0, *map(len, rows)])
    return sp.csr_array((np.ones(len(columns)), columns, ends), (len(rows), len(genes)))


@cache
def _pathways(genes: tuple[str, ...]) -> sp.csr_array:
    files = (gradspca.read_gene_sets(folder() / "gene_sets" / f"{x}.gmt.gz") for x in HUMAN_SETS)
    measured = frozenset(genes)
    sets = {measured.intersection(members) for file in files for members in file.values()}
    return _incidence([members for members in sets if len(members) in SET_SIZES], pd.Index(genes))


def _against_regulons(known: Matrix, found: Matrix) -> float:
    """F1rprr of Saelens, Cannoodt and Saeys (2018), without their permuted baseline."""
    found = found[found.sum(axis=1) >= SMALLEST_MODULE]
    shared = known @ found.T
    jaccard = shared / (np.add.outer(known.sum(axis=1), found.sum(axis=1)) - shared)
    in_both, parts = np.minimum(known.T @ known, found.T @ found), []
    for sets, best in ((known, jaccard.max(axis=1)), (found, jaccard.max(axis=0))):
        together = sets.T @ sets
        by_pair = in_both * ((sets.T * best) @ sets) / together.clip(1) ** 2
        parts += [best.mean(), np.mean(by_pair.sum(axis=1) / (together > 0).sum(axis=1).clip(1))]
    return float(stats.hmean(parts))


def _against_pathways(known: sp.csr_array, found: sp.csr_array) -> Matrix:
    """The Jaccard indices of sets by modules, or 0 where the overlap is not significant."""
    covered = np.flatnonzero(known.sum(axis=0))
    known, found = known[:, covered], found[:, covered]
    shared, total = (known @ found.T).toarray(), known.shape[1]
    sizes = np.broadcast_arrays(known.sum(axis=1)[:, None], found.sum(axis=1))
    tested = (shared >= 3) & (shared * total > 1.5 * sizes[0] * sizes[1])
    cases = np.column_stack([values[tested] for values in (shared, *sizes)])
    distinct, places = np.unique(cases, axis=0, return_inverse=True)
    chances = stats.hypergeom.sf(distinct[:, 0] - 1, total, distinct[:, 1], distinct[:, 2])
    tested[tested.copy()] = chances[places] < 0.05 / shared.size
    return np.asarray(tested * shared / (sizes[0] + sizes[1] - shared))
