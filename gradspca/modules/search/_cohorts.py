"""The search of several cohorts.

1. Standardise each cohort less its covariates, and search them as one data set.       _pooled.py
2. Keep the members that more than one cohort vouches for.                             _shared.py
3. Keep the modules that hold in enough cohorts.                                       _shared.py
4. If under half are enough, add what a search of each cohort finds besides. The mean of all would
   hide a module that few of them have.
"""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from gradspca._messages import counted, listed, silenced, term
from gradspca._options import ModuleOptions, Options
from gradspca._progress import ProgressCallback
from gradspca._types import Floats, Mask
from gradspca.data._cohort_record import joint_record
from gradspca.data._cohorts import Cohorts, in_cohort, read_cohorts
from gradspca.data._covariates import terms_of
from gradspca.data._genes import masked_genes
from gradspca.data._table import as_table
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._adjusted import adjust_data, units_of
from gradspca.modules.search._assemble import (
    Core,
    Scored,
    Scorer,
    assemble,
    searched_scores,
    solve_cores,
)
from gradspca.modules.search._correlated import Correlated
from gradspca.modules.search._find import capped, find
from gradspca.modules.search._left_out import with_unpooled_genes
from gradspca.modules.search._members import Module, rows_of_weights
from gradspca.modules.search._pooled import AdjustedCohort, adjust_cohorts, pool
from gradspca.modules.search._shared import measure_in_cohorts, with_shared_members
from gradspca.results._coverage import score_parts, shares_of
from gradspca.results._modules import COHORT_TYPES, Modules
from gradspca.results._own_scores import scores_within

_CERTIFIES = (
    ". The correlations are the weighted mean of the cohorts', or for a module from the search of "
    "one cohort, that one's"
)


@dataclass(frozen=True)
class Candidate:
    """A module and its core among the pooled genes, and a row about it for each cohort."""

    module: Module
    core: Core
    cohorts: pd.DataFrame

    @property
    def n_cohorts(self) -> int:
        """Those that it holds in."""
        return int(self.cohorts["holds"].sum())


def search_cohorts(
    data: Any, given: ModuleOptions, options: Options, on_progress: ProgressCallback
) -> Modules:
    """`discover_modules`, for a mapping of tables or for a table with `cohorts`."""
    cohorts = read_cohorts(
        data, given.cohorts, options.layer, given.samples, max_memory_gb=options.max_memory_gb
    )
    fewest = _min_cohorts(given.min_cohorts, cohorts)
    if given.cohorts is not None:
        options = replace(options, mask=_mask_by_name(data, options, cohorts))
    genes, adjusted = adjust_cohorts(cohorts, given, options, on_progress)
    parts, order = list(adjusted.values()), np.concatenate(list(cohorts.rows.values()))
    record = joint_record(cohorts, [part.record for part in parts], given.blocks)
    samples, units = cohorts.labels.index[order], units_of(record.blocks.iloc[order])
    pooled = pool(parts, samples, genes, fewest, units, options, on_progress)

    found, stopped = find(pooled, options, on_progress)
    on_progress("Measuring in each cohort", 0.95)
    kept = _shared(found, pooled, adjusted, max(fewest, 2), options)
    if found:
        further = "further " * bool(kept)
        stopped = f"no {further}group of correlated genes holds in {counted(fewest, 'cohort')}"
    if fewest == 1 or 2 * fewest < len(cohorts):
        kept += _of_single_cohorts(kept, pooled, adjusted, fewest, options, on_progress)
    kept, stopped = kept[: given.n_modules], capped(given.n_modules, len(kept)) or stopped

    layer = options.layer if isinstance(options.layer, str) else None
    found, cores = [x.module for x in kept], [x.core for x in kept]
    score = _scorer(pooled, adjusted, options)
    modules = assemble(pooled, found, cores, score, stopped, replace(options, layer=layer))
    modules = with_unpooled_genes(modules, pooled, parts, options)
    rows = [
        x.cohorts.assign(module=name) for x, name in zip(kept, modules.table.index, strict=True)
    ]
    return replace(
        modules,
        scores=cohorts.in_order(modules.scores),
        table=modules.table.assign(n_cohorts=np.array([x.n_cohorts for x in kept], int)),
        cohort_table=pd.concat(rows or [pd.DataFrame()], ignore_index=True).reindex(
            columns=list(COHORT_TYPES)
        ),
        min_cohorts=fewest,
        study=record.to_text(),
        certifies=modules.certifies + _CERTIFIES,
    )


def _mask_by_name(data: Any, options: Options, cohorts: Cohorts) -> Any:
    """Positions no longer fit once a cohort has lost the genes that it has no value for."""
    mask = options.mask
    if not isinstance(mask, np.ndarray | list):
        return mask
    if all(len(table.genes) == len(mask) for table in cohorts.tables.values()):
        return mask
    table = as_table(data, options.layer, lazily=True)
    return pd.Series(np.isin(np.arange(len(table.genes)), masked_genes(table, mask)), table.genes)


