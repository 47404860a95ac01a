"""The result: each module's certified core, and all under the genes' names and in their units."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from gradspca._messages import ConvergenceWarning, term, warn
from gradspca._options import Options, most_steps
from gradspca._types import Floats, Indices, Mask
from gradspca.covariance._given import GivenCovariance
from gradspca.covariance._partial import PartialCorrelations
from gradspca.data._maps import linear_moments
from gradspca.linalg._box import Box
from gradspca.model._components import components_of
from gradspca.model._outliers import rests_on_few_samples, warn_of_outliers
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._adjusted import AdjustedData
from gradspca.modules.search._climb import profile_of
from gradspca.modules.search._correlated import Correlated
from gradspca.modules.search._members import Module, rows_of_weights
from gradspca.modules.search._weights import heights_of
from gradspca.results._coverage import score_parts
from gradspca.results._module_table import about_members, relations
from gradspca.results._modules import (
    TABLE_TYPES,
    Modules,
    module_names,
)
from gradspca.results._scores import Scoring
from gradspca.results._summaries import matrix_in_words
from gradspca.solvers._problem import Problem, Settings
from gradspca.solvers._rank_one import solve_from
from gradspca.solvers._stopping import StoppingRule

_CERTIFIES = (
    "each module's core, and not its members or the number of modules: the convex problem for one "
    f"non-negative component at the module's lam, on its first {constants.CORE_CANDIDATES} genes, "
    "for their partial correlations given the covariates, each capped at "
    f"{constants.CAP_SHARE} times the highest that one of them has with four others"
)


@dataclass(frozen=True)
class Core:
    """Unit `loadings` on a few `genes`, with the two sides of the problem that gave them."""

    lam: float
    objective: float
    dual_bound: float
    genes: Indices
    loadings: Floats


class Scored(NamedTuple):
    """The scores, the same of the genes as the search saw them, and the result's other fields."""

    values: Floats
    searched: Floats
    fields: dict[str, Any]


# From the weights and the kME of all genes.
Scorer: TypeAlias = Callable[[Floats, Floats], Scored]


def scorer_of(adjusted: AdjustedData, options: Options) -> Scorer:
    """For one table, whose means, deviations and effects the result keeps."""
    data, inputs, residuals = adjusted.genes, adjusted.genes.inputs, adjusted.genes.residuals
    assert inputs.center is not None
    assert inputs.scale is not None
    fitted, given, center = _fitted(data), inputs.converted.given, inputs.center.copy()
    effects = _spread(data, residuals.effects / residuals.reader.weights)
    left = np.sqrt(_spread(data, data.partial.variances[None])[:, 0])
    scale = np.where(fitted, inputs.scale * left, 1)
    if options.correlation != "pearson":
        moments = linear_moments(given.values, np.flatnonzero(fitted), residuals.basis)
        center[fitted], scale[fitted], effects[fitted] = moments
        scale[scale == 0] = 1
    of_terms = effects @ adjusted.to_basis.T
    fields = {"center": center, "scale": scale, "effects": of_terms, "terms": adjusted.terms}
    fields |= {"study": adjusted.record.to_text(), "n_imputed": inputs.converted.n_imputed}

    def score(weights: Floats, kme: Floats) -> Scored:
        used, parts = np.flatnonzero(weights.any(axis=1)), score_parts(weights, kme)
        scoring = Scoring(center, scale, options.missing, effects)
        values = scoring.sums(given, used, used, weights[used], parts[used], residuals.basis)
        searched = searched_scores(data, weights) if inputs.converted.is_changed else values
        return Scored(values, searched, fields)

    return score


def searched_scores(data: Correlated, weights: Floats) -> Floats:
    """Those of the mapped and complete genes."""
    mixes = weights[data.inputs.genes] * data.partial.scales[:, None]
    return data.residuals.scores(mixes)


def _fitted(data: Correlated) -> Mask:
    genes = data.inputs.genes[data.partial.scales > 0]
    return np.isin(np.arange(len(data.inputs.table.genes)), genes)


def _spread(data: Correlated, rows: Floats, blank: float = 0.0) -> Floats:
    """Rows over the genes of the correlations, as columns over all genes."""
    is_left = data.partial.scales > 0
    full = np.full((len(rows), len(data.inputs.table.genes)), blank)
    if is_left.all() and full.shape == rows.shape:
        full[:] = rows
    else:
        full[:, data.inputs.genes[is_left]] = rows[:, is_left]
    return full.T


