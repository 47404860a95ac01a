"""What `tune` chooses on planted and real data, beside `cross_validate`.

Usage: GRADSPCA_DATA=FOLDER python benchmarks/tuning.py [NAME...]
"""

import sys
import time
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

import gradspca

from hard import unit_seconds
from module_studies import study


def planted(n: int, sizes: list[int]) -> pd.DataFrame:
    """Of 1,000 genes, runs of these sizes follow a factor each, and correlate at about 0.5."""
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    values, factors = rng.standard_normal((n, 1000)), rng.standard_normal((n, len(sizes)))
    values[:, : len(labels)] += factors[:, labels] * rng.uniform(0.7, 1.3, len(labels))
    return pd.DataFrame(values)


def most_variable(name: str) -> pd.DataFrame:
    """The 2,000 such genes of a real study."""
    values = study(name)
    return values.loc[:, values.var().rank(ascending=False, method="first") <= 2000]


STUDIES: dict[str, Callable[[], pd.DataFrame]] = {
    "planted-3": lambda: planted(100, [40, 25, 15]),
    "planted-5": lambda: planted(200, [50, 30, 20, 12, 8]),
    "planted-4-equal": lambda: planted(150, [20] * 4),
    "myoblasts": lambda: gradspca.datasets.myoblasts().to_df(),
    "bacillus": lambda: most_variable("bacillus"),
    "cortex": lambda: most_variable("cortex"),
    "pbmc": lambda: most_variable("pbmc"),
    "cortex-whole": lambda: study("cortex"),
}


def main(names: list[str]) -> None:
    """Each study's scores, and where held-out variance peaks among the same penalties."""
    warnings.simplefilter("always", gradspca.GradspcaWarning)
    unit = unit_seconds()
    for name in names or STUDIES:
        values, start = STUDIES[name](), time.perf_counter()
        tuning = gradspca.tune(values, n_jobs=2)
        seconds, count = time.perf_counter() - start, tuning.n_components_best
        lams = tuning.table["lam"][tuning.table["n_components"] == count]
        genes = len(gradspca.fit(values, count, lam=tuning.lam_best).selected)
        held_out = gradspca.cross_validate(values, count, lams=lams, tol=0.01, n_jobs=2).lam_best
        print(f"{name}, {values.shape}, {seconds:.0f} s, {seconds / unit:.0f} units\n{tuning}")
        print(f"{genes} genes. Held-out variance peaks at {held_out} of {min(lams)}.\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
