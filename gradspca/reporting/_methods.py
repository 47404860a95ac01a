"""The methods in words, as far as the results remember them."""

import platform
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from itertools import chain
from typing import Any

import pandas as pd

import gradspca
from gradspca._messages import counted, term
from gradspca.data._infer_study import DEPTH
from gradspca.preparation._steps import describe_filter, describe_values
from gradspca.reporting._contents import Contents
from gradspca.results._names import BUILTIN, MANUAL
from gradspca.results._summaries import CORRELATIONS

_REFERENCES = {
    "Vu et al. 2013": "Vu VQ, Cho J, Lei J, Rohe K (2013). Fantope projection and selection: a "
    "near-optimal convex relaxation of sparse PCA. Advances in Neural Information Processing "
    "Systems 26, 2670-2678.",
    "Qiu et al. 2023": "Qiu Y, Lei J, Roeder K (2023). Gradient-based sparse principal component "
    "analysis with extensions to online learning. Biometrika 110(2), 339-360.",
    "Bell and McCaffrey 2002": "Bell RM, McCaffrey DF (2002). Bias reduction in standard errors "
    "for linear regression with multi-stage samples. Survey Methodology 28(2), 169-181.",
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false "
    "discovery rate: a practical and powerful approach to multiple testing. Journal of the Royal "
    "Statistical Society B 57(1), 289-300.",
}
_METHOD = "Fantope projection and selection (Vu et al. 2013; Qiu et al. 2023)"
_VERDICT = (
    " To count as preserved, half of its members also had to follow it beyond chance, without a "
    "split into two modules or a reversal of its hubs."
)


def methods_of(contents: Contents) -> tuple[str, list[str]]:
    """The paragraph, and the works that it cites."""
    steps = [_preparation(contents.preparation), *(x(contents) for x in (_search, _labels, _tests))]
    text = " ".join(chain(*steps))
    libraries = {"NumPy": "numpy", "SciPy": "scipy", "pandas": "pandas"}
    versions = ", ".join(f"{name} {version(package)}" for name, package in libraries.items())
    text += (
        f" This report was written by gradspca {gradspca.__version__} on Python "
        f"{platform.python_version()}, with {versions}."
    )
    return text, [full for short, full in _REFERENCES.items() if short in text]


def _preparation(report: Mapping[str, Any]) -> Iterator[str]:
    if any("recipe" in own for own in report.get("each", [])):
        yield "Each cohort was prepared on its own."
        texts = [" ".join(_preparation(own)) for own in report["each"]]
        yield from (f"In cohort {i}: {text}" for i, text in enumerate(texts, 1) if text)
    if "recipe" not in report:
        return
    values = "log(1 + scaled counts)"
    if report["recipe"] == "bulk":
        values = f"log2 counts per million (CPM), with a prior count of {report['prior_count']:g}"
    yield f"The genes {describe_filter(report)} were kept, as {values}."
    yield describe_values(report)


def _search(contents: Contents) -> Iterator[str]:
    origin, result = contents.origin, contents.result
    if not origin.method:
        yield (
            f"The table of modules does not say how they were found. gradspca builds on {_METHOD}."
        )
        return
    settings, searched = origin.settings, counted(len(origin.background or []), "gene")
    n_samples = len(origin.marker if result is None else result.scores)
    searched += f" in {n_samples:,} samples" if n_samples else ""
    has_depth = settings.get("remove_depth") and origin.record.depths is not None
    removed = {"covariates": [*origin.covariates, *[DEPTH] * bool(has_depth)]}
    matrix = CORRELATIONS[origin.correlation] if settings.get("scale", True) else "covariance"
    yield f"Modules were sought among {searched}, by {matrix}{_after(removed)}."
    if (labels := origin.record.cohort_labels) is not None:
        yield (
            f"The samples were of {labels.nunique():,} cohorts. Genes were standardised within "
            "each, and the cohorts' correlations were averaged with weights by size, up to that of "
            f"the median cohort. A module had to hold in {settings.get('min_cohorts')} of them."
        )
    if origin.missing == "impute":
        yield "Any missing values were imputed by regression."
    if origin.method == "fit":
        yield from _fit(settings)
        return
    yield (
        "Each module was a group of genes more correlated than noise can be (discover_modules). "
        "Its members were chosen by regression on all such groups, so a gene may be in several. "
        f"Its core was a non-negative sparse component from {_METHOD}, solved to a tolerance of "
        f"{settings['tol']:g}."
    )
    if result:
        yield (
            f"The search gave {counted(result.n_found or len(result), 'module')}, and ended "
            f"because {result.stopped}."
            + " Only those that were selected afterwards are shown." * bool(result.n_found)
            + f" The largest gap of a core was {result.table['gap'].max():.1g}."
        )


