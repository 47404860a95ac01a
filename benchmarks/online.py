"""Measure the online solvers' accuracy and throughput, and print Markdown tables."""

import math
import time
import timeit
from collections import defaultdict
from typing import Any

import numpy as np

import gradspca

from baselines import BASELINES
from problems import Matrix, simulate, subspace_error

SOLVERS: dict[str, dict[str, Any]] = {
    "subgradient": {"solver": "subgradient"},
    "subgradient, stochastic": {"solver": "subgradient", "stochastic": True},
    "mirror": {"solver": "mirror"},
    "mirror, r-norm": {"solver": "mirror", "norm": "r"},
    "auto": {"solver": "auto"},
}


def streamed(samples: Matrix, lam: float, name: str) -> gradspca.OnlineFantopePCA:
    """Two components of the covariance, one sample at a time."""
    model = gradspca.OnlineFantopePCA(2, lam=lam, scale=False).set_params(**SOLVERS[name])
    for sample in samples:
        model.partial_fit(sample)
    assert isinstance(model, gradspca.OnlineFantopePCA)
    return model


def errors(n: int, p: int, seed: int) -> dict[str, float]:
    """Each method's distance from the true subspace after n samples of the paper's model."""
    (samples, truth), lam = simulate(n, p, seed), math.sqrt(math.log(p) / n)
    found = {name: method(samples, 2, 10) for name, method in BASELINES.items()}
    found |= {name: streamed(samples, lam, name).components_.T for name in SOLVERS}
    for name, penalty in (("batch fit", lam), ("batch PCA", 0)):
        found[name] = gradspca.fit(samples, 2, lam=penalty, scale=False).loadings.to_numpy()
    return {name: subspace_error(axes, truth) for name, axes in found.items()}


def print_accuracy(seeds: int = 10) -> None:
    """On 200 samples of 800 features."""
    by_method = defaultdict(list)
    for seed in range(seeds):
        for name, error in errors(200, 800, seed).items():
            by_method[name].append(error)
    print("| Method | Mean error |\n|---|--:|")
    for name, values in by_method.items():
        print(f"| {name} | {np.mean(values):.3f} |")


def print_throughput() -> None:
    """Each beside the plain operation that it is held against."""
    samples = simulate(200, 800, 0)[0]
    covariance = np.cov(samples.T)
    eigh = min(timeit.repeat(lambda: np.linalg.eigh(covariance), number=1, repeat=5))
    step = timeit.timeit(lambda: streamed(samples, 0.18, "subgradient"), number=1) / len(samples)

    model, rng = gradspca.OnlineFantopePCA(lam=0.5), np.random.default_rng(0)
    batches = [rng.standard_normal((1000, 2000)) for _ in range(10)] * 10
    start = time.perf_counter()
    for batch in batches:
        batch.T @ batch
    gram, absorbed = (
        time.perf_counter() - start,
        timeit.timeit(lambda: list(map(model.partial_fit, batches)), number=1),
    )
    print("\n| Work | Seconds | Yardstick | Seconds | Ratio |\n|---|--:|---|--:|--:|")
    print(f"| subgradient, one sample | {step:.4f} | eigh | {eigh:.4f} | {step / eigh:.2f} |")
    print(f"| auto, 100 batches | {absorbed:.2f} | X.T @ X | {gram:.2f} | {absorbed / gram:.2f} |")


if __name__ == "__main__":
    print_accuracy()
    print_throughput()
