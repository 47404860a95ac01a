"""What the tools in scanpy's style share: their conventions, and a whole result in `uns`."""

from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gradspca.data._table import require_anndata
from gradspca.results._archive import Format, pack
from gradspca.results._record import Result
from gradspca.results._storage import archive_parts, read_result

if TYPE_CHECKING:
    from anndata import AnnData


class _HighlyVariable:
    def __repr__(self) -> str:
        return "<the highly variable genes, if marked>"


HIGHLY_VARIABLE: Any = _HighlyVariable()


def check_call(adata: "AnnData", key_added: object, copy: bool, options: dict[str, Any]) -> None:
    """Refuse before the work what would keep its result from being stored."""
    require_anndata(adata)
    if "mask" in options:
        raise TypeError("As in scanpy, the mask is called mask_var here. Rename the argument.")
    if key_added is not None and not isinstance(key_added, str):
        raise TypeError(f"key_added must be a string or None, but it is {key_added!r}.")
    if adata.isbacked and adata.is_view and not copy:
        raise ValueError(
            "A view of a backed AnnData cannot take results. Pass copy=True, or load it first "
            "with to_memory()."
        )


def chosen_mask(adata: "AnnData", mask_var: Any) -> Any:
    """The mask that was given, or else the highly variable genes if they are marked."""
    if mask_var is not HIGHLY_VARIABLE:
        return mask_var
    return "highly_variable" if "highly_variable" in adata.var else None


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


def unpacked(kind: type[Result], layout: Format, saved: ArrayLike) -> Result:
    """The inverse of `packed`. Bytes that have been to R come back as wider numbers."""
    return read_result(kind, layout, BytesIO(np.asarray(saved).astype(np.uint8).tobytes()))
