"""Adam on the exact penalty, with X held as a factor so that no eigenvalue falls below zero."""

import math
from collections.abc import Callable

import numpy as np
import torch

from gradspca.linalg._arrays import device_of, like, to_host
from gradspca.solvers.paper._penalty import factored_loss, penalty_weights
from gradspca.solvers.paper._whole import Iterate, Whole

_FIRST_RATE = 0.05  # Of the size of an entry in a unit vector.
_LAST_SHARE = 0.01  # The loss has kinks, so the iterate settles only as the rate falls.
_SPARE_LENGTH = 0.1  # A column of zeros has no gradient.


class Adam:
    """The rate falls geometrically over `max_iter` steps."""

    @torch.inference_mode(False)
    def __init__(self, whole: Whole) -> None:
        self.whole, size = whole, len(whole.block)
        self.device = device_of(whole.block) or torch.device("cpu")
        self.block = torch.as_tensor(whole.block, device=self.device)
        if self.block.is_inference():
            self.block = self.block.clone()  # Autograd takes none that was made in that mode.
        lengths = np.where(np.arange(whole.start.shape[1]) < whole.d, 1, _SPARE_LENGTH)
        start = whole.start * like(lengths, whole.start)
        self.factor = torch.as_tensor(start, device=self.device).clone().requires_grad_()
        self.weights = penalty_weights(whole.mu, size, whole.d)
        rate = whole.settings.step or _FIRST_RATE / math.sqrt(size)
        self.optimiser = torch.optim.Adam([self.factor], lr=rate)
        decay = _LAST_SHARE ** (1 / whole.settings.max_iter)
        self.schedule = torch.optim.lr_scheduler.ExponentialLR(self.optimiser, decay)

    def advance(self, steps: int, on_step: Callable[[], None]) -> Iterate:
        """Take this many steps."""
        whole = self.whole
        # The optimiser makes its counters on the default device, and the caller may forbid grads.
        with torch.device("cpu"), torch.inference_mode(False), torch.enable_grad():
            for _ in range(steps):
                self.optimiser.zero_grad()
                factored_loss(self.factor, self.block, whole.d, whole.lam, self.weights).backward()
                self.optimiser.step()
                self.schedule.step()
                on_step()
        factor = self.factor.detach().clone()
        return Iterate(factor if device_of(whole.block) else to_host(factor))
