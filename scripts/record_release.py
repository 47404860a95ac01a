"""Write one saved file of each kind, which the tests then open in every later version.

Usage: record_release.py NAME, with the release installed in Python and in R.
"""

import pickle
import subprocess
import sys
from pathlib import Path

import anndata
import numpy as np
import pandas as pd

import gradspca

ROOT = Path(__file__).resolve().parents[1]
FIRST_BATCH = 40
R_SAVE = """
paths <- commandArgs(TRUE)
values <- t(read.csv(paths[1], row.names = 1))
result <- gradspca::fit(values, 2, lambda = 0.5, tighten = TRUE, tol = 1e-4)
stream <- gradspca::OnlineFantopePCA(2, lambda = 0.5)
saveRDS(list(
  values = values, result = result, modules = gradspca::find_modules(result),
  discovered = gradspca::discover_modules(values),
  stream = gradspca::partial_fit(stream, values[, 1:40])
), paths[2])
"""


def two_modules() -> pd.DataFrame:
    """60 samples of 20 genes, of which the first 7 and the next 5 are modules."""
    rng = np.random.default_rng(0)
    values = rng.standard_normal((60, 20))
    values[:, :12] += 2 * rng.standard_normal((60, 2)).repeat([7, 5], axis=1)
    return pd.DataFrame(values.round(3)).add_prefix("g").add_prefix("s", axis=0)


def main(name: str) -> None:
    """Into tests/released, and R's into tests/testthat/released."""
    folder, r_folder = ROOT / "tests" / "released" / name, ROOT / "tests" / "testthat" / "released"
    folder.mkdir(parents=True)
    r_folder.mkdir(exist_ok=True)
    data = two_modules()
    data.to_csv(folder / "data.csv")
    gradspca.fit(data, 2, lam=0.5, tighten=True, tol=1e-4).save(folder / "fit.zip")
    cells = anndata.AnnData(data, layers={"logcounts": data})
    gradspca.tl.sparse_pca(cells, 2, lam=0.5, tighten=True, tol=1e-4, layer="logcounts")
    gradspca.tl.discover_modules(cells, layer="logcounts")
    gradspca.discover_modules(data).save(folder / "modules.zip")
    batch = pd.Series(np.arange(len(data)) % 2, data.index, name="batch")
    for correlation in ("spearman", "bicor"):
        found = gradspca.discover_modules(data, correlation=correlation, covariates=batch)
        found.save(folder / f"{correlation}.zip")
    cells.write_h5ad(folder / "cells.h5ad")
    streams = {}
    for solver in ("auto", "subgradient", "mirror"):
        streams[solver] = gradspca.OnlineFantopePCA(2, lam=0.5, solver=solver)
        # A reading leaves a warm start, which is saved too.
        assert streams[solver].fit(data[:FIRST_BATCH], batch_size=2).components_.any()
        streams[solver].save(folder / f"{solver}.zip")
    objects = {
        "estimator": gradspca.FantopePCA(2, lam=0.5, tighten=True, tol=1e-4).fit(data),
        "path": gradspca.fit_path(data, 2, lams=[0.6, 0.5]),
        "streams": streams,
    }
    (folder / "objects.pickle").write_bytes(pickle.dumps(objects))
    paths = [folder / "data.csv", r_folder / f"{name}.rds"]
    subprocess.run(["Rscript", "-e", R_SAVE, *paths], check=True)


if __name__ == "__main__":
    main(sys.argv[1])
