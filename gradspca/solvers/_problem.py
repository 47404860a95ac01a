"""The problem, in the units of its covariance operator, and what a solver returns for it.

maximise <S, X> - lam * sum |X_ij|  over symmetric X with 0 <= X <= I and trace X = d.

The non-negative problem adds X_ij >= 0 for every entry.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from gradspca._options import Options
from gradspca._progress import ProgressCallback, ignore_progress
from gradspca._types import Array, Floats, Indices
from gradspca.covariance._operator import Covariance
from gradspca.linalg._arrays import namespace, to_host
from gradspca.linalg._box import SIGNED, Box
from gradspca.linalg._threads import each_band

Limit: TypeAlias = Literal["max_seconds", "max_memory_gb"]


@dataclass(frozen=True)
class Clock:
    """So many `seconds` from its `start`."""

    seconds: float = math.inf
    start: float = field(default_factory=lambda: monotonic())

    @property
    def elapsed(self) -> float:
        """In seconds."""
        return monotonic() - self.start

    def is_past(self, share: float = 1.0) -> bool:
        """Whether this share of the time is over."""
        return self.elapsed >= share * self.seconds

    def part(self, share: float) -> "Clock":
        """One that starts now, with this share of what is left."""
        return Clock(share * max(self.seconds - self.elapsed, 0.0))


@dataclass(frozen=True)
class Problem:
    """S, the number of components, the penalty, and the box that says whether X has a sign."""

    covariance: Covariance
    d: int
    lam: float
    box: Box = SIGNED

    @property
    def is_pca(self) -> bool:
        """Whether nothing but the Fantope shapes X."""
        return self.lam == 0 and not self.box.nonnegative

    def objective(self, features: Indices, factor: Array) -> float:
        """The value at X = factor factor', which is zero outside these features."""
        xp = namespace(factor)
        square = xp.broadcast_to(factor[:, :1], (len(factor), len(factor)))
        sizes = each_band(lambda band: float(xp.sum(xp.abs(factor[band] @ factor.T))), square)
        variance = np.trace(self.covariance.compress(features, to_host(factor)))
        return float(variance) - self.lam * sum(sizes)


class WarmStart(NamedTuple):
    """Where the default solver ended: its working set, and there a factor of X, S - U and rho.

    The last two are in the units of the data, since those of the operator may change.
    """

    features: Indices
    factor: Floats
    slack: Floats
    rho: float


class OutOfEffortError(Exception):
    """A solve could not end within its `max_effort`."""


class Strain(NamedTuple):
    """What a solve has on its hands, from which the cause of a long wait can be told."""

    problem: Problem
    n_working: int
    n_selected: int
    rank: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Settings(Options):
    """The options as given, in the data's units, and how this one solve is to go about them.

    Without `prove`, the bound is an estimate, which is enough to compare lam. A solve that takes
    the effort `keeps_start_from` returns a start for the next.
    """

    max_iter: int
    start: WarmStart | None = None
    keeps_start_from: float = np.inf
    max_effort: float = np.inf
    max_effort_for: Callable[[int], float] = lambda _: np.inf  # Given the genes selected so far.
    prove: bool = True
    clock: Clock = field(default_factory=Clock)
    on_progress: ProgressCallback = ignore_progress
    watch: Callable[[Strain], None] = lambda _: None

    @property
    def is_default(self) -> bool:
        """Whether these are for the default solver."""
        return self.solver == "ppg" and self.mu is None


class Round(NamedTuple):
    """The state of a solver after one round. The estimate is not a proof."""

    iteration: int
    working_set: int
    objective: float
    estimated_bound: float
    infeasibility: float = 0.0

    def times(self, unit: float) -> "Round":
        """The same in the data's units."""
        return self._replace(
            objective=self.objective * unit, estimated_bound=self.estimated_bound * unit
        )


@dataclass(frozen=True)
class Solution:
    """A feasible X = factor factor' on some features, and a bound on the optimum."""

    features: Indices
    factor: Floats
    objective: float
    dual_bound: float
    n_iter: int = 0
    history: list[Round] = field(default_factory=list)
    effort: float = 0.0
    loadings: Floats | None = None  # If the components are not the leading eigenvectors of X.
    stopped_by: Limit | None = None  # What cut it short, or else the search for its lam.
    start: WarmStart | None = None
