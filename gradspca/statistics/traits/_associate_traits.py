"""One test for each module and trait, whatever its number of groups."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gradspca._messages import collect_warnings
from gradspca.data._columns import is_number
from gradspca.data._covariates import design_of, terms_of
from gradspca.data._samples import group_rows
from gradspca.linalg._arrays import Floats
from gradspca.statistics._significance import with_q
from gradspca.statistics.traits._trait_model import fit_trait, usable_samples
from gradspca.statistics.traits._trait_study import TraitStudy, read_trait_study

_COLUMNS = ["module", "trait", "n", "r", "highest", "p"]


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
    rows = [row for name in study.traits for row in _rows(study, name)]
    table = with_q(pd.DataFrame(rows, columns=_COLUMNS).astype({"p": float}))
    table = table.sort_values("p", kind="stable", ignore_index=True)
    table.attrs = study.facts | {"warnings": warnings}
    return table


def _rows(study: TraitStudy, name: Any) -> list[tuple[Any, ...]]:
    rows = []
    for modules, used in usable_samples(study, name):
        trait = study.traits[name][used]
        columns, contrasts = _design(trait)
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


def _design(trait: pd.Series) -> tuple[Floats, Floats]:
    """Its columns and their contrasts."""
    if is_number(trait) and len(trait):
        return design_of(trait.to_frame(), terms_of(trait.to_frame())), np.ones((1, 1))
    groups = list(group_rows(trait).values())
    if len(groups) < 2:
        return np.zeros((len(trait), 1)), np.ones((1, 1))
    columns = np.column_stack([np.isin(np.arange(len(trait)), rows) for rows in groups[1:]])
    return columns.astype(float), (np.eye(len(groups)) - 1 / len(groups))[1:]


def _size(score: Floats, trait: pd.Series, columns: Floats) -> tuple[float, Any]:
    if is_number(trait):
        return float(np.corrcoef(score, columns[:, 0])[0, 1]), None
    groups = pd.Series(score).groupby(trait.astype(object).to_numpy(), sort=False)
    return float(np.std(groups.transform("mean")) / score.std()), groups.mean().idxmax()
