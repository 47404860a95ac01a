"""Results in the slots of an AnnData, as scanpy's tools leave them."""

from gradspca.frontends.scanpy._discover import discover_modules
from gradspca.frontends.scanpy._labels import annotate, module_panels
from gradspca.frontends.scanpy._sparse_pca import sparse_pca, stored_fit
from gradspca.frontends.scanpy._stored_modules import store_modules, stored_modules

__all__ = [
    "annotate",
    "discover_modules",
    "module_panels",
    "sparse_pca",
    "store_modules",
    "stored_fit",
    "stored_modules",
]
