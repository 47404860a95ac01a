"""Finishing the solution on its own support, where steps are cheap and a larger rho pays."""

from dataclasses import dataclass

import numpy as np

from gradspca.linalg._arrays import Indices
from gradspca.solvers._certificate import StoppingRule
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._splitting import LocalValues
from gradspca.solvers.default._stepper import Stepper
from gradspca.solvers.default._working_set import WorkingSet


@dataclass
class Polisher:
    """Keeps its own smaller set from round to round, for as long as that holds the support."""

    rule: StoppingRule
    stepper: Stepper
    _own: WorkingSet | None = None

    def polish(self, working: WorkingSet, local: LocalValues, estimate: float) -> None:
        """Raise the stepper's best point toward this estimate of the bound, if it is in reach."""
        rule, objective = self.rule, self.stepper.best.objective
        # No polish closes the part of the gap that the features outside the set add.
        lacks_features = not rule.is_met(local.estimate, estimate)
        if lacks_features or rule.is_worth_proving(objective, estimate) or self.stepper.is_spent:
            return
        cut = min(schedule.SUPPORT_CUT * rule.tol, schedule.COARSEST_CUT)
        support = np.flatnonzero(working.leverages() > cut)
        if not rule.d < len(support) <= schedule.POLISH_SHARE * len(working):
            return
        self._own = self._set_for(working, support)
        gap = rule.relative_gap(objective, estimate)
        aim = max(schedule.POLISH_AIM * rule.tol, schedule.POLISH_AIM_OF_GAP * gap)
        enough = estimate - schedule.POLISH_ENOUGH * rule.allowed_gap(estimate)
        self.stepper.run(
            self._own, schedule.POLISH_STEPS, schedule.POLISH_BOUND_WEIGHT, aim, enough
        )

    def _set_for(self, working: WorkingSet, support: Indices) -> WorkingSet:
        if self._own is not None and self._own.precision is working.precision:
            lacking = support[~np.isin(working.members[support], self._own.members)]
            if working.leverages()[lacking].sum() <= self.rule.tol:
                return self._own
        return working.restricted(support, schedule.POLISH_RHO)
