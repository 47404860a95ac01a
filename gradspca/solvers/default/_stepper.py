"""Taking steps within the limits of a fit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gradspca._types import Array, Indices
from gradspca.linalg._arrays import to_host
from gradspca.linalg._eigen import column_norms
from gradspca.linalg._fantope import feasible_factor
from gradspca.solvers._problem import OutOfEffortError, Problem, Settings
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._splitting import LocalValues, Pace
from gradspca.solvers.default._working_set import WorkingSet

_CLEAR_LOADING = 3e-3  # Above the noise of an X that is not finished.


class Point(NamedTuple):
    """X = factor factor' on some features of S, and its value."""

    features: Indices
    factor: Array
    objective: float


class Stepper:
    """Counts the steps on any working set, and keeps the `best` point that it is offered."""

    def __init__(self, settings: Settings, tick: Callable[[], None]) -> None:
        self._settings, self._tick = settings, tick
        self.n_iter, self.effort, self.best = 0, 0.0, Point(np.arange(0), None, -np.inf)
        self.n_selected = 0  # Roughly, at that point.

    @property
    def is_pressed(self) -> bool:
        """Whether time is so short that X should be finished, however far the bound is."""
        return self._settings.clock.is_past(schedule.TIME_FOR_ROUNDS)

    @property
    def is_late(self) -> bool:
        """Whether the time that is left is needed for a bound."""
        return self._settings.clock.is_past(schedule.TIME_FOR_STEPS)

    @property
    def is_spent(self) -> bool:
        """Whether the steps or the time have run out."""
        return self.n_iter >= self._settings.max_iter or self.is_late

    def require_effort(self, more: float = 0.0) -> None:
        """Give up if so much more would pass the limit."""
        deserved = self._settings.max_effort_for(self.n_selected) if self.n_selected else np.inf
        if self.effort + more >= min(self._settings.max_effort, deserved):
            raise OutOfEffortError

    def run(
        self, working: WorkingSet, steps: int, pace: Pace, is_done: Callable[[LocalValues], bool]
    ) -> LocalValues:
        """Up to so many steps."""

        def on_step() -> bool:
            self.n_iter += 1
            self.effort += working.splitting.step_effort
            self.require_effort()
            self._tick()
            return self.is_late

        self.require_effort(schedule.STEPS_PER_CHECK * working.splitting.step_effort)
        steps = min(steps, self._settings.max_iter - self.n_iter)
        return working.splitting.run(steps, pace, lambda at: is_done(at) or self.is_spent, on_step)

    def offer(self, point: Point) -> None:
        """Keep this point if it is the best so far."""
        if point.objective > self.best.objective:
            self.best, lengths = point, to_host(column_norms(point.factor.T))
            self.n_selected = int(np.count_nonzero(lengths > _CLEAR_LOADING))

    def make_feasible(self, problem: Problem) -> Point:
        """Take the rounding of the steps out of the best point and out of its value."""
        features, factor, _ = self.best
        # A repaired point has none, and projecting it could bring negative entries back.
        if not problem.box.nonnegative:
            factor = feasible_factor(factor, problem.d)
        self.best = Point(features, factor, problem.objective(features, factor))
        return self.best
