"""Whether modules are there in other samples."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gradspca._arguments import Seed, check_seed, check_whole
from gradspca._messages import collect_warnings, counted, listed, silenced, warn
from gradspca._types import Floats, Indices
from gradspca.linalg._threads import bands, threaded_bands
from gradspca.modules._module_set import as_module_set
from gradspca.results._names import labels_of, with_labels
from gradspca.statistics._cohort import Cohort, read_cohort, seen_samples
from gradspca.statistics._random_sets import pools_of
from gradspca.statistics._significance import LEVEL, p_values, warn_of_too_few, with_q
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
    """Test whether each module is still a module in another cohort or on another platform.

    A module is `preserved` if its genes are more correlated than random ones, most of them hold,
    they have not split in two, and its hubs have not become its weakest members.

    The first is a test of their mean correlation, signed as their weights are. It is compared with
    that of random genes that follow the new data's main factor as much as they do, since such a
    factor makes any genes correlated. The samples are not shuffled, so they may repeat a donor.

    Samples that the search has seen are left out, since the genes are correlated there by choice.
    If there are no others, there is no test. The depth of single cells is removed.

    Args:
        modules: Any that `module_scores` takes.
        data: The new samples by all their genes, on a log scale. Genes are matched by name.
        covariates: What to remove from every gene of the new data first, as for
            `discover_modules`. By default, those that the search removed.
        missing: "refuse" or "impute". By default, as the modules were found.
        layer: The AnnData layer to read. By default, the one that the modules were found in.
        n_draws: The number of random sets for each module. p is at least 1 / (1 + this).
        random_state: Seeds the draws.

    Returns:
        A row for each module: its genes `present` and `absent`, where constant ones count as
        absent; their mean `correlation`; that `expected` of random genes; the `effect`, which is
        the difference; `z`, the effect in deviations of the draws; the one-sided `p`; and Benjamini
        and Hochberg's `q`. With fewer than two genes present there is no test. Then come
        `share_held`, the share of members that follow the rest more closely than 80% of other
        genes do, beyond chance; `cohesion`, the correlation between what drives its two most
        different parts, which is near 1 for one module; `hub_correlation`, that of the members'
        kME or weights with their kME here; `preserved`; and if it is not, the `reason`.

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
    observed = _mean_correlations(measured, [genes[None] for genes in measured.genes])[:, 0]
    parts = []
    for band in bands(count, len(cohort.columns), _DRAWN_AT_ONCE):
        sets = [pool.draw(band.stop - band.start, rng) for pool in pools]
        parts.append(_mean_correlations(measured, sets))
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
    return cohort, with_verdicts(table, measured, cohort.modules.members)


def _mean_correlations(measured: StandardisedMembers, sets: list[Indices]) -> Floats:
    """Modules by draws. The signed sum of m unit genes has the square m + m (m - 1) r."""
    count, sizes = len(sets[0]), measured.counts["present"].to_numpy()
    signs = np.concatenate([np.tile(signs, count) for signs in measured.signs])
    columns, ends = np.concatenate(sets, axis=None), np.append(0, sizes.repeat(count).cumsum())
    sums = sp.csr_array(
        (signs, columns, ends), (len(ends) - 1, len(measured.residuals.reader.genes))
    )

    def squares(_: slice, block: Floats) -> Floats:
        total = np.zeros(sums.shape[0])
        for band in bands(len(block), sums.shape[0]):
            scores = sums @ np.ascontiguousarray(block[band].T)
            total += np.einsum("ij,ij->i", scores, scores)
        return total

    totals = np.reshape(sum(measured.residuals.each_band(squares)), (len(sets), count))
    pairs = np.where(sizes > 1, sizes * (sizes - 1.0), np.nan)
    return np.asarray((totals - sizes[:, None]) / pairs[:, None])


def _warn_of_no_background(table: pd.DataFrame, n_genes: int) -> None:
    crowded = table.index[(2 * table["present"] > n_genes) & (table["q"] > LEVEL)]
    if len(crowded):
        warn(
            f"Over half of the {counted(n_genes, 'gene')} that can be drawn are in "
            f"{listed(list(map(str, crowded)))}, so random genes are much the same genes, and a "
            "large p says little. Pass the data with all its genes."
        )
