"""The dual bound of one dual point: first estimated, which is cheap, and then proved."""

from collections.abc import Callable

import numpy as np

from gradspca._types import Array, Floats, Indices
from gradspca.linalg._arrays import (
    cast,
    device_of,
    index_for,
    like,
    namespace,
    placed,
    precision_of,
    to_host,
)
from gradspca.linalg._ceiling import prove_ceiling
from gradspca.linalg._eigen import Ritz, column_norms, eigenpairs, extension, krylov, random_vectors
from gradspca.linalg._threads import inner_products, product
from gradspca.solvers.default import _schedule as schedule
from gradspca.solvers.default._dual_matrix import DualMatrix


class DualBound:
    """The sum of the d largest eigenvalues of S - U, from below and from above.

    Attributes:
        ritz: The leading pairs found so far.
        proved: The bound, infinite until there is one.
    """

    def __init__(
        self, matrix: DualMatrix, rng: np.random.Generator, is_late: Callable[[], bool]
    ) -> None:
        """Start from the solver's own vectors. Once it `is_late`, any bound will do."""
        self.matrix, self.d, self._rng = matrix, matrix.working.problem.d, rng
        self._is_late = is_late
        vectors = matrix.padded(matrix.working.splitting.projector.vectors)
        self.ritz, self.proved = Ritz(np.zeros(vectors.shape[1]), vectors, 0.0), np.inf
        self._images: Array = None

    @property
    def estimate(self) -> float:
        """A value that the sum is not below."""
        return float(self.ritz.values[: self.d].sum())

    def estimate_within_set(self) -> float:
        """The same for the working set's own block, where the solver may have missed vectors."""
        members, block = self.matrix.members, self.matrix.inner
        rows = self.ritz.vectors[index_for(members, block)]
        basis = extension(rows[:, :0], rows)
        values = eigenpairs(inner_products(basis, product(block, basis)), self.d).values
        return float(values.sum())

    def refine(self, hints: Array, allowed_doubt: Callable[[float], float]) -> None:
        """Improve the pairs until the residuals leave less doubt than `allowed_doubt(estimate)`."""
        times, vectors = self.matrix.times, self.ritz.vectors
        xp, count = namespace(vectors), vectors.shape[1] + schedule.PROBES
        hints = cast(placed(hints, device_of(vectors)), precision_of(vectors))
        probes = xp.concat([hints, random_vectors(self._rng, schedule.PROBES, vectors)], axis=1)
        vectors = xp.concat([vectors, extension(vectors, probes)], axis=1)
        # All vectors take the first step: in a crowded spectrum any of them may rise to the top.
        seeds = images = times(vectors)
        for restart in range(schedule.MOST_RESTARTS):
            depth = schedule.KRYLOV_DEPTH if restart else 1
            self.ritz, images = krylov(times, vectors, images, seeds, depth, count)
            vectors, self._images = self.ritz.vectors, images
            residuals = images - vectors * like(self.ritz.values, vectors)
            norms = to_host(column_norms(residuals))
            is_fair = restart or self._is_separated
            if self._is_late() or (is_fair and self._doubt(norms) <= allowed_doubt(self.estimate)):
                return
            seeds = residuals[:, index_for(self._least_settled(norms), vectors)]

    def prove(self, aim: float) -> None:
        """Try to bring the bound down to `aim`. A failure leaves a better estimate."""
        for attempt in range(schedule.MOST_PROOFS):
            self._sharpen(aim, schedule.PROOF_MARGIN ** (attempt + 1))
            if self.estimate > aim:
                return
            overlooked = self.prove_once(aim, is_patient=attempt > 0)
            if self.proved <= aim or self._is_late():
                return
            self.refine(overlooked, lambda estimate: schedule.DOUBT_OF_GAP * abs(aim - estimate))

    def prove_once(self, aim: float | None = None, is_patient: bool = False) -> Array:
        """Lower the bound with the present pairs, and return directions that they may overlook."""
        times, rng = self.matrix.times, self._rng
        ceiling = prove_ceiling(times, self.ritz, self.d, aim, rng, self._is_late, is_patient)
        self.proved = min(self.proved, ceiling.bound)
        return ceiling.overlooked

    def outside_vectors(self) -> Array:
        """The pairs that lie most outside the working set, as hints for the next bound."""
        weights = self._outside_squares()[1].sum(axis=0)
        chosen = np.argsort(-weights, kind="stable")[: schedule.HINTS]
        return self.ritz.vectors[:, index_for(chosen, self.ritz.vectors)]

    def candidates(self, share: float, fewest: int, is_far: bool) -> Indices:
        """The outside features that do this share of raising the bound, the strongest first.

        Vectors well below the d-th eigenvalue do not count: they would pull in mere noise.
        """
        values, (outside, squares) = self.ritz.values, self._outside_squares()
        weights = squares[:, values >= self._leading_level].sum(axis=1)
        order = np.argsort(-weights, kind="stable")
        if is_far:
            # A few features that plainly belong must not hide the many behind them.
            weights = np.minimum(weights, weights[order[:fewest]].min(initial=np.inf))
        count = np.searchsorted(np.cumsum(weights[order]), share * weights.sum()) + 1
        return outside[order[: max(count, fewest)]]

    def leading_on(self, members: Indices) -> Array:
        """These rows of the vectors that reach the d-th eigenvalue."""
        count = int(np.count_nonzero(self.ritz.values >= self._leading_level))
        return self.ritz.vectors[index_for(members, self.ritz.vectors), :count]

    def _sharpen(self, aim: float, margin: float) -> None:
        """Improve all pairs until a level this far from the d-th to the last would prove `aim`.

        That costs less than showing that no eigenvalue lies just below the d-th.
        """
        for _ in range(schedule.MOST_SHARPENINGS):
            (values, vectors, lowest), images = self.ritz, self._images
            residuals = images - vectors * like(values, vectors)
            # The floors keep the width positive where the values are tied.
            width = max(
                margin * (values[self.d - 1] - values[-1]), 1e-6 * (values[0] - lowest), 1e-30
            )
            spill = to_host(inner_products(residuals, residuals)).astype(np.float64)
            lifted, mixtures = np.linalg.eigh(np.diag(values) + spill / width)
            if self.estimate > aim or lifted[-self.d :].sum() <= aim or self._is_late():
                return
            # A deep search from the few residuals that lift the bound beats a shallow one from all.
            harmless = values[self.d - 1] + (aim - self.estimate) / self.d / 2
            count = np.count_nonzero(lifted > harmless) + schedule.PROBES
            seeds = residuals @ like(mixtures[:, -count:], residuals)
            depth = int(np.clip(2 * len(values) // seeds.shape[1], *schedule.SHARPENING_DEPTHS))
            ritz, self._images = krylov(
                self.matrix.times, vectors, images, seeds, depth, len(values)
            )
            self.ritz = ritz._replace(lowest=min(lowest, ritz.lowest))

    @property
    def _is_separated(self) -> bool:
        """Whether the d-th value stands clear of the next, so that no crowd hides behind it."""
        last, rest = self.ritz.values[self.d - 1], self.ritz.values[self.d :]
        return bool(np.all(last - rest > schedule.SEPARATION * (last - self.ritz.lowest)))

    @property
    def _leading_level(self) -> float:
        last = self.ritz.values[self.d - 1]
        return float(last - schedule.NEAR_LEADING * (last - self.ritz.lowest))

    def _outside_squares(self) -> tuple[Indices, Floats]:
        outside = np.delete(np.arange(len(self.matrix.graph)), self.matrix.members)
        return outside, to_host(self.ritz.vectors)[outside] ** 2

    def _doubt(self, norms: Floats) -> float:
        """How far the estimate may yet rise, if the rest of the spectrum is not very near."""
        values = self.ritz.values
        distance = schedule.SEPARATION * (values[self.d - 1] - self.ritz.lowest)
        rises = norms**2 / np.maximum(np.maximum(norms, distance), np.finfo(float).tiny)
        return float(np.sort(values + rises)[-self.d :].sum()) - self.estimate

    def _least_settled(self, norms: Floats) -> Indices:
        is_unsettled = norms > schedule.UNSETTLED * norms.max()
        reach = np.where(is_unsettled, self.ritz.values + schedule.REACH * norms, -np.inf)
        return np.argsort(-reach, kind="stable")[: self.d + 2 * schedule.PROBES]
