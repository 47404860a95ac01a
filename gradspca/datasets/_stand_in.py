"""Simulated data in the layout of the CommonMind files. It shares only their size."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from gradspca._arguments import check_seed, check_whole
from gradspca._types import Floats
from gradspca.datasets._commonmind import (
    COVARIATES,
    EXPRESSION,
    GENE_COLUMN,
    MODULES,
    SAMPLE_COLUMN,
    SIMULATED_PREFIX,
)

_GROUP_SIZES = {"Control": 279, "SCZ": 258, "Other": 12}
# Each has a share of the genes, the most variance that it explains in one, and its groups.
_STRONG_MODULES = [
    (0.024, 0.955, "both"),
    (0.018, 0.950, "both"),
    (0.013, 0.965, "both"),
    (0.008, 0.975, "both"),
    (0.014, 0.960, "Control"),
    (0.011, 0.965, "SCZ"),
]
_WEAK_COUNT, _WEAK_SHARE, _WEAK_PEAKS = 29, 0.42, (0.865, 0.885)
_LEAST_EXPLAINED = 0.3
_MOST_OPPOSED, _OPPOSED_SHARE = 0.6, 0.3
_FADED = 0.35  # What is left of a module in the group that lacks it.
_FAMILIES, _COMMON_SHARE, _FAMILY_SHARE = 6, 0.15, 0.3


def simulate_commonmind(
    folder: str | os.PathLike[str],
    *,
    n_genes: int = 16_423,
    random_state: int | np.random.Generator | None = 0,
) -> pd.DataFrame:
    """Write simulated data in the layout of the CommonMind files, for `read_commonmind` to read.

    Use it to try an analysis without access to the study. The data has 279 controls, 258 cases and
    12 other samples. Each gene belongs to one of 35 correlated modules, or to none. Six modules are
    strong, and two of these six are present in one group only. Nothing in the simulation was
    learned from the real study, so results on it say nothing about schizophrenia.

    Args:
        folder: The folder to write to. It is created if necessary, and existing files are never
            overwritten.
        n_genes: The number of genes, at least 500.
        random_state: The random seed.

    Returns:
        The true modules, as a table with one row per gene.

        - `module` is the gene's module, P1 to P35, or "none".
        - `strong` says whether that is one of the six strong modules.
        - `present_in` is the group that has the module: "Control", "SCZ" or "both".
        - `explains` is the fraction of the gene's variance that its module explains.

    Examples:
        >>> truth = gradspca.datasets.simulate_commonmind("stand_in", n_genes=500)
        >>> list(truth.columns)
        ['module', 'strong', 'present_in', 'explains']
    """
    folder, rng = Path(folder).expanduser(), np.random.default_rng(check_seed(random_state))
    truth = _plant(check_whole("n_genes", n_genes, 500), rng)
    names = [EXPRESSION, COVARIATES, *(name for name, _ in MODULES.values())]
    if taken := [name for name in names if (folder / name).exists()]:
        raise FileExistsError(f"{folder} already holds {taken[0]}. Simulate into another folder.")
    diagnoses = rng.permutation(np.repeat(list(_GROUP_SIZES), list(_GROUP_SIZES.values())))
    ids = [f"{SIMULATED_PREFIX}SAMPLE_{number + 1:03}" for number in range(len(diagnoses))]
    expression = pd.DataFrame(_draw(truth, diagnoses, rng).round(3), truth.index, ids)
    covariates = pd.DataFrame(
        {SAMPLE_COLUMN: ids, "Dx": diagnoses, "RIN": rng.uniform(6, 9, len(ids)).round(1)}
    )
    tables = [
        expression.reset_index(names=GENE_COLUMN),
        covariates.iloc[rng.permutation(len(ids))],
        *(_module_table(truth, diagnosis, rng) for diagnosis in MODULES),
    ]
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as draft:
        for name, table in zip(names, tables, strict=True):
            table.to_csv(Path(draft, name), sep="\t", index=False)
        for name in names:
            Path(draft, name).rename(folder / name)
    return truth


def _plant(n_genes: int, rng: np.random.Generator) -> pd.DataFrame:
    shares = rng.lognormal(0, 0.35, _WEAK_COUNT)
    shares, peaks = _WEAK_SHARE * shares / shares.sum(), rng.uniform(*_WEAK_PEAKS, _WEAK_COUNT)
    modules = _STRONG_MODULES + [(*weak, "both") for weak in zip(shares, peaks, strict=True)]
    rows = [
        # Many genes follow their module closely, and the rest ever more loosely.
        (f"P{number + 1}", number < len(_STRONG_MODULES), groups, peak - depth)
        for number, (share, peak, groups) in enumerate(modules)
        for depth in (peak - _LEAST_EXPLAINED) * rng.random(round(share * n_genes)) ** 2.5
    ]
    rows += [("none", False, "both", 0.0)] * (n_genes - len(rows))
    truth = pd.DataFrame(rows, columns=["module", "strong", "present_in", "explains"])
    names = [f"{SIMULATED_PREFIX}{number + 1:05}" for number in range(n_genes)]
    return truth.iloc[rng.permutation(n_genes)].set_axis(names)


def _draw(truth: pd.DataFrame, diagnoses: np.ndarray, rng: np.random.Generator) -> Floats:
    """Genes by samples."""
    members, modules = pd.factorize(truth["module"], sort=True)
    n, families = len(diagnoses), np.arange(len(modules)) % _FAMILIES
    factors = (
        np.sqrt(_COMMON_SHARE) * rng.standard_normal(n)
        + np.sqrt(_FAMILY_SHARE) * rng.standard_normal((_FAMILIES, n))[families]
        + np.sqrt(1 - _COMMON_SHARE - _FAMILY_SHARE) * rng.standard_normal((len(modules), n))
    )
    groups = truth[["present_in"]].to_numpy(str)
    is_present = (groups == "both") | (groups == diagnoses)
    explained = truth[["explains"]].to_numpy() * np.where(is_present, 1, _FADED)
    # As in the open cortex study, the strongest correlations are positive.
    is_opposed = (truth["explains"] < _MOST_OPPOSED) & (rng.random(len(truth)) < _OPPOSED_SHARE)
    signs = np.where(is_opposed, -1, 1)[:, None]
    values = signs * np.sqrt(explained) * factors[members]
    values += np.sqrt(1 - explained) * rng.standard_normal(values.shape)
    return np.asarray(values * rng.lognormal(-1, 0.4, (len(truth), 1)))


def _module_table(truth: pd.DataFrame, diagnosis: str, rng: np.random.Generator) -> pd.DataFrame:
    """As a clustering would find the modules: under other names, and without some genes."""
    is_found = truth["present_in"].isin(["both", diagnosis]) & (rng.random(len(truth)) < 0.95)
    names = truth["module"][truth["module"] != "none"].unique()
    numbers = truth["module"].map(dict(zip(names, rng.permutation(len(names)) + 1, strict=True)))
    labels = [f"M{x:.0f}{diagnosis[0].lower()}" for x in numbers.where(is_found).fillna(0)]
    symbols = truth.index.str.replace(SIMULATED_PREFIX, "SIM")
    return pd.DataFrame(
        dict(zip(MODULES[diagnosis][1], [truth.index, symbols, labels], strict=True))
    )
