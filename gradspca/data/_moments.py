"""The means and deviations of genes.

`centre` measures one block, and `pooled` puts blocks of samples together. Data in memory, files,
Dask arrays and streams differ only in how they are cut into blocks. Both take differences before
any square, so a large mean costs no digits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from gradspca._types import Array, Floats
from gradspca.linalg._arrays import namespace, roundoff, to_host

# Values that are not finite show in the results, and are named afterwards.
allowing_non_finite = partial(np.errstate, over="ignore", invalid="ignore")


@dataclass(frozen=True)
class Moments:
    """The number of samples, and each gene's mean and sum of squares about it."""

    count: int
    means: Floats
    squares: Floats

    @property
    def deviations(self) -> Floats:
        """With divisor n - 1. One that is only the rounding of the mean is 0."""
        deviations = np.sqrt(self.squares / max(self.count - 1, 1))
        is_rounding = deviations <= 4 * roundoff(np.float64) * np.abs(self.means)
        return np.where(np.isfinite(self.means) & is_rounding, 0, deviations)

    def about(self, origins: Floats) -> "Moments":
        """With these points in place of the means."""
        return Moments(self.count, origins, self.squares + self.count * (self.means - origins) ** 2)

    def __getitem__(self, genes: Any) -> "Moments":
        return Moments(self.count, self.means[genes], self.squares[genes])


def centre(block: Array) -> Moments:
    """Take each gene's mean out of a block of samples by genes, in place, and give its moments."""
    with allowing_non_finite():
        # Measured from its first value, a constant gene is exactly zero.
        first = block[0] * 1
        block -= first
        shift = block.mean(axis=0)
        block -= shift
        xp = namespace(block)
        squares = xp.einsum("ij,ij->j", block, block)
        return Moments(len(block), *to_host(xp.stack([first + shift, squares])))


def concatenated(parts: Sequence[Moments]) -> Moments:
    """The moments of several blocks of genes in the same samples."""
    means, squares = np.hstack([(part.means, part.squares) for part in parts])
    return Moments(parts[0].count, means, squares)


def pooled(parts: Sequence[Moments]) -> tuple[Moments, Floats]:
    """The moments of several blocks of samples, and rows B with B'B the scatter between blocks."""
    counts, origin = np.array([part.count for part in parts]), parts[-1].means
    with allowing_non_finite():
        between = np.array([part.means - origin for part in parts])
        shift = np.average(between, axis=0, weights=counts)
        between = (between - shift) * np.sqrt(counts)[:, None]
        squares = sum(part.squares for part in parts) + (between**2).sum(axis=0)
        return Moments(int(counts.sum()), origin + shift, squares), between
