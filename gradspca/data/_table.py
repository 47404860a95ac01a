"""Any supported container, as a numeric matrix with the names of its rows and columns."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._importing import importing
from gradspca._messages import caller, counted, listed, position, term
from gradspca._types import Indices, Matrix
from gradspca.data._matrix import by_gene
from gradspca.data._on_device import OnDevice
from gradspca.data._stored import Stored, StoredByGene, StoredBySample, in_blocks, is_long
from gradspca.io._r_experiment import STUDY as STUDY

if TYPE_CHECKING:
    from anndata import AnnData

RAW = ".raw"  # What a result from an AnnData's `.raw` notes as its layer.


@dataclass(frozen=True)
class Container:
    """What an AnnData or an R experiment holds beside its values and its sample table.

    Attributes:
        gene_table: The columns that describe the genes.
        layers: What reads each layer or assay. `X` has its name from R, or else None.
        layer: The name of the one that was read.
        notes: `uns`, or a DataFrame's `attrs`.
        raw: An AnnData's `.raw`, which is read like a layer but has its own genes.
    """

    gene_table: pd.DataFrame = field(default_factory=pd.DataFrame)
    layers: Mapping[str | None, Callable[[], Any]] = field(default_factory=dict)
    layer: str | None = None
    notes: Mapping[Any, Any] = field(default_factory=dict)
    raw: Any = None


@dataclass(frozen=True)
class Table:
    """Samples by genes. `values` may be the caller's own array, so it is never written to.

    Only a table that was read `lazily` can hold `Stored` values, or sparse ones that are not CSC.

    Attributes:
        sheet: The container's sample table, which may have no columns.
        record: The text of its `StudyRecord`, if it has one.
    """

    values: Matrix
    samples: pd.Index
    genes: pd.Index
    sheet: pd.DataFrame = field(default_factory=pd.DataFrame)
    record: str = ""
    container: Container = field(default_factory=Container)

    def in_memory(self) -> "Table":
        """With its values as an array or a CSC array."""
        values = self.values.load() if isinstance(self.values, Stored) else self.values
        return replace(self, values=by_gene(values))

    def of_samples(self, rows: Indices) -> "Table":
        """A copy of some rows."""
        sheet = self.sheet.iloc[rows] if self.sheet.shape[1] else self.sheet
        return Table(self.values[rows], self.samples[rows], self.genes, sheet, self.record)

    def batches(self, size: int | None = None) -> Iterator["Table"]:
        """Consecutive runs of samples, in memory. An empty table is one empty batch."""
        values = in_blocks(self.values)
        if not len(self.samples):
            yield Table(values.load(), self.samples, self.genes)
        for span, rows in values.blocks(size):
            yield Table(rows, self.samples[span], self.genes)


def is_instance_of(value: object, module: str, name: str) -> bool:
    """Test for a class without importing its module, which must be loaded if an instance exists."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_anndata(value: object) -> bool:
    """Whether it is an AnnData."""
    return is_instance_of(value, "anndata", "AnnData")


def require_anndata(value: object) -> None:
    """Refuse anything else."""
    if not is_anndata(value):
        raise TypeError(f"Expected an AnnData, but got a {type(value).__name__}.")


def from_rpy2(data: Any) -> Any:
    """An rpy2 object as an AnnData, and anything else as it is."""
    if not is_instance_of(data, "rpy2.rinterface_lib.sexp", "Sexp"):
        return data
    from gradspca.io._r_live import read_live

    return read_live(data).to_anndata()[0]


def has_names(labels: pd.Index) -> bool:
    """Whether labels say more than their own positions."""
    return not labels.equals(pd.RangeIndex(len(labels)))


def describe(labels: pd.Index, index: int) -> str:
    """One row or column, for a message."""
    if caller() == "r" and labels.dtype.kind == "i":
        return position(labels[index])  # R's names are text, so this is a place before subsetting.
    return repr(labels[index : index + 1].tolist()[0]) if has_names(labels) else position(index)


def as_table(
    data: Any, layer: str | None = None, lazily: bool = False, default_layer: str | None = None
) -> Table:
    """Read an array, DataFrame, sparse matrix, tensor, AnnData or R object.

    Each public function calls this once, and all further code takes the `Table`. Values in a file
    or on a cluster are loaded, unless they are asked for `lazily`.
    """
    table = open_table(data)
    if default_layer == RAW and table.container.raw is None:
        default_layer = None  # As after `raw.to_adata()`, or in a study that was never scaled.
    if table.values is None:
        table = _with_layer(table, default_layer if layer is None else layer)
    elif layer not in (None, table.container.layer):
        raise ValueError(
            f"layer={layer!r} applies to an AnnData, and this data has no layers. Leave layer out."
        )
    return table if lazily else table.in_memory()


