"""Any supported file, as an AnnData."""

import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd

from gradspca._arguments import check_flag, check_whole
from gradspca._messages import term, warn_of_skipped
from gradspca.io._text_table import TextOptions, read_text

_ANNDATA_SUFFIXES = (".h5ad", ".zarr")
_R_SUFFIXES = (".rds", ".rdata", ".rda")
_UNSUPPORTED = (".xlsx", ".xls", ".ods", ".zip", ".h5", ".loom", ".mtx", ".parquet")


def read(
    path: str | os.PathLike[str],
    *,
    genes_in_rows: bool = True,
    name: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str = "utf-8",
    skip_rows: int = 0,
    header: bool | None = None,
    row_names: bool | None = None,
    annotation: str | Sequence[str] = (),
    backed: bool = False,
) -> anndata.AnnData:
    """Read an expression matrix as an AnnData, with samples in rows.

    A name that ends in .h5ad, .zarr, .rds, .Rdata or .rda tells the format, and R is not needed.
    Any other file is a text table, gzipped if it ends in .gz. Its layout is worked out from its
    first lines, and where that is ambiguous the error names the option that settles it.

    Args:
        path: The file.
        genes_in_rows: Whether a text table, or a plain R matrix, has a row for each gene.
        name: Which object to read, of several in an R file.
        sep: The separator: a tab, semicolon, comma, space or any other one character.
        decimal: The decimal mark.
        thousands: The mark between thousands, if there is one.
        encoding: That of the text.
        skip_rows: The number of lines above the header. Comments with # need no skipping.
        header: Whether the first row names the columns.
        row_names: Whether the first column names the rows.
        annotation: Columns that describe the rows. They go to `var` (or `obs`), as do those of
            featureCounts without being named.
        backed: Leave the values of a .h5ad or .zarr on disk, for a fit to read in blocks.
    """
    path = Path(path).expanduser()
    options = TextOptions(
        genes_in_rows=check_flag("genes_in_rows", genes_in_rows),
        sep=_check_mark("sep", "\t" if sep == r"\t" else sep),
        decimal=_check_mark("decimal", decimal),
        thousands=_check_mark("thousands", thousands),
        encoding=encoding,
        skip_rows=check_whole("skip_rows", skip_rows, 0),
        header=None if header is None else check_flag("header", header),
        row_names=None if row_names is None else check_flag("row_names", row_names),
        annotation=(annotation,) if isinstance(annotation, str) else tuple(annotation),
    )
    suffix, backed = _check_file(path, options, name), check_flag("backed", backed)
    with warnings.catch_warnings():
        # Repeated names are kept. They become an error only where one is looked up.
        warnings.filterwarnings("ignore", ".*names are not unique")
        if suffix in _ANNDATA_SUFFIXES:
            return _read_anndata(path, backed)
        if suffix in _R_SUFFIXES:
            return _read_r(path, name, genes_in_rows)
        values, described = read_text(path, options)
        table = anndata.AnnData(values.to_numpy(), described, pd.DataFrame(index=values.columns))
        return _transposed(table) if genes_in_rows else table


def _check_mark(name: str, mark: str | None) -> str | None:
    if mark is not None and (not isinstance(mark, str) or len(mark) != 1):
        raise ValueError(f"{term(name)} must be one character, but it is {mark!r}.")
    return mark


def _check_file(path: Path, options: TextOptions, name: str | None) -> str:
    """The ending, if the file is there and the options apply to its kind."""
    suffix, plain = path.suffix.lower(), vars(TextOptions())
    if not (path.is_dir() if suffix == ".zarr" else path.is_file()):
        raise FileNotFoundError(f"There is no file {path}. Check the path.")
    if suffix in _UNSUPPORTED:
        raise ValueError(f"Cannot read a {suffix} file. Save {path} as CSV, .h5ad or .rds.")
    given = [option for option, value in vars(options).items() if value != plain[option]]
    if suffix in _R_SUFFIXES:
        misplaced = [option for option in given if option != "genes_in_rows"]
    elif name is not None:
        misplaced = ["name"]
    else:
        misplaced = given if suffix in _ANNDATA_SUFFIXES else []
    if misplaced:
        raise ValueError(f"{term(misplaced[0])} does not apply to {path.name}. Leave it out.")
    return suffix


def _read_anndata(path: Path, backed: bool) -> anndata.AnnData:
    try:
        if path.is_file():
            return anndata.read_h5ad(path, backed="r" if backed else None)
        return _open_zarr(path) if backed else anndata.read_zarr(path)
    except (OSError, KeyError, TypeError) as error:
        raise ValueError(
            f"{path} is not a whole AnnData file ({error}). Copy it again, or write it again."
        ) from error


def _open_zarr(path: Path) -> anndata.AnnData:
    import zarr

    def read_part(read: Callable[[Any], Any], name: str, elem: Any, **_: Any) -> Any:
        if name != "/X" and not name.startswith("/layers/"):
            return read(elem)
        return elem if isinstance(elem, zarr.Array) else anndata.io.sparse_dataset(elem)

    return anndata.experimental.read_dispatched(zarr.open_group(path, mode="r"), read_part)


def _read_r(path: Path, name: str | None, genes_in_rows: bool) -> anndata.AnnData:
    from gradspca.io._r_file import read_r_file

    adata, skipped = read_r_file(path, name).to_anndata()
    warn_of_skipped(skipped, "an AnnData")
    return adata if genes_in_rows else _transposed(adata)


def _transposed(adata: anndata.AnnData) -> anndata.AnnData:
    adata = adata.T
    if isinstance(adata.X, np.ndarray):
        adata.X = np.ascontiguousarray(adata.X)
    return adata
