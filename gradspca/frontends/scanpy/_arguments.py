"""scanpy's arguments `mask_var`, `use_raw` and `batch_key`, as the data and options of the core."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from gradspca._arguments import check_flag
from gradspca.data._columns import as_groups, is_number
from gradspca.data._formula import is_formula
from gradspca.data._genes import find_genes, masked_genes
from gradspca.data._samples import column_names, given_columns, sheet_of, sheet_with
from gradspca.data._table import RAW, Table, as_table, open_table
from gradspca.frontends.scanpy._slots import require_same_genes

if TYPE_CHECKING:
    from anndata import AnnData

_MARKED = "highly_variable"


class _HighlyVariable:
    def __repr__(self) -> str:
        return "<the highly variable genes, if marked>"


HIGHLY_VARIABLE: Any = _HighlyVariable()


class Source(NamedTuple):
    """What to read, with its `layer` and `mask`. `params` are the same in scanpy's words."""

    table: Table
    layer: str | None
    mask: Any
    params: dict[str, Any]


def read_source(
    adata: "AnnData", layer: str | None, use_raw: object, mask_var: Any, options: dict[str, Any]
) -> Source:
    """`X`, a layer or `.raw`, with the genes to use."""
    if "mask" in options:
        raise TypeError("As in scanpy, the mask is called mask_var here. Rename the argument.")
    if not _uses_raw(adata, layer, use_raw):
        mask = _mask_or_marked(mask_var, adata.var)
        return Source(open_table(adata), layer, mask, {"layer": layer, "mask_var": mask})
    table = as_table(adata, RAW, lazily=True)
    mask_var = _mask_or_marked(mask_var, adata.var, adata.raw.var)
    require_same_genes(table.genes, adata.var_names, "adata.raw")
    params = {"use_raw": True, "mask_var": mask_var}
    return Source(table, RAW, _mask_in_raw(adata, mask_var), params)


def with_batch(table: Table, batch_key: object, covariates: Any, samples: Any) -> tuple[Table, Any]:
    """The table and the covariates, in whichever form they came, with the batches as groups."""
    if batch_key is None:
        return table, covariates
    if not isinstance(batch_key, str):
        raise TypeError(
            f"batch_key must name one column of obs, but it is a {type(batch_key).__name__}. Pass "
            "several columns, or the values themselves, as covariates."
        )
    if batch_key not in table.sheet:
        raise ValueError(
            f"batch_key names {batch_key!r}, but obs has the columns {list(table.sheet)}. Name one "
            "of those."
        )
    if is_number(batches := table.sheet[batch_key]):
        table = replace(table, sheet=table.sheet.assign(**{batch_key: as_groups(batches)}))
    if is_formula(covariates):
        return table, f"{covariates} + `{batch_key}`"
    if isinstance(covariates, Mapping):
        raise TypeError(
            "batch_key cannot be added to covariates that are given as a mapping. Name the batch "
            "among them instead."
        )
    sheet = sheet_with(sheet_of(table, table.samples), samples)
    if (names := column_names([] if covariates is None else covariates, sheet)) is not None:
        return table, list(dict.fromkeys([*names, batch_key]))
    given = given_columns(sheet, covariates, "covariates")
    return table, given.assign(**{batch_key: sheet[batch_key].array})


def _uses_raw(adata: "AnnData", layer: str | None, use_raw: object) -> bool:
    if use_raw is None:
        return adata.raw is not None and layer is None
    if not check_flag("use_raw", use_raw):
        return False
    if layer is not None:
        raise ValueError(f"Both use_raw=True and layer={layer!r} say what to read. Leave one out.")
    if adata.raw is None:
        raise ValueError("use_raw is True, but this AnnData has no .raw. Leave use_raw out.")
    return True


def _mask_or_marked(mask_var: Any, *gene_tables: pd.DataFrame) -> Any:
    if mask_var is not HIGHLY_VARIABLE:
        return mask_var
    return _MARKED if any(_MARKED in table for table in gene_tables) else None


def _mask_in_raw(adata: "AnnData", mask_var: Any) -> Any:
    """A mask of `var` comes first, as the more recent. It leaves out the genes that `var` lacks."""
    if isinstance(mask_var, str):
        is_of_var = mask_var in adata.var or mask_var not in adata.raw.var
    else:
        is_of_var = np.shape(mask_var) == (adata.n_vars,)
    genes = adata.raw.var_names
    if not is_of_var or genes.equals(adata.var_names):
        return adata.var.get(mask_var, mask_var) if isinstance(mask_var, str) else mask_var
    chosen = adata.var_names[masked_genes(open_table(adata), mask_var)]
    return np.isin(np.arange(len(genes)), find_genes(chosen, genes, "adata.raw"))
