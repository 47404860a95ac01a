"""Choosing the penalty by the variance that is captured in held-out samples."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import Seed, check_whole
from gradspca._messages import counted, term, warn
from gradspca._options import Options
from gradspca._types import Floats, Indices, Mask
from gradspca.data._converted import convert
from gradspca.data._maps import linear_moments
from gradspca.linalg._threads import threaded_bands
from gradspca.results._scores import Scoring
from gradspca.tuning._path import choose_lams, fits_along
from gradspca.tuning._resample import (
    FEWEST_SAMPLES,
    Study,
    check_jobs,
    read_study,
    resample,
    units_of,
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CrossValidation:
    """The result of `cross_validate`: the variance explained in held-out samples, by penalty.

    Attributes:
        table: A table with one row per penalty `lam`. `score` is the held-out variance, averaged
            over the folds, and `standard_error` is its standard error. `genes` is the mean number
            of selected genes.
        fold_scores: The score in each fold, as a penalties-by-folds table.
        folds: The fold in which each sample was held out, numbered from 1.
        lam_best: The penalty with the highest score.
        lam_1se: The largest penalty whose score is within one standard error of the highest.
    """

    table: pd.DataFrame
    fold_scores: pd.DataFrame
    folds: pd.Series
    lam_best: float
    lam_1se: float

    def __repr__(self) -> str:
        table = self.table.to_string(index=False, float_format="{:.4g}".format)
        return f"{table}\nlam_best = {self.lam_best:.4g}, lam_1se = {self.lam_1se:.4g}"


def cross_validate(
    data: Any,
    n_components: int = Options.n_components,
    *,
    lams: Any = None,
    n_lams: int = 10,
    n_folds: int = 5,
    blocks: Any = None,
    n_jobs: int | None = None,
    **options: Any,
) -> CrossValidation:
    """Choose the penalty of a sparse PCA by cross-validation.

    Each penalty is scored by the variance that its solution X explains in held-out samples,
    <S_test, X>. The held-out samples are centred and scaled with the training samples' values.

    This score tends to favour the fit with the most genes, and often `lam_1se` does too. `tune`
    does not have this bias, so it is usually the better choice.

    Args:
        data: Expression on a log scale, with samples in rows, as for `fit`.
        n_components: The number of components.
        lams: The penalties to try. The default is the grid that `fit_path` uses.
        n_lams: The maximum number of penalties in the default grid.
        n_folds: The number of folds.
        blocks: Groups of related samples, such as those of one donor, which are kept in the same
            fold. Give one label per sample, or the name of a column in an AnnData's `obs`.
        n_jobs: The number of parallel processes, or -1 for one per core. It does not change the
            result.
        **options: Any other arguments of `fit`, except `lam`. `random_state` also seeds the
            assignment of samples to folds.

    Returns:
        A `CrossValidation`, which `plot_cross_validation` draws.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> gradspca.cross_validate(cells, 1, lams=[0.7, 0.6], n_folds=3).lam_best
        0.6
    """
    study, n_jobs = read_study(data, n_components, options), check_jobs(n_jobs)
    units = units_of(study.table, blocks)
    folds = _folds(units, check_whole("n_folds", n_folds, 2), study.options.random_state)
    with threaded_bands():
        grid = sorted(set(choose_lams(study, study.fitter(), lams, n_lams)), reverse=True)
    held_out = [folds == fold for fold in np.unique(folds)]
    scores, genes = np.transpose(
        resample(partial(_score_fold, lams=grid), study, held_out, n_jobs, "fold"), (2, 1, 0)
    )
    means, errors = scores.mean(axis=1), scores.std(axis=1, ddof=1) / np.sqrt(len(held_out))
    best = int(means.argmax())
    lam_1se = grid[np.argmax(means >= means[best] - errors[best])]
    _warn_of_edge(grid, best, lam_1se)
    return CrossValidation(
        table=pd.DataFrame(
            {"lam": grid, "score": means, "standard_error": errors, "genes": genes.mean(axis=1)}
        ),
        fold_scores=pd.DataFrame(scores, pd.Index(grid, name="lam"), np.unique(folds)),
        folds=pd.Series(folds, study.table.samples, name="fold"),
        lam_best=grid[best],
        lam_1se=lam_1se,
    )


def _folds(units: Indices, n_folds: int, seed: Seed) -> Indices:
    """Units in random order, the largest first, each into the fold that is smallest so far."""
    sizes = np.bincount(units)
    if n_folds > len(sizes):
        noun = "sample" if len(sizes) == len(units) else "block"
        raise ValueError(
            f"n_folds is {n_folds}, but there are only {counted(len(sizes), noun)}. Lower it."
        )
    order = np.random.default_rng(seed).permutation(len(sizes))
    filled, folds = np.zeros(n_folds, int), np.zeros(len(sizes), int)
    for unit in order[np.argsort(-sizes[order], kind="stable")]:
        folds[unit] = filled.argmin()
        filled[folds[unit]] += sizes[unit]
    if len(units) - filled.max() < FEWEST_SAMPLES:
        raise ValueError(
            f"A fold leaves only {counted(len(units) - filled.max(), 'sample')} to fit. Use more "
            "folds, or more samples."
        )
    return folds[units] + 1


def _score_fold(study: Study, held: Mask, lams: list[float]) -> tuple[Floats, bool]:
    fits = fits_along(study, study.fitter_of(np.flatnonzero(~held)), lams)
    genes, rows = np.flatnonzero(sum(fit.factor.any(axis=1) for fit in fits)), []
    table, scoring = study.table, Scoring.of(fits[0])
    if study.options.correlation != "pearson":
        # The held-out variance must be as robust as the fit, so it is that of the mapped genes.
        table, every = convert(table, genes, study.options).table, np.arange(len(table.genes))
        training = table.values[np.flatnonzero(~held)]
        means, spreads, _ = linear_moments(training, every, np.zeros((training.shape[0], 0)))
        scoring = Scoring(means, np.where(spreads > 0, spreads, 1))
    test = table.of_samples(np.flatnonzero(held))
    for fit in fits:
        weights = fit.factor[genes]
        scores = scoring.sums(test, genes, genes, weights, weights**2)
        rows.append((np.nansum(scores**2) / len(scores), len(fit.selected)))
    return np.array(rows), all(fit.converged for fit in fits)


def _warn_of_edge(grid: list[float], best: int, lam_1se: float) -> None:
    if len(grid) > 1 and best in (0, len(grid) - 1) and grid[best] > 0:
        warn(
            f"The best score is at the {'largest' if best == 0 else 'smallest'} {term('lam')} of "
            f"the grid, {grid[best]:.4g}, so the grid may have set the choice. Held-out variance "
            f"tends to favour the densest fit, and {term('lam_1se')} is "
            f"{'that same value' if lam_1se == grid[best] else f'{lam_1se:.4g}'}. Use tune(), "
            "which chooses by stability."
        )
