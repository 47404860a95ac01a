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
    """Test whether each module's score is associated with traits, such as diagnosis or age.

    For each module and trait, it fits the linear model `score ~ trait + covariates`. A numeric
    trait gives a slope. A categorical trait gives the difference between each level and the
    reference level. The standard errors do not assume that all groups have the same variance.
    Samples with a missing value are left out of the models that need it. `plot_traits` draws the
    result as a module-trait heat map.

    If donors gave several samples, the model has a random intercept for each donor, like
    `(1 | donor)` in lme4. Ten or more samples per donor and condition, as with single cells, are
    averaged first. Covariates and donors that you gave to `prepare_counts` or `discover_modules`
    are used automatically.

    Give `traits`, `covariates` and `blocks` as column names of the sample table, a formula such as
    "~ diagnosis + age", the path of a sample sheet, or the values themselves.

    With several cohorts, you get the effect in each cohort and a combined effect, which
    `plot_forest` draws. The combined effect comes from one model of all samples, in which each
    cohort has its own intercept and covariate effects. It allows for donors who are in several
    cohorts. `traits`, `covariates`, `blocks` and `samples` may then be dictionaries with an entry
    for each cohort.

    Args:
        scores: The result of `discover_modules` or `module_scores`, or the `scores` of a fit. If
            you pass `data`, it may be any modules that `module_scores` takes.
        traits: The traits to test. If you give a whole table, every column is tested except the
            covariates, the blocks and any stored module scores. The terms of a formula are each
            adjusted for the others.
        data: The expression data in which to score the modules. `traits`, `covariates` and `blocks`
            may name columns of its sample table.
        samples: A sample sheet, or its path, with further columns that you can refer to by name. A
            table that you give as `traits` serves as a sample sheet too.
        covariates: Further variables to adjust for, given as for `discover_modules`. If a trait is
            also among them, its own test is adjusted only for the others.
        reference: The level with which the other levels are compared, such as "control". For
            several traits, give a dictionary from traits to levels. The default is a trait's first
            category, or else its first value in sorted order.
        blocks: The donor of each sample. By default the donors that were recorded earlier are used,
            or else a column with a name such as "donor" or "patient". Pass an empty list to state
            that all samples are independent.
        confidence: The confidence level of the intervals.

    Returns:
        A table with one row for each `module`, `trait` and `level`, sorted by p-value. An effect
        that cannot be estimated is NaN, with a warning.

        - `level` is the group that is compared with the `reference`. A numeric trait has neither.
        - `n` is the number of samples used, and `n_level` is the number in that group.
        - `estimate` is the difference from the reference, in units of the score. For a numeric
          trait it is the change per unit, and for a date the change per day.
        - `se` and `df` are its standard error and degrees of freedom, and `lower` and `upper` are
          the limits of its confidence interval.
        - `r` is the effect as a partial correlation, adjusted for the covariates.
        - `p` is the p-value, and `q` is the false discovery rate (Benjamini-Hochberg) over all
          rows.
        - `trait_order` numbers the traits and levels in the order given, for `plot_traits`.
        - `label` is the module's label, if the modules have been annotated.

        With several cohorts, there is also a column `cohort`. The rows with the value "combined"
        come first, and the rows of the single cohorts follow. `q` is computed separately for these
        two kinds of row. The combined rows have three more columns:

        - `n_cohorts` is the number of cohorts that have an estimate.
        - `i2` is the fraction of the variation between their effects that exceeds chance.
        - `p_heterogeneity` is the p-value for any difference between their effects.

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
    """Test each module against each trait, with one p-value however many groups the trait has.

    Use it to ask whether a module differs at all between several groups, such as cell types or time
    points. It fits the same model as `model_traits`, and gives the same p-value for a numeric trait
    or for two groups. With more groups, each is compared with the mean of all groups, and these
    p-values are combined by Simes' method.

    Args:
        scores: The result of `discover_modules` or `module_scores`, or the `scores` of a fit. If
            you pass `data`, it may be any modules that `module_scores` takes.
        traits: The traits to test, in any form that `model_traits` accepts.
        data: The expression data in which to score the modules. `traits`, `covariates` and `blocks`
            may name columns of its sample table.
        samples: A sample sheet, or its path, with further columns that you can refer to by name.
        covariates: Further variables to adjust for, as in `model_traits`.
        blocks: The donor of each sample, as in `model_traits`.

    Returns:
        A table with one row for each `module` and `trait`, sorted by p-value.

        - `n` is the number of samples used.
        - `r` is the correlation between the score and the trait, not adjusted for `covariates`. For
          a categorical trait it has no sign: it is the square root of the fraction of the score's
          variance that lies between the groups.
        - `highest` is the group with the highest mean score, for a categorical trait.
        - `p` is the p-value, or NaN if the test is not possible. `q` is the false discovery rate
          (Benjamini-Hochberg) over all rows.
        - `trait_order` numbers the traits in the order given, for `plot_traits`.
        - `label` is the module's label, if the modules have been annotated.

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