def _labels(contents: Contents) -> Iterator[str]:
    labelled = [name for name, label in contents.labels.items() if label]
    sources = set(contents.evidence.loc[labelled, "label_source"])
    used = ["the analyst's own gene sets"] * bool(sources - {"", BUILTIN, MANUAL})
    used += ["gradspca's vocabulary of cell types and programmes"] * (BUILTIN in sources)
    if used:
        yield (
            f"Modules were labelled by their overlap with {', or else with '.join(used)}, against "
            "the genes that were searched (annotate). The labels played no part in finding them."
        )
    if MANUAL in sources:
        yield "Some labels were set by hand."


def _fit(settings: Mapping[str, Any]) -> Iterator[str]:
    flags = [name for name in ("nonnegative", "deflate", "tighten") if settings.get(name)]
    gap = "" if settings["gap"] is None else f", to a certified gap of {settings['gap']:.1g}"
    yield (
        f"A fit of {counted(settings['n_components'], 'sparse component')} was made by {_METHOD}, "
        f"at {term('lam')} = {settings['lam']:.4g} with the solver {settings['solver']}"
        f"{''.join(f', {flag}' for flag in flags)}{gap}."
    )
    count = settings["n_modules"]
    rule = f"into {count} by complete linkage" if count else "by the direction of their loadings"
    yield f"The selected genes were grouped {rule} (find_modules)."


def _tests(contents: Contents) -> Iterator[str]:
    if (table := contents.stability) is not None and "share" in table.attrs:
        yield (
            f"For stability, the search was repeated in {table.attrs['n_subsamples']:,} subsamples "
            f"of {table.attrs['share']:.0%}, and each module was matched by the Jaccard index."
        )
    for label, table in contents.preservation.items():
        samples = f"{_number(table, 'n_samples')}samples{f' ({label})' if label else ''}"
        yield (
            f"Preservation was tested in {samples}{_after(table.attrs)}: the mean correlation of a "
            f"module's genes was compared with that of {_number(table, 'n_draws')}random sets, "
            "matched by their loadings on the main factor of those samples."
            + _VERDICT
            * ("preserved" in table)
        )
    for table in contents.comparison.values():
        yield _comparison(table)
    if contents.traits is not None:
        yield _traits(contents.traits)
    if (table := contents.pathways) is not None and len(table):
        background = f", against {table['background'].iloc[0]}" if "background" in table else ""
        yield (
            f"Over-representation of {counted(table['term'].nunique(), 'gene set')} was tested by "
            f"the hypergeometric law{background}, and corrected within each module."
        )
    tested = [contents.traits, contents.pathways, *contents.preservation, *contents.comparison]
    if any(result is not None for result in tested):
        yield "Each q is a p-value adjusted for false discoveries (Benjamini and Hochberg 1995)."


def _comparison(table: pd.DataFrame) -> str:
    facts, groups, design = table.attrs, "the groups", ""
    if "levels" in facts:
        sizes = zip(facts["levels"], facts["sizes"], strict=True)
        groups = " and ".join(f"{level} ({size:,} samples)" for level, size in sizes)
        if facts["n_blocks"] < facts["n_samples"]:
            design += f", moving {facts['n_blocks']:,} blocks whole"
        if facts["n_strata"] > 1:
            design += f", within {facts['n_strata']:,} strata"
        if facts.get("thinned"):
            design += ", after deeper groups' counts were thinned to the others' depths"
    return (
        f"Each module's mean correlation was compared between {groups}{_after(facts)}, by "
        f"{_number(table, 'n_permutations')}shuffles of the labels{design}."
    )


def _traits(table: pd.DataFrame) -> str:
    covariates, n_blocks = table.attrs.get("covariates"), table.attrs.get("n_blocks")
    text = "Each score was modelled on each trait by least squares"
    text += f", adjusted for {', '.join(covariates)}" if covariates else ""
    if n_blocks:
        text += (
            f", with a random intercept for each of {n_blocks:,} blocks, in which any cells of one "
            "condition counted as their mean"
        )
    elif "n_blocks" in table.attrs:
        text += ", taking the samples as independent"
    if "cohorts" in table.attrs:
        text += (
            ". That was done in each cohort, and in all together with each cohort's own mean and "
            "covariates. Heterogeneity was tested by Cochran's Q with Welch's correction"
        )
    return (
        f"{text}. The errors allow unequal variances, and have Satterthwaite's degrees of freedom "
        "(Bell and McCaffrey 2002)."
    )


def _after(facts: Mapping[Any, Any]) -> str:
    removed = facts.get("covariates")
    return f", after removing {', '.join(removed)}" if removed else ""


def _number(table: pd.DataFrame, name: str) -> str:
    return f"{table.attrs[name]:,} " if name in table.attrs else ""
