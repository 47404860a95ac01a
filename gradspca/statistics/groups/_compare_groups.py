"""Comparing the genes that two groups select with what shuffled labels give."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import check_whole
from gradspca._options import Options
from gradspca._types import Indices, Mask
from gradspca.data._blocks import block_numbers, read_blocks
from gradspca.data._infer_study import depth_columns, study_of
from gradspca.data._matrix import dense_block
from gradspca.data._reader import Reader
from gradspca.data._samples import chosen_groups, sample_labels, sheet_of
from gradspca.linalg._threads import threaded_bands
from gradspca.model._fitter import Fitter
from gradspca.results._fit import Fit
from gradspca.statistics._independence import require_independent_groups
from gradspca.statistics.groups._group_comparison import GroupComparison, tabulate
from gradspca.statistics.groups._group_pairs import gene_sets, halves, pair_statistics, refit
from gradspca.statistics.groups._shuffles import Shuffler, at_even_depths, strata_of
from gradspca.tuning._path import check_lams, fits_along
from gradspca.tuning._resample import FEWEST_SAMPLES, Study, check_jobs, read_study, resample

_SHUFFLE_TOL = 0.02  # On expression data it selects 99% of the same genes, in a third of the steps.


def compare_groups(
    data: Any,
    groups: Any,
    n_components: int = Options.n_components,
    *,
    lam: Any = None,
    levels: Any = None,
    strata: Any = None,
    blocks: Any = None,
    n_permutations: int = 99,
    n_jobs: int | None = None,
    **options: Any,
) -> GroupComparison:
    """Test whether a sparse PCA selects different genes in two groups, such as cases and controls.

    Use it to look for co-expression that only one group has. If you already have modules, use
    `compare_modules` to compare their co-expression, or `model_traits` to compare their levels.

    Each group is fitted separately. Some genes are selected in only one group by chance, so the
    group labels are permuted and both groups are refitted for every permutation. The test statistic
    is the number of group-specific genes, weighted by how much more correlated they are in the
    group that selects them. An unweighted count could miss a module that one group has lost,
    because whole modules also enter and leave a fit by chance.

    Each group is first centred and scaled separately, so that differential expression is not
    mistaken for a difference in correlation. If the groups were sequenced to different depths, the
    deeper group's counts are downsampled to match. A robust `correlation` is also computed within
    each group. With `missing="impute"`, only genes with enough observed values in both groups are
    used, and the imputation is repeated for every permutation.

    Args:
        data: Expression on a log scale, with samples in rows, as for `fit`.
        groups: The group of each sample. Give one label per sample, or the name of a column in an
            AnnData's `obs`. `strata` and `blocks` are given in the same way.
        n_components: The number of components to fit in each group.
        lam: The sparsity penalty for both groups. By default it is chosen on one group of a
            permutation, so that the true labels do not influence it. If you give several, the one
            at which the groups' genes overlap most is used, as by Qiu, Lei and Roeder. That makes
            the test conservative.
        levels: The two groups to compare, in order. It is needed if there are more than two.
        strata: A factor such as brain region or batch. Labels are permuted only within its levels.
        blocks: Groups of related samples, such as those of one donor, which are permuted as a unit.
            A donor with samples in both groups has its labels swapped. By default donors are
            detected as in `model_traits`.
        n_permutations: The number of permutations. The smallest possible p-value is 1 / (1 +
            `n_permutations`).
        n_jobs: The number of parallel processes, or -1 for one per core. It does not change the
            result.
        **options: Any other arguments of `fit`. `random_state` also seeds the permutations. Unless
            you give `tol`, the fits for the test statistic use a tolerance of 0.02, with the true
            and the permuted labels alike.

    Returns:
        A `GroupComparison`, with the p-value and the shared and group-specific genes.
        `plot_permutation` draws it.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> both = gradspca.compare_groups(cells, "medium", 1, lam=0.6, n_permutations=19)
        >>> float(both.p_value)
        0.05
    """
    lams = None if lam is None else check_lams(lam)
    study = read_study(data, n_components, options | {"lam": lams and lams[0]})
    count, n_jobs = check_whole("n_permutations", n_permutations, 0), check_jobs(n_jobs)
    samples, rng = study.table.samples, np.random.default_rng(study.options.random_state)
    labels = sample_labels(study.table, samples, groups, "groups", complete=levels is None)
    names, rows, numbers = chosen_groups(labels, levels, FEWEST_SAMPLES)
    in_second = numbers == 1
    record, sheet = study_of(study.table), sheet_of(study.table, samples)
    units = block_numbers(read_blocks(sheet, blocks, record, tested=[labels.name]))
    shuffler = Shuffler(in_second, units[rows], strata_of(study.table, strata)[rows])
    if count:
        shuffler.require_freedom("Use coarser strata, or n_permutations = 0")

    table, record = study.of(rows).table, record.of_rows(rows)
    study = replace(study, table=at_even_depths(table, record, in_second, rng)[0])
    with threaded_bands():
        study, fitters = _on_common_genes(study, in_second)
        pooled = _pooled(study, in_second, fitters, units[rows], rng)
        if lams is None:
            smaller = min(halves(shuffler.draw(rng)), key=len)
            lams = [pooled.fitter_of(smaller).fit(pooled.options).lam]
        pairs = list(zip(*(fits_along(study, fitter, lams) for fitter in fitters), strict=True))
        overlap = _overlap(pairs, names)
        fits = pairs[overlap["jaccard"].argmax()]
        if count and blocks is None and shuffler.n_blocks == len(rows):
            genes = np.flatnonzero(np.hstack([fit.loadings for fit in fits]).any(axis=1))
            require_independent_groups(table, genes, labels.iloc[rows], depth_columns(record))
        tol = study.options.tol if "tol" in options else _SHUFFLE_TOL
        pooled = replace(pooled, options=replace(pooled.at(fits[0].lam), tol=tol))
        observed = pair_statistics(fits, [fitter.inputs.table for fitter in fitters])
    for fitter, fit in zip(fitters, fits, strict=True):
        fitter.warn_about(fit, study.at(fit.lam))
    draws = [shuffler.draw(rng) for _ in range(count)]
    # The test is exact only if the true labels are treated just as the shuffled ones are.
    labellings = [in_second, *draws] if count else []
    tested, *null = resample(refit, pooled, labellings, n_jobs, "labelling") or [observed]
    tables = [fitter.inputs.table for fitter in fitters]
    return tabulate(dict(zip(names, fits, strict=True)), tables, overlap, observed, tested, null)


def _on_common_genes(study: Study, in_second: Mask) -> tuple[Study, list[Fitter]]:
    """A gene that one group has too few values of would pass for specific to the other."""
    fitters = [study.of(half).fitter() for half in halves(in_second)]
    first, second = (fitter.inputs.converted.genes for fitter in fitters)
    mask = np.isin(np.arange(len(study.table.genes)), np.intersect1d(first, second))
    study = replace(study, options=replace(study.options, mask=mask))
    if not np.array_equal(first, second):
        fitters = [study.fitter_of(half) for half in halves(in_second)]
    return study, fitters


def _pooled(
    study: Study,
    in_second: Mask,
    fitters: list[Fitter],
    blocks: Indices,
    rng: np.random.Generator,
) -> Study:
    """The study with each group's means, and for correlations its deviations, taken out.

    Its values are mapped already. Ranking them again would part the two groups' zeros, which
    centring has made unequal. Imputed values carry their group's correlations, so they go.

    With means of exactly 0, the true groups would vary more within than any shuffled ones. So each
    gets a mean such as chance gives: that of its blocks under random signs.
    """
    signs = rng.choice([-1.0, 1.0], blocks.max() + 1)[blocks]
    values, genes = np.zeros(study.table.values.shape), np.flatnonzero(study.options.mask)
    for half, fitter in zip(halves(in_second), fitters, strict=True):
        converted = fitter.inputs.converted
        reader = Reader(converted.table.values, genes).standardised(study.options.scale)
        block = reader.block() * np.sqrt(reader.unit * (len(half) - 1))
        n_blocks = max(len(np.unique(blocks[half])), 2)
        block = block + signs[half] @ block / len(half) * np.sqrt(n_blocks / (n_blocks - 1))
        if converted.n_imputed:
            block[np.isnan(dense_block(converted.given.values, genes))] = np.nan
        values[np.ix_(half, genes)] = block
    options = replace(study.options, correlation="pearson")
    return Study(replace(study.table, values=values), options)


def _overlap(pairs: list[tuple[Fit, ...]], names: list[Any]) -> pd.DataFrame:
    rows = []
    for pair in pairs:
        shared, first, second = map(len, gene_sets(pair))
        rows.append((pair[0].lam, shared, first, second, shared / (shared + first + second)))
    return pd.DataFrame(rows, columns=["lam", "shared", *(f"{x} only" for x in names), "jaccard"])
