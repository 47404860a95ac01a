"""A fit in the slots of an AnnData, as scanpy's tools leave their results."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from gradspca._options import Options
from gradspca.data._table import require_anndata
from gradspca.frontends import _scanpy_slots as slots
from gradspca.model._sparse_pca import fit
from gradspca.results._archive import FIT
from gradspca.results._fit import Fit
from gradspca.results._record import single_values

if TYPE_CHECKING:
    from anndata import AnnData


def sparse_pca(
    adata: "AnnData",
    n_components: int = Options.n_components,
    *,
    layer: str | None = Options.layer,
    mask_var: Any = slots.HIGHLY_VARIABLE,
    key_added: str | None = None,
    copy: bool = False,
    **options: Any,
) -> "AnnData | None":
    """Fit sparse components, and store them as `scanpy.tl.pca` stores its own.

    Writes the scores to `obsm["X_gradspca"]` and the loadings to `varm["gradspca"]`.
    `uns["gradspca"]` gets `variance`, `variance_ratio`, the fit's single values (such as `lam`,
    `objective`, `dual_bound`, `gap` and `converged`), `params`, and what `stored_fit` needs.

    Args:
        adata: Cells by genes.
        n_components: The number of components.
        layer: The layer to fit instead of `X`.
        mask_var: The genes to fit, as Booleans or the name of such a column in `var`. By default
            "highly_variable" if there is one. None fits all.
        key_added: One key for all three slots, instead of those above.
        copy: Return a changed copy, instead of changing `adata` and returning None.
        **options: Those of `gradspca.fit`, such as `lam` or `n_selected`.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> gradspca.tl.sparse_pca(cells, n_components=2, lam=0.6)
        >>> cells.obsm["X_gradspca"].shape
        (271, 2)
    """
    slots.check_call(adata, key_added, copy, options)
    mask_var = slots.chosen_mask(adata, mask_var)
    result = fit(adata, n_components, layer=layer, mask=mask_var, **options)
    assert result.scores is not None
    if copy:
        adata = slots.copy_of(adata)
    params = {"n_components": n_components, "layer": layer, "mask_var": mask_var, **options}
    adata.obsm[key_added or "X_gradspca"] = result.scores.to_numpy(copy=True)
    adata.varm[key_added or "gradspca"] = result.loadings.to_numpy(copy=True)
    adata.uns[key_added or "gradspca"] = {
        "params": slots.storable(params),
        "variance": result.scores.var().to_numpy(),
        "variance_ratio": result.explained_variance_ratio,
        **single_values(result),
        "fit": slots.packed(replace(result, scores=None), FIT),
    }
    return adata if copy else None


def stored_fit(adata: "AnnData", key: str | None = None) -> Fit:
    """The `Fit` that `sparse_pca` stored, under `key` if it had a `key_added`.

    Use it to transform new cells, find modules or plot. Its scores are those of the present cells.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> gradspca.tl.sparse_pca(cells, n_components=2, lam=0.6)
        >>> gradspca.tl.stored_fit(cells).lam
        0.6
    """
    require_anndata(adata)
    slot = key or "gradspca"
    if "fit" not in adata.uns.get(slot, {}):
        raise KeyError(f"uns[{slot!r}] holds no fit. Run gradspca.tl.sparse_pca first.")
    result = slots.unpacked(Fit, FIT, adata.uns[slot]["fit"])
    scores = adata.obsm.get(key or "X_gradspca")
    if scores is None:
        return result
    scores = pd.DataFrame(scores, adata.obs_names, result.loadings.columns)
    return replace(result, scores=scores)
