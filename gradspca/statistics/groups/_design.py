"""Removing the differences between groups that would pass for one in correlation.

Genes are the columns of a matrix in C order, which is changed in place.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gradspca._types import Floats, Indices
from gradspca.data._covariates import orthonormal_basis
from gradspca.linalg._threads import bands
from gradspca.statistics.groups._group_correlations import NEGLIGIBLE, indicators

_OUTLYING = 3  # Median distances from a group's middle, at which a sample's weight is halved.


@dataclass(frozen=True)
class Design:
    """What is the same for all modules.

    Attributes:
        groups: Each sample's, and likewise its stratum among `strata` and its pair among `pairs`.
        in_groups: The `indicators` of the groups, and likewise `in_strata` and `in_pairs`.
        shifts: A column for each group but the first, free of the covariates' `basis`.
    """

    groups: Indices
    strata: Indices
    pairs: Indices
    in_groups: Floats
    in_strata: sp.csr_array
    in_pairs: sp.csr_array
    shifts: Floats
    basis: Floats

    @classmethod
    def of(cls, groups: Indices, strata: Indices, pairs: Indices, basis: Floats) -> "Design":
        """`pairs` are the strata, with one for each pair."""
        strata, in_groups = np.unique(strata, return_inverse=True)[1], indicators(groups).toarray()
        shifts = in_groups[1:].T
        shifts = shifts - shifts.mean(axis=0) - basis @ (basis.T @ shifts)
        in_strata, in_pairs = indicators(strata), indicators(pairs)
        return cls(groups, strata, pairs, in_groups, in_strata, in_pairs, shifts, basis)

    def remove_shifts(self, genes: Floats, signs: Floats) -> None:
        """Give genes of length 1 these signs, and take out the differences between the groups.

        In a shuffled group, those would pass for correlation. So would the pull of a few outlying
        samples on a mean, which is why they get little weight. The difference is taken within
        strata, so that those between strata stay as the shuffles expect them.
        """
        between = (self.in_groups @ genes) ** 2 / self.in_groups.sum(axis=1, keepdims=True)
        within = np.einsum("ij,ij->j", genes, genes) - between.sum(axis=0)
        genes *= signs / np.sqrt(np.where(within > NEGLIGIBLE, within, 1))
        score = genes @ np.ones(genes.shape[1])
        medians = np.array([np.median(score[row > 0]) for row in self.in_groups])
        distances = np.abs(score - medians[self.groups])
        weights = 1 / (1 + (distances / (_OUTLYING * np.median(distances) or np.inf)) ** 4)
        columns, roots = np.column_stack([self.shifts, self.basis]), np.sqrt(weights)[:, None]
        means = self.in_pairs @ (columns * weights[:, None]) / (self.in_pairs @ weights)[:, None]
        own, rest = np.hsplit((columns - means[self.pairs]) * roots, [self.shifts.shape[1]])
        others = orthonormal_basis(rest * (np.ptp(rest, axis=0) > NEGLIGIBLE))[0]
        left, values, right = np.linalg.svd(own - others @ (others.T @ own), full_matrices=False)
        kept = values**2 > NEGLIGIBLE
        fitted = (left[:, kept] * roots).T @ genes / values[kept, None]
        subtract_product(genes, self.shifts @ right[kept].T, fitted)

    def mean_correlations(self, genes: Floats) -> Floats:
        """That of all pairs, in each group. A constant gene is correlated with none."""
        m, sizes = genes.shape[1], self.in_groups.sum(axis=1, keepdims=True)
        sums = self.in_groups @ genes
        squares = sum(self.in_groups[:, x] @ genes[x] ** 2 for x in bands(*genes.shape))
        scatter = squares - sums**2 / sizes
        scales = 1 / np.sqrt(np.where(scatter > NEGLIGIBLE, scatter, np.inf))
        scores = scales @ genes.T - (scales * sums).sum(axis=1, keepdims=True) / sizes
        totals = np.vecdot(self.in_groups, scores**2)
        return np.asarray((totals - np.count_nonzero(scales, axis=1)) / (m * (m - 1)))

    def equalise_spreads(self, genes: Floats) -> None:
        """Scale each group about the strata's means, or the wider would rule every shuffled group.

        The spread is that about the module's score, which many genes estimate well in few samples.
        """
        means = self.in_strata @ genes / np.diff(self.in_strata.indptr)[:, None]
        parts, squares = bands(*genes.shape), np.empty(len(genes))
        for band in parts:
            deviations = genes[band] - means[self.strata[band]]
            deviations -= deviations.mean(axis=1, keepdims=True)
            squares[band] = np.vecdot(deviations, deviations)
        variances = self.in_groups @ squares / (self.in_groups.sum(axis=1) - 1)
        if variances.min() <= NEGLIGIBLE:
            return
        factors = np.sqrt(variances.mean() / variances)[self.groups, None]
        for band in parts:
            genes[band] *= factors[band]
            genes[band] += means[self.strata[band]] * (1 - factors[band])


def subtract_product(matrix: Floats, left: Floats, right: Floats) -> None:
    """`matrix -= left @ right`, without a second matrix of that size."""
    for band in bands(*matrix.shape) if len(right) else []:
        matrix[band] -= np.dot(left[band], right)