def assemble(
    data: Correlated,
    found: list[Module],
    cores: list[Core],
    score: Scorer,
    stopped: str,
    options: Options,
) -> Modules:
    """The result, with any warnings about it."""
    table, names, n_genes = data.inputs.table, module_names(len(found)), len(data.partial)
    loadings = np.zeros((len(cores), n_genes))
    for row, core in zip(loadings, cores, strict=True):
        row[core.genes] = core.loadings
    profile = profile_of(rows_of_weights(found, n_genes), data.partial)
    weights = _spread(data, profile.weights.toarray())
    kme = _spread(data, profile.correlations.clip(-1, 1), np.nan)
    values, searched, fields = score(weights, kme)
    # The weights come from float32 correlations, so their length is set again from the samples.
    deviations = np.nanstd(values, axis=0, ddof=1)
    weights, values = weights / deviations, values / deviations

    weight_table, kme_table = (pd.DataFrame(x, table.genes, names) for x in (weights, kme))
    rows = [
        vars(module.peak) | _about_core(core, options.tol) | {"stability": module.stability}
        for module, core in zip(found, cores, strict=True)
    ]
    about = pd.DataFrame(rows, names, list(TABLE_TYPES)).assign(
        **about_members(weight_table, kme_table, _fitted(data)),
        **relations(pd.DataFrame(searched, columns=names)),
        few_samples=rests_on_few_samples(searched),
    )
    modules = Modules(
        weights=weight_table,
        kme=kme_table,
        scores=pd.DataFrame(values, table.samples, names),
        cores=pd.DataFrame(_spread(data, loadings), table.genes, names),
        table=about,
        fitted=_fitted(data),
        stopped=stopped,
        certifies=_CERTIFIES + matrix_in_words(options.correlation, fields["n_imputed"]),
        correlation=options.correlation,
        check_input=options.check_input,
        missing=options.missing,
        tol=options.tol,
        layer=options.layer,
        **fields,
    )
    warn_of_outliers(data.inputs, searched, modules.weights)
    if not modules.converged:
        warn(
            f"The core of {about['gap'].idxmax()} stopped with gap {about['gap'].max():.3g}, above "
            f"tol = {options.tol:g}. It is feasible and its bound holds. Raise {term('tol')}.",
            ConvergenceWarning,
        )
    return modules


def _about_core(core: Core, tol: float) -> dict[str, Any]:
    gap = StoppingRule(1, core.lam, tol).relative_gap(core.objective, core.dual_bound)
    return vars(core) | {"gap": gap}


def solve_cores(found: list[Module], partial: PartialCorrelations, options: Options) -> list[Core]:
    """One for each module."""
    settings = Settings(**vars(replace(options, max_iter=most_steps(options))))
    firsts = (np.argsort(-x.weights, kind="stable")[: constants.CORE_CANDIDATES] for x in found)
    groups = [module.genes[order] for module, order in zip(found, firsts, strict=True)]
    blocks = partial.blocks(groups)
    return [_solve_core(*pair, settings) for pair in zip(groups, blocks, strict=True)]


def _solve_core(candidates: Indices, matrix: Floats, settings: Settings) -> Core:
    """Step 6: the non-negative component of the correlations among the leading members.

    They count only a little beyond the level that a gene reaches with four others, so that one
    tight pair is no core.
    """
    levels = heights_of(matrix)
    level = max(float(levels.max()), constants.LEAST_HEIGHT**2)
    matrix, lam = np.minimum(matrix, constants.CAP_SHARE * level), constants.LAM_SHARE * level
    start = np.maximum(matrix[levels.argmax()].clip(max=level) - lam, 0)
    np.fill_diagonal(matrix, 1)
    problem = Problem(GivenCovariance(matrix, unit=1.0), 1, lam, Box(nonnegative=True))
    solution = solve_from(problem, start, settings)
    features, loadings = solution.features, solution.factor
    if solution.n_iter:
        found = components_of(problem, solution)
        features, loadings = found.features, found.loadings
    return Core(lam, solution.objective, solution.dual_bound, candidates[features], loadings[:, 0])
