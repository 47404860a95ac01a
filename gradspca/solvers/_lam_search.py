"""Finding the lam that selects a wanted number of genes.

The count falls as lam rises, roughly and in jumps. Rough solves find the place, and full ones
settle it. Cheap ones start afresh, so the result is that of a fit at the lam that was found. After
a costly one, each goes on from the one before.

Once lam is so low that components are made of noise, solving is slower by orders of magnitude. A
rough solve that runs out of effort marks the end of the search in that direction.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from gradspca._arguments import MemoryLimitError
from gradspca.covariance._screen import Screen
from gradspca.solvers._problem import Limit, OutOfEffortError, Settings, Solution, WarmStart

_ROUGH_TOL = 0.01  # On expression data, counts at this gap are within a few percent of the last.
_EFFORT_PER_PAIR = 3e5  # Of selected genes: a few times what a rough solve of real modules takes.
_LEAST_EFFORT = 1.2e10  # What is allowed however few genes are wanted.
_STILL_TO_GROW = 2  # A solve may end with so many times the genes that it has at some point.
_COSTLY = 5e9  # About a third of a second.
_MOST_RISE = 0.05  # Of the room. A start from further below has too many genes to help.
_TIME_FOR_EXPLORING = 0.4  # Of `max_seconds`.
_NEAR = 0.05  # A count within this share of the one wanted ends the search.
_FORESEEABLE = 0.15  # From a count within this share, the last step needs no trial.
_ENOUGH_SHARE = 0.75  # At the barrier, this share of a count is as good as all of it.
_MOST_ROUGH_TRIALS, _MOST_FULL_TRIALS = 9, 16
# The first lam has so many pairs above it for each gene wanted, but at most this share of all.
_FIRST_PAIRS_PER_GENE, _FIRST_SHARE = 20, 0.25
_SCANNED_PAIRS_PER_GENE = 1000  # So that one scan serves nearly every trial.
_LARGEST_STRIDE = 5  # In the number of pairs above lam, since too low a lam is slow to solve.
_LEAST_STRIDE = 0.2  # Of the room, times the share of genes missing: tied pairs give no stride.
_MARGIN_PER_TRIAL = 0.07  # The share of an interval that a guess keeps from its ends.
_NARROWEST = 3e-3  # A count that jumps within this share of the room has no values between.


class Trial(NamedTuple):
    """The number of genes that one lam selects."""

    lam: float
    n_genes: int
    solution: Solution | None = None


class LamSearch:
    """One search for a count of genes. `patience` multiplies the effort that it may take."""

    def __init__(
        self,
        screen: Screen,
        d: int,
        wanted: int,
        patience: float,
        solve: Callable[[float, Settings], Trial],
    ) -> None:
        self.screen, self.d, self.wanted, self.solve = screen, d, wanted, solve
        self.patience = patience
        self.rough: list[Trial] = []
        self.barrier = 0.0  # No lam at or below this is tried.
        self.limit: Limit | None = None  # One of the user's that has held the search back.
        self._start: WarmStart | None = None
        self._start_lam = 0.0
        screen.prepare(_SCANNED_PAIRS_PER_GENE * wanted / screen.n_pairs)

    def find(self, settings: Settings) -> tuple[float, Solution]:
        """The lam whose count is nearest to the one wanted, solved."""
        exploring = replace(settings, clock=settings.clock.part(_TIME_FOR_EXPLORING))
        found = self.settle(self.explore(exploring), settings)
        assert found.solution is not None
        return found.lam, replace(
            found.solution, stopped_by=found.solution.stopped_by or self.limit
        )

    def explore(self, settings: Settings) -> float:
        """The best lam by rough solves."""
        tol = max(settings.tol, _ROUGH_TOL)
        rough = replace(
            settings,
            tol=tol,
            max_effort=self._effort(self.wanted),
            max_effort_for=lambda count: self._effort(_STILL_TO_GROW * count),
            prove=False,
        )
        trials = self.rough
        lam: float | None = self._first_lam()
        for _ in range(_MOST_ROUGH_TRIALS):
            if lam is None or (trials and self._is_out_of_time(rough)):
                break
            if trial := self._trial_within_reach(lam, rough):
                trials.append(trial)
            if foreseen := self._foreseen_lam(trials):
                return foreseen
            lam = self._next_lam(trials)
        if not trials:
            return self.screen.ceiling
        best = min(trials, key=self._miss)
        if self.barrier and best.n_genes < _ENOUGH_SHARE * self.wanted:
            # The count is out of reach anyway, and the last few genes are slow noise.
            self.barrier = max(p.lam for p in trials if p.n_genes >= _ENOUGH_SHARE * best.n_genes)
            return self.barrier
        return best.lam

    def settle(self, lam: float, settings: Settings) -> Trial:
        """The best of some full solves from there. Costly ones are not repeated for a few genes."""
        trials = [self._first_full_trial(lam, settings)]
        left = self._effort(self.wanted)
        for _ in range(_MOST_FULL_TRIALS):
            left -= trials[-1].solution.effort if trials[-1].solution else 0
            guess = self._next_lam(trials, self._guides(trials)) if left > 0 else None
            if not guess or self._is_out_of_time(settings):
                break
            trial = self._trial_within_reach(guess, replace(settings, max_effort=left))
            if not trial or (trial.solution and trial.solution.stopped_by):
                break
            trials.append(trial)
        return min(trials, key=self._miss)

    def _guides(self, trials: list[Trial]) -> list[Trial]:
        """Rough counts at higher lam, scaled to a lone full one. They keep the next guess near."""
        if len(trials) > 1 or not self.rough:
            return []
        (full,), higher = trials, [p for p in self.rough if p.lam > trials[0].lam]
        ratio = full.n_genes / min(self.rough, key=lambda p: abs(p.lam - full.lam)).n_genes
        scaled = [Trial(p.lam, round(p.n_genes * max(ratio, 1))) for p in higher]
        return scaled if full.n_genes > self.wanted else []

    def _first_full_trial(self, lam: float, settings: Settings) -> Trial:
        """At the barrier a rough solve may have ended by luck, so a costly full one steps back."""
        if lam != self.barrier:
            return self._resumed(lam, settings)
        limited = replace(settings, max_effort=self._effort(self.wanted))
        for higher in sorted(p.lam for p in self.rough if p.lam > lam):
            if trial := self._trial_within_reach(lam, limited):
                return trial
            self.barrier = lam = higher
        return self._resumed(lam, settings)

    def _resumed(self, lam: float, settings: Settings) -> Trial:
        """From where the last costly solve ended. Only that one start is kept, as it is large."""
        if lam > self._start_lam + _MOST_RISE * self._room(lam):
            self._start = None
        least = 0 if self._start else min(settings.keeps_start_from, _COSTLY)
        trial = self.solve(lam, replace(settings, start=self._start, keeps_start_from=least))
        assert trial.solution is not None
        is_costly = self._start or trial.solution.effort >= _COSTLY
        if is_costly:
            self._start, self._start_lam = trial.solution.start, lam
        if settings.prove and not settings.keeps_start_from:
            return trial
        return trial._replace(solution=replace(trial.solution, start=None))

    def _is_out_of_time(self, settings: Settings) -> bool:
        if is_past := settings.clock.is_past():
            self.limit = "max_seconds"
        return is_past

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
        return screen.quantile(min(pairs / screen.n_pairs, _FIRST_SHARE)) or screen.largest / 2

    def _effort(self, count: int) -> float:
        """What a rough solve that selects this many genes may take."""
        return self.patience * max(_LEAST_EFFORT, _EFFORT_PER_PAIR * count**2)

    def _miss(self, trial: Trial) -> float:
        return abs(trial.n_genes - self.wanted) / self.wanted

    def _trial_within_reach(self, lam: float, settings: Settings) -> Trial | None:
        """None, and a barrier at this lam, if it takes too much memory, effort or time."""
        try:
            trial = self._resumed(lam, settings)
        except MemoryLimitError:
            self.limit = "max_memory_gb"
        except OutOfEffortError:
            pass
        else:
            assert trial.solution is not None
            limit, effort = trial.solution.stopped_by, trial.solution.effort
            self.limit = limit or self.limit
            allowed = settings.max_effort if settings.prove else self._effort(trial.n_genes)
            # When time is out, no other full solve could do better.
            is_cut = limit and self.rough and not (settings.prove and limit == "max_seconds")
            if effort < min(allowed, settings.max_effort) and not is_cut:
                return trial
        self.barrier = lam
        return None

    def _next_lam(self, trials: list[Trial], guides: Sequence[Trial] = ()) -> float | None:
        """A guess between the nearest trials on either side, or None if it is time to stop."""
        if self.screen.is_degenerate or any(self._miss(p) <= _NEAR or not p.lam for p in trials):
            return None
        known = [*trials, *guides, Trial(self.screen.ceiling, self.d)]
        high = min((p for p in known if p.n_genes <= self.wanted), key=lambda p: p.lam)
        many = [p for p in known if p.n_genes > self.wanted and p.lam < high.lam]
        if not many:
            return self._lower(high, trials)
        low = max(many, key=lambda p: p.lam)
        if high.lam - low.lam < _NARROWEST * self._room(low.lam):
            return None
        share = math.log(low.n_genes / self.wanted) / math.log(low.n_genes / high.n_genes)
        # Across a jump interpolation creeps, so later guesses keep nearer the middle.
        margin = min(_MARGIN_PER_TRIAL * len(trials), 0.5)
        guess = low.lam + (high.lam - low.lam) * min(max(share, margin), 1 - margin)
        return guess if guess > self.barrier else self._toward_barrier(high)

    def _foreseen_lam(self, trials: list[Trial]) -> float | None:
        """Where the two nearest counts point, if that is so near as to spare a costly trial."""
        if self.barrier or not self._start or len(trials) < 2:
            return None
        near, other = sorted(trials, key=self._miss)[:2]
        if not _NEAR / 2 < self._miss(near) <= _FORESEEABLE:
            return None
        slope = math.log(other.n_genes / near.n_genes) / (other.lam - near.lam)
        if slope >= 0:
            return None
        step = math.log(self.wanted / near.n_genes) / slope
        is_modest = abs(step) <= min(abs(other.lam - near.lam), near.lam / 2)
        return near.lam + step if is_modest else None

    def _lower(self, high: Trial, trials: list[Trial]) -> float | None:
        """A lam below one that selects too few. Within modules, pairs go as the count squared."""
        if self.barrier:
            return self._toward_barrier(high)
        stride = min((self.wanted / high.n_genes) ** 2, _LARGEST_STRIDE)
        share = self.screen.share_above(high.lam) + 1 / self.screen.n_pairs
        least = _LEAST_STRIDE * (1 - high.n_genes / self.wanted) * self._room(high.lam)
        fewer = [p for p in trials if p.lam > high.lam and p.n_genes < high.n_genes]
        if fewer and high.n_genes >= _ENOUGH_SHARE * self.wanted:
            # Where most new pairs are noise, the last two counts show the rest of the way better.
            last = min(fewer, key=lambda p: p.lam)
            ahead = math.log(self.wanted / high.n_genes) / math.log(high.n_genes / last.n_genes)
            least = max(least, min(ahead, 1) * (last.lam - high.lam))
        return max(min(self.screen.quantile(share * stride), high.lam - least), high.lam / 2)

    def _room(self, lam: float) -> float:
        """The scale on which lam matters. With few samples, all that happens is near the top."""
        return min(lam, self.screen.ceiling - lam)

    def _toward_barrier(self, high: Trial) -> float | None:
        """Half-way down in pairs, unless that would probably be out of reach too."""
        above, reached = (self.screen.share_above(lam) for lam in (self.barrier, high.lam))
        reached += 1 / self.screen.n_pairs
        if above < 2 * reached:
            return None
        guess = self.screen.quantile(max(math.sqrt(above * reached), above / _LARGEST_STRIDE))
        return guess if self.barrier < guess < high.lam else None
