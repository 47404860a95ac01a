"""Switch off each heuristic of the default solver in turn, and print a Markdown table.

Usage: heuristics.py [WORD ...], for those whose name has one of the words.
"""

import sys
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from timeit import timeit
from typing import Any
from unittest.mock import patch

import numpy as np

import gradspca

from problems import PROBLEMS, planted

SEEDS, USUAL_RUNS, MOST_STEPS = 2, 2, 1000
SOLVER = "gradspca.solvers.default"


def schedule(**values: Any) -> Any:
    """A context in which the schedule has these values."""
    return patch.multiple(f"{SOLVER}._schedule", **values)


def projector(**values: float) -> Any:
    """The same for the projection's own numbers."""
    return patch.multiple("gradspca.linalg._fantope", **values)  # type: ignore[call-overload]


# Each of these gains less than the machine's noise, so they are timed together.
SLIGHT: dict[str, float] = {
    "RANKING_VECTORS": 0,
    "SMALLEST_GROUP": np.inf,
    "NEAR_ENTERING": 1,
    "BORDER_QUIET": -1,
    "BORDER_STALLED": np.inf,
    "DOUBT_OF_EXCESS": 0,
    "HINTS": 0,
    "OUTSIDE_DEPTH": 0,
    "POLISH_ENOUGH": 0,
    "MOST_SHARPENINGS": 0,
}
OFF = {
    "Float32": schedule(FLOAT32_HEADROOM=np.inf),
    "Over-relaxation": schedule(RELAXATION=1, POLISH_RELAXATION=1),
    "Rho that favours the bound": schedule(ROUND_BOUND_WEIGHT=1, THIN_BOUND_WEIGHT=1),
    "Following the crowd, and hurrying": projector(_MOST_CROWD=0, _SLUGGISH=-np.inf),
    "Entrants": patch(f"{SOLVER}._growth.Growth.with_entrants", lambda *_: None),
    "A quiet border": schedule(BORDER_STEPS=(0, 0)),
    "Sparse rows in the border": schedule(LEFT_ON_BORDER=-1),
    "Polishing": schedule(POLISH_READY=-np.inf),
    "Polishing block by block": schedule(SMALLEST_PART=np.inf),
    "Growing by the heavy features alone": schedule(COVERED=1, LEFT_OUTSIDE=0),
    "The slight ones together": schedule(**SLIGHT),
}


def fits() -> dict[str, Callable[..., gradspca.Fit]]:
    """The four problems, and ten of other kinds."""
    data = {name: problem.data() for name, problem in PROBLEMS.items()}
    example, noise = gradspca.datasets.myoblasts().X, planted(100, 1000, [])
    return {
        **{
            name: partial(gradspca.fit, data[name], it.n_components, lam=it.lam, scale=it.scale)
            for name, it in PROBLEMS.items()
        },
        "a search for lam": partial(gradspca.fit, data["leukemia"]),
        "10 components": partial(gradspca.fit, data["leukemia"], 10, lam=0.78),
        "20 components": partial(gradspca.fit, data["leukemia"], 20, lam=0.82),
        "a covariance": partial(gradspca.fit, example, 5, lam=2, scale=False),
        "a tight tol": partial(gradspca.fit, example, 4, lam=0.33, tol=3e-5),
        "large modules": partial(gradspca.fit, planted(150, 4000, [1500, 700, 300]), 3, lam=0.6),
        "ten modules": partial(gradspca.fit, planted(150, 5000, [200] * 10), 10, lam=0.6),
        "12 samples": partial(gradspca.fit, data["cortex"][:12, :6000], 5, lam=0.9),
        "6 samples": partial(gradspca.fit, data["cortex"][:6], 5, lam=0.99),
        "noise": partial(gradspca.fit, noise, 5, lam=0.27),
    }


def slowdowns(fit: Callable[..., gradspca.Fit], switches: list[Any], seed: int) -> list[float]:
    """The time under each switch, over the median of a few runs with everything on.

    The runs share a seed, since one can take ten times the steps of another. They are shuffled,
    since the machine's speed drifts.
    """
    contexts = [*switches, *[nullcontext()] * USUAL_RUNS]
    run = partial(fit, random_state=seed, max_iter=MOST_STEPS, progress=False)
    seconds = np.zeros(len(contexts))
    for position in np.random.default_rng(seed).permutation(len(contexts)):
        with contexts[position]:
            seconds[position] = timeit(run, number=1)
    return list(seconds[:-USUAL_RUNS] / np.median(seconds[-USUAL_RUNS:]))


def main(words: list[str]) -> None:
    """For each problem, take the median over the seeds."""
    warnings.simplefilter("ignore", gradspca.GradspcaWarning)
    chosen = {name: off for name, off in OFF.items() if not words or any(x in name for x in words)}
    cases, switches = fits(), list(chosen.values())
    ratios = [[slowdowns(fit, switches, seed) for seed in range(SEEDS)] for fit in cases.values()]
    print("| Without | Time, geometric mean | Worst | On |\n|---|--:|--:|---|")
    for name, row in zip(chosen, np.median(ratios, axis=1).T, strict=True):
        mean, worst = np.exp(np.log(row).mean()), int(np.argmax(row))
        print(f"| {name} | {mean:.2f} | {row[worst]:.1f} | {list(cases)[worst]} |")


if __name__ == "__main__":
    main(sys.argv[1:])
