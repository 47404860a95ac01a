"""Where the climbs start: at groups of neighbouring genes."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca.covariance._nearest import Neighbours
from gradspca.covariance._partial import PartialCorrelations
from gradspca.linalg._threads import bands, each
from gradspca.modules.search import _constants as constants

_OTHERS = constants.SMALLEST - 1


def neighbours_after(
    before: PartialCorrelations, after: PartialCorrelations, near: Neighbours
) -> Neighbours:
    """The same genes, with their correlations once more scores are regressed out."""
    lengths = before.lengths
    by_gene = np.ascontiguousarray(after.removed[len(before.removed) :].T)

    def of_band(genes: slice) -> NDArray[Any]:
        columns = near.columns[genes]
        covariances = near.values[genes] * lengths[genes, None] * lengths[columns]
        covariances -= (by_gene[columns] @ by_gene[genes, :, None])[:, :, 0]
        return np.asarray(covariances * after.scales[genes, None] * after.scales[columns])

    values = np.concatenate(each(of_band, bands(len(by_gene), by_gene[0].size * _OTHERS)))
    return near._replace(values=np.where(near.values > 0, values, 0))


def seeds_among(near: Neighbours) -> sp.csr_array:
    """Step 2: each is a gene and its four nearest, and shares at most one with those before it."""
    order = np.argsort(-near.values, axis=1)[:, : 2 * _OTHERS]
    columns, values = (np.take_along_axis(x, order, axis=1) for x in (near.columns, near.values))
    groups = np.column_stack([np.arange(len(order)), columns[:, :_OTHERS]])
    # Genes that are near one gene by chance are seldom near each other.
    theirs = np.where(values > 0, columns, -1).astype(np.int32)[groups].reshape(len(groups), -1)
    links = sum(np.count_nonzero(theirs == gene[:, None], axis=1) for gene in groups.T)
    merits = values[:, _OTHERS - 1] * links
    groups = groups[np.argsort(-merits, kind="stable")[: np.count_nonzero(merits > 0)]]
    firsts = np.unique(groups, return_index=True)[1] // constants.SMALLEST
    seeds = np.sort(
        groups[np.bincount(firsts, minlength=len(groups)) >= _OTHERS][: constants.SEEDS]
    )
    parts = (
        np.ones(seeds.size, values.dtype),
        seeds.ravel(),
        constants.SMALLEST * np.arange(len(seeds) + 1),
    )
    return sp.csr_array(parts, (len(seeds), len(order)))
