"""10x Genomics' matrices of cells: a folder of Matrix Market and lists, or one HDF5 file."""

import re
import warnings
import zlib
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

from gradspca._arguments import require_room
from gradspca._messages import term, warn
from gradspca.io._text import TOO_LARGE, ending, errors_naming
from gradspca.io.tables._rows import Row, Rows, trimmed

_GENES = "Gene Expression"
_ENTRY_BYTES = 12  # A float64 and its column.
_LISTS = {"genes": "features|genes|feature|gene", "cells": "barcodes|barcode|cells"}
_LIST_ENDINGS = (".tsv", ".txt", ".csv")


def read_tenx(path: Path, name: str | None, max_bytes: float) -> anndata.AnnData:
    """Sparse cells by genes, under the names that scanpy gives. `name` picks a type or genome."""
    with errors_naming(path):
        if path.suffix.lower() == ".h5":
            return _read_hdf5(path, name, max_bytes)
        return _read_market(_matrix_in(path) if path.is_dir() else path, name, max_bytes)


def _matrix_in(folder: Path) -> Path:
    """Cell Ranger 2 puts it one folder down, under the genome's name."""
    for pattern in ("*", "*/*", "*/*/*"):
        found = sorted(x for x in folder.glob(pattern) if _is_a(x, (".mtx",)))
        # A matrix may stand beside its own compressed copy.
        if len({x.parent / _stem(x) for x in found}) == 1:
            return found[0]
        if found:
            names = [str(x.relative_to(folder)) for x in found[:4]]
            raise ValueError(
                f"it holds {len(found)} matrices, such as {names}. Give the path of one."
            )
    raise ValueError(
        "it is a folder without 10x's matrix.mtx. Give the path of one file that has all samples."
    )


def _is_a(path: Path, endings: tuple[str, ...]) -> bool:
    return ending(path) in endings and not path.name.startswith(".") and path.is_file()


def _stem(path: Path) -> str:
    return path.name.lower().rpartition(ending(path))[0]


def _list_beside(matrix: Path, kind: str) -> Path:
    """The one whose name differs from the matrix's only by its role, as GEO's prefixed names do."""

    def rest(path: Path, role: str) -> str:
        return re.sub(rf"(.*)(?:{role})", r"\1", _stem(path)).strip("._-")

    beside = sorted(matrix.parent.iterdir())
    lists = [x for x in beside if _is_a(x, _LIST_ENDINGS) and re.search(_LISTS[kind], _stem(x))]
    own = [x for x in lists if rest(x, _LISTS[kind]) == rest(matrix, "matrix|counts")]
    # The samples of a series may share one list of genes, but each has its own cells.
    is_alone = len({_stem(x) for x in beside if _is_a(x, (".mtx",))}) == 1
    is_shared = kind == "genes" and len(lists) == 1 and not _stem(lists[0]).startswith("gsm")
    if own or (len(lists) == 1 and (is_alone or is_shared)):
        return (own or lists)[0]
    wanted = matrix.name.partition("matrix")[0] if "matrix" in matrix.name else ""
    raise ValueError(
        f"{matrix.name} has no list of its {kind} beside it. Put "
        f"{wanted}{_LISTS[kind].partition('|')[0]}.tsv.gz in the same folder."
    )


def _read_market(path: Path, name: str | None, max_bytes: float) -> anndata.AnnData:
    features, barcodes = (_read_list(_list_beside(path, kind)) for kind in _LISTS)
    n_rows, n_columns, n_entries, *_ = _market(scipy.io.mminfo, path)
    require_room(_ENTRY_BYTES * n_entries, max_bytes, f"its {n_entries:,} values", TOO_LARGE)
    # Other tools write cells in rows, or a header above either list.
    for n_genes, n_cells in ((n_rows, n_columns), (n_columns, n_rows)):
        if _fits(features, n_genes) and _fits(barcodes, n_cells):
            break
    else:
        raise ValueError(
            f"the matrix is {n_rows:,} by {n_columns:,}, but its lists have {len(features):,} "
            f"genes and {len(barcodes):,} cells. Use the three files of one sample."
        )
    matrix = _market(scipy.io.mmread, path)
    cells = scipy.sparse.csr_matrix(matrix.T if n_genes == n_rows else matrix)
    columns = pd.DataFrame(features[-n_genes:])
    ids = columns[0]
    genes = pd.DataFrame({"gene_ids": ids}).set_axis(columns.get(1, ids).fillna(ids).tolist())
    if 2 in columns and (name or columns[2].isin([_GENES, "Antibody Capture", "Peaks"]).any()):
        genes["feature_types"] = columns[2].to_numpy()
    return _assemble(cells, [row[0] for row in barcodes[-n_cells:]], genes, name)


