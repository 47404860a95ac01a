"""Results in the slots of an AnnData, as scanpy's tools leave them."""

from gradspca.frontends._scanpy import sparse_pca, stored_fit
from gradspca.frontends._scanpy_modules import discover_modules, stored_modules

__all__ = ["discover_modules", "sparse_pca", "stored_fit", "stored_modules"]
