"""What discover_modules does with noise, planted modules and subsamples of a study.

Usage: module_checks.py [noise] [planted] [stability], by default all three.
"""

import sys
import warnings
from itertools import product

import numpy as np

import gradspca

from module_studies import BULK, CELLS, study
from problems import Matrix

NOISE_SETS, NOISE_SAMPLES, NOISE_GENES = 100, [12, 20, 30, 50, 100, 200, 500], [500, 2000, 5000]
SIZES, PLANTED_GENES, PLANTED_SETS = [6, 8, 12, 25, 50, 100, 200, 400], 3000, 10


def noise() -> None:
    """How many sets give any module."""
    cells = study("pbmc").to_numpy()

    def make(kind: str, rng: np.random.Generator) -> Matrix:
        shape = rng.choice(NOISE_SAMPLES), rng.choice(NOISE_GENES)
        if kind == "Shuffled sparse counts":
            rows, columns = (rng.choice(*x, False) for x in zip(cells.shape, shape, strict=True))
            return np.asarray(rng.permuted(cells[np.ix_(rows, columns)], axis=0))
        return rng.standard_normal(shape) if kind == "Gaussian" else rng.standard_t(3, shape)

    print(f"| Noise | Sets of {NOISE_SETS} with any module |\n|---|--:|")
    for kind in ("Gaussian", "Student's t, 3 degrees of freedom", "Shuffled sparse counts"):
        sets = (make(kind, np.random.default_rng(seed)) for seed in range(NOISE_SETS))
        print(f"| {kind} | {sum(len(gradspca.discover_modules(x)) > 0 for x in sets)} |")


def planted() -> None:
    """Each gene correlates with its module's factor at 0.7 to 0.9."""
    truth = [set(genes) for genes in np.split(np.arange(sum(SIZES)), np.cumsum(SIZES)[:-1])]
    print("| Samples | Noise | Found | Others | Mean Jaccard index |\n|--:|---|--:|--:|--:|")
    for n, is_heavy in product((30, 60, 100, 500), (False, True)):
        best, others = list[float](), 0
        for rng in map(np.random.default_rng, range(PLANTED_SETS)):
            shape = n, PLANTED_GENES
            values = rng.standard_t(4, shape) / 2**0.5 if is_heavy else rng.standard_normal(shape)
            for genes in map(list, truth):
                shares = rng.uniform(0.7, 0.9, len(genes))
                values[:, genes] *= np.sqrt(1 - shares**2)
                values[:, genes] += np.outer(rng.standard_normal(n), shares)
            found = list(map(set, gradspca.discover_modules(values).genes.values()))
            jaccard = np.array([[len(a & b) / len(a | b) for b in found] for a in truth])
            best += list(jaccard.max(axis=1))
            others += len(found) - int((jaccard.max(axis=1) >= 0.5).sum())
        row = [
            n,
            "t, 4" if is_heavy else "Gaussian",
            f"{sum(x >= 0.5 for x in best)} of {len(best)}",
        ]
        print("|", " | ".join(map(str, [*row, others, f"{np.mean(best):.2f}"])), "|")


def stability() -> None:
    """Each module's `stability` beside its mean Jaccard index with ten full searches of 80%."""
    print("| Study | Correlation | Mean foretold | Mean in reruns |\n|---|--:|--:|--:|")
    for name in BULK + CELLS:
        found = gradspca.discover_modules(data := study(name))
        foretold = found.table["stability"]
        reruns = gradspca.module_stability(data, found, n_subsamples=10).table["jaccard"]
        figures = foretold.corr(reruns), foretold.mean(), reruns.mean()
        print(f"| {name} | {' | '.join(f'{x:.2f}' for x in figures)} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", gradspca.GradspcaWarning)
    for check in (noise, planted, stability):
        if check.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            check()
            print(flush=True)
