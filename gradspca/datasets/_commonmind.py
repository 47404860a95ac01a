"""The CommonMind study's files, as the scripts of Qiu, Lei and Roeder read them.

The study is controlled-access. The layout is inferred from those scripts, and no file was seen.
"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gradspca._arguments import check_flag
from gradspca._messages import counted
from gradspca.data._table import Container, Table, as_anndata
from gradspca.io.tables._read_table import TextOptions, read_table

if TYPE_CHECKING:
    from anndata import AnnData

EXPRESSION = "DLPFC.ensembl.KNOWN.ADJUSTED.VOOM_NORMALIZED.GE.WEIGHTED_RESIDUALS.tsv"
COVARIATES = "DLPFC.ensembl.KNOWN_AND_SVA.ADJUST.SAMPLE_COVARIATES.tsv"
GENE_COLUMN, SAMPLE_COLUMN = "GeneFeature", "DLPFC_RNA_isolation: Sample RNA ID"
# For each diagnosis, the file of its WGCNA modules, and its columns of id, symbol and module.
MODULES = {
    "Control": (
        "DLPFC.ensembl.coexpr.Control.clustering_modules.tsv",
        ["Ensembl", "GeneSymbol", "Module"],
    ),
    "SCZ": ("DLPFC.ensembl.coexpr.SCZ.clustering_modules.tsv", ["Gene", "MAPPED_Gene", "Module"]),
}
SIMULATED_PREFIX = "SIMULATED_"


def read_commonmind(folder: str | os.PathLike[str], *, verbose: bool = True) -> "AnnData":
    """Read the schizophrenia cases and controls from your copy of the CommonMind study.

    The study is controlled-access. The layout of its files was inferred from the scripts of Qiu,
    Lei and Roeder, and this function has not been tried on the real files. Without access, you can
    write simulated files with `simulate_commonmind`.

    Expression and covariates are matched by sample id. Samples with another diagnosis, or with
    none, are left out.

    Args:
        folder: The folder that contains the expression file and the covariate file, under their
            original names. The two files of WGCNA modules are read too if they are there.
        verbose: Whether to print how many samples were kept and left out, on standard error.

    Returns:
        An AnnData with the expression residuals in `X` and the covariates in `obs`. The diagnosis,
        `obs["Dx"]`, is "Control" or "SCZ". If the module files are present, `var` has the columns
        `symbol`, `module_Control` and `module_SCZ`. `uns["simulated"]` is true for simulated files,
        and `uns["report"]` says how many samples were kept.

    Examples:
        >>> truth = gradspca.datasets.simulate_commonmind("stand_in", n_genes=500)
        >>> study = gradspca.datasets.read_commonmind("stand_in", verbose=False)
        >>> study.shape, study.uns["simulated"]
        ((537, 500), True)
    """
    verbose, table = check_flag("verbose", verbose), commonmind_table(folder)
    if verbose:
        print(table.container.notes["report"], file=sys.stderr)
    return as_anndata(table)


def commonmind_table(folder: str | os.PathLike[str]) -> Table:
    """The study, before it is put in either language's container."""
    folder = Path(folder).expanduser()
    if missing := [name for name in (EXPRESSION, COVARIATES) if not (folder / name).is_file()]:
        raise FileNotFoundError(
            f"{folder} lacks {' and '.join(missing)}. Put the study's files there under their own "
            "names, or write a stand-in with simulate_commonmind."
        )
    covariates = _read_by_id(folder / COVARIATES, [SAMPLE_COLUMN, "Dx"])
    _require_columns(folder / EXPRESSION, [GENE_COLUMN])
    options = TextOptions(genes_in_rows=True, sep="\t", header=True, row_names=True)
    expression = read_table(folder / EXPRESSION, options)
    _require_unique(expression.samples.index, folder / EXPRESSION)
    diagnoses = covariates["Dx"].reindex(expression.samples.index)
    _require_both_groups(diagnoses, covariates)
    kept = diagnoses.isin(list(MODULES)).to_numpy()
    samples = covariates.loc[expression.samples.index[kept]].rename_axis(None)
    samples["Dx"] = pd.Categorical(samples["Dx"], list(MODULES))
    values = expression.values[kept]
    genes = _read_modules(folder, expression.genes.index)
    is_simulated = bool(genes.index.str.startswith(SIMULATED_PREFIX).all())
    notes = {"simulated": is_simulated, "report": _describe(diagnoses, kept)}
    return Table(values, samples.index, genes.index, samples, "", Container(genes, notes=notes))


