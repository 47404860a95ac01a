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
    r"""Read an expression matrix from a file into an AnnData, with samples in rows.

    This is the usual first step. Pass the result to `prepare_counts` if it contains raw counts, or
    straight to `discover_modules` if the values are already on a log scale. The file's extension
    decides how it is read:

    - .h5ad and .zarr are AnnData files.
    - .rds, .Rdata and .rda are R files. R does not have to be installed.
    - .xlsx, .xls and .ods are spreadsheets.
    - .h5, .mtx and folders are 10x Genomics output.
    - Any other file is read as a text table, such as a CSV, GCT, BED or GEO series matrix. It may
      be compressed.

    The layout of a table is detected from its first rows, so the path is usually all you need. If
    the layout is ambiguous, the error message names the argument to set.

    Args:
        path: The file to read, or a 10x folder.
        genes_in_rows: Whether a table or a plain R matrix has one row per gene. By default genes
            are taken to be rows, unless a table's row and column names, or the heading of its first
            column, show that the rows are samples.
        name: The object to read from an R file that contains several. For 10x data, it is the
            feature type, such as "Antibody Capture", or the genome in an .h5 file from Cell Ranger
            2.
        sheet: The sheet to read from a spreadsheet, by name or by position from 0. It is needed
            only if several sheets contain numbers.
        sep: The column separator: a tab, semicolon, comma, space or any other single character.
        decimal: The decimal mark, such as "," for 1,5.
        thousands: The thousands separator, if the numbers have one.
        encoding: The encoding of a text file, such as "cp1252".
        skip_rows: The number of lines to skip above the header. Titles and comment lines are
            skipped automatically.
        header: Whether the first row contains the column names.
        row_names: Whether the first column contains the row names.
        annotation: The names of columns that describe the genes and are not samples. They are moved
            to `var`, or to `obs` if the rows are samples. Text columns, and columns with well-known
            headings such as gene_length, are moved there automatically.
        backed: Whether to leave the values of an .h5ad or .zarr file on disk. The analysis then
            reads them in blocks, which helps with data that is too large for memory.
        max_memory_gb: The most memory, in GB, that the values of a table or of 10x data may use.

    Returns:
        An AnnData with the samples-by-genes matrix in `X`, any sample annotation in `obs`, and any
        gene annotation in `var`.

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
