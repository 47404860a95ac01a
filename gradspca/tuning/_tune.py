"""Choosing the penalty and the number of components by how well two halves of the samples agree."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import check_whole
from gradspca._messages import counted, term, warn
from gradspca._types import Floats, Indices
from gradspca.covariance._screen import Screen
from gradspca.linalg._threads import threaded_bands
from gradspca.tuning._halves import MEASURES, Cell, compare_halves, fit_half
from gradspca.tuning._path import check_lams
from gradspca.tuning._resample import Study, check_jobs, read_study, resample, units_of
from gradspca.tuning._stability import subsamples

_TOL = 0.01  # Halves differ by far more than that.
_FEWEST_IN_HALF = 5
_FEWEST_PAIRS, _PAIRS_STEP = 30, 3  # Above the largest penalty, and from each one to the next.
_STEP_RANGE, _LOWEST = (0.8, 0.96), 0.01  # Of the penalty before, and of the largest.
# Fits are slow below so many deviations of a chance correlation, or with more genes.
_NEAR_CHANCE, _QUICK_GENES = 3, 500


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Tuning:
    """The result of `tune`: how well two halves of the samples agree at each setting.

    Attributes:
        table: A table with one row for each combination of `n_components` and `lam` that was tried,
            averaged over the splits. `score` is the criterion that is maximised, and
            `standard_error` is its standard error. `overlap` is roughly the number of components
            that both halves found. `agreement` is Cohen's kappa between the two halves' gene
            selections: 0 is chance and 1 is identical. `genes` is the number of selected genes.
        n_components_best: The number of components at the highest score.
        lam_best: The penalty at the highest score.
    """

    table: pd.DataFrame
    n_components_best: int
    lam_best: float

    def __repr__(self) -> str:
        scores = self.table.pivot_table("score", "lam", "n_components").sort_index(ascending=False)
        return (
            f"{scores.to_string(float_format='{:.2f}'.format, na_rep='')}\n"
            f"n_components_best = {self.n_components_best}, lam_best = {self.lam_best:.4g}"
        )


def tune(
    data: Any,
    n_components: Any = range(1, 9),
    *,
    lams: Any = None,
    max_genes: int = 2000,
    n_splits: int = 5,
    blocks: Any = None,
    n_jobs: int | None = None,
    **options: Any,
) -> Tuning:
    """Choose `n_components` and `lam` for `fit`, by how reproducible the components are.

    The samples are split at random into two halves, and each half is fitted separately. A component
    that both halves find with the same genes adds about 1 to the score, and a component that is not
    reproduced subtracts 1. Unlike the score of `cross_validate`, this one therefore drops if there
    are too many or too few components or genes. `discover_modules` needs no such tuning.

    Args:
        data: Expression on a log scale, with samples in rows, as for `fit`.
        n_components: The numbers of components to try.
        lams: The penalties to try with each number of components. By default the search starts at a
            high penalty that selects a few genes, and lowers it step by step. Once the fits become
            slow, it tries only the settings next to the best one so far.
        max_genes: The default search stops lowering the penalty once a fit would select more than
            about this many genes.
        n_splits: The number of random splits.
        blocks: Groups of related samples, such as those of one donor, which are kept in the same
            half. Give one label per sample, or the name of a column in an AnnData's `obs`.
        n_jobs: The number of parallel processes, or -1 for one per core. It does not change the
            result.
        **options: Any other arguments of `fit`, except `lam` and `n_selected`. Here `tol` defaults
            to 0.01, and `random_state` also seeds the splits.

    Returns:
        A `Tuning`, which `plot_tuning` draws. Pass its `n_components_best` and `lam_best` to `fit`.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> choice = gradspca.tune(cells, [1, 2, 3], lams=[0.6, 0.3, 0.15], n_splits=2)
        >>> choice.n_components_best, choice.lam_best
        (2, 0.3)
    """
    counts = _check_counts(n_components)
    study, n_jobs = read_study(data, counts[-1], {"tol": _TOL} | options), check_jobs(n_jobs)
    if study.options.lam is not None or study.options.n_selected is not None:
        raise ValueError(
            f"This chooses the penalty, so leave {term('lam')} and {term('n_selected')} out. To "
            f"name those to try, pass {term('lams')}."
        )
    most, given = check_whole("max_genes", max_genes, 1), None if lams is None else check_lams(lams)
    halves = _halves(units_of(study.table, blocks), n_splits, study)
    with threaded_bands():
        study.fitter()  # For its checks and remarks on the data.
    trials = _Trials(study, halves, n_jobs)
    if given:
        trials.run(list(product(counts, sorted(set(given), reverse=True))))
    else:
        _search(trials, counts, most)
    table, best = trials.table(), trials.best()
    _warn_of_choice(table, best, given is not None)
    return Tuning(table=table, n_components_best=best[0], lam_best=best[1])


class _Trials:
    """The `measures` of the cells so far, each as splits by `MEASURES`."""

    def __init__(self, study: Study, halves: list[Indices], n_jobs: int | None) -> None:
        self.study, self.halves, self._n_jobs = study, halves, n_jobs
        self.measures: dict[Cell, Floats] = {}

    def run(self, cells: list[Cell]) -> None:
        samples = np.arange(len(self.study.table.samples))
        draws = [rows for half in self.halves for rows in (half, np.setdiff1d(samples, half))]
        work = partial(fit_half, cells=cells)
        found = resample(work, self.study, draws, self._n_jobs, "subsample")
        for cell, fits in zip(cells, zip(*found, strict=True), strict=True):
            self.measures[cell] = np.array(list(map(compare_halves, fits[::2], fits[1::2])))

    def mean(self, cell: Cell, name: str) -> float:
        return float(self.measures[cell][:, MEASURES.index(name)].mean())

    def best(self) -> Cell:
        return max(self.measures, key=lambda cell: self.mean(cell, "score"))

    def table(self) -> pd.DataFrame:
        cells = sorted(self.measures, key=lambda cell: (cell[0], -cell[1]))
        values = np.array([self.measures[cell] for cell in cells])
        table = pd.DataFrame(cells, columns=["n_components", "lam"])
        table[MEASURES] = values.mean(axis=1)
        errors = values[:, :, 0].std(axis=1, ddof=1) / np.sqrt(len(self.halves))
        table.insert(3, "standard_error", errors)
        return table


def _check_counts(n_components: Any) -> list[int]:
    values = np.ravel(np.asarray(n_components, object)).tolist()
    if not values:
        raise ValueError(f"{term('n_components')} is empty. Give at least one number.")
    return sorted({check_whole("n_components", value, 1) for value in values})


def _halves(units: Indices, n_splits: int, study: Study) -> list[Indices]:
    """The samples of one half of each split."""
    sizes, count = np.sort(np.bincount(units)), check_whole("n_splits", n_splits, 2)
    if (fewest := int(sizes[: len(sizes) // 2].sum())) < _FEWEST_IN_HALF:
        raise ValueError(
            f"A half can have as few as {counted(fewest, 'sample')}, and it needs "
            f"{_FEWEST_IN_HALF}. Use more samples or blocks."
        )
    return subsamples(units, count, 0.5, study.options.random_state)


def _search(trials: _Trials, counts: list[int], most_genes: int) -> None:
    """All counts whose fits are quick, and then uphill until the best has all its neighbours."""
    with threaded_bands():
        screen = trials.study.fitter_of(trials.halves[0]).screen
        lams, unit = _grid(screen), screen.covariance.unit
    typical = float(np.median(screen.covariance.variances)) * unit
    chance = _NEAR_CHANCE * typical / np.sqrt(len(trials.halves[0]))
    pairs = {
        lam: max(screen.share_above(lam / unit) * screen.n_pairs, _FEWEST_PAIRS) for lam in lams
    }

    def expected_genes(cell: Cell, known: Cell) -> float:
        """Within modules, pairs go as the square of the genes. Later components add fewer."""
        growth = np.sqrt(cell[0] / known[0] * pairs[cell[1]] / pairs[known[1]])
        return float(min(trials.mean(known, "genes") * growth, len(screen.covariance)))

    trials.run(cells := [(count, lams[0]) for count in counts])
    for lam in (lam for lam in lams[1:] if lam >= chance):
        quick = min(_QUICK_GENES, most_genes)
        cells = [(old[0], lam) for old in cells if expected_genes((old[0], lam), old) <= quick]
        if not cells:
            break
        trials.run(cells)
    while True:
        count, lam = best = trials.best()
        row, column = counts.index(count), lams.index(lam)
        near = [(other, lam) for other in counts[max(row - 1, 0) : row + 2]]
        near += [(count, other) for other in lams[max(column - 1, 0) : column + 2]]
        # Further modules come in together with their components, as the penalty falls.
        lower = [other for other in lams[column + 1 : column + 2] if other >= chance]
        near += product(counts[row + 1 : row + 2], lower)
        cells = [cell for cell in near if cell not in trials.measures]
        if not (cells := [cell for cell in cells if expected_genes(cell, best) <= most_genes]):
            return
        # One more component at a low penalty is the slowest, so it waits for the penalty to settle.
        trials.run([cell for cell in cells if cell[0] == count] or cells)


def _grid(screen: Screen) -> list[float]:
    """Each penalty has several times more pairs above it than the last, within limits on a step."""
    lams = [screen.quantile(min(_FEWEST_PAIRS / screen.n_pairs, 0.1))]
    while lams[-1] > _LOWEST * lams[0]:
        lam = screen.quantile(_PAIRS_STEP * screen.share_above(lams[-1]))
        lams.append(float(np.clip(lam, *np.multiply(_STEP_RANGE, lams[-1]))))
    return [float(f"{lam * screen.covariance.unit:.3g}") for lam in lams]


def _warn_of_choice(table: pd.DataFrame, best: Cell, is_given: bool) -> None:
    count, lam = best
    counts, lams = table["n_components"], table["lam"][table["n_components"] == count]
    if table["score"].max() <= 0:
        warn(
            "No choice scores above 0: the halves' components differ more than they agree. The "
            "data may have no sparse structure, too few samples, or modules larger than these "
            f"fits. {term('discover_modules()')} needs no such choice."
        )
        return
    if count == counts.max() > counts.min():
        warn(f"The best score is at the most components tried, {count}. Try more.")
    if count == counts.min() < counts.max() and count > 1:
        warn(f"The best score is at the fewest components tried, {count}. Try fewer.")
    if len(lams) > 1 and lam > 0 and lam in (lams.min(), lams.max()):
        remedy = f"Raise {term('max_genes')}, or for" if lam == lams.min() else "For"
        remedy = f"{remedy} whole modules use {term('discover_modules()')}."
        remedy = f"Extend {term('lams')}." if is_given else remedy
        warn(
            f"The best score is at the {'smallest' if lam == lams.min() else 'largest'} "
            f"{term('lam')} tried, {lam:.4g}. {remedy}"
        )
