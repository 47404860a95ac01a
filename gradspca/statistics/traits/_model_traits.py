"""Models of module scores on traits, with covariates and repeated donors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gradspca._arguments import check_number
from gradspca._messages import collect_warnings, listed, term, warn
from gradspca._types import Floats
from gradspca.data._columns import is_number
from gradspca.data._covariates import design_of, terms_of
from gradspca.data._samples import group_rows
from gradspca.statistics._significance import with_q
from gradspca.statistics.traits._cohort_effects import COMBINED, with_heterogeneity
from gradspca.statistics.traits._trait_model import fit_trait, usable_samples
from gradspca.statistics.traits._trait_study import TraitStudy, read_trait_study

_TYPES: dict[str, Any] = {
    **dict.fromkeys(["module", "trait", "level", "reference"], object),
    **dict.fromkeys(["n", "n_level"], int),
    **dict.fromkeys(["estimate", "se", "df", "r"], float),
}
_SECONDS_A_DAY = 86_400
_COLUMNS = ["module", "trait", "n", "r", "highest", "p"]


def model_traits(
    scores: Any,
    traits: Any,
    *,
    data: Any = None,
    samples: Any = None,
    covariates: Any = None,
    reference: Any = None,
    blocks: Any = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Estimate how each module's score goes with each trait, given the covariates.

    Each trait has its own model, R's `lm(score ~ trait + covariates)`. With blocks, it also has a
    random intercept for each, as in `(1 | donor)`, and the cells of one donor and condition count
    as their mean. The errors allow unequal variances. A number gives a slope, and anything else the
    difference of each level from the reference. Samples that lack a value are left out of the
    models that need it.

    What the preparation or the search removed is adjusted for without being named again, and
    their blocks are used. `traits`, `covariates` and `blocks` each take names of columns, a
    formula, the path of a sample sheet, or the values.

    For scores of several cohorts, each cohort has its own model too. The combined effect comes from
    one model of all samples, in which each cohort has its own mean and covariates, so it allows for
    donors who are in several. Those three arguments and `samples` may then be given by cohort.

    Args:
        scores: The result of `discover_modules` or of `module_scores`, or the `scores` of a fit.
            With `data`, any modules.
        traits: What to test. Of a table, every column that is no covariate and no block. The
            terms of a formula are each adjusted for the others.
        data: What to score the modules in. Its sample table has the columns that are named.
        samples: A sample sheet with such columns, or its path. A table of `traits` serves as one.
        covariates: What else to adjust for, taken as by `discover_modules`. A trait that is also
            given as a covariate is adjusted for the others.
        reference: The level to compare the others with, or a mapping from traits to such levels.
            By default a trait's first category, or else the first in sorted order.
        blocks: Each sample's donor. By default the recorded blocks, or else a column that is
            headed as donors, such as "patient". An empty list says that samples are independent.
        confidence: That of the intervals.

    Returns:
        A row for each `module`, `trait` and `level`, by rising `p`: the `reference`; the `n`
        samples used, of which `n_level` have the level; the `estimate` in units of the score, with
        its `se`, `df` and the interval from `lower` to `upper`; the partial correlation `r`;
        `p`; and Benjamini and Hochberg's `q` over all rows. A number has no
        level, and a date counts in days. What cannot be estimated is NaN, with a warning.

        With cohorts, the rows whose `cohort` is "combined" come first. They also have the
        `n_cohorts` with an estimate, the share `i2` of their spread that is beyond chance, and
        `p_heterogeneity`. Each cohort's rows follow, with a `q` over those.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> modules = gradspca.discover_modules(cells, n_modules=2)
        >>> effects = gradspca.model_traits(modules, cells.obs[["medium"]])
        >>> effects[["module", "level", "reference", "estimate"]].round(1)
          module   level        reference  estimate
        0     M2  growth  differentiation       1.1
        1     M1  growth  differentiation      -0.1
    """
    confidence = check_number("confidence", confidence, "above 0 and below 1", lambda x: 0 < x < 1)
    with collect_warnings() as warnings:
        study = read_trait_study(scores, traits, data, samples, covariates, blocks)
        references = _references(study.traits, reference)
        table = _effects(study, references, confidence)
        _warn_of_untested(table)
        table = table.sort_values("p", kind="stable", ignore_index=True)
        if study.cohorts is not None:
            table = _with_cohorts(table, study, confidence)
    table.attrs = study.facts | {"confidence": confidence, "warnings": warnings}
    return table


