"""Running a method that iterates on all screened features at once, and certifying what it gives."""

import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from gradspca._arguments import require_room
from gradspca._messages import term
from gradspca._types import Array
from gradspca.covariance._graph import Graph
from gradspca.linalg._arrays import cast, clip, namespace, placed, to_host
from gradspca.linalg._ceiling import prove_ceiling
from gradspca.linalg._eigen import Ritz, column_norms, eigenpairs, improve_pairs
from gradspca.linalg._fantope import feasible_factor
from gradspca.linalg._threads import product
from gradspca.solvers._problem import Clock, Problem, Round, Settings, Solution, Strain
from gradspca.solvers._stopping import StoppingRule, feasible_dual
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._start import leading_pairs

FAINTEST = 1e-8  # The least eigenvalue that a factor is given, so that it keeps rank d.
_MATRICES_HELD = 12  # By any of the methods and its checks, in float64.
_FIRST_STEPS = 20  # Before the first check.
_MU_MARGIN = 1.2  # Over the estimated multipliers, which are rough.
_RANK_CUTS = 5  # Ranks that are tried, from d up.
_ROW_CUTS = (0, 0.003, 0.01, 0.03, 0.06, 0.1, 0.2)  # Of the longest row.
_STEP_GROWTH = 0.25  # Checks grow rarer, as each costs many steps.
_STEPS = 30  # Each costs about as much as a step of the method.
_CLEARLY_NON_ZERO = 0.01  # Of the largest entry of X.
_CLEARLY_PRESENT = 0.05  # An eigenvalue of X.


@dataclass(frozen=True)
class Whole:
    """The problem on the screened features, as one dense float64 block.

    Attributes:
        start: Rough leading eigenvectors of the soft-thresholded block.
        norm: Its largest eigenvalue, or lam if that is more: the scale of the steps.
        level: The same for its d-th eigenvalue, which is near the multiplier of the trace.
        unit: That of the operator.
    """

    block: Array
    d: int
    lam: float
    start: Array
    norm: float
    level: float
    unit: float
    settings: Settings
    rng: np.random.Generator

    @property
    def mu(self) -> float:
        """The given mu, or one that just outweighs the multipliers of the constraints."""
        if self.settings.mu:
            return self.settings.mu / self.unit
        return _MU_MARGIN * max(self.level * math.sqrt(len(self.block)), self.norm)

    @property
    def step(self) -> float | None:
        """The given step, for a method in which it multiplies S."""
        return self.settings.step and self.settings.step * self.unit


class Iterate(NamedTuple):
    """A method's X as a factor of rank d or more, its distance from that, and its U if any."""

    factor: Array
    remainder: float = 0.0
    dual: Array | None = None


class Method(Protocol):
    """One algorithm's state."""

    def advance(self, steps: int, on_step: Callable[[], None]) -> Iterate:
        """Take this many steps."""


MakeMethod: TypeAlias = Callable[[Whole], Method]


