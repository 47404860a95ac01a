"""Which members the cohorts share, and in which cohorts each module holds."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import bdtrc, gammaln

from gradspca._types import Floats, Indices, Mask
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._members import Module, rows_of_weights
from gradspca.modules.search._membership import LEAST_SHARE, Membership
from gradspca.modules.search._null import Sets, spreads_of
from gradspca.modules.search._pooled import AdjustedCohort, cohort_weights
from gradspca.results._module_table import incidence

_FEWEST_PRESENT = 3
_TINY = 1e-6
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

    Its members were `chosen_from` so many genes.
    """
    n_genes = 1 + max(cohort.places.max() for cohort in cohorts.values())
    has = sp.csc_array(incidence([pooled[x.genes] for x in modules], n_genes), dtype=float)
    kme, parts = np.full((len(modules), len(cohorts), n_genes), np.nan, np.float16), []
    for number, (name, cohort) in enumerate(cohorts.items()):
        part, kme[:, number, cohort.usable] = _measure(cohort, has)
        parts.append(part.assign(cohort=name, n_samples=len(cohort.removed)))
    tables, weights = [], cohort_weights(list(cohorts.values()))
    for row, table in enumerate(x for _, x in pd.concat(parts).groupby(level=0)):
        members, own = pooled[modules[row].genes], kme[row].astype(np.float32)
        rivals, agrees = _against_others(own, weights * table["correlation"].to_numpy(), members)
        choices, size = np.maximum(rivals, chosen_from[row]), len(members)
        cost = gammaln(choices + 1) - gammaln(size + 1) - gammaln(choices - size + 1)
        # All cohorts but the best may have had a say in the choice, and share its cost.
        is_clear = table.pop("evidence") - cost / max(fewest - 1, 1) > constants.HOLDING_EVIDENCE
        is_same = agrees | (rivals <= constants.FEW_RIVALS * size)
        tables.append(table.assign(holds=table["holds"] & is_clear & is_same))
    return tables


def _measure(cohort: AdjustedCohort, has: sp.csc_array) -> tuple[pd.DataFrame, Floats]:
    """A row for each module, and the kME of the usable genes. `holds` is not yet final."""
    weights = sp.csr_array(has[:, cohort.usable])
    found, sizes = Membership.of(weights, cohort.residuals), np.diff(weights.indptr)
    # A gene that was measured and is silent does not hold.
    usable_share = sizes / has[:, cohort.places].sum(axis=1).clip(1)
    kme, (shares, heights, n_effective) = np.full(weights.shape, np.nan), np.zeros((3, len(sizes)))
    for row in np.flatnonzero(sizes >= _FEWEST_PRESENT).tolist():
        members, kme[row] = np.flatnonzero(found.weights[row]), found.kme(row)
        shares[row] = found.share_held(row, members) * usable_share[row]
        heights[row], others = _height(kme[row, members]), np.delete(kme[row], members)[None]
        n_effective[row] = spreads_of(others)[0] ** -2 if others.size > _FEWEST_OTHERS else np.inf
    pairs = np.where(sizes >= _FEWEST_PRESENT, sizes * (sizes - 1.0), np.nan)
    correlations = ((weights * found.products).sum(axis=1) - sizes) / pairs
    sets = Sets(np.nan_to_num(correlations), sizes, np.zeros(len(sizes)), np.ones(1), sizes)
    evidence = sets.evidence()  # For each sample.
    # A factor that most genes follow makes the samples count as fewer.
    n_effective = n_effective.clip(constants.FEWEST_EFFECTIVE * found.n_free, found.n_free)
    is_tight = evidence * n_effective > constants.HOLDING_EVIDENCE
    holds = is_tight & (shares >= LEAST_SHARE) & (heights > constants.LEAST_HEIGHT)
    table = pd.DataFrame({"present": sizes, "correlation": correlations, "share_held": shares})
    return table.assign(holds=holds, evidence=evidence * found.n_free), kme


def _against_others(kme: Floats, weights: Floats, members: Indices) -> tuple[Indices, Mask]:
    """For each cohort: how many genes the others like as well, and whether it likes those too.

    Among the many genes of one cohort's module, some are correlated in any other: by chance, or
    through a factor of its own. Then the two have no more genes in common than chance gives.
    """
    weights = np.nan_to_num(weights).clip(_TINY)[:, None] * ~np.isnan(kme)
    parts = weights.astype(float) * np.nan_to_num(kme)
    total, weight = parts.sum(axis=0), weights.sum(axis=0)
    counts = np.zeros((4, len(kme)), int)
    for number, own in enumerate(kme):
        rest = weight - weights[number]
        is_known = (rest > _TINY / 2) & ~np.isnan(own)
        if is_known[members].any():
            pair = np.array([own, (total - parts[number]) / rest.clip(_TINY / 2)])
            middles = np.median(pair[:, members[is_known[members]]], axis=1, keepdims=True)
            here, there = (pair >= middles) & is_known
            counts[:, number] = [np.count_nonzero(x) for x in (here & there, is_known, here, there)]
    both, n_genes, here, there = counts
    is_more = both * n_genes > constants.LEAST_AGREEMENT * here * there
    chance = bdtrc(both - 1, np.minimum(here, there), np.maximum(here, there) / n_genes.clip(1))
    return 2 * there, is_more & (chance < np.exp(-constants.HOLDING_EVIDENCE))


def _height(kme: Floats) -> Floats:
    """The fifth highest along the last axis, or the middle one of few."""
    return np.asarray(np.sort(kme)[..., -min(constants.SMALLEST, kme.shape[-1] // 2)])
