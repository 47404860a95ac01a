"""Which members the cohorts share, and in which cohorts each module holds."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp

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
    heights = np.sort(known, axis=1)[:, -min(constants.SMALLEST, kme.shape[1] // 2)].clip(0)
    parts = (weights * heights)[:, None] * known
    lengths = (weights * heights**2)[:, None] * ~np.isnan(kme)
    best = parts.argmax(axis=0), np.arange(kme.shape[1])
    total, length = parts.sum(axis=0), lengths.sum(axis=0)
    least = constants.SHARED_SLOPE * total * (length - lengths[best])
    return np.asarray((total - parts[best]) * length > least.clip(0))


def measure_in(
    cohort: AdjustedCohort,
    modules: list[Module],
    chosen_from: Indices,
    fewest: int,
    pooled: Indices,
) -> pd.DataFrame:
    """A row for each module, with its genes `present`, their `correlation`, and the verdict.

    Its members were `chosen_from` so many by their showing in the other cohorts but the best, which
    share the cost of that choice.
    """
    n_genes = max(pooled.max(), cohort.places.max()) + 1
    has = sp.csc_array(incidence([pooled[x.genes] for x in modules], n_genes), dtype=float)
    weights = sp.csr_array(has[:, cohort.usable])
    found, sizes = Membership.of(weights, cohort.residuals), np.diff(weights.indptr)
    # A gene that was measured and is silent does not hold.
    measured = has[:, cohort.places].sum(axis=1).clip(1)
    shares, heights, n_effective = np.zeros((3, len(modules)))
    for row in np.flatnonzero(sizes >= _FEWEST_PRESENT):
        members, kme = weights[[row]].indices, found.kme(row)
        shares[row] = found.share_held(row, members) * sizes[row] / measured[row]
        heights[row] = np.sort(kme[members])[-min(constants.SMALLEST, len(members) // 2)]
        others = np.delete(kme, members)[None]
        n_effective[row] = spreads_of(others)[0] ** -2 if others.size > _FEWEST_OTHERS else np.inf
    pairs = np.where(sizes >= _FEWEST_PRESENT, sizes * (sizes - 1.0), np.nan)
    correlations = ((weights * found.products).sum(axis=1) - sizes) / pairs
    n_effective = n_effective.clip(constants.FEWEST_EFFECTIVE * found.n_free, found.n_free)
    sets = Sets(np.nan_to_num(correlations), sizes, np.zeros(len(sizes)), n_effective, sizes)
    choices = Sets(0 * shares, has.sum(axis=1), 0 * shares, n_effective, chosen_from).evidence()
    evidence = sets.evidence() + choices / max(fewest - 1, 1)
    holds = (shares >= LEAST_SHARE) & (heights > constants.LEAST_HEIGHT)
    columns = {"present": sizes, "correlation": correlations, "share_held": shares}
    return pd.DataFrame(columns).assign(holds=holds & (evidence > constants.HOLDING_EVIDENCE))
