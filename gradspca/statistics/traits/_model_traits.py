"""Models of module scores on traits, with covariates and repeated donors."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gradspca._arguments import check_number
from gradspca._messages import collect_warnings
from gradspca._types import Floats, Indices
from gradspca.data._columns import is_number
from gradspca.results._names import labels_of, with_labels
from gradspca.statistics._significance import with_q
from gradspca.statistics.traits._contrasts import contrasts_of, references_of, with_trait_order
from gradspca.statistics.traits._effect_table import (
    EFFECT_TYPES,
    warn_of_untested,
    with_cohorts,
    with_tests,
)
from gradspca.statistics.traits._trait_model import fit_trait, usable_samples
from gradspca.statistics.traits._trait_study import TraitStudy, read_trait_study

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
        `trait_order` numbers the traits and their levels as you gave them, for `plot_traits`.
        Annotated modules also have their `label`.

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
        table = _effects(study, references_of(study.traits, reference))
        table = with_q(with_tests(table, confidence))
        warn_of_untested(table)
        table = table.sort_values("p", kind="stable", ignore_index=True)

        def tests_in(rows: Indices, references: dict[Any, Any]) -> pd.DataFrame:
            return with_tests(_effects(study.of_cohort(rows), references), confidence)

        if study.cohorts is not None:
            table = with_cohorts(table, study.cohorts, tests_in, with_q)
    return _described(table, study, confidence=confidence, warnings=warnings)


def _described(table: pd.DataFrame, study: TraitStudy, **facts: Any) -> pd.DataFrame:
    """With the modules' labels, and what the figures and the report need to know."""
    table = with_labels(with_trait_order(table, study.traits), labels_of(study.scores))
    table.attrs.update(study.facts | facts, modules=list(map(str, study.scores)))
    return table


def _effects(study: TraitStudy, references: dict[Any, Any]) -> pd.DataFrame:
    rows = [row for name in study.traits for row in _rows(study, name, references.get(name))]
    return pd.DataFrame(rows, columns=list(EFFECT_TYPES)).astype(EFFECT_TYPES)


def _rows(study: TraitStudy, name: Any, reference: Any) -> list[tuple[Any, ...]]:
    """Those of one trait."""
    trait, rows = study.traits[name], []
    for modules, used in usable_samples(study, name):
        labels, columns = contrasts_of(trait[used], reference)
        found = np.array(fit_trait(study, name, modules, used, columns, np.eye(len(labels))))
        rows += [
            (study.scores.columns[module], name, level, base, used.sum(), count, *numbers)
            for module, own in zip(modules, found.T, strict=True)
            for (level, base, count), numbers in zip(labels, own, strict=True)
        ]
    return rows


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
        cannot be made has no p. `trait_order` and `label` are as for `model_traits`.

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
    return _described(table, study, warnings=warnings)


def _overall_rows(study: TraitStudy, name: Any) -> list[tuple[Any, ...]]:
    rows = []
    for modules, used in usable_samples(study, name):
        trait = study.traits[name][used]
        columns = contrasts_of(trait, None)[1]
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
