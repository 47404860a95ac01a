"""What fits and modules share on their way into an AnnData, and out of it again."""

from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gradspca._types import Floats
from gradspca.data._table import require_anndata
from gradspca.results._archive import Format, pack
from gradspca.results._load import read_result
from gradspca.results._storage import archive_parts

if TYPE_CHECKING:
    from anndata import AnnData


def require_storable(adata: "AnnData", key_added: object, copy: bool) -> None:
    """Refuse, before any work is done, whatever would keep the result from being stored."""
    require_anndata(adata)
    if key_added is not None and not isinstance(key_added, str):
        raise TypeError(f"key_added must be a string or None, but it is {key_added!r}.")
    if adata.isbacked and adata.is_view and not copy:
        raise ValueError(
            "A view of a backed AnnData cannot take results. Pass copy=True, or load it first "
            "with to_memory()."
        )


def require_same_genes(genes: pd.Index, var_names: pd.Index, source: str) -> None:
    """Either may have more genes than the other, but they must have the same kind of name."""
    own, theirs = set(genes.map(str)), set(var_names)
    if 2 * len(own & theirs) < min(len(own), len(theirs)):
        raise ValueError(
            f"The genes of {source} look like {genes[:3].tolist()}, and adata.var_names like "
            f"{var_names[:3].tolist()}, and few of them match. Give both the same kind of name."
        )


def by_variable(table: pd.DataFrame, var_names: pd.Index, absent: float) -> Floats:
    """A row for each gene of `var`. One whose name stands for several genes has NaN."""
    genes = table.index.map(str)
    if genes.equals(var_names):
        return table.to_numpy(copy=True)
    rows = table.set_axis(genes)[~genes.duplicated(keep=False)].reindex(var_names)
    return np.where(var_names.isin(genes)[:, None], rows, absent)


def copy_of(adata: "AnnData") -> "AnnData":
    """A copy, which is in memory if the values were in a file."""
    # A Zarr store's arrays cannot be copied, yet AnnData does not count them as backed.
    is_in_file = adata.isbacked or any(
        not hasattr(values, "copy")
        for values in (adata.X, *adata.layers.values())
        if values is not None
    )
    return adata.to_memory(copy=True) if is_in_file else adata.copy()


def storable(params: dict[str, Any]) -> dict[str, Any]:
    """The numbers, flags and words, which any file can hold."""
    return {name: value for name, value in params.items() if np.isscalar(value)}


def packed(result: Any, layout: Format) -> NDArray[np.uint8]:
    """In the saved format, which stays whole when genes are subset, and has a version."""
    saved = BytesIO()
    pack(saved, layout, *archive_parts(result))
    return np.frombuffer(saved.getvalue(), np.uint8)


def unpacked(adata: "AnnData", key: str, layout: Format, part: str, tool: str) -> Any:
    """The inverse of `packed`. Bytes that have been to R come back as wider numbers."""
    require_anndata(adata)
    if part not in adata.uns.get(key, {}):
        raise KeyError(
            f"uns[{key!r}] holds no {part}. Run gradspca.tl.{tool} first, or pass its key_added as "
            "key."
        )
    saved = np.asarray(adata.uns[key][part]).astype(np.uint8)
    return read_result(BytesIO(saved.tobytes()), layout)
