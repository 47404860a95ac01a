"""Fits and modules in the slots of an AnnData, as scanpy's tools leave their results."""

from dataclasses import replace
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gradspca._messages import warn
from gradspca._options import ModuleOptions, Options
from gradspca.data._table import require_anndata
from gradspca.model._sparse_pca import fit
from gradspca.modules import _discover
from gradspca.results._archive import FIT, MODULES, Format, pack
from gradspca.results._fit import Fit
from gradspca.results._load import read_result
from gradspca.results._modules import Modules
from gradspca.results._record import single_values
from gradspca.results._storage import archive_parts

if TYPE_CHECKING:
    from anndata import AnnData

_KEY = "gradspca_modules"


class _HighlyVariable:
    def __repr__(self) -> str:
        return "<the highly variable genes, if marked>"


HIGHLY_VARIABLE: Any = _HighlyVariable()


def sparse_pca(
    adata: "AnnData",
    n_components: int = Options.n_components,
    *,
    layer: str | None = Options.layer,
    mask_var: Any = HIGHLY_VARIABLE,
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
    mask_var = _checked_mask(adata, mask_var, key_added, copy, options)
    result = fit(adata, n_components, layer=layer, mask=mask_var, **options)
    assert result.scores is not None
    if copy:
        adata = _copy_of(adata)
    params = {"n_components": n_components, "layer": layer, "mask_var": mask_var, **options}
    adata.obsm[key_added or "X_gradspca"] = result.scores.to_numpy(copy=True)
    adata.varm[key_added or "gradspca"] = result.loadings.to_numpy(copy=True)
    adata.uns[key_added or "gradspca"] = {
        "params": _storable(params),
        "variance": result.scores.var().to_numpy(),
        "variance_ratio": result.explained_variance_ratio,
        **single_values(result),
        "fit": _packed(replace(result, scores=None), FIT),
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
    result: Fit = _stored(adata, key or "gradspca", FIT, "fit", "sparse_pca")
    scores = adata.obsm.get(key or "X_gradspca")
    if scores is None:
        return result
    scores = pd.DataFrame(scores, adata.obs_names, result.loadings.columns)
    return replace(result, scores=scores)


def discover_modules(
    adata: "AnnData",
    n_modules: int | None = ModuleOptions.n_modules,
    *,
    covariates: Any = ModuleOptions.covariates,
    layer: str | None = ModuleOptions.layer,
    mask_var: Any = HIGHLY_VARIABLE,
    key_added: str | None = None,
    copy: bool = False,
    **options: Any,
) -> "AnnData | None":
    """Find all gene modules, and store them as `scanpy.tl.pca` stores its components.

    Writes the scores to `obsm["X_gradspca_modules"]`, the weights to `varm["gradspca_modules"]`
    and the kME to `varm["gradspca_modules_kme"]`, each with a column for M1, M2 and so on.
    `uns["gradspca_modules"]` gets the `table`, each module's `genes`, the single values (such as
    `stopped` and `converged`), `params`, and what `stored_modules` needs. If there are no modules,
    the arrays have no columns, and a warning says why.

    Args:
        adata: Cells by genes, on a log scale.
        n_modules: Keep at most so many.
        covariates: What to remove from every gene first, such as the batch: names of columns in
            `obs`, or their values.
        layer: The layer to read instead of `X`.
        mask_var: The genes to search, as Booleans or the name of such a column in `var`. By default
            "highly_variable" if there is one. None searches all.
        key_added: One key for all slots, instead of those above. That of the kME ends in "_kme".
        copy: Return a changed copy, instead of changing `adata` and returning None.
        **options: Those of `gradspca.discover_modules`, such as `cohorts`.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> gradspca.tl.discover_modules(cells, n_modules=3)
        >>> cells.obsm["X_gradspca_modules"].shape
        (271, 3)
    """
    mask_var = _checked_mask(adata, mask_var, key_added, copy, options)
    options = {"n_modules": n_modules, "covariates": covariates, "layer": layer, **options}
    result = _discover.discover_modules(adata, mask=mask_var, **options)
    if copy:
        adata = _copy_of(adata)
    params = _storable({"mask_var": mask_var, **options})
    if result.covariates:
        params["covariates"] = result.covariates
    key = key_added or _KEY
    adata.obsm[key_added or f"X_{_KEY}"] = result.scores.to_numpy(copy=True)
    adata.varm[key] = result.weights.to_numpy(copy=True)
    adata.varm[f"{key}_kme"] = result.kme.to_numpy(copy=True)
    adata.uns[key] = {
        "params": params,
        "table": result.table,
        "genes": {name: np.array(genes, object) for name, genes in result.genes.items()},
        **single_values(result),
        "modules": _packed(replace(result, scores=result.scores.iloc[:0]), MODULES),
    }
    if not result.n_modules:
        # Nothing is returned, so the caller would otherwise meet only empty arrays.
        warn(" ".join(result.summary().split()))
    return adata if copy else None


def stored_modules(adata: "AnnData", key: str | None = None) -> Modules:
    """The `Modules` that `discover_modules` stored, under `key` if it had a `key_added`.

    Use it to print, enrich, plot or score new cells. Its scores are those of the present cells,
    which `adata.obs.join(modules.scores)` makes into columns for `scanpy.pl`.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> gradspca.tl.discover_modules(cells, n_modules=2)
        >>> list(cells.obs.join(gradspca.tl.stored_modules(cells).scores).columns)
        ['hours', 'medium', 'M1', 'M2']
    """
    result: Modules = _stored(adata, key or _KEY, MODULES, "modules", "discover_modules")
    scores_slot = key or f"X_{_KEY}"
    if scores_slot not in adata.obsm:
        raise KeyError(
            f"obsm[{scores_slot!r}] held the modules' scores, but is gone. Put it back, or run "
            "gradspca.tl.discover_modules again."
        )
    scores = pd.DataFrame(np.array(adata.obsm[scores_slot]), adata.obs_names, result.scores.columns)
    return replace(result, scores=scores)


def _checked_mask(
    adata: "AnnData", mask_var: Any, key_added: object, copy: bool, options: dict[str, Any]
) -> Any:
    """The genes to use, unless something would keep the result from being stored."""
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
    if mask_var is not HIGHLY_VARIABLE:
        return mask_var
    return "highly_variable" if "highly_variable" in adata.var else None


def _copy_of(adata: "AnnData") -> "AnnData":
    """A copy, which is in memory if the values were in a file."""
    # A Zarr store's arrays cannot be copied, yet AnnData does not count them as backed.
    is_in_file = adata.isbacked or any(
        not hasattr(values, "copy")
        for values in (adata.X, *adata.layers.values())
        if values is not None
    )
    return adata.to_memory(copy=True) if is_in_file else adata.copy()


def _storable(params: dict[str, Any]) -> dict[str, Any]:
    """The numbers, flags and words, which any file can hold."""
    return {name: value for name, value in params.items() if np.isscalar(value)}


def _packed(result: Any, layout: Format) -> NDArray[np.uint8]:
    """In the saved format, which stays whole when genes are subset, and has a version."""
    saved = BytesIO()
    pack(saved, layout, *archive_parts(result))
    return np.frombuffer(saved.getvalue(), np.uint8)


def _stored(adata: "AnnData", key: str, layout: Format, part: str, tool: str) -> Any:
    """The inverse of `_packed`. Bytes that have been to R come back as wider numbers."""
    require_anndata(adata)
    if part not in adata.uns.get(key, {}):
        raise KeyError(
            f"uns[{key!r}] holds no {part}. Run gradspca.tl.{tool} first, or pass its key_added as "
            "key."
        )
    saved = np.asarray(adata.uns[key][part]).astype(np.uint8)
    return read_result(BytesIO(saved.tobytes()), layout)