def _read_list(path: Path) -> list[Row]:
    with errors_naming(path):
        rows = Rows(path, "," if ending(path) == ".csv" else "\t")
        return [trimmed(row) for row in rows]


def _fits(rows: list[Row], count: int) -> bool:
    """One row too many is a header only if it has no digit, as every id and most barcodes have."""
    has_header = len(rows) == count + 1 and not re.search(r"\d|[ACGT]{6}", rows[0][0])
    return count > 0 and (len(rows) == count or has_header)


def _market(read: Any, path: Path) -> Any:
    try:
        with warnings.catch_warnings():
            # SciPy is changing the class that it returns, and either will do.
            warnings.filterwarnings("ignore", "(?s).*spmatrix", DeprecationWarning)
            return read(str(path))
    except (ValueError, OSError, EOFError, OverflowError, zlib.error) as error:
        raise ValueError(
            f"{path.name} is not a whole Matrix Market file ({error}). Copy it again."
        ) from error


def _read_hdf5(path: Path, name: str | None, max_bytes: float) -> anndata.AnnData:
    try:
        with h5py.File(path, "r") as file:
            group = _group_of_counts(file, name)
            count = len(group["data"])
            require_room(_ENTRY_BYTES * count, max_bytes, f"its {count:,} values", TOO_LARGE)
            # Its columns are cells, so as compressed rows it is already transposed.
            parts = (group["data"].astype(np.float64)[:], group["indices"][:], group["indptr"][:])
            cells = scipy.sparse.csr_matrix(parts, shape=tuple(group["shape"][:][::-1]))
            if "features" in group:
                fields = {"gene_ids": "id", "feature_types": "feature_type", "genome": "genome"}
                features, symbols = group["features"], "name"
            else:
                fields, features, symbols, name = {"gene_ids": "genes"}, group, "gene_names", None
            columns = {x: _texts(features[at]) for x, at in fields.items() if at in features}
            genes = pd.DataFrame(columns, _texts(features[symbols]))
            return _assemble(cells, _texts(group["barcodes"]), genes, name)
    except (OSError, KeyError) as error:
        raise ValueError(f"it is not a whole HDF5 file of 10x ({error}). Copy it again.") from error


def _group_of_counts(file: Any, name: str | None) -> Any:
    """Cell Ranger 3 and later have one, and version 2 has one for each genome."""
    groups = [x for x in file if isinstance(file[x], h5py.Group)]
    found = [x for x in groups if "indptr" in file[x] and "barcodes" in file[x]]
    if "matrix" in found or name in found or (len(found) == 1 and name is None):
        return file["matrix" if "matrix" in found else name or found[0]]
    if found:
        raise ValueError(f"it holds the genomes {found}. Choose one with {term('name')}.")
    if "est_counts" in file:
        remedy = "It is one sample's quantification by kallisto. Join all samples with tximport."
    elif "obs" in file and "var" in file:
        remedy = "It is an AnnData: give it the ending .h5ad."
    else:
        remedy = "Read filtered_feature_bc_matrix.h5, or save the data as .h5ad."
    raise ValueError(f"it holds {list(file)[:4]}, and no 10x matrix. {remedy}")


def _texts(dataset: Any) -> Row:
    return list(dataset.asstr("utf-8")[:])


def _assemble(cells: Any, barcodes: Row, genes: pd.DataFrame, name: str | None) -> anndata.AnnData:
    """Antibodies, guides and peaks are counted on other scales than genes, so one type is kept."""
    types = genes.get("feature_types", pd.Series(_GENES, genes.index))
    counts = types.value_counts(sort=False)
    wanted = name or (counts.index[0] if len(counts) == 1 else _GENES)
    if wanted not in counts:
        raise ValueError(f"its features are {list(counts.index)}. Choose with {term('name')}.")
    if len(counts) > 1:
        kept = (types == wanted).to_numpy()
        cells, genes = cells[:, kept], genes[kept]
    if len(counts) > 1 and name is None:
        others = ", ".join(f"{count:,} of {kind}" for kind, count in counts.drop(wanted).items())
        warn(f"Left out features that are not genes: {others}. {term('name')} reads one such type.")
    genes.index = anndata.utils.make_index_unique(genes.index)
    cells = cells.astype(np.float64, copy=False)
    cells.sum_duplicates()
    return anndata.AnnData(cells, pd.DataFrame(index=pd.Index(barcodes)), genes)
