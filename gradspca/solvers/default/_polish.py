"""Finishing the solution on its own support, where steps are cheap and a rising rho pays.

X falls into blocks with nothing between them. Once the rounds have shared the trace among those,
each is a smaller problem of the same kind, and is finished alone.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from gradspca._types import Floats, Indices
from gradspca.linalg._arrays import submatrix, to_host
from gradspca.solvers._stopping import StoppingRule
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._splitting import LocalValues, Pace
from gradspca.solvers.default._stepper import Point, Stepper
from gradspca.solvers.default._working_set import WorkingSet, joined_parts


@dataclass
class Polisher:
    """Starts from the working set each time, since a better U leads to a better X."""

    rule: StoppingRule
    stepper: Stepper
    objective: float = -np.inf  # The best that it has reached.
    _count: int = 0
    _last_cost: float = 0.0
    _last_end: float = 0.0  # The solver's effort by then.
    _last_estimate: float = np.inf

    def polish(self, working: WorkingSet, local: LocalValues, estimate: float) -> None:
        """Raise the stepper's best point toward this estimate of the bound, if it is in reach."""
        cut = min(schedule.SUPPORT_CUT * self.rule.tol, schedule.COARSEST_CUT)
        support = np.flatnonzero(working.leverages() > cut)
        if self._pays(working, local, estimate) and len(support) > self.rule.d:
            before = self.stepper.effort
            self._polish(working, support, estimate)
            self._count, self._last_end = self._count + 1, self.stepper.effort
            self._last_cost, self.objective = self._last_end - before, self.stepper.best.objective
        self._last_estimate = local.estimate

    def _pays(self, working: WorkingSet, local: LocalValues, estimate: float) -> bool:
        allowed, objective = self.rule.allowed_gap(estimate), self.stepper.best.objective
        if self.rule.is_worth_proving(objective, estimate) or self.stepper.is_spent:
            return False
        if self.stepper.is_pressed and not self._last_cost:
            return True
        # The Lagrangian is near the optimum, and no polish closes the part of the gap above that.
        if estimate - local.lagrangian > schedule.POLISH_READY * allowed:
            return False
        # The rounds get their turn, as it may be the bound that lags.
        if self.stepper.effort - self._last_end < min(self._count, 2) * self._last_cost:
            return False
        # Another polish gains little, so it waits if rounds at their present rate would cost less.
        reachable = min(estimate, local.estimate + schedule.LEFT_OUTSIDE * allowed)
        missing = reachable - schedule.POLISH_ENOUGH * allowed - objective
        round_cost = schedule.ROUND_STEPS * working.splitting.step_effort
        fall = self._last_estimate - local.estimate
        return not self._last_cost or missing * round_cost > fall * self._last_cost

    def _polish(self, working: WorkingSet, support: Indices, estimate: float) -> None:
        allowed = self.rule.allowed_gap(estimate)
        parts = blocks_of(working, support, schedule.CUT_OF_GAP * allowed)
        points, wanted = list[Point](), estimate - schedule.POLISH_ENOUGH * allowed
        for number, (members, trace) in enumerate(parts, start=1):
            if self.stepper.is_spent:
                return
            part = working.restricted(members, trace)
            worth = _step_cost(part) / _step_cost(working)
            enough = wanted - sum(p.objective for p in points) if number == len(parts) else np.inf
            points.append(self._finish(part, schedule.POLISH_GAIN * worth * allowed, enough))
        features, factors, objectives = zip(*points, strict=True)
        factor = block_diag(*map(to_host, factors))
        self.stepper.offer(Point(np.concatenate(features), factor, sum(objectives)))

    def _finish(self, part: WorkingSet, least_gain: float, enough: float) -> Point:
        """Step until the objective is `enough`, or rounds would gain more for the same effort."""
        # Where quick polishes fall short, as for a tight tol, rho must rise more slowly.
        patience = min(2 ** max(self._count - 1, 0), schedule.MOST_PATIENCE)
        window, values, points = 2 * patience, list[float](), list[Point]()

        def is_done(local: LocalValues) -> bool:
            if local.objective > max(values, default=-np.inf):
                points[:] = [Point(part.features, part.splitting.feasible, local.objective)]
            values.append(local.objective)
            gain = max(values[-window:]) - max(values[:-window], default=-np.inf)
            return min(gain, local.gap) <= least_gain or local.objective >= enough

        rise = schedule.POLISH_RHO_RISE ** (1 / patience)
        pace = Pace(schedule.POLISH_RELAXATION, schedule.POLISH_BOUND_WEIGHT, rise)
        self.stepper.run(part, patience * schedule.POLISH_STEPS, pace, is_done)
        return points[0]


def _step_cost(working: WorkingSet) -> float:
    return working.splitting.step_effort + schedule.STEP_OVERHEAD


def blocks_of(working: WorkingSet, support: Indices, loss: float) -> list[tuple[Indices, float]]:
    """The members of each and its trace, the largest last. Parting them costs at most `loss`."""
    splitting, d = working.splitting, working.problem.d
    if splitting.box.nonnegative or len(support) < 2 * schedule.SMALLEST_PART:
        return [(support, d)]
    slack = submatrix(splitting.block, support, support)
    slack -= submatrix(splitting.dual, support, support)
    gains = to_host(slack * submatrix(splitting.sparse, support, support)) / splitting.rho
    parts = [support[part] for part in _cut(gains, loss)]
    squares = to_host(splitting.factor).astype(np.float64) ** 2
    shares = np.array([squares[part].sum(axis=0) for part in parts])
    # A vector's faint traces in other blocks are the solver's noise.
    shares[shares < schedule.FAINT_SHARE * shares.max(axis=0)] = 0
    traces = shares @ (squares.sum(axis=0) / np.maximum(shares.sum(axis=0), math.ulp(1)))
    traces *= d / traces.sum()
    if any(trace > len(part) - 1 for part, trace in zip(parts, traces, strict=True)):
        return [(support, d)]
    return [(part, float(trace)) for part, trace in zip(parts, traces, strict=True) if trace][::-1]


def _cut(gains: Floats, loss: float) -> list[Indices]:
    """The finest of a few partitions between whose parts the entries gain at most `loss`."""
    np.fill_diagonal(gains, 0)
    best = gains.max(axis=1, keepdims=True).clip(np.finfo(gains.dtype).tiny)
    for share in schedule.LINK_SHARES:
        # Each feature keeps its best entry, however faint.
        links = gains >= np.minimum(best, share * loss)
        parts = joined_parts(links | links.T, schedule.SMALLEST_PART)
        within = sum(gains[np.ix_(part, part)].sum(dtype=np.float64) for part in parts)
        if gains.sum(dtype=np.float64) - within <= loss:
            return parts
    return [np.arange(len(gains))]