def _effects(study: TraitStudy, references: dict[Any, Any], confidence: float) -> pd.DataFrame:
    rows = [row for name in study.traits for row in _rows(study, name, references.get(name))]
    return _with_tests(pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES), confidence)


def _with_cohorts(combined: pd.DataFrame, study: TraitStudy, confidence: float) -> pd.DataFrame:
    """Followed by the rows of each cohort, for the contrasts that it has."""
    assert study.cohorts is not None
    groups, keys = group_rows(study.cohorts), ["module", "trait", "level", "reference"]
    if COMBINED in groups:
        raise ValueError(f"A cohort is called {COMBINED!r}, as the rows of all are. Rename it.")
    references = dict(zip(combined["trait"], combined["reference"], strict=True))
    parts = [
        _effects(study.of_cohort(rows), references, confidence).assign(cohort=name)
        for name, rows in groups.items()
    ]
    each = pd.concat(parts, ignore_index=True)
    known, own = (pd.MultiIndex.from_frame(x[keys].astype(str)) for x in (combined, each))
    rows = known.get_indexer(own)
    order = np.argsort(rows, kind="stable")
    each, rows = with_q(each.iloc[order[rows[order] >= 0]]), np.sort(rows[rows >= 0])
    table = pd.concat([with_heterogeneity(combined, each, rows).assign(cohort=COMBINED), each])
    return table[[*keys, "cohort", *table.columns.drop([*keys, "cohort"])]].reset_index(drop=True)


def _references(frame: pd.DataFrame, reference: Any) -> dict[Any, Any]:
    """Each trait's, where one was asked for. R and the shell give a level as text."""
    if reference is None:
        return {}
    levels = {
        name: {str(level): level for level in column.dropna().unique()}
        for name, column in frame.items()
        if not is_number(column)
    }
    wanted = reference
    if not isinstance(reference, Mapping):
        having = [name for name in levels if str(reference) in levels[name]]
        wanted = dict.fromkeys(having or list(levels)[:1] or frame.columns[:1], reference)
    for name, level in wanted.items():
        if name not in levels:
            raise ValueError(
                f"{term('reference')} applies to a trait with groups, and {name!r} is none. Those "
                f"here are {list(levels)}. If numbers name groups, convert them to text."
            )
        if str(level) not in levels[name]:
            raise ValueError(
                f"{term('reference')} is {level!r}, but trait {name!r} has the levels "
                f"{listed(sorted(map(repr, levels[name])))}. Name one of those."
            )
    return {name: levels[name][str(level)] for name, level in wanted.items()}


def _rows(study: TraitStudy, name: Any, reference: Any) -> list[tuple[Any, ...]]:
    """Those of one trait."""
    trait, rows = study.traits[name], []
    for modules, used in usable_samples(study, name):
        labels, columns = _contrasts(trait[used], reference)
        found = np.array(fit_trait(study, name, modules, used, columns, np.eye(len(labels))))
        rows += [
            (study.scores.columns[module], name, level, base, used.sum(), count, *numbers)
            for module, own in zip(modules, found.T, strict=True)
            for (level, base, count), numbers in zip(labels, own, strict=True)
        ]
    return rows


def _contrasts(trait: pd.Series, reference: Any) -> tuple[list[tuple[Any, Any, int]], Floats]:
    """The level, reference and count of each column of the design, and those columns."""
    if is_number(trait) and len(trait):
        column = design_of(trait.to_frame(), terms_of(trait.to_frame()))
        return [(None, None, len(trait))], column / (
            _SECONDS_A_DAY if trait.dtype.kind in "mM" else 1
        )
    groups = group_rows(trait)
    reference = next(iter(groups), None) if reference is None else reference
    levels = [level for level in groups if level != reference]
    if reference not in groups or not levels:
        return [(None, reference, len(trait))], np.zeros((len(trait), 1))
    columns = np.column_stack([np.isin(np.arange(len(trait)), groups[x]) for x in levels])
    return [(level, reference, len(groups[level])) for level in levels], columns.astype(float)


