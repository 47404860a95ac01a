"""Data with a known structure."""

import numpy as np
import pandas as pd


def modules(n, p, sizes, seed, strength=(1.5, 2.5)):
    """Noise, in which consecutive runs of genes follow one factor each."""
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((n, p))
    for start, size in zip(np.cumsum([0, *sizes]), sizes, strict=False):
        values[:, start : start + size] += rng.standard_normal((n, 1)) * rng.uniform(
            *strength, size
        )
    return pd.DataFrame(values, [f"s{i}" for i in range(n)], [f"g{j}" for j in range(p)])


def planted_sets(sizes):
    """The genes of each of those runs."""
    runs = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    return {frozenset(f"g{j}" for j in run) for run in runs}


def with_spectrum(values, seed):
    """A symmetric matrix with these eigenvalues."""
    basis = np.linalg.qr(np.random.default_rng(seed).standard_normal((len(values),) * 2)).Q
    return (basis * values) @ basis.T


def mean_correlation(genes):
    """Over all pairs of a table's columns."""
    return genes.corr().to_numpy()[np.triu_indices(genes.shape[1], 1)].mean()


def block(number, size=20):
    """The genes of one of a cohort's modules."""
    return [f"g{j}" for j in range(size * number, size * number + size)]


def cohort(seed, n, strengths, p=400, factors=None):
    """Each block has its strength, and each gene its own offset, scale and place."""
    rng = np.random.default_rng(seed)
    values, drawn = rng.normal(size=(n, p)), rng.normal(size=(n, len(strengths)))
    driven = np.repeat((drawn if factors is None else factors) * strengths, 20, axis=1)
    values[:, : driven.shape[1]] += driven
    values = 8 + rng.normal(size=p) + rng.uniform(0.2, 0.6, p) * values
    table = pd.DataFrame(values, [f"c{seed}s{i}" for i in range(n)], [f"g{j}" for j in range(p)])
    return table.iloc[:, rng.permutation(p)]


def best_match(found, genes):
    """The module that is most like these genes, and their Jaccard index."""
    indices = {x: len({*y} & {*genes}) / len({*y, *genes}) for x, y in found.genes.items()}
    return max(indices.items(), key=lambda pair: pair[1], default=(None, 0))
