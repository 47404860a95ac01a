"""Taking steps within the limits of a fit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gradspca.linalg._arrays import Array, Indices
from gradspca.linalg._fantope import feasible_factor
from gradspca.solvers._certificate import StoppingRule
from gradspca.solvers._problem import Problem, Settings
from gradspca.solvers.default._splitting import LocalValues
from gradspca.solvers.default._working_set import WorkingSet


class Point(NamedTuple):
    """X = factor factor' on some features of S, and its value."""

    features: Indices
    factor: Array
    objective: float


class Stepper:
    """Counts the steps on any working set, and keeps the `best` point at which a run has ended."""

    def __init__(self, rule: StoppingRule, settings: Settings, tick: Callable[[], None]) -> None:
        self._rule, self._settings, self._tick = rule, settings, tick
        self.n_iter, self.effort, self.best = 0, 0.0, Point(np.arange(0), None, -np.inf)

    @property
    def is_spent(self) -> bool:
        """Whether the steps or the effort have run out."""
        return self.n_iter >= self._settings.max_iter or self.effort >= self._settings.max_effort

    def run(
        self,
        working: WorkingSet,
        steps: int,
        bound_weight: float,
        aim: float,
        enough: float = np.inf,
    ) -> LocalValues:
        """Up to so many steps, until the gap on the set is `aim` or the objective `enough`."""

        def is_done(local: LocalValues) -> bool:
            is_near = self._rule.relative_gap(local.objective, local.estimate) <= aim
            return is_near or local.objective >= enough or self.is_spent

        def on_step() -> None:
            self.n_iter += 1
            self.effort += working.splitting.step_effort
            self._tick()

        steps = min(steps, self._settings.max_iter - self.n_iter)
        local = working.splitting.run(steps, bound_weight, is_done, on_step)
        if local.objective > self.best.objective:
            self.best = Point(working.features, working.splitting.feasible, local.objective)
        return local

    def make_feasible(self, problem: Problem) -> Point:
        """Take the rounding of the steps out of the best point and out of its value."""
        features, factor, _ = self.best
        # A repaired point has none, and projecting it could bring negative entries back.
        if not problem.box.nonnegative:
            factor = feasible_factor(factor, problem.d)
        self.best = Point(features, factor, problem.objective(features, factor))
        return self.best
