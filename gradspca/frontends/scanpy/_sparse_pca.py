"""Sparse components in the slots where scanpy keeps its principal components."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from gradspca._options import Options
from gradspca.frontends.scanpy._arguments import HIGHLY_VARIABLE, read_source
from gradspca.frontends.scanpy._slots import (
    by_variable,
    copy_of,
    packed,
    require_storable,
    storable,
    unpacked,
)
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
    use_raw: bool | None = False,
    mask_var: Any = HIGHLY_VARIABLE,
    key_added: str | None = None,
    copy: bool = False,
    **options: Any,
) -> "AnnData | None":
    """Compute sparse principal components, and store them as `scanpy.tl.pca` stores its own.

    Each component uses only some of the genes. The cells' scores go to `obsm["X_gradspca"]`, where
    `scanpy.pp.neighbors` can use them, and the genes' loadings to `varm["gradspca"]`.

    `uns["gradspca"]` gets each component's `variance` and `variance_ratio`, the arguments as
    `params`, and the fit's single values, such as `lam`, `objective`, `dual_bound`, `gap` and
    `converged`. `stored_fit` gives the whole result back.

    Args:
        adata: Log-normalised values, with cells in rows.
        n_components: The number of components.
        layer: The layer to read instead of `X`.
        use_raw: Whether to read `.raw` instead of `X`. None reads it if there is one.
        mask_var: The genes to use: the name of a true-or-false column in `var`, or such values.
            By default the highly variable genes, if they are marked. None uses all genes.
        key_added: A name for all three slots instead of those above, to keep several results.
        copy: Return a changed copy, instead of changing `adata` and returning None.
        **options: Further options of `gradspca.fit`, such as `lam` or `n_selected`.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> gradspca.tl.sparse_pca(cells, n_components=2, lam=0.6)
        >>> cells.obsm["X_gradspca"].shape
        (271, 2)
    """
    require_storable(adata, key_added, copy)
    if options.pop("batch_key", None) is not None:
        raise TypeError(
            "sparse_pca does not remove batches, just as scanpy.tl.pca does not. Correct the "
            "values or the scores as you would for that, or use gradspca.tl.discover_modules, "
            "which takes batch_key."
        )
    source = read_source(adata, layer, use_raw, mask_var, options)
    result = fit(source.table, n_components, layer=source.layer, mask=source.mask, **options)
    assert result.scores is not None
    if copy:
        adata = copy_of(adata)
    adata.obsm[key_added or "X_gradspca"] = result.scores.to_numpy(copy=True)
    adata.varm[key_added or "gradspca"] = by_variable(result.loadings, adata.var_names, 0)
    adata.uns[key_added or "gradspca"] = {
        "params": storable({"n_components": n_components, **source.params, **options}),
        "variance": result.scores.var().to_numpy(),
        "variance_ratio": result.explained_variance_ratio,
        **single_values(result),
        "fit": packed(replace(result, scores=None), FIT),
    }
    return adata if copy else None


def stored_fit(adata: "AnnData", key: str | None = None) -> Fit:
    """Get back the whole result of `sparse_pca`, to plot it or to score new cells.

    Its scores are those of the cells that `adata` holds now, so it follows any subsetting.

    Args:
        adata: The AnnData that holds the result.
        key: The `key_added` that it was stored with, if any.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> gradspca.tl.sparse_pca(cells, n_components=2, lam=0.6)
        >>> gradspca.tl.stored_fit(cells).lam
        0.6
    """
    result: Fit = unpacked(adata, key or "gradspca", FIT, "fit", "sparse_pca")
    scores = adata.obsm.get(key or "X_gradspca")
    if scores is None:
        return result
    scores = pd.DataFrame(scores, adata.obs_names, result.loadings.columns)
    return replace(result, scores=scores)
