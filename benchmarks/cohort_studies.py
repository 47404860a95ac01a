"""Real studies with several cohorts. docs/performance.md says where the files come from."""

import os
from pathlib import Path

import pandas as pd

import gradspca

from module_studies import study


def cohorts_of(name: str) -> dict[str, pd.DataFrame]:
    """Samples by genes on a log scale, with the genes that all cohorts have."""
    parts = {"livers": _livers, "brain": _brain, "blood": _blood}[name]()
    genes = pd.concat([x.iloc[:0].loc[:, x.std() > 0] for x in parts.values()], join="inner")
    return {cohort: values[genes.columns] for cohort, values in parts.items()}


def _brain() -> dict[str, pd.DataFrame]:
    files = sorted(_folder("BRAIN").rglob("*-counts.csv"))
    parts = [pd.read_csv(file, index_col=0) for file in files if file.stat().st_size]
    counts = pd.concat([x[~x.index.duplicated()] for x in parts], axis=1, join="inner").T
    counts = counts[~counts.index.duplicated()]
    sheet = pd.read_csv(next(_folder("BRAIN").rglob("*-Sample-Metadata.csv")), index_col=0)
    regions = counts.groupby(sheet[~sheet.index.duplicated()].loc[counts.index, "brain_region"])
    return {str(x): gradspca.prepare_counts(own, verbose=False) for x, own in regions}


def _livers() -> dict[str, pd.DataFrame]:
    """The 0.5% of values that are missing get their gene's mean, so that all tools see the same.

    Symbols are in capitals, which matches most to those of human pathways.
    """
    from rpy2.robjects import r

    folder, parts = _folder("LIVERS"), {}
    r["load"](str(folder / "Consensus-dataInput.RData"))
    symbols = pd.read_csv(folder / "geneInfo.csv", index_col=0)["geneSymbol"].str.upper()
    for number, sex in enumerate(["female", "male"], 1):
        data = r(f"as.data.frame(multiExpr[[{number}]]$data)")
        values = pd.DataFrame(dict(zip(data.names, map(list, data), strict=True)), data.rownames)
        names = symbols.dropna().drop_duplicates().to_dict()
        parts[sex] = values.fillna(values.mean()).rename(columns=names)
    return parts


def _blood() -> dict[str, pd.DataFrame]:
    return {name: study(name).add_prefix(name, axis=0) for name in ("pbmc", "sorted")}


def _folder(name: str) -> Path:
    if name not in os.environ:
        raise SystemExit(f"Set {name} to the folder that docs/performance.md names.")
    return Path(os.environ[name])
