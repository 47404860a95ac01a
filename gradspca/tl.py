"""Results in the slots of an AnnData, as scanpy's tools leave them."""

from gradspca.frontends._scanpy import discover_modules, sparse_pca, stored_fit, stored_modules

__all__ = ["discover_modules", "sparse_pca", "stored_fit", "stored_modules"]