def _read_tsv(path: Path, texts: list[str], rows: int | None = None) -> pd.DataFrame:
    try:
        # Ids such as 007 stay text.
        converters = dict.fromkeys(texts, str.strip)
        return pd.read_csv(path, sep="\t", converters=converters, nrows=rows, low_memory=False)
    except ValueError as error:
        raise ValueError(
            f"Cannot read {path}: {str(error).strip()}. Save it as tab-separated text in UTF-8."
        ) from error


def _require_columns(path: Path, needed: list[str]) -> None:
    found = _read_tsv(path, [], rows=0).columns
    if missing := [name for name in needed if name not in found]:
        raise ValueError(
            f"{path} has no column {' or '.join(map(repr, missing))}. Its first are "
            f"{[name[:40] for name in found[:3]]}. Use the study's own tab-separated file."
        )


def _require_unique(ids: pd.Index, path: Path) -> None:
    if ids.has_duplicates:
        raise ValueError(f"{path} has {ids[ids.duplicated()][0]!r} twice. Keep one of them.")


def _read_by_id(path: Path, needed: list[str]) -> pd.DataFrame:
    """A table by its first needed column. Rows without an id describe nothing."""
    _require_columns(path, needed)
    table = _read_tsv(path, needed).drop_duplicates().set_index(needed[0])
    table = table[~table.index.isin(["", "NA"])]
    _require_unique(table.index, path)
    return table


def _require_both_groups(diagnoses: pd.Series, covariates: pd.DataFrame) -> None:
    if diagnoses.isna().all():
        raise ValueError(
            f"No sample is in both files. Ids look like {diagnoses.index[:2].tolist()} in "
            f"{EXPRESSION}, and like {covariates.index[:2].tolist()} in {COVARIATES}. Use files of "
            "one release."
        )
    if absent := [name for name in MODULES if name not in diagnoses.to_numpy()]:
        raise ValueError(
            f"No sample has Dx {absent[0]!r} in {COVARIATES}, whose values are "
            f"{sorted(diagnoses.dropna().unique())[:8]}. Label the groups {list(MODULES)}."
        )


def _read_modules(folder: Path, ids: pd.Index) -> pd.DataFrame:
    genes = pd.DataFrame(index=ids)
    for diagnosis, (name, columns) in MODULES.items():
        if (folder / name).is_file():
            table = _read_by_id(folder / name, columns).reindex(ids)
            symbols, modules = (table[x].mask(table[x].isin(["", "NA"])) for x in columns[1:])
            genes["symbol"] = genes["symbol"].fillna(symbols) if "symbol" in genes else symbols
            genes[f"module_{diagnosis}"] = modules
    return genes.astype("category")


def _describe(diagnoses: pd.Series, kept: np.ndarray) -> str:
    groups = " and ".join(f"{(diagnoses == name).sum():,} {name}" for name in MODULES)
    others = diagnoses[~kept].replace("", "none").fillna("not in the covariates").value_counts()
    reasons = ", ".join(f"{name} {count:,}" for name, count in others.items())
    left_out = f" Left out {counted(int((~kept).sum()), 'sample')}, by diagnosis: {reasons}."
    return f"Kept {groups} samples.{left_out if reasons else ''}"
