"""How far modules hold in some samples, from their genes' correlations with their scores."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.special import ndtri

from gradspca._types import Floats, Indices
from gradspca.modules.search._residuals import Residuals

LEAST_SHARE = 0.5  # Of the members, for a module to hold.
# A member holds if it is closer to the module than all but this share of the other genes. A
# stricter limit loses the members of real modules in small cohorts, and stops no more false ones.
_BY_CHANCE = 0.2
_FEWEST_OTHERS = 20
_TINY = 1e-9


@dataclass(frozen=True)
class Membership:
    """For sums of genes of length 1.

    Attributes:
        weights: Modules by genes.
        products: Each sum times each gene.
        n_free: The samples, apart from those that the covariates use up.
    """

    weights: Floats
    products: Floats
    n_free: int

    @classmethod
    def of(cls, weights: sp.csr_array, residuals: Residuals) -> "Membership":
        """From the samples, wherever they are."""
        dense = weights.toarray()
        return cls(dense, residuals.products(residuals.scores(dense.T)), residuals.n_free)

    def kme(self, module: int) -> Floats:
        """Each gene's correlation with the sum, which for a member is that of the other members."""
        weights, products = self.weights[module], self.products[module]
        squares = weights @ products - 2 * weights * products + weights**2
        values = (products - weights) / np.sqrt(np.where(squares > _TINY, squares, np.inf))
        return np.asarray(values.clip(-1, 1))

    def share_held(self, module: int, members: Indices) -> float:
        """The share of the members that hold, less those that would by chance."""
        kme, signs = self.kme(module), np.sign(self.weights[module, members])
        others = np.delete(kme, members)
        if len(others) < _FEWEST_OTHERS:
            least = np.full(len(members), ndtri(1 - _BY_CHANCE) / self.n_free**0.5)
        else:
            low, high = np.quantile(others, [_BY_CHANCE, 1 - _BY_CHANCE])
            least = np.where(signs > 0, high, -low).clip(0)
        held = np.mean(kme[members] * signs > least) if len(members) > 1 else np.nan
        return float(np.maximum((held - _BY_CHANCE) / (1 - _BY_CHANCE), 0))
