"""Finding the lam that selects a wanted number of genes.

The count falls as lam rises, roughly and in jumps. Rough solves find the place, and full ones
settle it. Each starts afresh, so the result is exactly that of a fit at the lam that was found.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from gradspca.covariance._screen import MemoryLimitError, Screen
from gradspca.solvers._problem import Problem, Settings, Solution
from gradspca.solvers._solve import solve

CountGenes: TypeAlias = Callable[[Problem, Solution], int]

_ROUGH_TOL = 0.01  # Counts at this gap are within a few percent of the final ones.
_ROUGH_ITERATIONS = 500
_NEAR = 0.05
_MOST_ROUGH_SOLVES = 16
_MOST_FULL_SOLVES = 8
_FIRST_PAIRS_PER_GENE = 20
_SCANNED_PAIRS_PER_GENE = 1000
_LARGEST_STRIDE = 8  # In the number of pairs above lam, since too low a lam is slow to solve.
_NARROWEST = 2e-4  # A count that jumps within this share of lam has no values between.


@dataclass(frozen=True)
class Probe:
    """The number of genes that one lam selects."""

    lam: float
    count: int
    solution: Solution | None = None


def search_lam(
    screen: Screen, d: int, wanted: int, settings: Settings, count_genes: CountGenes
) -> tuple[Problem, Solution]:
    """The solved problem whose count is nearest to `wanted`."""
    search = _Search(screen, d, wanted, count_genes)
    tol, max_iter = max(settings.tol, _ROUGH_TOL), min(settings.max_iter, _ROUGH_ITERATIONS)
    rough = replace(settings, tol=tol, max_iter=max_iter, prove=False)
    found = search.run(search.first_lam(), rough, _MOST_ROUGH_SOLVES)
    found = search.run(found.lam, settings, _MOST_FULL_SOLVES)
    assert found.solution is not None
    return Problem(screen.covariance, d, found.lam), found.solution


class _Search:
    def __init__(self, screen: Screen, d: int, wanted: int, count_genes: CountGenes) -> None:
        self.screen, self.d, self.wanted, self.count_genes = screen, d, wanted, count_genes
        self.rough: list[Probe] = []
        screen.prepare(_SCANNED_PAIRS_PER_GENE * wanted / screen.n_pairs)

    def first_lam(self) -> float:
        """A lam that is more likely too high than too low."""
        screen = self.screen
        if self.wanted == len(screen.covariance):
            return 0.0
        if self.wanted == self.d or screen.is_degenerate:
            return screen.largest or 1.0
        pairs = min(_FIRST_PAIRS_PER_GENE, self.wanted / 4) * self.wanted
        return screen.quantile(min(pairs / screen.n_pairs, 0.25)) or screen.largest / 2

    def run(self, lam: float, settings: Settings, most: int) -> Probe:
        """Solve at `lam` and at better guesses, and return the nearest probe."""
        probes = [self._probe(lam, settings)]
        while len(probes) < most and self._miss(probes[-1]) > _NEAR:
            guess = self._next_lam(probes)
            if guess is None:
                break
            try:
                probes.append(self._probe(guess, settings))
            except MemoryLimitError:
                break
        self.rough = probes
        return min(probes, key=self._miss)

    def _miss(self, probe: Probe) -> float:
        return abs(probe.count - self.wanted) / self.wanted

    def _probe(self, lam: float, settings: Settings) -> Probe:
        problem = Problem(self.screen.covariance, self.d, lam)
        solution = solve(problem, self.screen, settings)
        return Probe(lam, self.count_genes(problem, solution), solution)

    def _next_lam(self, probes: list[Probe]) -> float | None:
        """A guess between the nearest probes on either side, or None if there is no room left."""
        if self.screen.is_degenerate or not probes[-1].lam:
            return None
        known = probes + self._agreeing_with(probes) + [Probe(self.screen.largest, self.d)]
        few = min((p for p in known if p.count <= self.wanted), key=lambda p: p.lam)
        many = [p for p in known if p.count > self.wanted and p.lam < few.lam]
        if not many:
            return self._lower(few)
        low = max(many, key=lambda p: p.lam)
        if few.lam - low.lam < _NARROWEST * few.lam:
            return None
        share = math.log(low.count / self.wanted) / math.log(low.count / few.count)
        # Across a jump interpolation creeps, so later guesses keep nearer the middle.
        margin = min(0.1 * len(probes), 0.5)
        return low.lam + (few.lam - low.lam) * min(max(share, margin), 1 - margin)

    def _agreeing_with(self, probes: list[Probe]) -> list[Probe]:
        """The rough probes that are clearly to one side, and that no full solve contradicts."""
        return [
            rough
            for rough in self.rough
            if self._miss(rough) > 2 * _NEAR
            and all((rough.lam - p.lam) * (rough.count - p.count) < 0 for p in probes)
        ]

    def _lower(self, few: Probe) -> float | None:
        """A lam below one that selects too few. Within modules, pairs go as the count squared."""
        stride = min((self.wanted / few.count) ** 2, _LARGEST_STRIDE)
        share = self.screen.share_above(few.lam) + 1 / self.screen.n_pairs
        guess = self.screen.quantile(share * stride)
        guess = guess if few.lam / 4 < guess < few.lam * (1 - _NARROWEST) else few.lam / 2
        return guess if guess > _NARROWEST * self.screen.quantile(0.5) else None
