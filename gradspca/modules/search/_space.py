"""The genes that are searched, both as correlations and sample by sample.

Whitening and the second round change both by the same linear map, which shrinks some scores.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gradspca._types import Array, Floats, Precision
from gradspca.covariance._given import cache_if_faster
from gradspca.covariance._operator import Root, Weights
from gradspca.covariance._partial import PartialCorrelations
from gradspca.covariance._sampled import SampledCovariance
from gradspca.linalg._arrays import empty, like, roundoff, to_device, to_host
from gradspca.linalg._threads import bands, each, product
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._residuals import Residuals

# From some consecutive samples, and their values as genes by samples, to anything.
Work = Callable[[slice, Array], Any]

_MOST_HELD = 1 / 8  # Of the memory budget.
_BAND_ENTRIES = 2**20
_POWER_STEPS = 3
_FREQUENCY = 7.0  # So that the first vectors have little to do with each other.


@dataclass(frozen=True)
class Space:
    """Genes of length 1, or 0 if they are not searched.

    Attributes:
        correlations: Those of the genes.
        each_band: Does some work on the samples, which may be too many to hold, a band at a time.
        max_bytes: The memory budget.
    """

    correlations: PartialCorrelations
    each_band: Callable[[Work], Iterator[Any]]
    n_samples: int
    max_bytes: float

    @classmethod
    def of(
        cls, correlations: PartialCorrelations, residuals: Residuals, max_bytes: float
    ) -> "Space":
        """The genes less their covariates."""

        def each_band(work: Work) -> Iterator[Any]:
            def on_band(rows: slice, block: Floats) -> Any:
                genes = np.multiply(block, correlations.scales, dtype=correlations.precision).T
                return work(rows, to_device(genes, correlations.device))

            return residuals.each_band(on_band, correlations.device)

        return cls(correlations, each_band, residuals.reader.n_samples, max_bytes)

    def total(self, work: Work) -> NDArray[Any]:
        """The sum of what some work gives for each band."""
        return to_host(sum(self.each_band(work)))

    def scores(self, weights: Weights) -> NDArray[Any]:
        """A row of samples for each row of weights."""
        placed = to_device(weights, self.correlations.device)
        return np.hstack(list(self.each_band(lambda _, genes: to_host(placed @ genes))))

    def shrunk(self, mixes: NDArray[Any], loadings: NDArray[Any], kept: Floats) -> "Space":
        """With only these shares left of some uncorrelated scores.

        Each is a row of `mixes` of the genes, and has a row of correlations with them.
        """
        before = self.correlations
        after = before.without(loadings * np.sqrt(1 - kept**2)[:, None])
        parts = mixes, loadings.T * (1 - kept), (after.scales * np.sqrt(before.variances.clip(0)))
        left, right, scales = (to_device(x.astype(before.precision), before.device) for x in parts)

        def mapped(work: Work, rows: slice, genes: Array) -> Any:
            changed = right @ (left @ genes)
            changed -= genes
            changed *= -scales[:, None]
            return work(rows, changed)

        return replace(
            self, correlations=after, each_band=lambda work: self.each_band(partial(mapped, work))
        )

    def held(self) -> "Space":
        """With the samples in memory, if they are few enough."""
        correlations, p = self.correlations, len(self.correlations)
        n_samples, max_bytes = self.n_samples, self.max_bytes
        if not can_hold(n_samples, p, correlations.precision, max_bytes):
            return self
        device, precision = correlations.device, correlations.precision
        genes = empty(p * n_samples, precision, device).reshape(p, n_samples)
        list(self.each_band(lambda rows, band: genes.__setitem__((slice(None), rows), band)))
        if isinstance(correlations.covariance, SampledCovariance | Root):
            root = Root(genes, (correlations.scales > 0).astype(float))
            covariance = cache_if_faster(root, n_samples, precision, max_bytes)
            if covariance is root and device is None:
                root.by_sample = np.ascontiguousarray(genes.T)
            correlations = PartialCorrelations.given(covariance, np.zeros((0, p)), precision)
        parts = bands(n_samples, p, _BAND_ENTRIES) if device is None else [slice(0, n_samples)]
        return replace(
            self,
            correlations=correlations,
            each_band=lambda work: iter(each(lambda x: work(x, genes[:, x]), parts)),
        )


def can_hold(n_samples: int, n_genes: int, precision: Precision, max_bytes: float) -> bool:
    """Whether the samples fit as a dense matrix."""
    return n_samples * n_genes * np.dtype(precision).itemsize <= _MOST_HELD * max_bytes


class PrincipalComponents(NamedTuple):
    """The leading ones: uncorrelated `mixes` of the genes, and their correlations with them."""

    mixes: NDArray[Any]
    loadings: NDArray[Any]


def whitened(space: Space, leading: PrincipalComponents, allowance: float = 0) -> Space:
    """Step 1: with the leading components shrunk to a ceiling, which the `allowance` raises.

    Then no large programme hides a small one, and samples that repeat each other count once.
    """
    variances = np.einsum("ij,ij->i", leading.loadings, leading.loadings).astype(float)
    noise = np.count_nonzero(space.correlations.scales) / space.n_samples
    ceiling = constants.NOISE_SHARE * noise + constants.GENES_WORTH + allowance
    # The components that follow are kept whole, and set the scale.
    rest = variances[-1] if len(variances) == constants.COMPONENTS else 0
    return space.shrunk(*leading, np.sqrt((rest + ceiling) / (variances + ceiling)))


def uncorrelated(weights: NDArray[Any], products: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Mixes that span the scores of these weights, and have length 1, with their loadings."""
    values, vectors = np.linalg.eigh(product(weights, products.T).astype(float))
    is_there = values > 100 * roundoff(weights.dtype.type) * values[-1]
    turn = like((vectors[:, is_there] / np.sqrt(values[is_there])).T, weights)
    return turn @ weights, turn @ products


def leading_components(correlations: PartialCorrelations, n_samples: int) -> PrincipalComponents:
    """By subspace iteration, from a start that each gene takes with it wherever it stands."""
    is_searched, count = correlations.scales > 0, min(constants.COMPONENTS, n_samples)
    sums = correlations.times(is_searched[None])[0]
    keys = np.tanh((sums - sums[is_searched].mean()) / (sums[is_searched].std() or 1))
    waves = np.arange(count, dtype=keys.dtype)[:, None] * _FREQUENCY * keys
    mixes = np.cos(waves) * is_searched
    # With as many vectors as samples, the first step is exact but for rounding.
    for _ in range(_POWER_STEPS - (count == n_samples)):
        mixes, loadings = uncorrelated(mixes, correlations.times(mixes))
        axes = np.linalg.eigh(product(loadings, loadings.T).astype(float)).eigenvectors
        turn = like(axes.T[::-1], mixes)
        found = PrincipalComponents(turn @ mixes, turn @ loadings)
        # Scaled down, so that the largest does not drown the others in the next step.
        mixes = found.loadings / np.linalg.norm(found.loadings, axis=1, keepdims=True) ** 1.5
    return found