def _with_tests(table: pd.DataFrame, confidence: float) -> pd.DataFrame:
    estimate, df = table["estimate"], table["df"]
    t, margin = estimate / table["se"], table["se"] * stats.t.isf((1 - confidence) / 2, df)
    tests = table.drop(columns="r").assign(
        lower=estimate - margin,
        upper=estimate + margin,
        r=table["r"],
        p=2 * stats.t.sf(t.abs(), df),
    )
    return with_q(tests)


def _warn_of_untested(table: pd.DataFrame) -> None:
    is_tested = table.groupby(["trait", "level"], dropna=False, sort=False)["p"].transform("count")
    lost = table.loc[is_tested == 0, ["trait", "level"]].drop_duplicates()
    names = [
        f"{trait}" if pd.isna(level) else f"{trait} ({str(level)!r})"
        for trait, level in lost.values
    ]
    if names:
        warn(
            f"Cannot estimate {listed(names)}: it does not vary, the covariates explain it, or too "
            "few samples or blocks are left. Use fewer covariates, or leave it out."
        )


def associate_traits(
    scores: Any,
    traits: Any,
    *,
    data: Any = None,
    samples: Any = None,
    covariates: Any = None,
    blocks: Any = None,
) -> pd.DataFrame:
    """Test whether each score goes with each trait at all, in the model of `model_traits`.

    A number, or a label with two groups, has the p-value of that function. With more groups, each
    is compared with the mean of all, and Simes's rule makes one p-value of those.

    Args:
        scores: As for `model_traits`, like the other arguments.
        traits: What to test.
        data: What to score the modules in, with its sample table.
        samples: A sample sheet, or its path.
        covariates: What to adjust for.
        blocks: Each sample's donor.

    Returns:
        A row for each `module` and `trait`, by rising `p`: the `n` samples used; their plain
        correlation `r`, which for groups is the root of the share of variance between them; the
        group with the `highest` mean; and Benjamini and Hochberg's `q` over all rows. A test that
        cannot be made has no p.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> modules = gradspca.discover_modules(cells, n_modules=2)
        >>> tests = gradspca.associate_traits(modules, cells.obs[["hours"]])
        >>> tests[["module", "trait", "r"]].round(1)
          module  trait    r
        0     M2  hours -0.3
        1     M1  hours -0.0
    """
    with collect_warnings() as warnings:
        study = read_trait_study(scores, traits, data, samples, covariates, blocks)
    rows = [row for name in study.traits for row in _overall_rows(study, name)]
    table = with_q(pd.DataFrame(rows, columns=_COLUMNS).astype({"p": float}))
    table = table.sort_values("p", kind="stable", ignore_index=True)
    table.attrs = study.facts | {"warnings": warnings}
    return table


def _overall_rows(study: TraitStudy, name: Any) -> list[tuple[Any, ...]]:
    rows = []
    for modules, used in usable_samples(study, name):
        trait = study.traits[name][used]
        columns = _contrasts(trait, None)[1]
        # Each group against the mean of all.
        count = columns.shape[1] + 1
        is_single = is_number(trait) or not columns.any()
        contrasts = np.ones((1, 1)) if is_single else (np.eye(count) - 1 / count)[1:]
        found = fit_trait(study, name, modules, used, columns, contrasts)
        p_values = 2 * stats.t.sf(np.abs(found.estimate / found.se), found.df)
        for module, p in zip(modules, p_values.T, strict=True):
            score, p = study.scores.to_numpy(float)[used, module], np.sort(p[~np.isnan(p)])
            test = (np.nan, None, np.nan)
            if len(p):
                test = (
                    *_size(score, trait, columns),
                    np.min(p * len(p) / np.arange(1, len(p) + 1)),
                )
            rows.append((study.scores.columns[module], name, len(score), *test))
    return rows


def _size(score: Floats, trait: pd.Series, columns: Floats) -> tuple[float, Any]:
    if is_number(trait):
        return float(np.corrcoef(score, columns[:, 0])[0, 1]), None
    groups = pd.Series(score).groupby(trait.astype(object).to_numpy(), sort=False)
    return float(np.std(groups.transform("mean")) / score.std()), groups.mean().idxmax()
