"""The covariance of a Dask array: screened on the workers, and solved on what comes back."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations_with_replacement, islice
from typing import Any

import dask
import numpy as np

from gradspca._types import Array, Device, Floats, Indices, Precision
from gradspca.covariance._given import GivenCovariance
from gradspca.covariance._operator import Covariance
from gradspca.covariance._sampled import sampled_covariance
from gradspca.covariance._scan import Pairs, Scan, TooManyPairsError, pairs_in_tile
from gradspca.data._reader import Reader, Standardised
from gradspca.data._remote import Remote
from gradspca.linalg._arrays import product_error, roundoff, to_device
from gradspca.linalg._box import Box

_SIDE = 2048
_TILES_PER_CALL = 64  # Between calls, a scan that finds too many pairs is stopped.


class DistributedCovariance(Covariance):
    """S = Z'Z. The workers keep S if samples outnumber genes, and otherwise Z."""

    def __init__(self, reader: Standardised, device: Device) -> None:
        self.reader, self.device, self._root = reader, device, reader.block()
        self.unit, self.variances = reader.unit, reader.variances
        self._is_tall = reader.n_samples > len(self)
        self._held = np.arange(0)

    def for_size(self, n_genes: int) -> Covariance:
        # A copy would fetch the held genes again.
        return self

    def hold(self, features: Indices) -> None:
        if np.isin(features, self._held).all():
            return
        held = np.union1d(self._held, features)
        if self._is_tall:
            upper = np.triu(self._kept[held][:, held].compute(), k=1)
            matrix = upper + upper.T + np.diag(self.variances[held])
            self._local: Covariance = GivenCovariance(matrix, self.device, self.unit)
        else:
            whole = self.reader
            scaling = (whole.means[held], whole.weights[held], whole.variances[held], whole.unit)
            local = Standardised(
                whole.values.load(whole.genes[held]), np.arange(len(held)), *scaling
            )
            self._local = sampled_covariance(local, self.device)
        self._held = held

    def pairs_above(self, scan: Scan) -> Pairs:
        tasks, found, count = self._tile_tasks(scan), list[Pairs](), self._kept.numblocks[1]
        while batch := list(islice(tasks, _TILES_PER_CALL)):
            scan.on_progress("Screening", 2 * len(found) / (count * (count + 1)))
            found += dask.compute(*batch)
            if sum(len(pairs.values) for pairs in found) > scan.most:
                raise TooManyPairsError
        return Pairs.joined(found)

    def block(self, features: Indices, precision: Precision = np.float64) -> Array:
        places = self._places(features)
        return self._local.block(places, precision)

    def rough_block(
        self, rows: Indices | slice, columns: Indices | slice, precision: Precision
    ) -> Array:
        rows, columns = (np.arange(len(self))[part] for part in (rows, columns))
        if np.isin(rows, self._held).all() and np.isin(columns, self._held).all():
            return self._local.rough_block(self._places(rows), self._places(columns), precision)
        strip = self._kept[rows] if self._is_tall else self._kept[:, rows].T @ self._kept
        return to_device(strip.astype(precision).compute()[:, columns], self.device)

    def rough_error(self, precision: Precision) -> float:
        n = self.reader.n_samples
        if self._is_tall:
            return product_error(n, np.float64) + 6 * roundoff(precision)
        return product_error(n, precision)

    def compress(self, features: Indices, vectors: Floats) -> Floats:
        places = self._places(features)
        return self._local.compress(places, vectors)

    def without(self, features: Indices, basis: Floats) -> Covariance:
        axes = np.zeros((len(self), basis.shape[1]))
        axes[features] = basis
        root = self._root - (self._root @ axes) @ axes.T
        values = Remote(root * np.sqrt(self.unit * (len(root) - 1)))
        reader = Reader(values, np.arange(len(self))).standardised(scale=False)
        return DistributedCovariance(reader, self.device)

    def principal_axes(self, d: int) -> Floats:
        self.hold(np.arange(len(self)))
        return self._local.principal_axes(d)

    @cached_property
    def _kept(self) -> Any:
        """A lost worker's part is computed again by Dask."""
        if self._is_tall:
            return (self._root.T @ self._root).rechunk(_SIDE).persist()
        return self._root.rechunk((-1, _SIDE)).persist()

    def _places(self, features: Indices) -> Indices:
        self.hold(features)
        return np.searchsorted(self._held, features)

    def _tile_tasks(self, scan: Scan) -> Iterator[Any]:
        blocks = self._kept.to_delayed()
        for i, j in combinations_with_replacement(range(blocks.shape[1]), 2):
            parts = [blocks[i, j]] if self._is_tall else [blocks[0, i], blocks[0, j]]
            corner = i * _SIDE, j * _SIDE
            yield dask.delayed(_scan_tile)(parts, *corner, scan.floor, scan.precision, scan.box)


def _scan_tile(
    parts: list[Array], row: int, column: int, floor: float, precision: Precision, box: Box
) -> Pairs:
    """From a tile of S, or from the two blocks of Z whose product it is."""
    first, *second = (part.astype(precision) for part in parts)
    return pairs_in_tile(first.T @ second[0] if second else first, row, column, floor, box)
