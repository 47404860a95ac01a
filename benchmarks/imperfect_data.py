"""What a bad sample and missing values do, and what the options against them cost.

Usage: imperfect_data.py [spoiled] [clean] [missing] [times], by default all four.
"""

import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import KNNImputer

import gradspca
from gradspca.data._impute import impute

from module_studies import BULK, CELLS, found_again, matched_sets, score, study

CORRELATIONS, TRIALS, PAIRED_GENES = ["pearson", "spearman", "bicor"], 20, 2000


def row(*cells: object) -> None:
    """One line of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def modules(data: pd.DataFrame, **options: Any) -> list[list[Any]]:
    """The genes of each."""
    return list(gradspca.discover_modules(data, progress=False, **options).genes.values())


def heard(call: Callable[..., Any], data: pd.DataFrame) -> str:
    """The warnings of a call."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(data, progress=False)
    return " ".join(str(warning.message) for warning in caught)


def spoiled() -> None:
    """One sample of cortex has 5% of its genes lowered 32-fold."""
    data, trials = study("cortex"), []
    for rng in map(np.random.default_rng, range(1000, 1000 + TRIALS)):
        sample, copy = data.index[int(rng.integers(len(data)))], data.copy()
        copy.loc[sample, rng.random(data.shape[1]) < 0.05] -= 5
        trials.append((sample, copy))
    for call in (gradspca.fit, gradspca.discover_modules):
        named = sum(sample in heard(call, copy) for sample, copy in trials)
        print(f"{call.__name__} names the sample in {named} of {TRIALS} trials.")
    print()
    row("Correlation", "Modules", "Score", "Found again", "Least", "Trials with 90%")
    for correlation in CORRELATIONS:
        clean = modules(data, correlation=correlation)
        again = np.array(
            [found_again(clean, modules(x, correlation=correlation)) for _, x in trials]
        )
        figures = f"{again.mean():.0%}", f"{again.min():.0%}", f"{sum(again >= 0.9)} of {TRIALS}"
        row(correlation, len(clean), f"{score('cortex', clean, data.columns):.4f}", *figures)


def clean() -> None:
    """What is said of the studies as they are."""
    for name in BULK + CELLS:
        for call in (gradspca.fit, gradspca.discover_modules):
            row(name, call.__name__, heard(call, study(name)) or "nothing")


def by_regression(data: pd.DataFrame) -> pd.DataFrame:
    """As `missing="impute"` does."""
    values = data.to_numpy(copy=True)
    impute(values)
    return pd.DataFrame(values, columns=data.columns)


def by_neighbours(data: pd.DataFrame) -> pd.DataFrame:
    """From the ten nearest standardised genes."""
    genes = ((data - data.mean()) / data.std()).T.to_numpy()
    return pd.DataFrame(KNNImputer(n_neighbors=10).fit_transform(genes).T, columns=data.columns)


METHODS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "Regression": by_regression,
    "Nearest genes": by_neighbours,
    "The gene's mean": lambda data: data.fillna(data.mean()),
    "The gene's minimum": lambda data: data.fillna(data.min()),
}


def with_holes(data: pd.DataFrame, where_low: bool) -> pd.DataFrame:
    """Half of the genes lose up to half of their values."""
    rng, p = np.random.default_rng(0), data.shape[1]
    shares = rng.uniform(0, 0.5, p) * (rng.random(p) < 0.5)
    keys = where_low * (data - data.mean()) / data.std() + 0.5 * rng.standard_normal(data.shape)
    return data.mask(keys.rank(pct=True) < shares)


def missing() -> None:
    """Each method on complete data with values removed, and on the proteome's own gaps."""
    row("Study", "Removed", "Method", "Error in correlations", "Score over the complete")
    for name in BULK:
        data = study(name)
        whole = score(name, modules(data), data.columns)
        truth = np.corrcoef(data.iloc[:, :PAIRED_GENES].T)
        for where in ("at random", "where low"):
            holed = with_holes(data, where == "where low")
            for method, fill in METHODS.items():
                filled = fill(holed)
                error = np.sqrt(
                    np.mean((np.corrcoef(filled.iloc[:, :PAIRED_GENES].T) - truth) ** 2)
                )
                ratio = score(name, modules(filled), data.columns) / whole
                row(name, where, method, f"{error:.3f}", f"{ratio:.2f}")
    data = study("proteome", with_missing=True)
    usable, rng = data.loc[:, data.notna().mean() >= 0.5], np.random.default_rng(0)
    noise = usable * 0 + rng.standard_normal(usable.shape)
    print()
    row("Proteins", "Method", "Modules", "Matched sets", "Modules in noise with these gaps")
    for method, fill in {"Complete ones": lambda x: x.dropna(axis=1), **METHODS}.items():
        filled = fill(usable)
        found = modules(filled)
        sets = matched_sets(found, filled.columns)
        row(f"{filled.shape[1]:,}", method, len(found), sets, len(modules(fill(noise))))


def times() -> None:
    """The better of two runs."""

    def seconds(call: Callable[..., Any], data: pd.DataFrame, **options: str) -> str:
        spans = []
        for _ in range(2):
            start = time.perf_counter()
            call(data, progress=False, **options)
            spans.append(time.perf_counter() - start)
        return f"{min(spans):.1f}"

    row("Study", "Call", *CORRELATIONS)
    for name in ("cortex", "proteome", "pbmc"):
        data = study(name, with_missing=True)
        gaps = "impute" if name == "proteome" else "refuse"
        for call in (gradspca.fit, gradspca.discover_modules):
            spans = (seconds(call, data, correlation=x, missing=gaps) for x in CORRELATIONS)
            row(name, call.__name__, *spans)


if __name__ == "__main__":
    warnings.simplefilter("ignore", gradspca.GradspcaWarning)
    for check in (spoiled, clean, missing, times):
        if check.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            check()
            print(flush=True)
