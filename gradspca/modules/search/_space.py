"""The genes that are searched, both as correlations and sample by sample.

Whitening and the second round change both by the same linear map, which shrinks some scores.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._types import Array, Floats, Indices
from gradspca.covariance._operator import Root
from gradspca.covariance._partial import PartialCorrelations
from gradspca.linalg._arrays import (
    cast,
    dense_on,
    device_of,
    joined,
    like,
    namespace,
    placed,
    to_host,
)
from gradspca.linalg._threads import bands_of, each, inner_products
from gradspca.modules.search._held import HeldSamples
from gradspca.modules.search._residuals import Residuals
from gradspca.modules.search._whitening import Components, shrunk

_BAND_ROWS = 128


class Change(NamedTuple):
    """Genes become `gains` times themselves, less `shares` of the scores of some `mixes`."""

    gains: Array
    shares: Array
    mixes: Array

    def applied(self, genes: Array, in_place: bool = False) -> Array:
        """To a row of samples for each gene."""
        gains, shares, mixes = (placed(part, device_of(genes)) for part in self)
        xp = namespace(genes)
        scores, changed = (
            inner_products(mixes.T, genes),
            genes if in_place else xp.empty_like(genes),
        )

        def fill(band: slice) -> None:
            xp.multiply(genes[band], gains[band, None], out=changed[band])
            changed[band] -= shares[:, band].T @ scores

        each(fill, bands_of(genes, _BAND_ROWS), device_of(genes))
        return changed

    def undone(self, weights: NDArray[Any]) -> NDArray[Any]:
        """The rows of weights that give the same scores before the change."""
        gains, shares, mixes = map(to_host, self)
        return np.asarray(weights * gains - (weights @ shares.T) @ mixes)


@dataclass(frozen=True)
class Space:
    """Genes of length 1, or 0 if they are not searched.

    Attributes:
        correlations: Those of the genes.
        held: The samples that are at hand. Before any change, they have yet to be scaled.
        source: All samples, which the `changes` make into these genes.
    """

    correlations: PartialCorrelations
    held: HeldSamples
    source: Residuals
    changes: tuple[Change, ...] = ()

    def shrunk(self, components: Components, kept: Floats) -> "Space":
        """With only these shares left of some uncorrelated scores.

        Samples that were changed before are this space's own copy, and the result takes them over.
        """
        before, (mixes, loadings) = self.correlations, components
        after = shrunk(before, components, kept)
        gains = like(after.scales * before.lengths, mixes)
        shares = loadings * like(1 - kept[:, None], mixes) * gains
        scales = 1 if self.changes else like(before.scales, mixes)
        change = Change(gains * scales, shares, mixes * scales)
        held = self.held._replace(
            genes=change.applied(self.held.genes, in_place=bool(self.changes))
        )
        return Space(after, held, self.source, (*self.changes, change))

    def with_own_correlations(self, max_bytes: float) -> "Space":
        """If they come from the samples, then from the changed ones, with nothing to remove."""
        if not isinstance(self.correlations.covariance, Root):
            return self
        own = self.correlations.of_own_samples(self.held.genes, max_bytes)
        return replace(self, correlations=own)

    def held_scores(self, weights: sp.csr_array) -> NDArray[Any]:
        """A row of the held samples for each row of weights."""
        genes, device = self.held.genes, self.correlations.device
        parts = self.correlations.each_band(lambda x: dense_on(device, weights[x]) @ genes, weights)
        return to_host(joined(parts))

    def scores(self, weights: sp.csr_array) -> NDArray[Any]:
        """The same of all samples, which may take a pass over them."""
        if self.held.are_all:
            return self.held_scores(weights)
        mixes = weights.toarray()
        for change in reversed(self.changes):
            mixes = change.undone(mixes)
        return self.source.scores(mixes.T.astype(float)).T

    def samples(self, rows: Indices) -> NDArray[Any]:
        """A few in increasing order, with a row for each gene."""
        if np.isin(rows, self.held.rows).all():
            return to_host(self.held.genes[:, np.searchsorted(self.held.rows, rows).tolist()])
        genes = cast(self.source.of_samples(rows).values().T, self.correlations.precision)
        for change in self.changes:
            genes = change.applied(genes)
        return np.asarray(genes)
