"""Whether modules are there in other samples."""

from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import Seed, check_seed, check_whole
from gradspca._messages import collect_warnings, counted, listed, silenced, warn
from gradspca._types import Floats, Indices, Precision
from gradspca.linalg._threads import bands, threaded_bands
from gradspca.modules._module_set import as_module_set
from gradspca.results._names import labels_of, with_labels
from gradspca.statistics._cohort import Cohort, read_cohort, seen_samples
from gradspca.statistics._random_sets import pools_of
from gradspca.statistics._set_correlations import FromMatrix, FromSamples, set_correlations
from gradspca.statistics._significance import LEVEL, ROUGH_ERROR, p_values, warn_of_too_few, with_q
from gradspca.statistics._standardised_members import StandardisedMembers, standardise_members
from gradspca.statistics._verdicts import VERDICT_TYPES, with_verdicts

_TYPES: dict[str, Any] = {
    **dict.fromkeys(["present", "absent"], int),
    **dict.fromkeys(["correlation", "expected", "effect", "z", "p", "q"], float),
    **VERDICT_TYPES,
}
_FEWEST_FREE = 4  # Samples, apart from those that the covariates use up.
_FEWEST_NEW = 8  # Beside samples that the search has seen.
_DRAWN_AT_ONCE = 2**24  # Genes, over all modules and draws.