def open_table(data: Any) -> Table:
    """The same before a layer is chosen: the `values` of data that has layers are still None."""
    if isinstance(data, Table):
        return data
    if isinstance(data, Mapping):
        raise TypeError(
            "This takes one table, but got several under the names "
            f"{listed(list(map(str, data)))}. Call it on each, or join them and name their labels "
            "as the groups or a covariate."
        )
    if is_anndata(data := from_rpy2(data)):
        # An experiment from R has one of its assays in X.
        own, record = data.uns.get("X_name"), data.uns.get(STUDY, "")
        layers = {name: partial(data.layers.get, name) for name in data.layers if name is not None}
        layers = {own: partial(getattr, data, "X")} | layers
        container = Container(data.var, layers, own, data.uns, data.raw)
        return Table(None, data.obs_names, data.var_names, data.obs, record, container)
    if isinstance(data, pd.DataFrame):
        record, container = data.attrs.get(STUDY, ""), Container(notes=data.attrs)
        return Table(
            _frame_values(data), data.index, data.columns, pd.DataFrame(), record, container
        )
    values = _as_matrix(data)
    return Table(values, pd.RangeIndex(values.shape[0]), pd.RangeIndex(values.shape[1]))


def as_anndata(table: Table) -> "AnnData":
    """The inverse of `as_table`, for a table whose sheet and gene table carry the names."""
    with importing():
        from anndata import AnnData

    notes = dict(table.container.notes)
    return AnnData(table.values, table.sheet, table.container.gene_table, notes)


def as_rows(data: Any) -> Any:
    """A Series or a vector as a table of one sample, and anything else as it is."""
    if isinstance(data, pd.Series):
        return data.to_frame().T
    if isinstance(data, list | tuple):
        data = np.asarray(data)
    return data.reshape(1, -1) if getattr(data, "ndim", None) == 1 else data


def _with_layer(table: Table, layer: str | None) -> Table:
    if layer == RAW and (raw := table.container.raw) is not None:
        container = Container(raw.var, layer=RAW, notes=table.container.notes)
        return replace(table, values=_as_matrix(raw.X), genes=raw.var_names, container=container)
    layers, own = table.container.layers, table.container.layer
    names = [name for name in layers if name is not None]
    layer = own if layer is None or (layer == "X" and layer not in layers) else layer
    if layer not in layers:
        choices = f"Choose from {names}, or leave it out" if names else "Leave it out"
        if caller() == "shell":
            raise ValueError(f"--layer names {layer!r}, but the input has no such one. {choices}.")
        raise ValueError(f"{term('layer')}={layer!r} is not in this AnnData. {choices} for .X.")
    if (values := layers[layer]()) is None:
        raise ValueError(f"This AnnData has no .X. Pass layer=, one of {names}.")
    return replace(
        table, values=_as_matrix(values), container=replace(table.container, layer=layer)
    )


def _frame_values(frame: pd.DataFrame) -> NDArray[Any]:
    frame = frame.infer_objects()
    refused = {dtype for dtype in set(frame.dtypes) if dtype.kind not in "biuf"}
    if refused:
        names = [name for name, dtype in frame.dtypes.items() if dtype in refused]
        raise TypeError(
            f"Column {names[0]!r} does not hold numbers ({counted(len(names), 'such column')} in "
            f"all). Drop it, move it to the index with set_index({names[0]!r}), or convert it "
            "with pandas.to_numeric."
        )
    if all(isinstance(dtype, np.dtype) and dtype.kind != "b" for dtype in set(frame.dtypes)):
        return frame.to_numpy()
    return frame.to_numpy(np.float64, na_value=np.nan)


def _as_matrix(data: Any) -> Matrix:
    if isinstance(data, Stored):
        return data
    if is_instance_of(data, "torch", "Tensor"):
        data = data.detach().to_dense()
        data = data if data.is_floating_point() and data.dtype.itemsize == 4 else data.double()
        if data.ndim == 2 and is_long(*data.shape):
            return OnDevice.of_tensor(data)
        data = data.cpu()
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    kind = _stored_kind(data)
    values: Matrix = data if kind or sp.issparse(data) else np.asarray(data)
    if not values.shape:
        raise TypeError(
            f"Expected an array, DataFrame, sparse matrix or AnnData, but got a "
            f"{type(data).__name__}. If it names a file, open that with gradspca.read."
        )
    if len(values.shape) != 2:
        raise ValueError(
            f"Expected a matrix, but got shape {values.shape}. Reshape it to two dimensions."
        )
    if values.dtype.kind not in "biuf":
        raise TypeError(
            f"Expected real numbers, but the matrix holds {values.dtype}. Remove any names or "
            "text from it, and convert it with astype(float)."
        )
    if kind:
        return kind(values)
    return sp.csc_array(values) if sp.issparse(values) and values.format != "csr" else values


def _stored_kind(data: Any) -> Callable[[Any], Stored] | None:
    """What wraps a matrix that is not in memory."""
    if is_instance_of(data, "dask.array", "Array"):
        from gradspca.data._remote import Remote

        return lambda array: Remote(array.compute_chunk_sizes() if np.isnan(array.size) else array)
    for name, kind in (("CSRDataset", StoredBySample), ("CSCDataset", StoredByGene)):
        if is_instance_of(data, "anndata.abc", name):
            return partial(kind, n_stored=data.group["data"].shape[0])
    in_file = is_instance_of(data, "h5py", "Dataset") or is_instance_of(data, "zarr", "Array")
    return Stored if in_file else None
