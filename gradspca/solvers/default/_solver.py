"""The default solver: iterate on a few features, bound on all, and add those that matter.

G is S soft-thresholded at lam, among the features that pass screening. W is the working set.

    0. W = the features that weigh most in the leading eigenvectors of G               _start.py
    repeat
        1. Take splitting steps on W. They give a feasible X, and a U on W.        _splitting.py
           A non-negative X takes a repair to be feasible.                            _repair.py
        2. Until the first bound: if features plainly belong, add them, go to 1.      _growth.py
        3. Extend U to all features, and estimate the bound:                     _dual_matrix.py
           the sum of the d largest eigenvalues of S - U.                         _dual_bound.py
        4. If W suffices but the gap is open, polish X block by block.                _polish.py
        5. If the estimate closes the gap, prove it. Stop if the proof holds.     _dual_bound.py
        6. If the features outside W raise the bound, add those that do.              _growth.py
           Once W seems to suffice, step 3 waits until it may close the gap.

The bound needs many features and converges early. The solution needs few and converges late. So
step 1 is tuned for U, and step 4 for X. All the numbers are in `_schedule.py`.
"""

import math

import numpy as np

from gradspca.covariance._graph import Graph
from gradspca.linalg._arrays import to_host
from gradspca.solvers._problem import Limit, Problem, Round, Settings, Solution, Strain
from gradspca.solvers._stopping import StoppingRule
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._dual_bound import DualBound
from gradspca.solvers.default._dual_matrix import DualMatrix
from gradspca.solvers.default._growth import Growth
from gradspca.solvers.default._polish import Polisher
from gradspca.solvers.default._splitting import LocalValues, Pace
from gradspca.solvers.default._start import (
    first_working_set,
    leading_pairs,
    resumed,
    spread_of,
    warm_start,
)
from gradspca.solvers.default._stepper import Point, Stepper
from gradspca.solvers.default._working_set import precision_for


