"""The tools that find modules. Each gives one answer for each of its settings."""

import subprocess
import time
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import gradspca

from module_studies import SMALLEST_MODULE
from problems import HERE, Matrix
from run_python import peak_kb

COUNTS, CUTS = (10, 20, 50, 100), (2, 3, 4)


class Answer(NamedTuple):
    """The genes of each module, and what it took."""

    modules: list[list[Any]]
    seconds: float
    peak_kb: float
    setting: str = ""


def ours(data: pd.DataFrame) -> Iterator[Answer]:
    """With no argument."""
    discover, start = gradspca.discover_modules, time.perf_counter()
    found = discover(data, progress=False)
    yield Answer(list(found.genes.values()), time.perf_counter() - start, peak_kb())


def wgcna(data: pd.DataFrame, power: int, block_size: int, limit: float) -> Iterator[Answer]:
    """No answer if it takes more than `limit` seconds."""
    with TemporaryDirectory() as folder:
        given, result = Path(folder, "in"), Path(folder, "out")
        given.write_bytes(np.array(data.shape, np.int32).tobytes() + data.to_numpy(float).tobytes())
        arguments = [HERE / "run_wgcna.R", given, result, power, block_size]
        try:
            command = ["Rscript", *map(str, arguments)]
            subprocess.run(command, check=True, timeout=limit, stdout=subprocess.DEVNULL)
        except subprocess.TimeoutExpired:
            return
        (seconds, peak), labels = np.split(np.fromfile(result), [2])
    yield Answer([list(data.columns[labels == x]) for x in np.setdiff1d(labels, 0)], seconds, peak)


def ica(data: pd.DataFrame) -> Iterator[Answer]:
    """Sources over the genes, whose longer tail is a module."""
    from sklearn.decomposition import PCA, FastICA
    from sklearn.preprocessing import scale

    for is_scaled, count in product((False, True), (x for x in COUNTS if x < len(data) - 1)):
        start = time.perf_counter()
        genes = scale(data.to_numpy(float), with_std=is_scaled).T
        with warnings.catch_warnings(action="ignore"):
            reduced = PCA(count, svd_solver="randomized", random_state=0).fit_transform(genes)
            sources = FastICA(count, max_iter=400, random_state=0).fit_transform(reduced).T
        sources *= np.sign((sources**3).sum(axis=1, keepdims=True))
        yield from _tails(data.columns, sources, start, is_scaled)


def nmf(data: pd.DataFrame) -> Iterator[Answer]:
    """Of the log values, as they are and with each gene's deviation made 1."""
    from scipy.sparse import csr_array
    from sklearn.decomposition import NMF

    for is_scaled, count in product((False, True), COUNTS[:2]):
        start = time.perf_counter()
        values = csr_array(data / data.std() if is_scaled else data)
        with warnings.catch_warnings(action="ignore"):
            loadings = NMF(count, init="nndsvd", random_state=0).fit(values).components_
        yield from _tails(data.columns, loadings, start, is_scaled)


def _tails(genes: pd.Index, loadings: Matrix, start: float, is_scaled: bool) -> Iterator[Answer]:
    seconds = time.perf_counter() - start
    for cut in CUTS:
        modules = [list(genes[row > row.mean() + cut * row.std()]) for row in loadings]
        modules = [module for module in modules if len(module) >= SMALLEST_MODULE]
        setting = f"{len(loadings)} components, {'' if is_scaled else 'not '}scaled, {cut} SD"
        yield Answer(modules, seconds, np.nan, setting)
