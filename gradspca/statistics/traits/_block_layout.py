"""Sums over the samples of each block, for arrays of models by samples by columns."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gradspca._types import Floats, Indices


class BlockLayout:
    """Samples in an order in which the blocks of each size lie together, so that views serve.

    Attributes:
        blocks: The number of each sample's block, in that order.
        has_repeats: Whether any block has several samples.
    """

    def __init__(self, blocks: Indices) -> None:
        codes = pd.factorize(blocks)[0]
        sizes = np.bincount(codes)
        self.has_repeats = len(sizes) < len(codes)
        self._order = np.lexsort((codes, sizes[codes]))
        self.blocks = pd.factorize(codes[self._order])[0]
        self._sizes, self._counts = np.unique(sizes, return_counts=True)

    def arranged(self, columns: Floats) -> Floats:
        """From the samples' own order."""
        return columns[:, self._order] if self.has_repeats else columns

    def alike(self, columns: Floats) -> Iterator[Floats]:
        """For each size of block: models by blocks by their samples by columns."""
        parts = np.split(columns, np.cumsum(self._sizes * self._counts)[:-1], axis=1)
        for part, count, size in zip(parts, self._counts, self._sizes, strict=True):
            yield part.reshape(len(columns), count, size, columns.shape[2])

    def sums(self, columns: Floats) -> Floats:
        """Models by blocks by columns."""
        if not self.has_repeats:
            return columns
        return np.concatenate([part.sum(axis=2) for part in self.alike(columns)], axis=1)
