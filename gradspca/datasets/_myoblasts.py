"""The embedded example, which scripts/make_myoblasts.py writes."""

from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gradspca.data._table import Container, Table, as_anndata

if TYPE_CHECKING:
    from anndata import AnnData

CREDIT = (
    "Trapnell et al. (2014), Nature Biotechnology 32, 381-386. Derived from the Bioconductor "
    "package HSMMSingleCell by Cole Trapnell, under the Artistic-2.0 licence."
)


def myoblast_table() -> Table:
    """The example, before it is put in either language's container."""
    with (files(__package__) / "myoblasts.npz").open("rb") as file, np.load(file) as archive:
        arrays = dict(archive)
    columns = {"hours": arrays["hours"], "medium": pd.Categorical(arrays["medium"].tolist())}
    cells = pd.DataFrame(columns, arrays["cell"].tolist())
    genes = pd.DataFrame({"ensembl_id": arrays["ensembl_id"]}, arrays["symbol"].tolist())
    values = np.ascontiguousarray(arrays["hundredths"].T / 100)
    container = Container(genes, notes={"credit": CREDIT})
    return Table(values, cells.index, genes.index, cells, container=container)


def myoblasts() -> "AnnData":
    """Load a small single-cell RNA-seq example: differentiating human skeletal myoblasts.

    The data comes with the package and is already on a log scale, so it can go straight to
    `discover_modules` or `fit`.

    Returns:
        An AnnData of 271 cells and the 2,500 most variable protein-coding genes, named by symbol.
        `X` contains log2(FPKM + 1), rounded to two decimals. `obs` has the `hours` since the switch
        to differentiation medium, and the `medium`. `uns["credit"]` gives the source and the
        licence.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> cells.shape, list(cells.obs.columns)
        ((271, 2500), ['hours', 'medium'])
    """
    return as_anndata(myoblast_table())
