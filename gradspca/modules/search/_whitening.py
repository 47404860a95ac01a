"""Step 1: the leading components, and how far each is shrunk."""

from typing import NamedTuple

import numpy as np

from gradspca._types import Array, Floats
from gradspca.covariance._partial import PartialCorrelations
from gradspca.linalg._arrays import like, namespace, precision_of, roundoff, to_device, to_host
from gradspca.linalg._threads import inner_products, product
from gradspca.modules.search import _constants as constants

_POWER_STEPS = 3
_FREQUENCY = 7.0  # So that the first vectors have little to do with each other.


class Components(NamedTuple):
    """Uncorrelated `mixes` of the genes, and their correlations with them, on the device."""

    mixes: Array
    loadings: Array

    @classmethod
    def spanning(cls, weights: Array, products: Array) -> "Components":
        """The scores of these weights, given their `products` with the correlations."""
        turn = like(_uncorrelating(weights, products), weights)
        return cls(_turned(turn, weights), _turned(turn, products))


def shrunk(
    correlations: PartialCorrelations, components: Components, kept: Floats
) -> PartialCorrelations:
    """With only these shares left of the components."""
    loadings = to_host(components.loadings)
    return correlations.without(loadings * like(np.sqrt(1 - kept**2)[:, None], loadings))


def shares_kept(leading: Components, genes_per_sample: float, allowance: float = 0) -> Floats:
    """Those that bring the components down to a ceiling, which the `allowance` raises.

    Then no large programme hides a small one, and samples that repeat each other count once.
    """
    variances = to_host((leading.loadings**2).sum(axis=1)).astype(float)
    ceiling = constants.NOISE_SHARE * genes_per_sample + constants.GENES_WORTH + allowance
    # The components that follow are kept whole, and set the scale.
    rest = variances[-1] if len(variances) == constants.COMPONENTS else 0
    return np.asarray(np.sqrt((rest + ceiling) / (variances + ceiling)))


def leading_components(correlations: PartialCorrelations, n_samples: int) -> Components:
    """By subspace iteration, from a start that each gene takes with it wherever it stands."""
    is_searched, count = correlations.scales > 0, min(constants.COMPONENTS, n_samples)
    sums = correlations.times(is_searched[None])[0]
    keys = np.tanh((sums - sums[is_searched].mean()) / (sums[is_searched].std() or 1))
    keys, mask = to_device(np.stack([keys, is_searched]), correlations.device)
    xp = namespace(keys)
    waves = xp.arange(count, dtype=keys.dtype, device=keys.device) * _FREQUENCY
    # With a row for each gene in memory, the products are quickest.
    mixes = (xp.cos(keys[:, None] * waves) * mask[:, None]).T
    # With as many vectors as samples, the first step is exact but for rounding.
    for left in reversed(range(_POWER_STEPS - (count == n_samples))):
        products = correlations.on_device(mixes)
        first = _uncorrelating(mixes, products)
        loadings = _turned(like(first, mixes), products)
        variances, axes = np.linalg.eigh(_gram(loadings, loadings))
        turn = axes.T[::-1]
        if left:
            # Scaled down, so that the largest does not drown the others in the next step.
            factors = variances[::-1, None].clip(roundoff(np.float64) * variances[-1]) ** -0.75
            mixes = _turned(like(factors * turn, mixes), loadings)
    return Components(
        _turned(like(turn @ first, mixes), mixes), _turned(like(turn, mixes), loadings)
    )


def _uncorrelating(weights: Array, products: Array) -> Floats:
    """What turns these weights into mixes whose scores are uncorrelated and have length 1."""
    values, vectors = np.linalg.eigh(_gram(weights, products))
    is_there = values > 100 * roundoff(precision_of(weights)) * values[-1]
    return np.asarray((vectors[:, is_there] / np.sqrt(values[is_there])).T)


def _gram(left: Array, right: Array) -> Floats:
    return to_host(inner_products(left.T, right.T)).astype(float)


def _turned(turn: Array, rows: Array) -> Array:
    return product(rows.T, turn.T).T
