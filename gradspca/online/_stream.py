"""The state of an online fit, and how a batch changes it.

The state is a flat mapping of float64 arrays, which a checkpoint and the R package both hold.
"""

import math

import numpy as np
from scipy.linalg import blas

from gradspca._arguments import require_room
from gradspca._messages import term
from gradspca._options import require_genes
from gradspca._types import Floats
from gradspca.covariance._scatter import symmetric_scaled
from gradspca.data._checks import require_finite
from gradspca.data._moments import Moments
from gradspca.data._reader import Reader
from gradspca.data._table import Table, describe
from gradspca.linalg._threads import threaded_bands
from gradspca.model._inputs import check_input
from gradspca.online._stream_options import StreamOptions, fit_options
from gradspca.results._archive import Arrays
from gradspca.solvers.paper._subgradient import subgradient_step

_PENDING = "next_"  # Marks a warm start that is not to be used before the next batch.
_MATRICES_HELD = {"auto": 2, "subgradient": 6, "mirror": 12}
# Over the Frobenius norm of S. A batch's own S is far noisier than the running one.
_FIRST_STEP, _FIRST_STOCHASTIC_STEP = 4.0, 0.5


class Stream:
    """Running moments and, for the subgradient method, the iterate."""

    def __init__(self, options: StreamOptions, state: Arrays) -> None:
        self.options, self.state = options, state

    @classmethod
    def empty(cls, options: StreamOptions, p: int) -> "Stream":
        """A stream of p genes that has seen nothing."""
        require_genes(fit_options(options), p)
        needed, what = 8 * _MATRICES_HELD[options.solver] * p**2, f"A stream of {p:,} genes"
        require_room(needed, options.max_memory_gb * 1e9, what, "keep the most variable genes")
        state = {"counts": np.zeros(2), "means": np.zeros(p), "squares": np.zeros(p)}
        if not options.stochastic:
            state["scatter"] = np.zeros((p, p), order="F")
        if options.solver == "subgradient":
            state |= {"iterate": np.zeros((p, p)), "ends": np.zeros((p, 2))}
        return cls(options, state)

    @property
    def running(self) -> Moments:
        """The moments of all samples so far."""
        return Moments(int(self.state["counts"][0]), self.state["means"], self.state["squares"])

    @property
    def n_batches(self) -> int:
        """How many batches have been taken."""
        return int(self.state["counts"][1])

    @property
    def scale(self) -> Floats | None:
        """What each gene is divided by."""
        deviations = self.running.deviations
        return np.where(deviations > 0, deviations, 1) if self.options.scale else None

    @property
    def mean_variance(self) -> float:
        """Of the diagonal of S: the scale of the default penalties."""
        return 1.0 if self.options.scale else float(np.mean(self.running.deviations**2))

    @property
    def lam(self) -> float:
        """The given penalty, or the size of the largest chance entries of S."""
        if self.options.lam is not None:
            return self.options.lam
        running = self.running
        return self.mean_variance * math.sqrt(math.log(len(running.means)) / running.count)

    def covariance(self) -> Floats:
        """S of all samples so far."""
        # Copying in the stored order is twice as fast, and the transpose is then in C order.
        upper = self.state["scatter"].copy(order="F")
        return np.asarray(symmetric_scaled(upper, self._weights(self.running.count - 1)).T)

    def rng(self) -> np.random.Generator:
        """Seeded by the place in the stream, so that a checkpoint needs no generator."""
        return np.random.default_rng([self.options.random_state, self.n_batches])

    def absorb(self, batch: Table) -> None:
        """Take a batch whose genes are in the stream's order. A refusal comes before any change."""
        before, genes = self.running, np.arange(len(batch.genes))
        if not len(batch.samples):
            raise ValueError("The batch has no samples. Skip it.")
        running, rows = Reader(batch.values, genes).moments_after(before)
        if not np.isfinite(running.squares.sum()):
            require_finite(batch, genes)
            gene = describe(batch.genes, int(np.nan_to_num(running.squares, nan=np.inf).argmax()))
            raise ValueError(f"The variance of gene {gene} overflows. Rescale the {term('data')}.")
        if not before.count and self.options.check_input:
            check_input(batch, genes)
        state = self._promoted()
        state |= {"means": running.means, "squares": running.squares}
        state["counts"] = np.array([running.count, self.n_batches + 1], float)
        if self.options.solver != "subgradient":
            # Ctrl-C during the product is raised after it, and so the product must come last.
            state["scatter"] = np.require(state["scatter"], requirements=["F", "W"])
            self.state = state
            _add_scatter(state["scatter"], rows)
            return
        with threaded_bands():
            if "scatter" in state:
                state["scatter"] = state["scatter"].copy(order="F")
                _add_scatter(state["scatter"], rows)
            Stream(self.options, state)._step(rows, running.count - max(before.count, 1))
        self.state = state

    def leave_start(self, start: Arrays) -> None:
        """Keep a warm start for the first reading after the next batch."""
        self.state |= {_PENDING + name: array for name, array in start.items()}

    def _promoted(self) -> Arrays:
        names = sorted(self.state, key=lambda name: name.startswith(_PENDING))
        return {name.removeprefix(_PENDING): self.state[name] for name in names}

    def _weights(self, divisor: int) -> Floats:
        scale = self.scale
        weights = (self.running.deviations > 0) / math.sqrt(max(divisor, 1))
        return np.asarray(weights if scale is None else weights / scale)

    def _step(self, rows: Floats, freedom: int) -> None:
        options, state = self.options, self.state
        if options.stochastic:
            rows = rows * self._weights(freedom)
        covariance = rows.T @ rows if options.stochastic else self.covariance()
        norm, d, p = float(np.linalg.norm(covariance)), options.n_components, len(covariance)
        if not norm:
            return
        first = _FIRST_STOCHASTIC_STEP if options.stochastic else _FIRST_STEP
        size = (options.step or first * math.sqrt(d) / norm) / math.sqrt(self.n_batches)
        mu = options.mu or (self.lam * p + norm) * math.sqrt(p / (d + 1))
        state["iterate"], state["ends"] = subgradient_step(
            state["iterate"], state["ends"], covariance, d, self.lam, mu, size, self.rng()
        )


def _add_scatter(upper: Floats, rows: Floats) -> None:
    """Add R'R to the upper triangle of a matrix in Fortran order, in place."""
    blas.dsyrk(1.0, rows.T, 1.0, upper, overwrite_c=True)
