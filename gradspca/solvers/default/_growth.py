"""Which features join the working set."""

import math
from dataclasses import dataclass

import numpy as np

from gradspca._types import Precision
from gradspca.linalg._arrays import cast, placed, to_host
from gradspca.solvers._memory import most_members
from gradspca.solvers._stopping import StoppingRule
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._dual_bound import DualBound
from gradspca.solvers.default._splitting import LocalValues
from gradspca.solvers.default._working_set import WorkingSet, precision_for

_VECTOR_COPIES = 24  # Of the vectors on all features, at the peak of a bound or a proof.


@dataclass(frozen=True)
class Growth:
    """Grows a set within a memory budget. `spread` is that of G's leading eigenvalues."""

    rule: StoppingRule
    max_bytes: float
    spread: float

    def with_entrants(self, working: WorkingSet, local: LocalValues) -> WorkingSet | None:
        """Up to twice the set, if a bound would be sure to fail. This test costs far less.

        Row j of (S - U) v cannot be zero if |(S v)_j| > lam |v|_1, whatever U is. The objective
        then gains about the square of that excess, over the eigenvalue of v.
        """
        problem, graph = working.problem, working.graph
        outside = graph.neighbours(working.members)
        most = min(self._room(working, working.precision), len(working), len(outside))
        if not most:
            return None
        factor = cast(working.splitting.factor[:, : problem.d], graph.precision)
        factor = problem.box.directions(factor)
        pulls = working.covariance.rough_times(graph.features[outside], working.features, factor)
        pulls, lengths = problem.box.sizes(to_host(pulls)), np.abs(to_host(factor)).sum(axis=0)
        limits = problem.lam * lengths
        gain = (np.maximum(pulls - limits, 0) ** 2).sum()
        if gain <= self.spread * self.rule.allowed_gap(local.estimate):
            return None
        if not problem.lam:
            # Any pull is then enough, and the strongest go first.
            limits = np.finfo(np.float32).eps * lengths
        ratios = (pulls[:, limits > 0] / limits[limits > 0]).max(axis=1)
        count = min(np.count_nonzero(ratios > schedule.NEAR_ENTERING), most)
        return working.grown(outside[np.argsort(-ratios, kind="stable")[:count]], working.precision)

    def after_bound(
        self, working: WorkingSet, local: LocalValues, bound: DualBound, most_growth: float
    ) -> tuple[WorkingSet, float]:
        """The set for the next round, and the allowed gaps that the outside should then add.

        The set also follows the eigenvectors that it has missed.
        """
        precision, new = self._precision(working, bound), np.arange(0)
        within = max(local.estimate, bound.estimate_within_set())
        excess = bound.estimate - within
        allowed = self.rule.allowed_gap(bound.estimate)
        spared = schedule.LEFT_OUTSIDE * allowed
        # Otherwise more steps would lower the bound further than more features.
        if excess > max(schedule.EXCESS_OF_GAP * (within - local.lagrangian), spared):
            most = min(self._room(working, precision), math.ceil(most_growth * len(working)))
            share = min(schedule.COVERED, 1 - spared / excess / 2)
            is_far = excess > schedule.FAR_OUTSIDE * allowed
            new = bound.candidates(share, schedule.FEWEST_NEW, is_far)[:most]
        if len(new) or precision is not working.precision:
            working = working.grown(new, precision, bound.matrix.border_dual(new))
        projector = working.splitting.projector
        projector.widen(placed(bound.leading_on(working.members), working.device))
        if within - local.estimate > max(local.eigenvector_gap, spared):
            # The crowd is larger than it looked. Dropping the vectors again could stall for ever.
            projector.fewest = projector.vectors.shape[1]
        return working, max(excess, 0) / allowed * (schedule.LEFT_BY_GROWTH if len(new) else 1)

    def is_stuck(self, working: WorkingSet, local: LocalValues, bound: DualBound) -> bool:
        """Whether only more features could close the gap, and memory allows none."""
        is_full = not self._room(working, self._precision(working, bound))
        within_reach = max(self.rule.allowed_gap(bound.estimate), schedule.HOPELESS * local.gap)
        is_needed = bound.estimate - local.estimate > within_reach
        return is_full and is_needed and len(working) < len(working.graph)

    def _precision(self, working: WorkingSet, bound: DualBound) -> Precision:
        """A set never goes back to float32."""
        if working.precision is np.float64:
            return np.float64
        return precision_for(bound.ritz, self.rule, working.graph.device)

    def _room(self, working: WorkingSet, precision: Precision) -> int:
        entries = self.max_bytes / np.dtype(precision).itemsize
        entries -= (
            _VECTOR_COPIES * len(working.graph) * working.splitting.projector.vectors.shape[1]
        )
        entries = max(entries, 0)
        return max(most_members(len(working.graph), entries) - len(working), 0)