def _min_cohorts(given: int | None, cohorts: Cohorts) -> int:
    if len(cohorts) < 2:
        raise ValueError(
            f"A search of cohorts needs at least two, but there is only {listed(list(cohorts))}. "
            f"Add another, or pass that table alone and without {term('cohorts')}."
        )
    if given is not None and given > len(cohorts):
        raise ValueError(
            f"{term('min_cohorts')} is {given:,}, but there are only {len(cohorts):,} cohorts. "
            "Lower it."
        )
    return given or max(-(-len(cohorts) // 2), 2)


def _shared(
    found: list[Module],
    pooled: Correlated,
    adjusted: dict[str, AdjustedCohort],
    fewest: int,
    options: Options,
) -> list[Candidate]:
    """Steps 2 and 3."""
    trimmed = with_shared_members(found, list(adjusted.values()), pooled.inputs.genes)
    rows = [row for row, module in enumerate(trimmed) if len(module.genes) >= constants.SMALLEST]
    if not rows:
        return []
    modules, before = [trimmed[row] for row in rows], [len(found[row].genes) for row in rows]
    tables = measure_in_cohorts(modules, before, adjusted, pooled.inputs.genes, fewest)
    are_whole = np.array([len(x.genes) for x in modules]) > constants.WHOLE_SHARE * np.array(before)
    rows = [row for row, table in enumerate(tables) if table["holds"].sum() >= fewest]
    is_new = _are_new([modules[row] for row in rows], are_whole[rows], len(pooled.partial))
    rows = list(compress(rows, is_new))
    cores = solve_cores([modules[row] for row in rows], pooled.partial, options)
    return [Candidate(modules[x], core, tables[x]) for x, core in zip(rows, cores, strict=True)]


def _of_single_cohorts(
    earlier: list[Candidate],
    pooled: Correlated,
    adjusted: dict[str, AdjustedCohort],
    fewest: int,
    options: Options,
    on_progress: ProgressCallback,
) -> list[Candidate]:
    """Step 4, with those first that hold in the most cohorts."""
    genes, every = pd.Index(pooled.inputs.genes), list[tuple[Module, Core, str]]()
    for number, (name, cohort) in enumerate(adjusted.items()):
        on_progress("Searching each cohort", number / len(adjusted))
        mask = np.isin(cohort.places, np.intersect1d(cohort.usable, genes[pooled.searched]))
        own = replace(options, mask=mask, check_input=False)
        with silenced(), in_cohort(name):
            data = adjust_data(cohort.table, cohort.given, own, lambda *_: None).genes
        places = genes.get_indexer(pd.Index(cohort.places[data.inputs.genes]))
        modules = find(data, own, lambda *_: None)[0]
        every += [
            (
                replace(module, genes=places[module.genes]),
                replace(core, genes=places[core.genes]),
                name,
            )
            for module, core in zip(modules, solve_cores(modules, data.partial, own), strict=True)
        ]
    # Most repeat each other, and measuring them all would cost the square of the cohorts.
    every.sort(key=lambda entry: -entry[0].peak.evidence)
    modules = [x.module for x in earlier] + [module for module, _, _ in every]
    is_new = _are_new(modules, np.arange(len(modules)) < len(earlier), len(genes))
    if not (every := list(compress(every, is_new[len(earlier) :]))):
        return []
    found, cores, homes = map(list, zip(*every, strict=True))
    sizes = [len(module.genes) for module in found]
    tables = measure_in_cohorts(found, sizes, adjusted, pooled.inputs.genes, fewest)
    for table, home in zip(tables, homes, strict=True):
        table["holds"] |= table["cohort"] == home
    others = [x for x in map(Candidate, found, cores, tables) if x.n_cohorts >= fewest]
    return sorted(others, key=lambda x: -x.n_cohorts)


def _are_new(modules: list[Module], are_told_apart: Mask, n_genes: int) -> Mask:
    """False for one that repeats an earlier one, unless a search has told these two apart."""
    weights, is_new = rows_of_weights(modules, n_genes), np.zeros(len(modules), bool)
    gram = (weights @ weights.T).toarray()
    is_same = gram > constants.SAME_MODULE * np.sqrt(np.outer(gram.diagonal(), gram.diagonal()))
    for row, repeats in enumerate(is_same & ~np.outer(are_told_apart, are_told_apart)):
        is_new[row] = not repeats[is_new].any()
    return is_new


def _scorer(pooled: Correlated, adjusted: dict[str, AdjustedCohort], options: Options) -> Scorer:
    """The same weights serve every cohort, on its own standardised genes."""
    blank, cohorts = np.full(len(pooled.inputs.table.genes), np.nan), adjusted.values()
    terms = [terms_of(cohort.removed).assign(cohort=name) for name, cohort in adjusted.items()]
    fields: dict[str, Any] = {
        "center": blank,
        "scale": blank,
        "effects": np.zeros((len(blank), 0)),
        "terms": pd.concat(terms, ignore_index=True),
        "n_imputed": sum(cohort.n_imputed for cohort in cohorts),
    }

    def score(weights: Floats, kme: Floats) -> Scored:
        parts, scores = score_parts(weights, kme), []
        for cohort in cohorts:
            columns = np.flatnonzero(weights[cohort.places].any(axis=1))
            genes = cohort.places[columns]
            own = cohort.moments.only(columns), cohort.residuals.basis, weights[genes], parts[genes]
            sums = scores_within(cohort.table, columns, *own, options.missing)
            shares = shares_of(parts, genes)
            scores.append(sums / np.where(shares > 0, shares, np.nan))
        values = np.concatenate(scores)
        is_changed = options.correlation != "pearson" or np.isnan(values).any()
        return Scored(values, searched_scores(pooled, weights) if is_changed else values, fields)

    return score
