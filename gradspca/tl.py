"""Results in the slots of an AnnData, as scanpy's tools leave them."""

from gradspca.frontends._scanpy import sparse_pca, stored_fit

__all__ = ["sparse_pca", "stored_fit"]
