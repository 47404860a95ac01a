"""Whether modules are more tightly correlated in some groups than in others."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import Seed, check_seed, check_whole
from gradspca._messages import collect_warnings, warn
from gradspca._types import Floats, Indices
from gradspca.data._samples import chosen_groups, sample_labels
from gradspca.linalg._threads import each, threaded_bands
from gradspca.modules._module_set import as_module_set
from gradspca.results._names import labels_of, with_labels
from gradspca.statistics._cohort import Cohort, read_cohort, seen_samples
from gradspca.statistics._independence import require_independent_groups
from gradspca.statistics._significance import ROUGH_ERROR, p_values, warn_of_too_few, with_q
from gradspca.statistics._standardised_members import standardise_members
from gradspca.statistics.groups._design import Design, subtract_product
from gradspca.statistics.groups._group_correlations import GroupCorrelations, Units
from gradspca.statistics.groups._shuffles import Shuffler, at_even_depths, strata_of

_FEWEST_SAMPLES = 4
_MOST_IMBALANCE = 0.2  # Between the groups' shares of samples that the search has seen.
_HIGHEST = 0.999  # Keeps Fisher's z in bounds.


def compare_modules(
    data: Any,
    modules: Any,
    groups: Any,
    *,
    levels: Any = None,
    strata: Any = None,
    blocks: Any = None,
    covariates: Any = None,
    missing: str | None = None,
    layer: str | None = None,
    n_permutations: int = 999,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Test whether each module's genes are more tightly correlated in one group than in another.

    This is a permutation test of differential co-expression. To ask whether a module is expressed
    at a higher or lower level in one group, use `model_traits` instead.

    A module is measured by the mean correlation over all pairs of its genes, after reversing the
    sign of any gene with a negative weight. The modules are not refitted. Differences in mean
    expression between the groups are removed first. If the groups were sequenced to different
    depths, the deeper groups' counts are downsampled to match.

    Find the modules in all groups together, or in separate samples. Modules that were found mostly
    in one group were selected for being correlated there, so they get no p-value.

    Args:
        data: Expression on a log scale, with samples in rows.
        modules: The result of `discover_modules`, or any other modules that `module_scores` takes.
        groups: The group of each sample. Give one label per sample, or the name of a column in the
            sample table. `strata` and `blocks` are given in the same way.
        levels: The groups to compare, two or more, in order. The default is all groups, in the
            order of their categories if they have any, and otherwise sorted.
        strata: A factor such as brain region, batch or matched pair. Group labels are permuted only
            within its levels.
        blocks: Groups of related samples, such as those of one donor, which are permuted as a unit.
            A donor with samples in several groups has its labels swapped. By default donors are
            detected as in `model_traits`.
        covariates: Unwanted effects to remove from every gene first, given as for
            `discover_modules`. The default is the covariates that were removed when the modules
            were found.
        missing: "refuse" raises an error for missing values, and "impute" fills them in. The
            default is the setting with which the modules were found.
        layer: The AnnData layer to use. The default is the one in which the modules were found.
        n_permutations: The number of permutations. The smallest possible p-value is
            `1 / (1 + n_permutations)`.
        random_state: The seed for the permutations and for any downsampling.

    Returns:
        A table with one row per module. Its `attrs["levels"]` names the groups, in order.

        - `present` and `absent` count the module's genes that the data has and lacks.
        - `first` and `second` are the mean correlations between those genes in the two groups.
        - `effect` is `second` minus `first`.
        - `tighter_in` is the group with the highest mean correlation.
        - `p` is the two-sided p-value, and `q` is the false discovery rate (Benjamini-Hochberg)
          over the modules.
        - `label` is the module's label, if the modules have been annotated.

        With three or more groups, the test is for any difference between them. In place of `first`
        and `second`, each group has a column that is named after it, such as `in_control`. `effect`
        is then the highest mean correlation minus the lowest, and `looser_in` is the group with the
        lowest.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> modules = gradspca.discover_modules(cells, n_modules=2)
        >>> gradspca.compare_modules(cells, modules, "medium")[["first", "second"]].round(1)
                first  second
        module
        M1        0.5     0.4
        M2        0.4     0.6
    """
    count = check_whole("n_permutations", n_permutations, 1)
    rng = np.random.default_rng(check_seed(random_state))
    with collect_warnings() as warnings, threaded_bands():
        cohort = read_cohort(data, as_module_set(modules), layer, covariates, missing)
        samples = cohort.table.samples
        labels = sample_labels(cohort.table, samples, groups, "groups", complete=levels is None)
        names, rows, numbers = chosen_groups(labels, levels, _FEWEST_SAMPLES, allows_more=True)
        layers = strata_of(cohort.table, strata)[rows]
        numbers = numbers.astype(np.min_scalar_type(len(names)))
        shuffler = Shuffler(numbers, cohort.blocks(blocks, [labels.name])[rows], layers)
        shuffler.require_freedom()
        cohort = cohort.of_members().of_samples(rows)
        if blocks is None and shuffler.n_blocks == len(rows):
            genes, own = np.setdiff1d(cohort.columns, -1), labels.iloc[rows]
            require_independent_groups(cohort.table, genes, own, cohort.removed())
        moving = shuffler.in_bundles(rng)
        labellings = np.vstack([moving.labels, moving.draw_units(count, rng)])
        # Thinned samples would no longer be known by their scores.
        is_circular = bool(len(cohort.columns)) and _is_circular(cohort, numbers, names)
        values, study = at_even_depths(cohort.table, cohort.study, numbers, rng)
        is_thinned, cohort = study is not cohort.study, replace(cohort, table=values, study=study)
        if len(cohort.columns):
            table = _test(
                cohort, labellings, moving.units, layers, shuffler.strata, names, is_circular
            )
        else:
            counts = pd.DataFrame({"present": [], "absent": []}, dtype=int).rename_axis("module")
            table = _table(counts, np.zeros((len(names), 0)), np.zeros(0), names)
    table.attrs = cohort.facts() | {
        "levels": names,
        "sizes": np.bincount(numbers).tolist(),
        "n_strata": len(set(layers)),
        "n_blocks": shuffler.n_blocks,
        "thinned": is_thinned,
        "n_permutations": count,
        "warnings": warnings,
    }
    return with_labels(table, labels_of(cohort.modules))


