"""Any supported file, as an AnnData."""

import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import anndata
import numpy as np

from gradspca._arguments import check_flag, check_positive
from gradspca._messages import term, warn_of_skipped
from gradspca._options import Options, each_checked
from gradspca.io._tenx import read_tenx
from gradspca.io._text import ending, errors_naming
from gradspca.io.tables._plan import TextOptions
from gradspca.io.tables._read_table import read_table
from gradspca.io.tables._workbook import is_workbook

_ANNDATA_SUFFIXES = (".h5ad", ".zarr")
_R_SUFFIXES = (".rds", ".rdata", ".rda")
_ARCHIVES = (".zip", ".tar", ".tgz")
_UNSUPPORTED = (".loom", ".parquet", ".gctx", ".h5seurat")
_OF_TABLES = set(vars(TextOptions()))
# The options that apply to each kind of file.
_APPLYING = {
    "anndata": set(),
    "r": {"name", "genes_in_rows"},
    "10x": {"name"},
    "workbook": _OF_TABLES - {"sep", "encoding"},
    "text": _OF_TABLES - {"sheet"},
}


def read(
    path: str | os.PathLike[str],
    *,
    genes_in_rows: bool | None = None,
    name: str | None = None,
    sheet: str | int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str = "utf-8",
    skip_rows: int = 0,
    header: bool | None = None,
    row_names: bool | None = None,
    annotation: str | Sequence[str] = (),
    backed: bool = False,
    max_memory_gb: float | None = Options.max_memory_gb,
) -> anndata.AnnData:
    r"""Read an expression matrix as an AnnData, with samples in rows.

    The name's ending tells the format: .h5ad or .zarr; .rds, .Rdata or .rda, without R; .xlsx, .xls
    or .ods; and 10x's .h5, .mtx or folder. Any other file is a text table, such as a CSV, GCT, BED
    or GEO series matrix, and may be compressed. A table's layout is worked out from its first
    rows, and where that is ambiguous the error names the option that settles it.

    Args:
        path: The file, or a 10x folder.
        genes_in_rows: Whether a table, or a plain R matrix, has a row for each gene. By default
            it has, unless a table's names or the heading above them show that its rows are samples.
        name: Which object to read, of several in an R file. For 10x, the type of feature, such as
            "Antibody Capture", or the genome in an .h5 of Cell Ranger 2.
        sheet: The name of a workbook's sheet, or its position from 0, if several hold numbers.
        sep: The separator: a tab, semicolon, comma, space or any other one character.
        decimal: The decimal mark.
        thousands: The mark between thousands, if there is one.
        encoding: That of the text.
        skip_rows: The number of lines above the header. Titles and comments need no skipping.
        header: Whether the first row names the columns.
        row_names: Whether the first column names the rows.
        annotation: Columns that describe the rows. They go to `var` (or `obs`), as do columns of
            text and those with headings such as gene_length, without being named.
        backed: Leave the values of a .h5ad or .zarr on disk, for a fit to read in blocks.
        max_memory_gb: The memory that the values of a table or of 10x may take.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("counts.csv").write_text("gene,s1,s2\nACTB,900,2000\nGFAP,100,20\n")
        >>> gradspca.read("counts.csv").to_df()
              ACTB   GFAP
        s1   900.0  100.0
        s2  2000.0   20.0
    """
    options = each_checked(TextOptions(**{x: y for x, y in locals().items() if x in _OF_TABLES}))
    path = Path(path).expanduser()
    budget = Options.max_memory_gb if max_memory_gb is None else max_memory_gb
    backed, max_bytes = check_flag("backed", backed), check_positive("max_memory_gb", budget) * 1e9
    kind = _kind_of(path)
    _refuse_misplaced(path, kind, options, name)
    with warnings.catch_warnings():
        # Repeated names are kept. They become an error only where one is looked up.
        warnings.filterwarnings("ignore", ".*names are not unique")
        if kind == "anndata":
            return _read_anndata(path, backed)
        if kind == "r":
            return _read_r(path, name, options.genes_in_rows is not False)
        if kind == "10x":
            return read_tenx(path, name, max_bytes)
        return anndata.AnnData(*read_table(path, options, max_bytes))


def _kind_of(path: Path) -> str:
    suffix = path.suffix.lower()
    if not (path.is_dir() or (path.is_file() and suffix != ".zarr")):
        raise FileNotFoundError(f"There is no file {path}. Check the path.")
    if suffix == ".zarr" or (suffix == ".h5ad" and path.is_file()):
        return "anndata"
    if path.is_dir() or suffix == ".h5" or ending(path) == ".mtx":
        return "10x"
    if suffix in _R_SUFFIXES:
        return "r"
    if ending(path) in (*_ARCHIVES, ".h5", *_ANNDATA_SUFFIXES, *_R_SUFFIXES):
        raise ValueError(f"Cannot read {path} as it is packed. Unpack it, and read what it holds.")
    if ending(path) in _UNSUPPORTED:
        raise ValueError(f"Cannot read a {ending(path)} file. Save {path} as CSV, .h5ad or .rds.")
    with errors_naming(path):
        return "workbook" if is_workbook(path) else "text"


def _refuse_misplaced(path: Path, kind: str, options: TextOptions, name: str | None) -> None:
    plain = vars(TextOptions(genes_in_rows=options.genes_in_rows or None))
    given = [x for x, value in (vars(options) | {"name": name}).items() if value != plain.get(x)]
    if misplaced := [option for option in given if option not in _APPLYING[kind]]:
        raise ValueError(f"{term(misplaced[0])} does not apply to {path.name}. Leave it out.")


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
    if not genes_in_rows and isinstance((adata := adata.T).X, np.ndarray):
        adata.X = np.ascontiguousarray(adata.X)
    return adata
