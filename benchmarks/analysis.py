"""Time paths, permutations and the CommonMind stand-in's fits, and print a Markdown table."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import gradspca

from problems import PROBLEMS


def seconds(call: Callable[[], Any]) -> float:
    """The time of one call."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def time_path(name: str, data: Any) -> None:
    """The default grid of ten penalties, beside the slowest fit at one of them."""
    lams = gradspca.fit_path(data, 5).table["lam"]
    whole = min(seconds(partial(gradspca.fit_path, data, 5, lams=lams)) for _ in range(2))
    hardest = max(
        min(seconds(partial(gradspca.fit, data, 5, lam=lam)) for _ in range(2)) for lam in lams[-3:]
    )
    print(f"| Path of {len(lams)} on {name} | {whole:.2f} | {whole / hardest:.1f} times one fit |")


def main() -> None:
    """Print one row for each piece of work."""
    warnings.simplefilter("ignore", gradspca.GradspcaWarning)
    counts = gradspca.datasets.cortex()
    counts = counts[counts.obs["disease"].isin(["normal", "schizophrenia"])]
    study = gradspca.prepare_counts(counts, covariates="organism_part", verbose=False)
    print("| Work | Seconds | |\n|---|--:|---|")
    time_path("the cortex study, 52 samples", study)
    for name in ("cortex", "leukemia", "myoblasts"):
        time_path(name, PROBLEMS[name].data())
    compare = partial(gradspca.compare_groups, lam=0.92, strata="organism_part", n_jobs=2)
    took = seconds(partial(compare, study, "disease", 5))
    print(f"| 99 permutations of the cortex study | {took:.0f} | lam = 0.92, two processes |")
    with TemporaryDirectory() as folder:
        gradspca.datasets.simulate_commonmind(folder)
        stand_in = gradspca.datasets.read_commonmind(folder, verbose=False)
    groups = [stand_in[stand_in.obs["Dx"] == name] for name in ("Control", "SCZ")]
    lams = [0.85, 0.86, 0.87, 0.88, 0.89, 0.9]
    took = seconds(lambda: [gradspca.fit_path(group, 5, lams=lams) for group in groups])
    print(f"| Twelve fits of the simulated CommonMind stand-in | {took:.1f} | As two paths |")


if __name__ == "__main__":
    main()