class DefaultSolver:
    """The loop above, for one lam."""

    def __init__(
        self, problem: Problem, graph: Graph, settings: Settings, max_bytes: float
    ) -> None:
        self.problem, self.graph, self.settings = problem, graph, settings
        self.rule = StoppingRule(problem.d, problem.lam, settings.tol)
        self.rng, self.history = np.random.default_rng(settings.random_state), list[Round]()
        leading = leading_pairs(graph, problem.d, self.rng)
        precision = precision_for(leading, self.rule, graph.device)
        self.working = first_working_set(problem, graph, leading, precision, self.rng)
        if settings.start is not None:
            self.working = resumed(settings.start, self.working, leading)
        self.hints, self._n_used = leading.vectors, len(self.working)
        self._excess = math.inf  # The allowed gaps that the outside is expected to add to a bound.
        self._unbounded = 0  # Rounds since the last bound.
        self.stepper = Stepper(settings, self._report)
        self.polisher = Polisher(self.rule, self.stepper)
        max_bytes -= settings.start.slack.nbytes if settings.start else 0
        self.growth = Growth(self.rule, max_bytes, spread_of(graph, leading))

    def solve(self) -> Solution:
        """Go on until the gap is closed, or steps, time, effort or memory run out."""
        while (solution := self._round()) is None:
            pass
        return solution

    def _round(self) -> Solution | None:
        """Steps 1 to 6. Its large matrices are freed before the next one."""
        stepper, growth, working = self.stepper, self.growth, self.working
        began = self.settings.clock.elapsed
        local = self._take_steps()
        self._n_used = working.n_used
        is_early = not self.history and not stepper.is_spent
        if is_early and (grown := growth.with_entrants(working, local)):
            self.working = grown
            return None
        if is_expected := self._excess <= schedule.LEFT_OUTSIDE:
            expected = local.estimate + self._excess * self.rule.allowed_gap(local.estimate)
            self.polisher.polish(working, local, expected)
            if not self._is_bound_due(expected):
                self._unbounded += 1
                return None
        bound, self._unbounded = self._estimate_bound(local), 0
        if not is_expected:
            self.polisher.polish(working, local, bound.estimate)
        is_closed = self._prove(bound)
        self.history.append(
            Round(stepper.n_iter, len(working), stepper.best.objective, bound.estimate)
        )
        if is_closed or stepper.is_spent or growth.is_stuck(working, local, bound):
            return self._solution(bound, is_closed)
        most_growth = self._most_growth(began)
        self.working, self._excess = growth.after_bound(working, local, bound, most_growth)
        return None

    def _is_bound_due(self, expected: float) -> bool:
        """While the set seems to suffice, a bound is wasted unless it may end the fit."""
        stepper = self.stepper
        if stepper.is_spent or stepper.is_pressed or self._unbounded >= schedule.MOST_UNBOUNDED:
            return True
        return self.rule.is_worth_proving(stepper.best.objective, expected)

    def _most_growth(self, began: float) -> float:
        """A round takes as the square of the set, and two more must fit in the time left."""
        clock = self.settings.clock
        rounds = max(clock.seconds - clock.elapsed, 0) / max(clock.elapsed - began, 1e-6)
        return float(np.clip(math.sqrt(rounds / 2) - 1, 0, schedule.GROWTH))

    def _take_steps(self) -> LocalValues:
        aim = schedule.ROUND_AIM * self.rule.tol
        if len(self.working) <= schedule.CHEAP_SIZE:
            aim = min(aim, schedule.SETTLED_AIM)
        working, rule = self.working, self.rule
        thickness = working.splitting.projector.rank / max(self._n_used, 1)
        weight = float(np.clip(schedule.BOUND_WEIGHT_PER_RANK * thickness, *schedule.BOUND_WEIGHTS))
        # From a cold start the sign gap is wide at first, whatever rho is.
        leaps = self.stepper.n_iter > 0 or self.settings.start is not None
        pace = Pace(schedule.RELAXATION, weight, schedule.RHO_CHANGE, hurries=True, leaps=leaps)

        def is_done(at: LocalValues) -> bool:
            if rule.relative_gap(at.objective, at.estimate) <= aim:
                return True
            polished = self.polisher.objective
            return rule.relative_gap(polished, at.estimate) <= schedule.POLISHED_AIM * rule.tol

        if self._excess > schedule.LEFT_OUTSIDE:
            self.stepper.require_effort(schedule.ROUND_STEPS * working.splitting.step_effort)
        local = self.stepper.run(working, schedule.ROUND_STEPS, pace, is_done)
        self.stepper.offer(Point(working.features, working.splitting.feasible, local.objective))
        return local

    def _estimate_bound(self, local: LocalValues) -> DualBound:
        def allowed_doubt(estimate: float) -> float:
            # While the gap is wide, a rough estimate tells well enough which features to add.
            gap = max(self.rule.allowed_gap(local.estimate), local.gap)
            excess = estimate - local.estimate
            return max(schedule.DOUBT_OF_GAP * gap, schedule.DOUBT_OF_EXCESS * excess)

        negligible = schedule.LEFT_ON_BORDER * self.rule.allowed_gap(local.estimate)
        matrix = DualMatrix(self.working, local.level, negligible)
        bound = DualBound(matrix, self.rng, self._is_out_of_time)
        bound.refine(self.hints, allowed_doubt)
        self.hints = bound.outside_vectors()
        return bound

    def _prove(self, bound: DualBound) -> bool:
        if not self.rule.is_worth_proving(self.stepper.best.objective, bound.estimate):
            return False
        objective = self.stepper.make_feasible(self.problem).objective
        if not self.settings.prove:
            return True
        bound.prove(self.rule.proof_aim(objective, bound.estimate))
        return self.rule.is_met(objective, bound.proved)

    def _solution(self, bound: DualBound, is_closed: bool) -> Solution:
        stepper, settings = self.stepper, self.settings
        best = stepper.best if is_closed else stepper.make_feasible(self.problem)
        if settings.prove and not is_closed:
            bound.prove_once()
        order, keeps_start = np.argsort(best.features), stepper.effort >= settings.keeps_start_from
        return Solution(
            best.features[order],
            to_host(best.factor)[order],
            best.objective,
            bound.proved if settings.prove else bound.estimate,
            stepper.n_iter,
            self.history,
            stepper.effort,
            stopped_by=None if is_closed else self._limit(),
            start=warm_start(self.working, best) if keeps_start else None,
        )

    def _limit(self) -> Limit | None:
        if self.stepper.is_late:
            return "max_seconds"
        return None if self.stepper.is_spent else "max_memory_gb"

    def _is_out_of_time(self) -> bool:
        self._report()
        return self.settings.clock.is_past()

    def _report(self) -> None:
        gap, tol = 1.0, self.rule.tol
        if self.history:
            estimate = self.history[-1].estimated_bound
            gap = self.rule.relative_gap(self.stepper.best.objective, estimate)
        done = math.log(max(gap, tol)) / math.log(tol)
        self.settings.on_progress(f"Solving on {len(self.working):,} genes, gap {gap:.1e}", done)
        rank = self.working.splitting.projector.rank
        self.settings.watch(Strain(self.problem, len(self.working), self.stepper.n_selected, rank))
