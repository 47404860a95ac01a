"""A backed AnnData as one whose values are Dask arrays, which can be changed without loading."""

from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

import dask.array as da
import h5py
import scipy.sparse as sp
from anndata import AnnData
from anndata.abc import CSRDataset
from anndata.io import sparse_dataset

from gradspca._types import Matrix

_CHUNK_VALUES = 2**20  # Each of Dask's threads holds a few copies of a chunk.
_ANNOTATIONS = ("obsm", "varm", "obsp", "varp", "layers")


def as_lazy(adata: AnnData) -> AnnData:
    """Only a CSR matrix in an .h5ad file is left on disk.

    HDF5 refuses to overwrite a file that is open, so the result cannot destroy its own source.
    """
    if not _can_stay(adata.X):
        return adata
    notes = {name: {x: y for x, y in getattr(adata, name).items() if x} for name in _ANNOTATIONS}
    if (raw := adata.raw) is not None:
        notes["raw"] = {"X": _chunked(raw.X), "var": raw.var, "varm": dict(raw.varm)}
    return AnnData(
        _chunked(adata.X), adata.obs.copy(), adata.var.copy(), deepcopy(adata.uns), **notes
    )


def _can_stay(values: Any) -> bool:
    return isinstance(values, CSRDataset) and values.backend == "hdf5"


def _chunked(values: Any) -> Any:
    if not _can_stay(values):
        return values.to_memory() if hasattr(values, "to_memory") else values[:]
    n, p = values.shape
    height = max(_CHUNK_VALUES * n // max(len(values.group["data"]), 1), 1)
    chunks = da.core.normalize_chunks((height, p), (n, p))
    empty = sp.csr_matrix((0, 0), dtype=values.dtype)
    return da.map_blocks(_FileRows(values.group), chunks=chunks, meta=empty, name=f"read-{uuid4()}")


class _FileRows:
    """Keeps the file open by itself, and opens it again in another process."""

    def __init__(self, group: h5py.Group) -> None:
        self._path, self._name = Path(group.file.filename).resolve(), group.name
        self._matrix = sparse_dataset(h5py.File(group.file.id.reopen())[group.name])

    @cached_property
    def _matrix(self) -> Any:
        return sparse_dataset(h5py.File(self._path)[self._name])

    def __getstate__(self) -> dict[str, Any]:
        return {"_path": self._path, "_name": self._name}

    def __call__(self, block_info: Any = None) -> Matrix:
        return self._matrix[slice(*block_info[None]["array-location"][0])]
