"""What a search needs of all samples besides their correlations, from one pass over them."""

from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gradspca._types import Array, Floats, Indices, Matrix
from gradspca.data._matrix import Order, canonical
from gradspca.data._reader import Standardised, centred, count_detections
from gradspca.linalg._arrays import joined, namespace, to_host


class Survey(NamedTuple):
    """Of standardised genes.

    Attributes:
        effects: Their products with a basis of the covariates, which has a row for each column.
        detections: For each gene, the number of samples in which it came as other than 0.
        fourth: Each gene's sum of fourth powers, if the tails were asked for.
        lengths: Each sample's sum of squares, in the same case.
    """

    effects: Floats
    detections: Indices
    fourth: Floats
    lengths: Floats


def survey(reader: Standardised, basis: Matrix, with_tails: bool) -> Survey:
    """The `basis` may be sparse."""
    p = len(reader.genes)
    if not (with_tails or basis.shape[1]):
        return Survey(np.zeros((0, p)), reader.detections(), np.zeros(p), np.zeros(0))
    # Wide tables mostly come with each gene contiguous, and tall ones with each sample.
    work = partial(_of_part, with_tails, "F" if reader.n_samples <= p else "C")
    total, lengths = 0, []
    for sums, own in reader.each_part(work, (reader.means, reader.weights), (basis,)):
        total += sums
        lengths.append(own)
    sums = to_host(total)
    return Survey(sums[:-2], sums[-2].astype(np.intp), sums[-1], to_host(joined(lengths)))


def _of_part(
    with_tails: bool, order: Order, values: Matrix, means: Array, weights: Array, basis: Matrix
) -> tuple[Array, Array]:
    """The rows of the survey that add up over parts, and the lengths."""
    xp, fourth, lengths = namespace(means), 0 * means, means[:0]
    if sp.issparse(values):
        values, offsets = canonical(values), means * weights
        products = (values.T @ basis).T
        products = products.toarray() if sp.issparse(products) else products
        effects = products * weights - np.outer(basis.sum(axis=0), offsets)
        if with_tails:
            fourth, lengths = _sparse_tails(values, weights, offsets)
    else:
        block = centred(values, means, order)
        effects = basis.T @ block * weights
        if with_tails:
            block *= weights
            block *= block
            fourth, lengths = xp.einsum("ij,ij->j", block, block), block.sum(axis=1)
    return xp.concat([effects, xp.stack([count_detections(values) + 0 * means, fourth])]), lengths


def _sparse_tails(rows: Matrix, weights: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """As if all values were 0, and then what the others add to that."""
    genes = rows.indices.astype(np.intp)
    scaled, of_zeros = rows.data * weights[genes], offsets**2
    added = sp.csr_array(
        (scaled * (scaled - 2 * offsets[genes]), rows.indices, rows.indptr), rows.shape
    )
    lengths = added @ np.ones(len(weights)) + of_zeros.sum()
    ones = np.ones(rows.shape[0])
    fourth = 2 * of_zeros * (ones @ added) + len(ones) * of_zeros**2
    added.data **= 2
    return fourth + ones @ added, lengths
