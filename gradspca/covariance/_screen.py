"""Safe screening at any lam, within a memory budget."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from gradspca._arguments import MemoryLimitError
from gradspca._messages import term
from gradspca._progress import ProgressCallback, ignore_progress
from gradspca._types import Floats, Precision
from gradspca.covariance._graph import DENSE_SHARE, Graph, graph_of_pairs, scan_dense
from gradspca.covariance._operator import Covariance
from gradspca.covariance._scan import Pairs, Scan, TooManyPairsError
from gradspca.linalg._arrays import keeps_float32, to_host
from gradspca.linalg._box import SIGNED, Box

MOST_HELD = 0.75  # The share of the budget that S, or what screening keeps, may take.
_PILOT_ROWS = 64
_BYTES_PER_PAIR = 96  # At the peak, while the list of pairs becomes a symmetric CSR matrix.
_LARGEST_ERROR_SHARE = 0.01


class Screen:
    """Builds the graph of S at a given lam. One scan serves every larger lam too.

    The `box` says what the size of an entry is, so a screen serves only problems with that box.
    """

    def __init__(
        self,
        covariance: Covariance,
        max_bytes: float,
        on_progress: ProgressCallback = ignore_progress,
        box: Box = SIGNED,
        taken: float = 0.0,
    ) -> None:
        """So many of the bytes are `taken` by copies of the data."""
        self.covariance, self.max_bytes, self.on_progress = covariance, max_bytes, on_progress
        self.box, self.taken = box, taken
        self.largest = np.nan  # The largest size off the diagonal, known after any scan.
        self._pairs: Pairs | None = None
        self._foreseen: dict[float, float] = {}

    def graph(self, d: int, lam: float) -> Graph | None:
        """The graph at lam, or None if no entry off the diagonal exceeds lam."""
        precision = self._precision(lam)
        if lam >= 1:
            self._scan(np.inf, precision)
            return None
        graph = self._graph(d, lam, precision)
        if precision is np.float32 and abs(self.largest - lam) <= self._error(precision):
            precision = np.float64
            graph = self._graph(d, lam, precision)
        return graph if self.largest > lam + self._error(precision) else None

    def room_beside(self, graph: Graph) -> float:
        """The bytes that are left for a solver."""
        pairs = 0 if self._pairs is None else self._pairs.nbytes
        return self.room - pairs - graph.nbytes

    def scan_ahead(self, lams: Iterable[float]) -> None:
        """Make the one scan that serves all of these, or refuse the lowest now."""
        for lam in sorted(lams):
            if 0 < lam < 1 and not self._is_dense(lam, self._precision(lam)):
                self._pairs_at(lam, self._precision(lam))
                return

    def prepare(self, share: float) -> None:
        """Scan deep enough to keep about this share of the pairs, if that is sparse and fits."""
        floor = self.quantile(min(share, DENSE_SHARE / 2, self._most_pairs / self.n_pairs / 2))
        precision = self._precision(floor)
        if self._foreseen_share(floor - self._error(precision)) > DENSE_SHARE:
            floor = np.inf
        self._scan(floor - self._error(precision), precision)

    def quantile(self, share: float) -> float:
        """The size that this share of the pairs exceeds: exact if they were kept, else a guess."""
        rank = int(share * self.n_pairs)
        if self._pairs is not None and rank < len(self._pairs.values):
            return float(-np.partition(-np.abs(self._pairs.values), rank)[rank])
        rank = int(share * len(self._pilot))
        return float(-np.partition(-self._pilot, rank)[rank]) if rank < len(self._pilot) else 0.0

    def share_above(self, size: float) -> float:
        """The share of the pairs that exceed this size: the inverse of `quantile`."""
        if self._pairs is not None and self._pairs.floor <= size:
            return np.count_nonzero(np.abs(self._pairs.values) > size) / self.n_pairs
        return self._foreseen_share(size)

    def linked_share(self, size: float) -> float:
        """About the share of the genes with an entry above this size."""
        return float((self._pilot.reshape(-1, len(self.covariance)).max(axis=1) > size).mean())

    def refusal(self, lam: float, cause: str, least: float = 0.0) -> MemoryLimitError:
        """The error for too low a lam. It names one, `least` or more, at which the pairs fit."""
        unit = self.covariance.unit
        fitting = max(self.quantile(self._most_pairs / self.n_pairs / 4), least)
        example = f" to about {fitting * unit:.3g}" if lam < fitting else ""
        return MemoryLimitError(
            f"At {term('lam')} = {lam * unit:.4g}, {cause} would not fit in max_memory_gb = "
            f"{self.max_bytes / 1e9:g}. Raise {term('lam')}{example}, ask for "
            f"{term('n_selected')} genes instead, fit fewer genes, or raise max_memory_gb."
        )

    @property
    def room(self) -> float:
        """The bytes that S and the data leave. Those cannot shrink, so they never take all."""
        left = self.max_bytes - self.taken - self.covariance.nbytes
        return max(left, (1 - MOST_HELD) * self.max_bytes)

    @property
    def ceiling(self) -> float:
        """A lam that is clear of every entry off the diagonal."""
        return self.largest + 2 * self._error(self._precision(self.largest))

    @property
    def is_degenerate(self) -> bool:
        """Whether no pair stands out: none covary, or all do equally, as with two samples."""
        error = self._error(self._precision(self.largest))
        return self.largest <= error or self.largest - self._pilot.min(initial=1) <= 2 * error

    @property
    def n_pairs(self) -> int:
        """The number of entries above the diagonal."""
        return max(len(self.covariance) * (len(self.covariance) - 1) // 2, 1)

    @property
    def _most_pairs(self) -> float:
        return self.room / _BYTES_PER_PAIR

    @cached_property
    def _pilot(self) -> Floats:
        """The sizes off the diagonal in a few rows, to foresee a scan at little cost."""
        p = len(self.covariance)
        rows = np.random.default_rng(0).choice(p, min(p, _PILOT_ROWS), replace=False)
        sizes = to_host(self.covariance.rough_block(rows, slice(p), self._precision(1)))
        # Another entry of its row stands in for each one on the diagonal.
        sizes[np.arange(len(rows)), rows] = sizes[np.arange(len(rows)), rows - 1] * (p > 1)
        return np.asarray(self.box.sizes(sizes).ravel())

    def _foreseen_share(self, size: float) -> float:
        if size not in self._foreseen:
            self._foreseen[size] = np.count_nonzero(self._pilot > size) / max(len(self._pilot), 1)
        return self._foreseen[size]

    def _error(self, precision: Precision) -> float:
        return self.covariance.rough_error(precision)

    def _precision(self, lam: float) -> Precision:
        is_exact_enough = self._error(np.float32) <= _LARGEST_ERROR_SHARE * lam
        return (
            np.float32 if is_exact_enough and keeps_float32(self.covariance.device) else np.float64
        )

    def _threshold(self, lam: float, precision: Precision) -> float:
        return max(lam - self._error(precision), 0.0)

    def _is_dense(self, lam: float, precision: Precision) -> bool:
        """Whether to keep all of S rather than its large entries."""
        fits = self.n_pairs * np.dtype(precision).itemsize <= MOST_HELD * self.room
        return fits and self._foreseen_share(self._threshold(lam, precision)) > DENSE_SHARE

    def _pairs_at(self, lam: float, precision: Precision) -> Pairs:
        threshold = self._threshold(lam, precision)
        if self._foreseen_share(threshold) * self.n_pairs > self._most_pairs:
            raise self._refusal(lam)
        return self._scan(threshold, precision)

    def _graph(self, d: int, lam: float, precision: Precision) -> Graph:
        covariance, threshold = self.covariance, self._threshold(lam, precision)
        if self._is_dense(lam, precision):
            covariance, features = covariance.for_size(len(covariance)), np.arange(len(covariance))
            covariance.hold(features)
            excess, self.largest = scan_dense(
                covariance, threshold, precision, self.box, self.on_progress
            )
            diagonal = covariance.variances - lam
            return Graph(features, excess, diagonal, threshold, precision, covariance.device)
        pairs = self._pairs_at(lam, precision)
        pairs = replace(pairs, values=pairs.values.astype(precision, copy=False))
        graph = graph_of_pairs(pairs, covariance.variances, d, lam, threshold, covariance.device)
        covariance.hold(graph.features)
        return graph

    def _scan(self, floor: float, precision: Precision) -> Pairs:
        pairs = self._pairs
        if pairs is None or pairs.floor > floor or pairs.values.itemsize < precision().itemsize:
            self._pairs = pairs = None
            try:
                pairs = self.covariance.pairs_above(
                    Scan(floor, precision, self._most_pairs, self.on_progress, self.box)
                )
            except TooManyPairsError:
                raise self._refusal(floor + self._error(precision)) from None
        self._pairs, self.largest = pairs, pairs.largest
        return pairs

    def _refusal(self, lam: float) -> MemoryLimitError:
        return self.refusal(lam, "so many pairs of genes pass screening that they")