def preservation(
    modules: Any,
    data: Any,
    *,
    covariates: Any = None,
    missing: str | None = None,
    layer: str | None = None,
    n_draws: int = 999,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Test whether each module is also present in another cohort, or on another platform.

    This plays the role of WGCNA's `modulePreservation`, but gives a verdict for each module. A
    module is `preserved` if it meets four criteria in the new data:

    - Its genes are significantly more correlated than random genes.
    - Most of its members still correlate with the rest of the module.
    - It has not split into two separate groups of genes.
    - Its hubs have not become its weakest members.

    The test uses the mean correlation over all pairs of the module's genes, after reversing the
    sign of any gene with a negative weight. Many data sets have one dominant factor, such as RNA
    quality, and any genes that depend on it are correlated. The random genes are therefore chosen
    to depend on that factor as much as the module's genes do. Samples are not permuted, so the data
    may have several samples per donor.

    Samples in which the modules were found are left out, because testing them would be circular. If
    fewer than eight other samples remain, there is no p-value. For single cells, the effect of
    sequencing depth is removed first.

    Args:
        modules: The result of `discover_modules`, or any other modules that `module_scores` takes.
        data: The new data, as expression on a log scale with samples in rows. Include all its
            genes, because the random genes are drawn from them. Genes are matched by name.
        covariates: Unwanted effects to remove from every gene of the new data first, given as for
            `discover_modules`. The default is the covariates that were removed when the modules
            were found. Pass an empty list for none.
        missing: "refuse" raises an error for missing values, and "impute" fills them in. The
            default is the setting with which the modules were found.
        layer: The AnnData layer to use. The default is the one in which the modules were found.
        n_draws: The number of random gene sets to draw for each module. The smallest possible
            p-value is `1 / (1 + n_draws)`.
        random_state: The seed for drawing the random genes.

    Returns:
        A table with one row per module. Read `preserved` and `effect` first.

        - `preserved` is the verdict. If it is false, `reason` names the criterion that failed.
        - `present` and `absent` count the module's genes that the new data has and lacks. Constant
          genes count as absent. A module needs two genes present to be tested.
        - `correlation` is the mean correlation between those genes, and `expected` is the same for
          the random genes.
        - `effect` is `correlation` minus `expected`. It measures how strongly the module is
          preserved.
        - `z` is the effect divided by the standard deviation of the random sets' correlations.
        - `p` is the one-sided p-value, and `q` is the false discovery rate (Benjamini-Hochberg)
          over the modules. A module fails if `q` is above 0.05.
        - `share_held` is the fraction of members that correlate with the rest of the module more
          strongly than 80% of other genes do, corrected for chance. A module fails below 0.5.
        - `cohesion` measures how closely the module's two most different parts are related. It is
          near 1 for a single module, and near 0 for two unrelated ones.
        - `hub_correlation` is the correlation between the members' original kME (or weights) and
          their kME in the new data. It is NaN for plain gene lists.
        - `label` is the module's label, if the modules have been annotated.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells[::2], n_modules=2)
        >>> kept = gradspca.preservation(modules, cells[1::2])
        >>> kept["preserved"].tolist()
        [True, True]
    """
    count, rng = check_whole("n_draws", n_draws, 1), np.random.default_rng(check_seed(random_state))
    table = pd.DataFrame(columns=list(_TYPES)).astype(_TYPES).rename_axis("module")
    with collect_warnings() as warnings, threaded_bands():
        cohort = read_cohort(data, as_module_set(modules), layer, covariates, missing)
        if len(cohort.columns):
            cohort, table = _test(cohort, count, rng)
    table.attrs = cohort.facts() | {"n_draws": count, "warnings": warnings}
    return with_labels(table, labels_of(cohort.modules))


def _test(cohort: Cohort, count: int, rng: np.random.Generator) -> tuple[Cohort, pd.DataFrame]:
    """The samples that were used, and the result."""
    cohort.require_samples(_FEWEST_FREE)
    measured, samples = standardise_members(cohort, with_background=True), cohort.table.samples
    is_seen = seen_samples(cohort.modules.origin, samples, cohort.rough_scores())
    is_circular = is_seen.any() and np.count_nonzero(~is_seen) < _FEWEST_NEW
    if is_circular:
        warn(
            "The modules were found in these samples, where their genes are correlated by choice, "
            "so there is no test. Pass samples that the search has not seen."
        )
    elif is_seen.any():
        warn(
            f"Left out the {counted(int(is_seen.sum()), 'sample')} that the modules were found in."
        )
        cohort = cohort.of_samples(np.flatnonzero(~is_seen))
        cohort.require_samples(_FEWEST_FREE)
        with silenced():
            measured = standardise_members(cohort, with_background=True)
    pools = pools_of(measured.residuals, measured.genes, rng)
    correlations = set_correlations(measured.residuals, measured.genes, count)
    observed = _mean_correlations(measured, correlations, [x[None] for x in measured.genes])
    parts = []
    for band in bands(count, len(cohort.columns), _DRAWN_AT_ONCE):
        sets = [pool.draw(band.stop - band.start, rng) for pool in pools]
        parts.append(_of_draws(measured, correlations, sets, observed))
    draws = np.hstack(parts)
    expected, spread = draws.mean(axis=1), draws.std(axis=1)
    table = measured.counts.assign(
        correlation=observed,
        expected=expected,
        effect=observed - expected,
        z=(observed - expected) / np.where(spread > 1e-12, spread, np.nan),
        p=p_values(observed, draws),
    )
    table = with_q(table.assign(z=np.nan, p=np.nan) if is_circular else table)
    _warn_of_no_background(table, len(measured.residuals.reader.genes))
    warn_of_too_few(table, count, "n_draws")
    return cohort, with_verdicts(table, measured, correlations, cohort.modules.members)


def _of_draws(
    measured: StandardisedMembers,
    correlations: FromSamples | FromMatrix,
    sets: list[Indices],
    observed: Floats,
) -> Floats:
    """Modules by draws. Float32 is enough, except for those that might tie with the module."""
    draws = _mean_correlations(measured, correlations, sets, np.float32).reshape(len(sets), -1)
    # Rounding is relative to the square of the sum.
    errors = ROUGH_ERROR * (np.abs(observed) + 1 / measured.counts["present"].to_numpy().clip(1))
    is_close = np.abs(draws - observed[:, None]) <= errors[:, None]
    if is_close.any():
        sets = [genes[rows] for genes, rows in zip(sets, is_close, strict=True)]
        draws[is_close] = _mean_correlations(measured, correlations, sets)
    return draws


def _mean_correlations(
    measured: StandardisedMembers,
    correlations: FromSamples | FromMatrix,
    sets: list[Indices],
    precision: Precision = np.float64,
) -> Floats:
    """Of each module's sets in turn. The signed sum of m genes has the square m + m (m - 1) r."""
    sizes = measured.counts["present"].to_numpy().repeat([len(genes) for genes in sets])
    pairs = np.where(sizes > 1, sizes * (sizes - 1.0), np.nan)
    return np.asarray((correlations.squares(sets, measured.signs, precision) - sizes) / pairs)


def _warn_of_no_background(table: pd.DataFrame, n_genes: int) -> None:
    crowded = table.index[(2 * table["present"] > n_genes) & (table["q"] > LEVEL)]
    if len(crowded):
        warn(
            f"Over half of the {counted(n_genes, 'gene')} that can be drawn are in "
            f"{listed(list(map(str, crowded)))}, so random genes are much the same genes, and a "
            "large p says little. Pass the data with all its genes."
        )
