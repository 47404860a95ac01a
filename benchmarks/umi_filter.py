"""How the filter and the scale of `prepare_counts(recipe="umi")` act on two studies of blood cells.

Usage: GRADSPCA_DATA=... python benchmarks/umi_filter.py
"""

import warnings
from typing import Any

import numpy as np
import scipy.sparse as sp

import gradspca

from module_studies import folder


def on_few_cells(scores: Any) -> str:
    """How many columns have over half of their variance from three cells, of how many."""
    squares = np.sort(scores.to_numpy() ** 2, axis=0)
    return f"{np.sum(squares[-3:].sum(axis=0) > squares.sum(axis=0) / 2)} of {squares.shape[1]}"


def main() -> None:
    """Print a line for each study, size and setting."""
    warnings.simplefilter("ignore", gradspca.GradspcaWarning)
    print("study, cells, settings, genes, components and modules that rest on three cells")
    for name in ("pbmc", "sorted"):
        counts = sp.csr_array(np.load(folder() / "modules" / f"{name}.npz")["counts"])
        for cells in (counts[::8], counts):
            for settings in (
                {"min_cells": 3, "min_share": 0},
                {"min_share": 0},
                {},
                {"target_sum": float(np.median(cells.sum(axis=1)))},
            ):
                values = gradspca.prepare_counts(cells, recipe="umi", verbose=False, **settings)
                results = gradspca.fit(values), gradspca.discover_modules(values)
                found = (on_few_cells(result.scores) for result in results)
                print(name, cells.shape[0], settings, values.shape[1], *found, sep=", ", flush=True)


if __name__ == "__main__":
    main()
