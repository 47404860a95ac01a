"""Fits to halves of the samples, and the score of their agreement.

With solutions X and Y from the two halves, the overlap <X, Y> without its diagonal counts the
components that both have. The score is the overlap times the agreement of the selected genes, less
the components that are left over. Too high a penalty leaves a few genes, which vary; too low a one
lets in chance genes; and each component that the data lacks costs about 1.
"""

from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from gradspca._types import Floats, Indices
from gradspca.model._components import components_of
from gradspca.solvers._stopping import StoppingRule
from gradspca.tuning._resample import Study

Cell: TypeAlias = tuple[int, float]  # A number of components and a penalty.

MEASURES = ["score", "overlap", "agreement", "genes"]


class HalfFit(NamedTuple):
    """X = factor factor' on some `genes`. These and the others are positions in the table."""

    n_components: int
    genes: Indices
    factor: Floats
    selected: Indices
    fitted: Indices


def fit_half(study: Study, rows: Indices, cells: list[Cell]) -> tuple[list[HalfFit], bool]:
    """A fit for each cell, and whether all converged. No bound is reported, so none is proved."""
    fitter, fits, converged = study.fitter_of(rows), list[HalfFit](), True
    genes = fitter.inputs.genes
    fitter.screen.scan_ahead(lam / fitter.screen.covariance.unit for _, lam in cells)
    for place, (count, lam) in enumerate(cells):
        if place and count != cells[place - 1][0]:
            fitter.start = None
        options = replace(study.at(lam), n_components=count)
        problem, solution = fitter.solve(options, prove=False)
        components = components_of(problem, solution, options.tighten)
        selected = genes[components.features[components.loadings.any(axis=1)]]
        fits.append(HalfFit(count, genes[solution.features], solution.factor, selected, genes))
        rule = StoppingRule(count, problem.lam, options.tol)
        converged &= rule.is_met(solution.objective, solution.dual_bound)
    return fits, converged


def compare_halves(one: HalfFit, other: HalfFit) -> tuple[float, float, float, float]:
    """The `MEASURES`. A component of one gene is the same by a tie, and counts as 0."""
    _, *places = np.intersect1d(one.genes, other.genes, return_indices=True)
    left, right = one.factor[places[0]], other.factor[places[1]]
    diagonals = (left**2).sum(axis=1) @ (right**2).sum(axis=1)
    overlap = max(float(np.sum((left.T @ right) ** 2) - diagonals), 0.0)
    sizes = np.array([len(one.selected), len(other.selected)])
    by_chance = sizes.prod() / len(np.union1d(one.fitted, other.fitted))
    # Cohen's kappa. Fits that select every gene agree on nothing.
    shared = len(np.intersect1d(one.selected, other.selected))
    agreement = max(shared - by_chance, 0) / (sizes.mean() - by_chance or 1)
    return overlap * agreement - (one.n_components - overlap), overlap, agreement, sizes.mean()
