"""The time that a fit may take."""

import math
from dataclasses import dataclass, field
from time import monotonic


@dataclass(frozen=True)
class Clock:
    """So many `seconds` from its `start`."""

    seconds: float = math.inf
    start: float = field(default_factory=lambda: monotonic())

    @property
    def elapsed(self) -> float:
        """In seconds."""
        return monotonic() - self.start

    def is_past(self, share: float = 1.0) -> bool:
        """Whether this share of the time is over."""
        return self.elapsed >= share * self.seconds

    def part(self, share: float) -> "Clock":
        """One that starts now, with this share of what is left."""
        return Clock(share * max(self.seconds - self.elapsed, 0.0))
