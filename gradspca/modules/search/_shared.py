"""Which members the cohorts share, and in which cohorts each module holds."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import gammaln

from gradspca._types import Floats, Indices, Mask
from gradspca.modules._holding import LEAST_SHARE, Membership
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._members import Module, rows_of_weights
from gradspca.modules.search._null import Sets, spreads_of
from gradspca.modules.search._pooled import AdjustedCohort, cohort_weights
from gradspca.results._module_table import incidence

_FEWEST_PRESENT = 3
_FEWEST_OTHERS = 50  # Genes, to tell how many samples are independent.


def with_shared_members(
    modules: list[Module], cohorts: list[AdjustedCohort], pooled: Indices
) -> list[Module]:
    """Less the genes that follow a module in one cohort alone. Too few may be left.

    The modules' genes are counted among the `pooled` ones.
    """
    candidates = np.unique(np.concatenate([np.arange(0), *(x.genes for x in modules)]))
    kept, weights = modules, cohort_weights(cohorts)
    for _ in range(constants.SHARED_STEPS if modules else 0):
        rows = sp.csc_array(rows_of_weights(kept, len(pooled)))
        kme = [np.full((len(cohorts), len(module.genes)), np.nan) for module in modules]
        for number, cohort in enumerate(cohorts):
            own = np.flatnonzero(np.isin(cohort.usable, pooled[candidates]))
            genes = pd.Index(np.searchsorted(pooled, cohort.usable[own]))
            found = Membership.of(sp.csr_array(rows[:, genes]), cohort.residuals.only(own))
            for row, module in enumerate(modules):
                places = genes.get_indexer(pd.Index(module.genes))
                kme[row][number] = np.append(found.kme(row), np.nan)[places]
        shared = [_are_shared(values, weights) for values in kme]
        before = kept
        kept = [
            replace(module, genes=module.genes[x], weights=module.weights[x])
            for module, x in zip(modules, shared, strict=True)
        ]
        if all(np.array_equal(x.genes, y.genes) for x, y in zip(before, kept, strict=True)):
            break
    return kept


def _are_shared(kme: Floats, weights: Floats) -> Mask:
    """For cohorts by genes: whether a gene keeps half of its slope without its best cohort.

    The slope is that of its kME on the module's height, so a cohort may be weaker throughout.
    """
    known = np.nan_to_num(kme)
    heights = _height(known).clip(0)
    parts = (weights * heights)[:, None] * known
    lengths = (weights * heights**2)[:, None] * ~np.isnan(kme)
    best = parts.argmax(axis=0), np.arange(kme.shape[1])
    total, length = parts.sum(axis=0), lengths.sum(axis=0)
    least = constants.SHARED_SLOPE * total * (length - lengths[best])
    return np.asarray((total - parts[best]) * length > least.clip(0))


def measure_in_cohorts(
    modules: list[Module],
    chosen_from: list[int],
    cohorts: dict[str, AdjustedCohort],
    pooled: Indices,
    fewest: int,
) -> list[pd.DataFrame]:
    """For each module, a row for each cohort, which says whether it holds there.

    Among the many genes of one cohort's module, a few are correlated in any other by chance. So the
    evidence must exceed the logarithm of the number of sets that would have done as well elsewhere,
    and of those that the members were `chosen_from`.
    """
    n_genes = 1 + max(cohort.places.max() for cohort in cohorts.values())
    has = sp.csc_array(incidence([pooled[x.genes] for x in modules], n_genes), dtype=float)
    parts = [_measure(x, has).assign(cohort=name) for name, x in cohorts.items()]
    sizes = has.sum(axis=1)
    rivals = np.array([part.pop("rivals") * sizes for part in parts])
    for number, part in enumerate(parts):
        others = np.maximum(np.delete(rivals, number, axis=0).min(axis=0), chosen_from)
        cost = gammaln(others + 1) - gammaln(sizes + 1) - gammaln(others - sizes + 1)
        # All cohorts but the best may have had a say in the choice, and share its cost.
        cost /= max(fewest - 1, 1)
        part["holds"] &= part.pop("evidence") - cost > constants.HOLDING_EVIDENCE
    return [rows.copy() for _, rows in pd.concat(parts).groupby(level=0)]


def _measure(cohort: AdjustedCohort, has: sp.csc_array) -> pd.DataFrame:
    """A row for each module. It `holds` if it also has enough `evidence`.

    For each member there are so many `rivals`, which follow the module as closely.
    """
    weights = sp.csr_array(has[:, cohort.usable])
    found, sizes = Membership.of(weights, cohort.residuals), np.diff(weights.indptr)
    # A gene that was measured and is silent does not hold.
    usable_share = sizes / has[:, cohort.places].sum(axis=1).clip(1)
    (shares, heights, n_effective), rivals = (
        np.zeros((3, len(sizes))),
        np.full(len(sizes), has.shape[1] * 1.0),
    )
    for row in np.flatnonzero(sizes >= _FEWEST_PRESENT):
        members, kme = weights[[row]].indices, found.kme(row)
        shares[row] = found.share_held(row, members) * usable_share[row]
        heights[row] = _height(kme[members])
        rivals[row] = 2 * np.count_nonzero(kme > np.median(kme[members])) / len(members)
        others = np.delete(kme, members)[None]
        n_effective[row] = spreads_of(others)[0] ** -2 if others.size > _FEWEST_OTHERS else np.inf
    pairs = np.where(sizes >= _FEWEST_PRESENT, sizes * (sizes - 1.0), np.nan)
    correlations = ((weights * found.products).sum(axis=1) - sizes) / pairs
    n_effective = n_effective.clip(constants.FEWEST_EFFECTIVE * found.n_free, found.n_free)
    sets = Sets(np.nan_to_num(correlations), sizes, np.zeros(len(sizes)), n_effective, sizes)
    return pd.DataFrame(
        {"present": sizes, "correlation": correlations, "share_held": shares}
    ).assign(
        n_samples=len(cohort.removed),
        holds=(shares >= LEAST_SHARE) & (heights > constants.LEAST_HEIGHT),
        evidence=sets.evidence(),
        rivals=rivals,
    )


def _height(kme: Floats) -> Floats:
    """The fifth highest along the last axis, or the middle one of few."""
    return np.asarray(np.sort(kme)[..., -min(constants.SMALLEST, kme.shape[-1] // 2)])
