"""Modules in the slots of an AnnData, as scanpy's tools leave their results."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gradspca._messages import warn
from gradspca._options import ModuleOptions
from gradspca.data._table import require_anndata
from gradspca.frontends import _scanpy_slots as slots
from gradspca.modules import _discover
from gradspca.results._archive import MODULES
from gradspca.results._modules import Modules
from gradspca.results._record import single_values

if TYPE_CHECKING:
    from anndata import AnnData

_KEY = "gradspca_modules"


def discover_modules(
    adata: "AnnData",
    n_modules: int | None = ModuleOptions.n_modules,
    *,
    covariates: Any = ModuleOptions.covariates,
    layer: str | None = ModuleOptions.layer,
    mask_var: Any = slots.HIGHLY_VARIABLE,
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
        **options: Those of `gradspca.discover_modules`, such as `random_state`.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> gradspca.tl.discover_modules(cells, n_modules=3)
        >>> cells.obsm["X_gradspca_modules"].shape
        (271, 3)
    """
    slots.check_call(adata, key_added, copy, options)
    mask_var = slots.chosen_mask(adata, mask_var)
    options = {"n_modules": n_modules, "covariates": covariates, "layer": layer, **options}
    result = _discover.discover_modules(adata, mask=mask_var, **options)
    if copy:
        adata = slots.copy_of(adata)
    params = slots.storable({"mask_var": mask_var, **options})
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
        "modules": slots.packed(replace(result, scores=result.scores.iloc[:0]), MODULES),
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
    require_anndata(adata)
    slot, scores_slot = key or _KEY, key or f"X_{_KEY}"
    if "modules" not in adata.uns.get(slot, {}):
        raise KeyError(
            f"uns[{slot!r}] holds no modules. Run gradspca.tl.discover_modules first, or pass its "
            "key_added as key."
        )
    if scores_slot not in adata.obsm:
        raise KeyError(
            f"obsm[{scores_slot!r}] held the modules' scores, but is gone. Put it back, or run "
            "gradspca.tl.discover_modules again."
        )
    result = slots.unpacked(Modules, MODULES, adata.uns[slot]["modules"])
    scores = pd.DataFrame(np.array(adata.obsm[scores_slot]), adata.obs_names, result.scores.columns)
    return replace(result, scores=scores)
