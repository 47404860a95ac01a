"""The values that an entry of the dual point U may take, which is where the two problems differ.

The penalty lam |X_ij| keeps U_ij between -lam and lam. The constraint X_ij >= 0 takes the lower
limit away, so that a negative entry of S, however large, lies in the box and links nothing.
"""

from dataclasses import dataclass

import numpy as np

from gradspca._types import Array
from gradspca.linalg._arrays import clip, namespace


@dataclass(frozen=True)
class Box:
    """U_ij <= limit and, unless X is `nonnegative`, U_ij >= -limit."""

    nonnegative: bool = False

    def clip(self, array: Array, limit: float, out: Array = None) -> Array:
        """The nearest entries in the box."""
        if not self.nonnegative:
            return clip(array, limit, out)
        if isinstance(array, np.ndarray):
            # With two limits NumPy takes a faster loop than with one.
            return array.clip(-np.inf, limit, out=out)
        return array.clamp(max=limit) if out is None else out.copy_(array).clamp_(max=limit)

    def excess(self, array: Array, limit: float) -> Array:
        """What each entry has beyond the box."""
        return array - self.clip(array, limit)

    def sizes(self, array: Array) -> Array:
        """For each entry, the least limit of 0 or more at which it is in the box."""
        return array.clip(0, np.inf) if self.nonnegative else abs(array)

    def peaks(self, array: Array, axis: int | None = None) -> Array:
        """The largest of those sizes, without a copy of the array."""
        xp = namespace(array)
        highest = xp.max(array, axis=axis)
        if self.nonnegative:
            return self.sizes(highest)
        return xp.maximum(highest, -xp.min(array, axis=axis))

    def narrowed(self, limit: float, margin: float) -> float:
        """A limit that keeps so far inside this one. A box with two ends stops at a point."""
        return limit - margin if self.nonnegative else max(limit - margin, 0.0)

    def directions(self, vectors: Array) -> Array:
        """Each column as a direction that X may take: itself, or its heavier part of one sign."""
        if not self.nonnegative:
            return vectors
        xp = namespace(vectors)
        return self.sizes(vectors * xp.sign(xp.sum(vectors * abs(vectors), axis=0)))


SIGNED = Box()
