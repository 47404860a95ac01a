"""The search for modules, with scanpy's arguments."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from gradspca._messages import warn
from gradspca._options import ModuleOptions
from gradspca.frontends.scanpy._arguments import HIGHLY_VARIABLE, read_source, with_batch
from gradspca.frontends.scanpy._slots import copy_of, require_storable, storable
from gradspca.frontends.scanpy._stored_modules import KEY, score_columns, store_modules
from gradspca.modules import _discover

if TYPE_CHECKING:
    from anndata import AnnData


def discover_modules(
    adata: "AnnData",
    n_modules: int | None = ModuleOptions.n_modules,
    *,
    batch_key: str | None = None,
    covariates: Any = ModuleOptions.covariates,
    layer: str | None = ModuleOptions.layer,
    use_raw: bool | None = False,
    mask_var: Any = HIGHLY_VARIABLE,
    key_added: str | None = None,
    copy: bool = False,
    **options: Any,
) -> "AnnData | None":
    """Find the modules of co-expressed genes, and store them in the AnnData.

    Each module's score becomes a column of `obs`, named M1, M2 and so on, so that
    `scanpy.pl.umap(adata, color="M1")` shows it. Running this again replaces the earlier modules
    and their columns. Your own columns are never overwritten: `store_modules` explains this, and
    lists the slots in `obsm`, `varm` and `uns`. If there are no modules, a warning says why.

    Next, `annotate` names the modules, and `stored_modules` gives them to you as one object.

    Args:
        adata: Log-normalised values, with cells in rows. They need not be scaled.
        n_modules: Keep at most this many modules. By default, all are kept.
        batch_key: The column of `obs` that names each cell's batch. Every gene's mean in each
            batch is removed, so that differences between batches make no module. Differences that
            only lie between batches, such as a treatment of whole batches, go with them.
        covariates: Anything else to remove from every gene first, such as the share of
            mitochondrial counts: names of columns in `obs`, a formula, or the values.
        layer: The layer to read instead of `X`.
        use_raw: Whether to read `.raw` instead of `X`, as you should if `X` is scaled and `.raw`
            holds the log-normalised values. None reads it if there is one. The modules remember
            this, so functions that take `adata` later read `.raw` too.
        mask_var: The genes to search: the name of a true-or-false column in `var`, or such values.
            By default the highly variable genes, if they are marked. None searches all genes, which
            with `use_raw` are all those of `.raw`. Genes that are not searched cannot be members,
            but they still get a kME.
        key_added: A name to store the result under, beside other modules. With "mine", the scores
            are `obs["mine_M1"]` and so on.
        copy: Return a changed copy, instead of changing `adata` and returning None.
        **options: Further options of `gradspca.discover_modules`, such as `cohorts`.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> gradspca.tl.discover_modules(cells, n_modules=3)
        >>> list(cells.obs.columns)
        ['hours', 'medium', 'M1', 'M2', 'M3']
    """
    require_storable(adata, key_added, copy)
    source = read_source(adata, layer, use_raw, mask_var, options)
    if isinstance(covariates, pd.DataFrame) and covariates.columns.equals(adata.obs.columns):
        # A second run of the same line must not remove the modules of the first.
        covariates = covariates.drop(columns=score_columns(adata, key_added))
    table, removed = with_batch(source.table, batch_key, covariates, options.get("samples"))
    modules = _discover.discover_modules(
        table, n_modules, covariates=removed, layer=source.layer, mask=source.mask, **options
    )
    if copy:
        adata = copy_of(adata)
    store_modules(adata, modules, key_added=key_added)
    given = {"n_modules": n_modules, "batch_key": batch_key, **source.params, **options}
    names = {"covariates": modules.covariates} if modules.covariates else {}
    adata.uns[key_added or KEY]["params"] = storable(given) | names
    if not modules.n_modules:
        # Nothing is returned, so the caller would otherwise meet only empty arrays.
        warn(" ".join(modules.summary().split()))
    return adata if copy else None
