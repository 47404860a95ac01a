"""The working-set method: iterate on a few features, certify on all, and add those that matter."""

import math

import numpy as np

from gradspca.covariance._graph import Graph
from gradspca.linalg._arrays import (
    Array,
    Precision,
    cast,
    keeps_float32,
    precision_of,
    roundoff,
    to_host,
)
from gradspca.linalg._eigen import Ritz
from gradspca.linalg._fantope import feasible_factor
from gradspca.solvers._budget import most_members
from gradspca.solvers._problem import Problem, Round, Settings, Solution, WarmStart, gap_unit
from gradspca.solvers.default._dual_bound import FEWEST_PROBES, Certificate
from gradspca.solvers.default._dual_matrix import DualMatrix
from gradspca.solvers.default._entrants import with_entrants
from gradspca.solvers.default._splitting import Reading
from gradspca.solvers.default._working_set import (
    WorkingSet,
    first_working_set,
    leading_pairs,
    resumed_working_set,
)

_ROUND_STEPS = 30
_WIDEST_AIM = 0.01  # A set that is still growing is solved no further than this.
_DUAL_WEIGHT = 32  # Rounds serve the bound, as polishing serves the solution.
_GROWTH = 0.5
_MOST_PROBES = 32
_PRESENT = 1e-6
# Steps on a set this small cost less than its certificate, and they settle the faint loadings.
_CHEAP_SIZE, _SETTLED_GAP = 500, 1e-4
_POLISH_STEPS = 200
_POLISH_GAP = 0.02
_POLISH_RHO = 4
_POLISH_DUAL_WEIGHT = 0.5
_POLISH_SHARE = 0.75  # A support that fills more of the working set saves too little.
# Shares of the slack: polishing aims at the first, and a proof needs what the second leaves.
_ENOUGH, _PROVABLE = 0.9, 0.94
_FLOAT32_STEPS = 2000  # A fit that takes longer may be held up by rounding.


