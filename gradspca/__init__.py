"""Sparse PCA for gene expression, with a certificate of how near it is to the optimum."""

from typing import TYPE_CHECKING, Any

from gradspca import datasets
from gradspca._messages import ConvergenceWarning, GradspcaWarning
from gradspca.data._counts import expressed_genes, prepare_counts
from gradspca.model._fit import fit, fit_covariance
from gradspca.model._result import Fit, load
from gradspca.solvers._penalty import exact_penalty_loss, sufficient_mu

if TYPE_CHECKING:
    from gradspca.model._online import OnlineFantopePCA

__version__ = "0.1.0"
__all__ = [
    "ConvergenceWarning",
    "Fit",
    "GradspcaWarning",
    "OnlineFantopePCA",
    "datasets",
    "exact_penalty_loss",
    "expressed_genes",
    "fit",
    "fit_covariance",
    "load",
    "prepare_counts",
    "sufficient_mu",
]


def __getattr__(name: str) -> Any:
    # The estimator imports scikit-learn, which takes longer than most fits.
    if name == "OnlineFantopePCA":
        from gradspca.model._online import OnlineFantopePCA

        return OnlineFantopePCA
    raise AttributeError(f"module 'gradspca' has no attribute {name!r}")
