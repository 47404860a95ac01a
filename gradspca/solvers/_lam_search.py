"""Finding the lam that selects a wanted number of genes.

The count falls as lam rises, roughly and in jumps. Rough solves find the place, and full ones
settle it. Each starts afresh, so the result is that of a fit at the lam that was found.

Once lam is so low that components are made of noise, solving is slower by orders of magnitude. A
rough solve that runs out of effort marks the end of the search in that direction.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

from gradspca.covariance._screen import MemoryLimitError, Screen
from gradspca.solvers._problem import Settings, Solution

SolveAndCount: TypeAlias = Callable[[float, Settings], tuple[Solution, int]]

_ROUGH_TOL = 0.01  # On expression data, counts at this gap are within a few percent of the last.
_EFFORT_PER_PAIR = 3e5  # Of selected genes: a few times what a rough solve of real modules takes.
_LEAST_EFFORT = 6e9
_NEAR = 0.05
_ENOUGH_SHARE = 0.75
_MOST_ROUGH_PROBES = 9
_MOST_FULL_PROBES = 16
_FIRST_PAIRS_PER_GENE = 20
_SCANNED_PAIRS_PER_GENE = 1000
_LARGEST_STRIDE = 5  # In the number of pairs above lam, since too low a lam is slow to solve.
_NARROWEST = 3e-3  # A count that jumps within this share of the room has no values between.


@dataclass(frozen=True)
class Probe:
    """The number of genes that one lam selects."""

    lam: float
    count: int
    solution: Solution | None = None


class LamSearch:
    """One search for a count of genes. `patience` multiplies the effort that it may take."""

    def __init__(
        self, screen: Screen, d: int, wanted: int, patience: float, solve: SolveAndCount
    ) -> None:
        self.screen, self.d, self.wanted, self.solve = screen, d, wanted, solve
        self.patience = patience
        self.rough: list[Probe] = []
        self.barrier = 0.0  # No lam at or below this is tried.
        screen.prepare(_SCANNED_PAIRS_PER_GENE * wanted / screen.n_pairs)

    def find(self, settings: Settings) -> tuple[float, Solution]:
        """The lam whose count is nearest to the one wanted, solved."""
        found = self.settle(self.explore(settings), settings)
        assert found.solution is not None
        return found.lam, found.solution

    def explore(self, settings: Settings) -> float:
        """The best lam by rough solves."""
        tol = max(settings.tol, _ROUGH_TOL)
        rough = replace(settings, tol=tol, max_effort=self._effort(self.wanted), prove=False)
        probes: list[Probe] = []
        lam: float | None = self._first_lam()
        for _ in range(_MOST_ROUGH_PROBES):
            if lam is None:
                break
            if probe := self._probe_within_reach(lam, rough):
                probes.append(probe)
            lam = self._next_lam(probes)
        self.rough = probes
        if not probes:
            return self.screen.ceiling
        best = min(probes, key=self._miss)
        if self.barrier and best.count < _ENOUGH_SHARE * self.wanted:
            # The count is out of reach anyway, and the last few genes are slow noise.
            self.barrier = max(p.lam for p in probes if p.count >= _ENOUGH_SHARE * best.count)
            return self.barrier
        return best.lam

    def settle(self, lam: float, settings: Settings) -> Probe:
        """The best of some full solves from there. Costly ones are not repeated for a few genes."""
        probes = [self._first_full_probe(lam, settings)]
        rough = next((probe.count for probe in self.rough if probe.lam == probes[0].lam), 0)
        if abs(probes[0].count - rough) > (1 - _ENOUGH_SHARE) * rough:
            self.rough = []  # Many faint loadings, which only a full solve counts.
        left = self._effort(self.wanted)
        for _ in range(_MOST_FULL_PROBES):
            left -= probes[-1].solution.effort if probes[-1].solution else 0
            guess = self._next_lam(probes) if left > 0 else None
            probe = guess and self._probe_within_reach(guess, replace(settings, max_effort=left))
            if not probe:
                break
            probes.append(probe)
        return min(probes, key=self._miss)

    def _first_full_probe(self, lam: float, settings: Settings) -> Probe:
        """At the barrier a rough solve may have ended by luck, so a costly full one steps back."""
        if lam != self.barrier:
            return self._probe(lam, settings)
        limited = replace(settings, max_effort=self._effort(self.wanted))
        for higher in sorted(p.lam for p in self.rough if p.lam > lam):
            if probe := self._probe_within_reach(lam, limited):
                return probe
            self.barrier = lam = higher
        return self._probe(lam, settings)

    def _first_lam(self) -> float:
        """A lam that is more likely too high than too low."""
        screen = self.screen
        if self.wanted == len(screen.covariance):
            return 0.0
        if self.wanted == self.d or not screen.largest:
            return screen.ceiling if screen.largest else 1.0
        if screen.is_degenerate:
            return screen.largest / 2
        pairs = min(_FIRST_PAIRS_PER_GENE, self.wanted / 4) * self.wanted
        return screen.quantile(min(pairs / screen.n_pairs, 0.25)) or screen.largest / 2

    def _effort(self, count: int) -> float:
        """What a rough solve that selects this many genes may take."""
        return self.patience * max(_LEAST_EFFORT, _EFFORT_PER_PAIR * count**2)

    def _miss(self, probe: Probe) -> float:
        return abs(probe.count - self.wanted) / self.wanted

    def _probe(self, lam: float, settings: Settings) -> Probe:
        solution, count = self.solve(lam, settings)
        return Probe(lam, count, solution)

    def _probe_within_reach(self, lam: float, settings: Settings) -> Probe | None:
        """None, and a barrier at this lam, if it takes too much memory or effort."""
        with suppress(MemoryLimitError):
            probe = self._probe(lam, settings)
            allowed = settings.max_effort if settings.prove else self._effort(probe.count)
            if probe.solution and probe.solution.effort < min(allowed, settings.max_effort):
                return probe
        self.barrier = lam
        return None

    def _next_lam(self, probes: list[Probe]) -> float | None:
        """A guess between the nearest probes on either side, or None if it is time to stop."""
        if self.screen.is_degenerate or any(self._miss(p) <= _NEAR or not p.lam for p in probes):
            return None
        known = [*probes, *self._agreeing_with(probes), Probe(self.screen.ceiling, self.d)]
        high = min((p for p in known if p.count <= self.wanted), key=lambda p: p.lam)
        many = [p for p in known if p.count > self.wanted and p.lam < high.lam]
        if not many:
            return self._lower(high)
        low = max(many, key=lambda p: p.lam)
        if high.lam - low.lam < _NARROWEST * self._room(low.lam):
            return None
        share = math.log(low.count / self.wanted) / math.log(low.count / high.count)
        # Across a jump interpolation creeps, so later guesses keep nearer the middle.
        margin = min(0.07 * len(probes), 0.5)
        guess = low.lam + (high.lam - low.lam) * min(max(share, margin), 1 - margin)
        return guess if guess > self.barrier else self._toward_barrier(high)

    def _agreeing_with(self, probes: list[Probe]) -> list[Probe]:
        """The rough probes that are clearly to one side, and that no full solve contradicts."""
        return [
            rough
            for rough in self.rough
            if self._miss(rough) > 2 * _NEAR
            and all((rough.lam - p.lam) * (rough.count - p.count) < 0 for p in probes)
        ]

    def _lower(self, high: Probe) -> float | None:
        """A lam below one that selects too few. Within modules, pairs go as the count squared."""
        if self.barrier:
            return self._toward_barrier(high)
        stride = min((self.wanted / high.count) ** 2, _LARGEST_STRIDE)
        share = self.screen.share_above(high.lam) + 1 / self.screen.n_pairs
        least = 0.2 * (1 - high.count / self.wanted) * self._room(high.lam)
        return max(min(self.screen.quantile(share * stride), high.lam - least), high.lam / 2)

    def _room(self, lam: float) -> float:
        """The scale on which lam matters. With few samples, all that happens is near the top."""
        return min(lam, self.screen.ceiling - lam)

    def _toward_barrier(self, high: Probe) -> float | None:
        """Half-way down in pairs, unless that would probably be out of reach too."""
        above, reached = (self.screen.share_above(lam) for lam in (self.barrier, high.lam))
        reached += 1 / self.screen.n_pairs
        if above < 2 * reached:
            return None
        guess = self.screen.quantile(max(math.sqrt(above * reached), above / _LARGEST_STRIDE))
        return guess if self.barrier < guess < high.lam else None
