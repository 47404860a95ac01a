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
    p, order = len(near.values), np.argsort(-near.values, axis=1)[:, : 2 * _OTHERS]
    places = order.T + near.values.shape[1] * np.arange(p)
    columns, values = near.columns.take(places).astype(np.int32), near.values.take(places)
    groups = np.vstack([np.arange(p, dtype=np.int32), columns[:_OTHERS]])
    # Genes that are near one gene by chance are seldom near each other.
    theirs = np.where(values > 0, columns, -1).take(groups, axis=1).reshape(-1, p)
    links = sum((theirs == genes).sum(axis=0, dtype=np.uint8) for genes in groups)
    merits = values[_OTHERS - 1] * links
    groups = groups.T[np.argsort(-merits, kind="stable")[: np.count_nonzero(merits > 0)]]
    firsts = np.full(p, len(groups))
    np.minimum.at(firsts, groups.ravel(), np.arange(groups.size) // constants.SMALLEST)
    seeds = np.sort(
        groups[np.bincount(firsts, minlength=len(groups) + 1)[:-1] >= _OTHERS][: constants.SEEDS]
    )
    parts = (
        np.ones(seeds.size, values.dtype),
        seeds.ravel(),
        constants.SMALLEST * np.arange(len(seeds) + 1),
    )
    return sp.csr_array(parts, (len(seeds), p))
