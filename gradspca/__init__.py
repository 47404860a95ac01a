"""Sparse PCA for gene expression, with a certificate of how near it is to the optimum."""

from gradspca import datasets
from gradspca._messages import ConvergenceWarning, GradspcaWarning
from gradspca.data._counts import expressed_genes, prepare_counts
from gradspca.model._fit import fit, fit_covariance
from gradspca.model._result import Fit, load

__version__ = "0.1.0"
__all__ = [
    "ConvergenceWarning",
    "Fit",
    "GradspcaWarning",
    "datasets",
    "expressed_genes",
    "fit",
    "fit_covariance",
    "load",
    "prepare_counts",
]