def _test(
    cohort: Cohort,
    labellings: Indices,
    units: Indices,
    strata: Indices,
    pairs: Indices,
    names: list[Any],
    is_circular: bool,
) -> pd.DataFrame:
    """The first labelling of the `units` is the true one. `pairs` are strata, one for each pair."""
    cohort.require_samples(len(names) * _FEWEST_SAMPLES)
    measured, groups = standardise_members(cohort, with_background=False), labellings[0, units]
    residuals, moving, sizes = measured.residuals, Units.of(units), np.bincount(groups)
    design = Design.of(groups, strata, pairs, residuals.basis)

    def of_module(module: int) -> tuple[Floats, Floats]:
        """Each group's correlation, and how far they differ under each labelling."""
        if len(own := measured.genes[module]) < 2:
            return np.full(len(names), np.nan), np.full(len(labellings), np.nan)
        genes = residuals.reader.block(own, order="C")
        subtract_product(genes, residuals.basis, residuals.effects[:, own])
        design.remove_shifts(genes, measured.signs[module])
        observed = design.mean_correlations(genes)
        design.equalise_spreads(genes)
        correlations = GroupCorrelations(genes, moving, len(names))
        found = correlations.under(labellings, np.float32)
        spreads = _spreads(found, sizes)
        error = ROUGH_ERROR / (1 - np.abs(found).max().clip(max=_HIGHEST) ** 2)
        if (is_close := np.abs(spreads - spreads[0]) <= error).sum() > 1:
            found[:, is_close] = correlations.under(labellings[is_close])
        return observed, _spreads(found, sizes)

    order = np.argsort([-len(genes) for genes in measured.genes])  # Threads then end together.
    parts = zip(*each(of_module, order.tolist()), strict=True)
    observed, spreads = (np.array(part)[np.argsort(order)] for part in parts)
    p = p_values(spreads[:, 0], spreads[:, 1:])
    table = _table(measured.counts, observed.T, p * np.nan if is_circular else p, names)
    warn_of_too_few(table, len(labellings) - 1, "n_permutations")
    return table


def _spreads(correlations: Floats, sizes: Indices) -> Floats:
    """The deviation between groups of these sizes, from groups by labellings."""
    # On Fisher's scale a correlation varies alike at any size. Strata can move the shuffles off 0.
    z, shares = np.arctanh(correlations.clip(-_HIGHEST, _HIGHEST)), sizes / sizes.sum()
    z -= z.mean(axis=1, keepdims=True)
    return np.asarray(np.sqrt(shares @ (z - shares @ z) ** 2))


def _table(counts: pd.DataFrame, correlations: Floats, p: Floats, names: list[Any]) -> pd.DataFrame:
    """From the correlations as groups by modules."""
    labels = np.array([*names, None], object)
    ends = (correlations.argmax(axis=0), correlations.argmin(axis=0))
    tighter, looser = (labels[np.where(np.isnan(correlations[0]), -1, end)] for end in ends)
    headings = ["first", "second"] if len(names) == 2 else [f"in_{name}" for name in names]
    columns: dict[str, Any] = dict(zip(headings, correlations, strict=True))
    if len(names) == 2:
        columns |= {"effect": correlations[1] - correlations[0], "tighter_in": tighter}
    else:
        columns |= {"effect": np.ptp(correlations, 0), "tighter_in": tighter, "looser_in": looser}
    return with_q(counts.assign(**columns, p=p))


def _is_circular(cohort: Cohort, groups: Indices, names: list[Any]) -> bool:
    """Whether the search has seen much more of one group than of another, of which it warns."""
    remedy = (
        f"Find them in {'both' if len(names) == 2 else 'all'} groups together, or in other samples."
    )
    if cohort.modules.has_lost_origin:
        warn(
            "This table of modules does not say which samples they were found in, as happens "
            "after a join, a merge or a file. If that was mostly one of the groups, the "
            f"test is circular. {remedy}"
        )
    origin, samples = cohort.modules.origin, cohort.table.samples
    scores = cohort.rough_scores()
    # The marker may hardly vary in one group, and one group alone may match by position.
    is_seen = seen_samples(origin, samples, scores)
    shares = [
        np.mean(is_seen[x].all() or is_seen[x] | seen_samples(origin, samples[x], scores[x]))
        for x in groups == np.arange(len(names))[:, None]
    ]
    less, *_, more = np.argsort(shares)
    if is_circular := shares[more] - shares[less] > _MOST_IMBALANCE:
        warn(
            f"A test would be circular, so there is none: the modules were found in "
            f"{shares[more]:.0%} of the samples of {names[more]!r} and {shares[less]:.0%} of those "
            f"of {names[less]!r}, and are tighter in {names[more]!r} by choice. {remedy}"
        )
    return bool(is_circular)
