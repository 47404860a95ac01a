"""The four benchmark problems, built from their public sources."""

import os
import subprocess
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Matrix = NDArray[np.float64]

HERE = Path(__file__).resolve().parent
CACHE = HERE.parent / "build" / "benchmarks"
PROGRAMMES = np.split(np.arange(771), np.cumsum([400, 200, 80, 40, 25, 12, 8]))
ATLAS_FILE = "E-GEOD-78936-atlasExperimentSummary.Rdata"
ATLAS_URL = "https://ftp.ebi.ac.uk/pub/databases/microarray/data/atlas/experiments/E-GEOD-78936/"


@dataclass(frozen=True)
class Problem:
    """A data set and the settings that it is fitted with."""

    name: str
    n_components: int
    lam: float
    scale: bool

    def path(self) -> Path:
        """The cached matrix: its two dimensions as int32, then its rows as float64."""
        path = CACHE / f"{self.name}.bin"
        if not path.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial")
            _build(self.name, partial)
            partial.replace(path)
        return path

    def data(self) -> NDArray[np.float64]:
        """Samples by features."""
        shape = np.fromfile(self.path(), np.int32, count=2)
        return np.fromfile(self.path(), np.float64, offset=shape.nbytes).reshape(shape)

    def root(self) -> NDArray[np.float64]:
        """The matrix Z with S = Z'Z."""
        centred = self.data()
        centred -= centred.mean(axis=0)
        norms = np.linalg.norm(centred, axis=0) if self.scale else np.sqrt(len(centred) - 1)
        return np.asarray(centred / norms)


PROBLEMS = {
    problem.name: problem
    for problem in (
        Problem("cortex", 5, 0.9, scale=True),
        Problem("leukemia", 5, 0.8, scale=True),
        Problem("myoblasts", 5, 0.5, scale=True),
        Problem("simulation", 2, 0.05, scale=False),
    )
}


def simulate(n: int, p: int, seed: int) -> tuple[Matrix, Matrix]:
    """Samples from Qiu, Lei and Roeder's model, and its two true eigenvectors.

    Those have eigenvalues 12 and 6, on 20 and 15 features. The other eigenvalues are below 2.
    """
    rng = np.random.default_rng(seed)
    weights = rng.uniform(0.9, 1.1, p)
    spikes = np.zeros((p, 2))
    spikes[:20, 0], spikes[20:35, 1] = weights[:20], weights[20:35]
    spikes /= np.linalg.norm(spikes, axis=0)
    directions = rng.standard_normal((p, p - 2))
    directions = np.linalg.qr(directions - spikes @ (spikes.T @ directions)).Q
    signal = rng.normal(0, np.sqrt([12, 6]), (n, 2))
    noise = rng.normal(0, np.sqrt(rng.uniform(0, 2, p - 2)), (n, p - 2))
    return signal @ spikes.T + noise @ directions.T, spikes


def planted(n: int, p: int, sizes: list[int], seed: int = 0, dtype: str = "f8") -> Matrix:
    """Noise, with modules of these sizes whose factor explains 50 to 95% of each gene."""
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((n, p), np.dtype(dtype))
    for genes in np.split(rng.permutation(p), np.cumsum(sizes))[:-1]:
        shares = rng.uniform(0.5, 0.95, len(genes))
        values[:, genes] += rng.standard_normal((n, 1)) * np.sqrt(shares / (1 - shares))
    return values


def planted_cells(
    n: int, p: int, n_batches: int = 1, as_counts: bool = False, seed: int = 0
) -> tuple[sp.csr_array, NDArray[np.intp]]:
    """Sparse cells, a tenth of whose values are not 0, and their batches.

    Each programme of `PROGRAMMES` is on in 5% of the cells. The values are log(1 + count).
    """
    rng, levels = np.random.default_rng(seed), np.random.default_rng(0)
    batches, blocks = rng.integers(n_batches, size=n), []
    rates = 0.08 * levels.lognormal(0, 0.5, (n_batches, p))
    for rows in np.array_split(np.arange(n), max(n * p // 10**7, 1)):
        means = rates[batches[rows]]
        for genes in PROGRAMMES:
            means[:, genes] += 2.0 * (rng.random((len(rows), 1)) < 0.05)
        blocks.append(sp.csr_array(rng.poisson(means).astype(np.float32)))
    values = sp.vstack(blocks, format="csr")
    values.data = values.data if as_counts else np.log1p(values.data)
    return values, batches


def subspace_error(axes: Matrix, truth: Matrix) -> float:
    """The Frobenius distance between the projections on two spans of equal dimension."""
    cosines = np.linalg.qr(axes).Q.T @ truth
    return float(np.sqrt(max(2 * (truth.shape[1] - (cosines**2).sum()), 0)))


def _build(name: str, path: Path) -> None:
    if name == "simulation":
        data = simulate(800, 3200, seed=0)[0]
        path.write_bytes(np.array(data.shape, np.int32).tobytes() + data.tobytes())
        return
    source = [str(_atlas_file())] if name == "cortex" else []
    subprocess.run(["Rscript", HERE / "export_problem.R", name, path, *source], check=True)


def _atlas_file() -> Path:
    if folder := os.environ.get("GRADSPCA_DATA"):
        return Path(folder) / "cortex" / ATLAS_FILE
    urllib.request.urlretrieve(ATLAS_URL + ATLAS_FILE, CACHE / ATLAS_FILE)
    return CACHE / ATLAS_FILE
