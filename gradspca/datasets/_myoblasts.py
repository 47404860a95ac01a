"""The embedded example, which scripts/make_myoblasts.py writes."""

from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

if TYPE_CHECKING:
    from anndata import AnnData

CREDIT = (
    "Trapnell et al. (2014), Nature Biotechnology 32, 381-386. Derived from the Bioconductor "
    "package HSMMSingleCell by Cole Trapnell, under the Artistic-2.0 licence."
)


def read_arrays() -> dict[str, NDArray[Any]]:
    """The expression matrix, cells by genes, and the annotation of both."""
    with (files(__package__) / "myoblasts.npz").open("rb") as file, np.load(file) as archive:
        arrays = dict(archive)
    arrays["expression"] = arrays.pop("hundredths").T / 100
    return arrays


def myoblasts() -> "AnnData":
    """Single-cell RNA-seq of human skeletal myoblasts as they differentiate.

    `X` holds log2(FPKM + 1), to two decimals, for 271 cells and the 2,500 most variable
    protein-coding genes, named by symbol. `obs` has `hours` since the switch to differentiation
    medium, and `medium`. `uns["credit"]` gives the source and the licence.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> cells.shape, list(cells.obs.columns)
        ((271, 2500), ['hours', 'medium'])
    """
    from anndata import AnnData

    arrays = read_arrays()
    cells = {"hours": arrays["hours"], "medium": pd.Categorical(arrays["medium"].tolist())}
    return AnnData(
        np.ascontiguousarray(arrays["expression"]),
        obs=pd.DataFrame(cells, index=arrays["cell"].tolist()),
        var=pd.DataFrame({"ensembl_id": arrays["ensembl_id"]}, index=arrays["symbol"].tolist()),
        uns={"credit": CREDIT},
    )