class WholeRun:
    """Keeps the best feasible point and the best dual point that a method has passed."""

    def __init__(self, problem: Problem, graph: Graph, settings: Settings) -> None:
        what = f"This solver holds all {len(graph):,} genes that pass screening, which"
        remedy = f"use a higher {term('lam')} or the default solver"
        require_room(
            8 * _MATRICES_HELD * len(graph) ** 2, settings.max_memory_gb * 1e9, what, remedy
        )
        self.problem, self.features, self.settings = problem, graph.features, settings
        self.rng = np.random.default_rng(settings.random_state)
        leading = leading_pairs(graph, problem.d, self.rng)
        values, start, _ = improve_pairs(
            graph.times, cast(leading.vectors, np.float64), 0, self.rng
        )
        start = placed(start, problem.covariance.device)
        norm, level = np.maximum(values[[0, problem.d - 1]], problem.lam).tolist()
        block, unit = problem.covariance.block(self.features), problem.covariance.unit
        self.whole = Whole(
            block, problem.d, problem.lam, start, norm, level, unit, settings, self.rng
        )
        self.n_iter, self.history = 0, list[Round]()
        self.objective, self.factor = -np.inf, start
        self.slack: Array = None
        self.ritz = Ritz(np.full(problem.d, np.inf), start, 0.0)

    def solve(self, make_method: MakeMethod) -> Solution:
        """Go on until the gap is closed, or the steps run out."""
        method, settings, bound = make_method(self.whole), self.settings, math.inf
        rule = StoppingRule(self.problem.d, self.problem.lam, settings.tol)
        is_late, clock = False, settings.clock.part(schedule.TIME_FOR_STEPS)
        while not (
            self.n_iter >= settings.max_iter or is_late or rule.is_met(self.objective, bound)
        ):
            steps = max(_FIRST_STEPS, int(_STEP_GROWTH * self.n_iter))
            steps = min(steps, _steps_in(clock, self.n_iter))
            self._check(method.advance(min(steps, settings.max_iter - self.n_iter), self._on_step))
            if rule.is_worth_proving(self.objective, self._estimate):
                bound = min(bound, self._prove(rule.proof_aim(self.objective, self._estimate)))
            is_late = clock.is_past()
        if not rule.is_met(self.objective, bound):
            bound = min(bound, self._prove(None))
        point = self.features, to_host(self.factor), self.objective
        return Solution(
            *point, bound, self.n_iter, self.history, stopped_by="max_seconds" if is_late else None
        )

    @property
    def _estimate(self) -> float:
        return float(self.ritz.values[: self.problem.d].sum())

    def _check(self, iterate: Iterate) -> None:
        problem, block = self.problem, self.whole.block
        nearest = feasible_factor(iterate.factor, problem.d)
        objective, factor = self._best_truncation(nearest)
        if objective > self.objective:
            self.objective, self.factor = objective, factor
        guess = dual_for(block, factor, problem.lam) if iterate.dual is None else iterate.dual
        slack = block - feasible_dual(problem, guess)
        ritz = improve_pairs(
            lambda vectors: product(slack, vectors), factor, schedule.SPARE_VECTORS, self.rng
        )
        if ritz.values[: problem.d].sum() < self._estimate:
            self.slack, self.ritz = slack, ritz
        outside = math.hypot(iterate.remainder, _distance(iterate.factor, nearest))
        self.history.append(Round(self.n_iter, len(block), objective, self._estimate, outside))

    def _best_truncation(self, factor: Array) -> tuple[float, Array]:
        """The best of a few cuts, as an iterate's faint directions and rows may be mere residue."""
        d, xp = self.problem.d, namespace(factor)

        def best(options: Iterable[Array]) -> tuple[float, Array]:
            factors = (feasible_factor(option, d) for option in options)
            valued = ((self.problem.objective(self.features, option), option) for option in factors)
            return max(valued, key=lambda pair: pair[0])

        ranks = np.unique(np.geomspace(d, factor.shape[1], _RANK_CUTS).round().astype(int)).tolist()
        factor = best(factor[:, :rank] for rank in ranks)[1]
        norms = column_norms(factor.T)[:, None]
        cuts = (share * float(xp.max(norms)) for share in _ROW_CUTS)
        options = (factor * (norms >= cut) for cut in cuts)
        return best(option for option in options if _keeps_rank(option, d))

    def _prove(self, aim: float | None) -> float:
        def times(vectors: Array) -> Array:
            return product(self.slack, vectors)

        self.ritz = improve_pairs(times, self.ritz.vectors, 0, self.rng)
        is_late = self.settings.clock.is_past
        return prove_ceiling(times, self.ritz, self.problem.d, aim, self.rng, is_late).bound

    def _on_step(self) -> None:
        self.n_iter += 1
        stage = f"Solving on {len(self.features):,} genes"
        self.settings.on_progress(stage, self.n_iter / self.settings.max_iter)
        size = len(self.features)
        self.settings.watch(Strain(self.problem, size, size, self.problem.d))


def _steps_in(clock: Clock, n_iter: int) -> int:
    """Those that the time leaves, at the pace so far. Under a limit, a first one sets the pace."""
    if math.isinf(clock.seconds):
        return sys.maxsize
    return max(int(n_iter * (clock.seconds / max(clock.elapsed, 1e-6) - 1)), 1)


def _keeps_rank(factor: Array, d: int) -> bool:
    return bool(eigenpairs(factor.T @ factor, d).values[-1] > 1e-6)


def _distance(first: Array, second: Array) -> float:
    """Between the matrices that two factors stand for, in the Frobenius norm."""
    products = [float(((a.T @ b) ** 2).sum()) for a in (first, second) for b in (first, second)]
    return math.sqrt(max(products[0] - products[1] - products[2] + products[3], 0.0))


def dual_for(block: Array, factor: Array, lam: float) -> Array:
    """The U that comes nearest to proving X = factor factor' optimal.

    At the optimum, U is lam times the sign of each non-zero entry of X, and S - U maps the range of
    X into itself. Accelerated projected steps move the other entries toward that.
    """
    xp, norms = namespace(block), column_norms(factor)
    present = norms**2 >= min(_CLEARLY_PRESENT, float(xp.max(norms)) ** 2)
    vectors, solution = factor[:, present] / norms[present], factor @ factor.T
    is_fixed = xp.abs(solution) > _CLEARLY_NON_ZERO * xp.max(solution)
    fixed = lam * xp.sign(solution)
    dual = ahead = xp.where(is_fixed, fixed, clip(block, lam))
    for step in range(_STEPS):
        images = (block - ahead) @ vectors
        spill = (images - vectors @ (vectors.T @ images)) @ vectors.T
        moved = xp.where(is_fixed, fixed, clip(ahead + spill + spill.T, lam))
        dual, ahead = moved, moved + step / (step + 3) * (moved - dual)
    return dual