class Rounds:
    """One solve at one lam. The best solution and the best dual point are kept apart.

    The bound needs many features and converges early. The solution needs few and converges late.
    """

    def __init__(self, problem: Problem, graph: Graph, settings: Settings) -> None:
        self.problem, self.graph, self.settings = problem, graph, settings
        self.rng = np.random.default_rng(settings.seed)
        self.n_iter, self.history = 0, list[Round]()
        self.objective, self.members = -np.inf, np.arange(0)
        self.factor: Array = None
        self.best: Certificate | None = None
        self.polished: WorkingSet | None = None
        self.probes, self.effort = FEWEST_PROBES, 0.0
        leading = leading_pairs(graph, problem.d, self.rng)
        precision = self._precision_for(leading)
        self.working = first_working_set(problem, graph, leading, precision, self.rng)
        if settings.start is not None:
            self.working = resumed_working_set(
                problem, graph, leading, settings.start, self.working
            )
        self.hints = cast(leading.vectors, precision)
        self.spread = float(leading.values[0] - graph.diagonal.min())

    def solve(self) -> Solution:
        """Go on until the gap is closed, or a limit is reached."""
        aim = max(_WIDEST_AIM, 0.6 * self.settings.tol)
        while True:
            if len(self.working) <= _CHEAP_SIZE:
                aim = min(_SETTLED_GAP, aim)
            reading = self._iterate(self.working, _ROUND_STEPS, _DUAL_WEIGHT, aim)
            if self.best is None and not self._is_spent and self._admit_entrants(reading):
                continue
            latest = self._certify(reading)
            self._polish(latest.estimate - reading.dual)
            is_closed = self._close_gap()
            self.history.append(
                Round(self.n_iter, len(self.working), self.objective, self.estimate)
            )
            if is_closed or self._is_spent:
                break
            if not self._update_working_set(latest, reading):
                break
            gap = (latest.estimate - reading.objective) / self.unit
            aim = max(0.6 * self.settings.tol, min(_WIDEST_AIM, 0.3 * gap))
        return self._solution(is_closed)

    @property
    def estimate(self) -> float:
        """The estimated bound of the best dual point."""
        return self.best.estimate if self.best else np.inf

    @property
    def unit(self) -> float:
        """What the gap is measured against."""
        return self._unit(self.estimate)

    @property
    def slack(self) -> float:
        """The distance between the two sides that `tol` allows."""
        return self.settings.tol * self.unit

    @property
    def _is_spent(self) -> bool:
        return self.n_iter >= self.settings.max_iter or self.effort >= self.settings.max_effort

    def _unit(self, value: float) -> float:
        return gap_unit(value, self.problem.d, self.problem.lam)

    def _iterate(
        self,
        working: WorkingSet,
        steps: int,
        dual_weight: float,
        aim: float,
        enough: float = np.inf,
    ) -> Reading:
        def is_done(reading: Reading) -> bool:
            is_near = reading.gap <= aim * self._unit(reading.dual) or reading.objective >= enough
            return is_near or self._is_spent

        def on_step() -> None:
            self.n_iter += 1
            self.effort += working.splitting.step_effort
            self._report()

        steps = min(steps, self.settings.max_iter - self.n_iter)
        reading = working.splitting.run(steps, dual_weight, is_done, on_step)
        if reading.objective > self.objective:
            self.objective, self.members = reading.objective, working.members
            self.factor = working.splitting.factor
        return reading

    def _admit_entrants(self, reading: Reading) -> bool:
        """Grow the set at once where a certificate would be sure to fail."""
        least = self.spread * self.settings.tol * self._unit(reading.dual)
        most = min(self._room(precision_of(self.working.splitting.block)), len(self.working))
        grown = with_entrants(self.problem, self.graph, self.working, least, most)
        self.working = grown or self.working
        return grown is not None

    def _room(self, precision: Precision) -> int:
        """How many more features the memory budget allows."""
        entries = self.settings.max_bytes / np.dtype(precision).itemsize
        return max(most_members(len(self.graph), entries) - len(self.working), 0)

    def _certify(self, reading: Reading) -> Certificate:
        matrix = DualMatrix(self.problem, self.graph, self.working)
        vectors = self.working.splitting.projector.vectors
        latest = Certificate(matrix, vectors, self.probes, self.rng, self._report)
        # While the gap is wide, a rough estimate tells well enough which features to add.
        fine = max(0.1 * self.settings.tol * self._unit(reading.dual), 0.1 * reading.gap)
        latest.refine(self.hints, lambda estimate: max(fine, 0.3 * (estimate - reading.dual)))
        self.hints = latest.outside_vectors()
        if latest.estimate < self.estimate:
            self.best = latest
        return latest

    def _polish(self, outside_excess: float) -> None:
        """Finish the solution on its own support, where steps are cheap and a larger rho pays."""
        tol, gap = self.settings.tol, self.estimate - self.objective
        is_near = _PROVABLE * self.slack < gap < max(_POLISH_GAP, 2 * tol) * self.unit
        if not is_near or outside_excess > self.slack or self._is_spent:
            return
        weights = self.working.weights()
        support = np.flatnonzero(weights > min(tol, 1e-3) / 50)
        if not self.problem.d < len(support) <= _POLISH_SHARE * len(self.working):
            return
        known = np.isin(self.working.members, self.polished.members if self.polished else [])
        if self.polished is None or weights[support][~known[support]].sum() > tol:
            self.polished = self.working.restricted(support, _POLISH_RHO)
        aim, enough = max(0.3 * tol, 0.1 * gap / self.unit), self.estimate - _ENOUGH * self.slack
        self._iterate(self.polished, _POLISH_STEPS, _POLISH_DUAL_WEIGHT, aim, enough)

    def _close_gap(self) -> bool:
        if self.best is None or self.estimate - self.objective > _PROVABLE * self.slack:
            return False
        self._make_feasible()
        if not self.settings.prove:
            return True
        aim = self.objective + 0.99 * self.slack
        self.best.prove(aim)
        bound = self.best.bound
        return math.isfinite(bound) and bound - self.objective <= self.settings.tol * self._unit(
            bound
        )

    def _update_working_set(self, latest: Certificate, reading: Reading) -> bool:
        """Add features if those outside raise the bound. False if memory stops all progress."""
        working, excess = self.working, latest.estimate - reading.dual
        present = precision_of(working.splitting.block)
        precision = self._precision_for(latest.ritz) if present is np.float32 else present
        new = np.arange(0)
        if excess > max(0.3 * self.slack, reading.dual - reading.linear):
            room = self._room(precision)
            new = latest.candidates()[: min(room, math.ceil(_GROWTH * len(working)))]
            if (
                not room
                and len(working) < len(self.graph)
                and excess > max(self.slack, 3 * reading.gap)
            ):
                return False
        if len(new) or precision is not present:
            border = latest.matrix.border_dual(new)
            self.working = working.grown(self.problem, self.graph, new, border, precision)
            self.hints = cast(self.hints, precision)
        if precision is not present:
            self.polished = None
        missed = self.working.splitting.projector.widen(latest.leading_on(self.working.members))
        # If the set is right and the solver still misses vectors, there are probably many more.
        self.probes = FEWEST_PROBES if len(new) else min(FEWEST_PROBES + 3 * missed, _MOST_PROBES)
        return True

    def _precision_for(self, ritz: Ritz) -> Precision:
        """Single precision, unless its rounding would take up much of the slack."""
        d, size = self.problem.d, len(self.graph)
        norm = max(abs(ritz.values[0]), abs(ritz.lowest), self.problem.lam)
        rounding = d * max(math.sqrt(size), 50) * roundoff(np.float32) * norm
        slack = self.settings.tol * self._unit(float(ritz.values[:d].sum()))
        is_enough = 10 * rounding < slack and self.n_iter < _FLOAT32_STEPS
        return np.float32 if is_enough and keeps_float32(self.graph.device) else np.float64

    def _make_feasible(self) -> None:
        self.factor = feasible_factor(self.factor, self.problem.d)
        self.objective = self.problem.objective(self.graph.features[self.members], self.factor)

    def _solution(self, is_closed: bool) -> Solution:
        assert self.best is not None
        if not is_closed:
            self._make_feasible()
        if not is_closed and self.settings.prove:
            self.best.prove_once()
        bound = self.best.bound if self.settings.prove else self.estimate
        order = np.argsort(self.members)
        features, factor = self.graph.features[self.members[order]], to_host(self.factor)[order]
        return Solution(
            features,
            factor,
            self.objective,
            bound,
            self.n_iter,
            self.history,
            self.effort,
            start=self._warm_start(),
        )

    def _warm_start(self) -> WarmStart | None:
        # A set that is mostly noise from an earlier problem would only slow the next one.
        used = int(np.count_nonzero(self.working.weights() > _PRESENT))
        if not self.settings.keeps_start or len(self.working) > max(_CHEAP_SIZE, 5 * used):
            return None
        members, splitting = self.working.members, self.working.splitting
        factor = np.zeros((len(self.graph), self.factor.shape[1]))
        factor[self.members], unit = to_host(self.factor), self.problem.covariance.unit
        slack = to_host(cast(splitting.block - splitting.dual, np.float64)) * unit
        return WarmStart(self.graph.features[members], factor[members], slack, splitting.rho * unit)

    def _report(self) -> None:
        gap = (self.estimate - self.objective) / self.unit if self.best else 1.0
        done = math.log(max(gap, self.settings.tol)) / math.log(self.settings.tol)
        self.settings.report(f"Solving on {len(self.working):,} genes, gap {gap:.1e}", done)
