"""Fits of one checked input, which share its screening scan."""

from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from gradspca._options import Options, recorded, wanted_genes
from gradspca._progress import ProgressCallback, ignore_progress
from gradspca._types import Floats, Indices
from gradspca.covariance._screen import Screen
from gradspca.data._infer_study import study_of
from gradspca.linalg._box import Box
from gradspca.model import _warnings
from gradspca.model._components import components_of, near_copies
from gradspca.model._inputs import Inputs
from gradspca.model._outliers import warn_of_outliers
from gradspca.model._solving import clock_for, settings_for, solve_as_asked
from gradspca.model._warnings import SlowNotice
from gradspca.results._fit import Fit, component_names
from gradspca.results._scores import Scoring
from gradspca.solvers._problem import Clock, Limit, Problem, Solution, WarmStart


class Fitter:
    """Solves and names. With `warm`, each fit starts where the last one ended, at `start`."""

    def __init__(
        self,
        inputs: Inputs,
        options: Options,
        on_progress: ProgressCallback = ignore_progress,
        warm: bool = False,
    ) -> None:
        self.inputs, self.warm = inputs, warm
        max_bytes, box = options.max_memory_gb * 1e9, Box(options.nonnegative)
        self.screen = Screen(inputs.covariance, max_bytes, on_progress, box, inputs.copied_bytes)
        self.start: WarmStart | None = None
        self.limit: Limit | None = None  # The last that has cut a fit short.

    def fit(self, options: Options, clock: Clock | None = None, prove: bool = True) -> Fit:
        """One fit, without warnings. Its time runs from now, or on the clock.

        One that need not `prove` its bound has only an estimate, and is not for a user's eyes.
        """
        problem, solution = self.solve(options, clock, prove)
        return _assemble(self.inputs, options, problem, solution, self._study)

    def solve(
        self, options: Options, clock: Clock | None = None, prove: bool = True
    ) -> tuple[Problem, Solution]:
        """The same, before it is put among all genes under their names."""
        n_samples = self.inputs.root.n_samples if self.inputs.root else 0
        settings = replace(
            settings_for(self.screen, options),
            start=self.start,
            keeps_start_from=0 if self.warm else np.inf,
            prove=prove,
            clock=clock or clock_for(options),
            watch=SlowNotice(options, n_samples),
        )
        problem, solution = solve_as_asked(self.screen, options, settings)
        self.start, self.limit = solution.start, solution.stopped_by or self.limit
        return problem, solution

    @cached_property
    def _study(self) -> str:
        has_samples = self.inputs.root is not None
        return study_of(self.inputs.converted.given, False).to_text() if has_samples else ""

    def warn_about(self, result: Fit, options: Options) -> None:
        """Say what needs attention in a result."""
        inputs = self.inputs
        if result.scores is not None:
            scores = result.scores.to_numpy()
            if inputs.root and inputs.converted.is_changed:
                loadings = result.loadings.to_numpy()[inputs.genes]
                scores = inputs.root.scores(np.zeros(len(loadings)), loadings)
            warn_of_outliers(inputs, scores, result.loadings)
        if options.lam is None:
            wanted = wanted_genes(options, len(inputs.genes))
            _warnings.warn_of_missed_count(result, wanted, inputs.covariance, self.limit)
        is_pca = result.lam == 0 and not options.nonnegative
        if options.lam is not None and not is_pca and not result.n_iter:
            largest = self.screen.largest * self.inputs.covariance.unit
            _warnings.warn_of_diagonal_solution(result, largest)
        elif not is_pca:
            _warnings.warn_of_single_genes(result)
        _warnings.warn_of_open_gap(result, options, self.limit)


def _assemble(
    inputs: Inputs, options: Options, problem: Problem, solution: Solution, study: str
) -> Fit:
    """Put the solution back among all genes, under their names and in the data's units."""
    table, unit = inputs.table, problem.covariance.unit

    def spread(features: Indices, rows: Floats) -> Floats:
        full = np.zeros((len(table.genes), rows.shape[1]))
        full[inputs.genes[features]] = rows
        return full

    components = components_of(problem, solution, options.tighten)
    names = component_names(problem.d)
    loadings = pd.DataFrame(spread(components.features, components.loadings), table.genes, names)
    factor, scores = spread(solution.features, solution.factor), None
    if inputs.center is not None and len(table.samples):
        used = np.flatnonzero(loadings.to_numpy().any(axis=1))
        scoring = Scoring(inputs.center, inputs.scale, options.missing)
        weights = loadings.to_numpy()[used]
        sums = scoring.sums(inputs.converted.given, used, used, weights, weights**2)
        scores = pd.DataFrame(sums, table.samples, names)
    history = pd.DataFrame([state.times(unit) for state in solution.history])
    return Fit(
        loadings=loadings,
        scores=scores,
        factor=factor,
        explained_variance_ratio=components.variance_ratio,
        fitted=np.isin(np.arange(len(table.genes)), inputs.genes),
        center=inputs.center,
        scale=inputs.scale,
        study=study,
        copies=", ".join(compress(names, near_copies(problem, components))),
        n_imputed=inputs.converted.n_imputed,
        lam=problem.lam * unit if options.lam is None else options.lam,
        objective=solution.objective * unit,
        dual_bound=solution.dual_bound * unit,
        n_iter=solution.n_iter,
        history=history,
        **recorded(options),
    )
