"""How often each gene is selected in subsamples."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import Seed, check_number, check_whole
from gradspca._messages import counted
from gradspca._options import Options
from gradspca._types import Indices
from gradspca.linalg._threads import threaded_bands
from gradspca.tuning._resample import (
    FEWEST_SAMPLES,
    Study,
    check_jobs,
    read_study,
    resample,
    units_of,
)


def stability(
    data: Any,
    n_components: int = Options.n_components,
    *,
    n_subsamples: int = 50,
    share: float = 0.8,
    blocks: Any = None,
    n_jobs: int | None = None,
    **options: Any,
) -> pd.Series:
    """Measure how often a sparse PCA selects each gene in random subsamples.

    Genes that are selected nearly every time do not depend on a few particular samples. The
    subsamples are drawn without replacement. All are fitted at the same penalty: `lam` if you give
    it, and otherwise the one that `fit` chooses on all samples. For the stability of whole modules,
    use `module_stability`.

    Args:
        data: Expression on a log scale, with samples in rows, as for `fit`.
        n_components: The number of components.
        n_subsamples: The number of subsamples to fit.
        share: The fraction of the samples, or of the blocks, in each subsample. Small subsamples
            have larger chance correlations, so the same penalty selects more genes.
        blocks: Groups of related samples, such as those of one donor, which are drawn or left out
            together. Give one label per sample, or the name of a column in an AnnData's `obs`.
        n_jobs: The number of parallel processes, or -1 for one per core. It does not change the
            result.
        **options: Any other arguments of `fit`. `random_state` also seeds the subsamples.

    Returns:
        A Series named "frequency" that gives, for every gene, the fraction of subsamples in which
        it was selected. The penalty is in `attrs["lam"]`.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> frequency = gradspca.stability(cells, 1, lam=0.6, n_subsamples=5)
        >>> float(frequency["BIRC5"])
        1.0
    """
    study, n_jobs = read_study(data, n_components, options), check_jobs(n_jobs)
    units = units_of(study.table, blocks)
    draws = subsamples(units, n_subsamples, share, study.options.random_state)
    with threaded_bands():
        fitter, lam = study.fitter(), study.options.lam
        lam = fitter.fit(study.options).lam if lam is None else lam
    chosen = resample(_selected, replace(study, options=study.at(lam)), draws, n_jobs, "subsample")
    counts = np.bincount(np.concatenate(chosen), minlength=len(study.table.genes))
    frequency = pd.Series(counts / len(draws), study.table.genes, name="frequency")
    frequency.attrs["lam"] = lam
    return frequency


def subsamples(
    units: Indices, n_subsamples: int, share: float, seed: Seed, least: int = FEWEST_SAMPLES
) -> list[Indices]:
    """The samples of each, which are those of a share of the units, and at least so many."""
    count = check_whole("n_subsamples", n_subsamples, 1)
    share = check_number("share", share, "above 0 and below 1", lambda x: 0 < x < 1)
    sizes, rng = np.bincount(units), np.random.default_rng(seed)
    size = min(round(share * len(sizes)), len(sizes) - 1)
    if (fewest := int(np.sort(sizes)[:size].sum())) < least:
        raise ValueError(
            f"At share = {share:g}, a subsample can have as few as {counted(fewest, 'sample')}. "
            "Raise share, or use more samples or blocks."
        )
    kept = (rng.choice(len(sizes), size, replace=False) for _ in range(count))
    return [np.flatnonzero(np.isin(units, chosen)) for chosen in kept]


def _selected(study: Study, rows: Indices) -> tuple[Indices, bool]:
    fit = study.fitter_of(rows).fit(study.options)
    return np.flatnonzero(fit.support), fit.converged
