"""Running a method that iterates on all screened features at once, and certifying what it gives."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from gradspca._messages import term
from gradspca.covariance._graph import Graph
from gradspca.covariance._screen import MemoryLimitError
from gradspca.linalg._arrays import Array, cast, clip, namespace, set_diagonal, to_host
from gradspca.linalg._ceiling import prove_ceiling
from gradspca.linalg._eigen import Ritz, column_norms, eigenpairs, improve_pairs
from gradspca.linalg._fantope import feasible_factor
from gradspca.linalg._threads import product
from gradspca.solvers._problem import Problem, Round, Settings, Solution, gap_unit
from gradspca.solvers.default._working_set import leading_pairs
from gradspca.solvers.paper._dual_point import dual_for

_MATRICES_HELD = 12
_FIRST_STEPS = 20
_MU_MARGIN = 1.2
_ROW_CUTS = (0, 0.003, 0.01, 0.03, 0.06, 0.1, 0.2)  # Of the longest row.
_STEP_GROWTH = 0.25  # Checks grow rarer, as each costs many steps.


@dataclass(frozen=True)
class Whole:
    """The problem on the screened features, as one dense float64 block.

    Attributes:
        start: Rough leading eigenvectors of the soft-thresholded block.
        norm: Its largest eigenvalue, or lam if that is more: the scale of the steps.
        level: The same for its d-th eigenvalue, which is near the multiplier of the trace.
    """

    block: Array
    d: int
    lam: float
    start: Array
    norm: float
    level: float
    settings: Settings
    rng: np.random.Generator

    @property
    def mu(self) -> float:
        """The given mu, or one that just outweighs the multipliers of the constraints."""
        return self.settings.mu or _MU_MARGIN * max(
            self.level * math.sqrt(len(self.block)), self.norm
        )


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
        _require_room(len(graph), settings)
        self.problem, self.features, self.settings = problem, graph.features, settings
        self.rng = np.random.default_rng(settings.seed)
        leading = leading_pairs(graph, problem.d, self.rng)
        values, start, _ = improve_pairs(
            graph.times, cast(leading.vectors, np.float64), 0, self.rng
        )
        norm, level = np.maximum(values[[0, problem.d - 1]], problem.lam).tolist()
        block = problem.covariance.block(self.features)
        self.whole = Whole(block, problem.d, problem.lam, start, norm, level, settings, self.rng)
        self.n_iter, self.history = 0, list[Round]()
        self.objective, self.factor = -np.inf, start
        self.slack: Array = None
        self.ritz = Ritz(np.full(problem.d, np.inf), start, 0.0)

    def solve(self, make_method: MakeMethod) -> Solution:
        """Go on until the gap is closed, or the steps run out."""
        method, settings, bound = make_method(self.whole), self.settings, np.inf
        while self.n_iter < settings.max_iter and not self._is_within(bound, 1):
            steps = max(_FIRST_STEPS, int(_STEP_GROWTH * self.n_iter))
            self._check(method.advance(min(steps, settings.max_iter - self.n_iter), self._on_step))
            if self._is_within(self._estimate, 0.9):
                bound = min(
                    bound, self._prove(self.objective + 0.99 * self._allowed(self._estimate))
                )
        if not self._is_within(bound, 1):
            bound = min(bound, self._prove(None))
        factor = to_host(self.factor)
        return Solution(self.features, factor, self.objective, bound, self.n_iter, self.history)

    @property
    def _estimate(self) -> float:
        return float(self.ritz.values[: self.problem.d].sum())

    def _allowed(self, bound: float) -> float:
        return self.settings.tol * gap_unit(bound, self.problem.d, self.problem.lam)

    def _is_within(self, bound: float, share: float) -> bool:
        return math.isfinite(bound) and bound - self.objective <= share * self._allowed(bound)

    def _check(self, iterate: Iterate) -> None:
        problem, block = self.problem, self.whole.block
        nearest = feasible_factor(iterate.factor, problem.d)
        objective, factor = self._best_truncation(nearest)
        if objective > self.objective:
            self.objective, self.factor = objective, factor
        limit = max(problem.lam - problem.covariance.block_error(np.float64), 0.0)
        dual = dual_for(block, factor, limit) if iterate.dual is None else iterate.dual
        dual = clip((dual + dual.T) / 2, limit)
        set_diagonal(dual, limit)
        slack = block - dual
        ritz = improve_pairs(lambda vectors: product(slack, vectors), factor, 8, self.rng)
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

        ranks = np.unique(np.geomspace(d, factor.shape[1], 5).round().astype(int)).tolist()
        factor = best(factor[:, :rank] for rank in ranks)[1]
        norms = column_norms(factor.T)[:, None]
        cuts = (share * float(xp.max(norms)) for share in _ROW_CUTS)
        options = (factor * (norms >= cut) for cut in cuts)
        return best(option for option in options if _keeps_rank(option, d))

    def _prove(self, aim: float | None) -> float:
        def times(vectors: Array) -> Array:
            return product(self.slack, vectors)

        self.ritz = improve_pairs(times, self.ritz.vectors, 0, self.rng)
        return prove_ceiling(times, self.ritz, self.problem.d, aim, self.rng).bound

    def _on_step(self) -> None:
        self.n_iter += 1
        stage = f"Solving on {len(self.features):,} genes"
        self.settings.report(stage, self.n_iter / self.settings.max_iter)


def _keeps_rank(factor: Array, d: int) -> bool:
    return bool(eigenpairs(factor.T @ factor, d).values[-1] > 1e-6)


def _distance(first: Array, second: Array) -> float:
    """Between the matrices that two factors stand for, in the Frobenius norm."""
    products = [float(((a.T @ b) ** 2).sum()) for a in (first, second) for b in (first, second)]
    return math.sqrt(max(products[0] - products[1] - products[2] + products[3], 0.0))


def _require_room(size: int, settings: Settings) -> None:
    needed = _MATRICES_HELD * 8 * size**2
    if needed > settings.max_bytes:
        raise MemoryLimitError(
            f"This solver holds all {size:,} genes that pass screening, which takes about "
            f"{needed / 1e9:.2g} GB, above max_memory_gb = {settings.max_bytes / 1e9:g}. Use the "
            f"default solver, raise {term('lam')}, or raise max_memory_gb."
        )
