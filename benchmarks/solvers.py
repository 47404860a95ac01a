"""Run each batch solver on the paper's smallest simulation, and print a Markdown table."""

import math
import time
import warnings
from typing import Any

import numpy as np

import gradspca

from problems import simulate

N, P, SEEDS = 50, 200, 10


def solvers(mu: float) -> dict[str, dict[str, Any]]:
    """The arguments that choose each one."""
    named: dict[str, dict[str, Any]] = {
        name: {"solver": name} for name in ("admm", "subgradient", "adam")
    }
    return {"default": {}, "ppg, finite mu": {"mu": mu}, **named}


def main() -> None:
    """Print the median time, and the worst shortfall and gap."""
    warnings.simplefilter("ignore", gradspca.ConvergenceWarning)
    lam, rows = 0.5 * math.sqrt(math.log(P) / N), dict[str, list[list[float]]]()
    for seed in range(SEEDS):
        S = np.cov(simulate(N, P, seed)[0].T)
        optimum = gradspca.fit_covariance(S, 2, lam=lam, tol=1e-6).dual_bound
        for name, options in solvers(gradspca.sufficient_mu(S, 2, lam)).items():
            start = time.perf_counter()
            fit = gradspca.fit_covariance(S, 2, lam=lam, progress=False, **options)
            seconds = time.perf_counter() - start
            rows.setdefault(name, []).append([seconds, 1 - fit.objective / optimum, fit.gap])
    print("| Solver | Median seconds | Worst shortfall | Worst gap |\n|---|--:|--:|--:|")
    for name, measured in rows.items():
        seconds, (_, shortfall, gap) = np.median(measured, axis=0)[0], np.max(measured, axis=0)
        print(f"| {name} | {seconds:.2f} | {shortfall:.1e} | {gap:.1e} |")


if __name__ == "__main__":
    main()
