"""Results in the slots of an AnnData, as scanpy's tools leave them."""

import dataclasses as _dataclasses
import io as _io
import typing as _typing

import numpy as _np
import pandas as _pd

from gradspca.data import _table
from gradspca.model import _fit
from gradspca.results import _fit as _result
from gradspca.results import _record as _storage

if _typing.TYPE_CHECKING:
    from anndata import AnnData

__all__ = ["sparse_pca", "stored_fit"]

_HIGHLY_VARIABLE: _typing.Any = object()
_CERTIFICATE = ("lam", "objective", "dual_bound", "gap", "converged")


def sparse_pca(
    adata: "AnnData",
    n_components: int = 5,
    *,
    layer: str | None = None,
    mask_var: _typing.Any = _HIGHLY_VARIABLE,
    key_added: str | None = None,
    copy: bool = False,
    **options: _typing.Any,
) -> "AnnData | None":
    """Fit sparse components, and store them as `scanpy.tl.pca` stores its own.

    Writes the scores to `obsm["X_gradspca"]` and the loadings to `varm["gradspca"]`.
    `uns["gradspca"]` gets `variance`, `variance_ratio`, the certificate (`lam`, `objective`,
    `dual_bound`, `gap`, `converged`), `params`, and what `stored_fit` needs.

    Args:
        adata: Cells by genes.
        n_components: The number of components.
        layer: The layer to fit instead of `X`.
        mask_var: The genes to fit, as Booleans or the name of such a column in `var`. By default
            "highly_variable" if there is one. None fits all.
        key_added: One key for all three slots, instead of those above.
        copy: Return a changed copy, instead of changing `adata` and returning None.
        **options: Those of `gradspca.fit`, such as `lam` or `n_selected`.
    """
    _table.require_anndata(adata)
    if mask_var is _HIGHLY_VARIABLE:
        mask_var = "highly_variable" if "highly_variable" in adata.var else None
    result = _fit.fit(adata, n_components, layer=layer, mask=mask_var, **options)
    assert result.scores is not None
    if copy:
        adata = adata.to_memory(copy=True) if adata.isbacked else adata.copy()
    params = {"n_components": n_components, "layer": layer, "mask_var": mask_var, **options}
    adata.obsm[key_added or "X_gradspca"] = result.scores.to_numpy(copy=True)
    adata.varm[key_added or "gradspca"] = result.loadings.to_numpy(copy=True)
    adata.uns[key_added or "gradspca"] = {
        "params": {name: value for name, value in params.items() if _np.isscalar(value)},
        "variance": result.scores.var().to_numpy(),
        "variance_ratio": result.explained_variance_ratio,
        **{name: getattr(result, name) for name in _CERTIFICATE},
        # In the saved format, which stays whole when genes are subset, and has a version.
        "fit": _np.frombuffer(_storage.to_bytes(vars(result) | {"scores": None}), _np.uint8),
    }
    return adata if copy else None


def stored_fit(adata: "AnnData", key: str | None = None) -> _result.Fit:
    """The `Fit` that `sparse_pca` stored, under `key` if it had a `key_added`.

    Use it to transform new cells, find modules or plot. Its scores are those of the present cells.
    """
    _table.require_anndata(adata)
    slot = key or "gradspca"
    if "fit" not in adata.uns.get(slot, {}):
        raise KeyError(f"uns[{slot!r}] holds no fit. Run gradspca.tl.sparse_pca first.")
    result = _result.Fit(**_storage.read(_io.BytesIO(adata.uns[slot]["fit"].tobytes())))
    scores = adata.obsm.get(key or "X_gradspca")
    if scores is None:
        return result
    scores = _pd.DataFrame(scores, adata.obs_names, result.loadings.columns)
    return _dataclasses.replace(result, scores=scores)
