"""The report's tables, as text."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from gradspca.plot._style import percent
from gradspca.plot._trait_heatmap import contrast_names
from gradspca.reporting._contents import Contents
from gradspca.results._names import MANUAL, with_labels
from gradspca.statistics._significance import LEVEL

_HUBS, _MOST_TERMS, _MOST_CONTRASTS = 5, 10, 2
_MODULE = {"module": "Module", "label": "Label"}
_MOST_MARKERS = 12


def _p(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else f"{value:.0e}"


_WHOLE, _DECIMAL = "{:,.0f}".format, "{:.2f}".format
_FORMATS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(
        ["present", "absent", "n", "overlap", "term_size", "size", "n_cohorts"], _WHOLE
    ),
    **dict.fromkeys(["estimate", "lower", "upper", "weight"], "{:#.3g}".format),
    **dict.fromkeys(["correlation", "expected", "effect", "first", "second"], _DECIMAL),
    **dict.fromkeys(["r", "kme", "stability", "cohesion", "hub_correlation"], _DECIMAL),
    **dict.fromkeys(["frequency", "recovered", "share_held", "i2"], "{:.0%}".format),
    **dict.fromkeys(["p", "q", "p_heterogeneity"], _p),
    "variance": percent,
}


def as_text(table: pd.DataFrame, **headings: str) -> dict[str, Any]:
    """Those of the columns that it has, under these headings. Significant rows are `marked`."""
    columns = [name for name in headings if name in table]
    formats = {name: _DECIMAL if name.startswith("in_") else _FORMATS.get(name) for name in columns}
    cells = [
        ["" if pd.isna(x) else (formats[name] or str)(x) for x in table[name]] for name in columns
    ]
    marked = table["q"] <= LEVEL if "q" in table else [False] * len(table)
    marked = table.get("preserved", marked)
    return {
        "columns": [(headings[name], bool(formats[name])) for name in columns],
        "rows": list(zip(zip(*cells, strict=True), marked, strict=True)),
        "links": columns[0] == "module",
    }


def overview(contents: Contents) -> dict[str, Any]:
    """A row for each module, with a few words from each result."""
    genes = contents.members.groupby("module")["name"]
    table = pd.DataFrame({"module": contents.names}, contents.names)
    table["size"], table["hubs"] = genes.size(), genes.agg(hubs)
    table = with_labels(table, contents.labels)
    if contents.result is not None:
        own = contents.result.table
        table = table.join(
            own.filter(["n_cohorts", "family", "stability"]).dropna(axis=1, how="all")
        )
        table["variance"] = own["variance_explained"]
    if contents.stability is not None:
        table["recovered"] = contents.stability.set_index("module")["recovered"]
    headings = {**_MODULE, "size": "Genes", "hubs": "Leading genes"}
    headings |= {"n_cohorts": "Holds in cohorts", "family": "Family", "stability": "Stability"}
    headings |= {"variance": "Share of variance", "recovered": "Found again in subsamples"}
    for label, tests in contents.preservation.items():
        verdicts = pd.Series(_verdicts(tests), tests["module"], object)
        table[f"in {label}"], headings[f"in {label}"] = verdicts, _titled("Preserved", label)
    for label, tests in contents.comparison.items():
        table[f"of {label}"] = _first(tests, tests["tighter_in"], 1)
        headings[f"of {label}"] = _titled("Tighter in", label)
    if (traits := contents.traits) is not None:
        is_signed = traits.reindex(columns=["highest"])["highest"].isna()
        signs = traits["r"].map(lambda r: "↑ " if r > 0 else "↓ ").where(is_signed, "")
        words = [f"{sign}{name}" for sign, name in zip(signs, contrast_names(traits), strict=True)]
        table["traits"] = _first(traits, words, _MOST_CONTRASTS)
        headings["traits"] = "Associated with"
    if (pathways := contents.pathways) is not None:
        table["term"], headings["term"] = _first(pathways, pathways["term"], 1), "Top pathway"
    return as_text(table, **headings)


def hubs(genes: pd.Series) -> str:
    """The first few."""
    return ", ".join(genes.iloc[:_HUBS])


def label_evidence(contents: Contents, name: str, size: int) -> str:
    """Why a module has its label, in a sentence or two."""
    label, about = contents.labels.get(name), contents.evidence.loc[name].to_dict()
    if label and about["label_overlap"]:
        genes = str(about["label_genes"]).split(", ")
        listed = ", ".join(genes[:_MOST_MARKERS]) + " and others" * (len(genes) > _MOST_MARKERS)
        return (
            f"Labelled because {about['label_overlap']:,.0f} of its {size:,} genes are in that set "
            f"(q = {_p(about['label_q'])}): {listed}."
            + f" The next best label is {about['runner_up']}."
            * bool(about["runner_up"])
        )
    if label:
        return "This label was set by hand." if about["label_source"] == MANUAL else ""
    is_doubtful = about["runner_up"] and about["label_source"] != MANUAL
    return f"The closest label, {about['runner_up']}, is too doubtful to give." * bool(is_doubtful)


def gene_table(members: pd.DataFrame) -> dict[str, Any]:
    """Those of one module."""
    ids = {"gene": "Id"} if (members["gene"] != members["name"]).any() else {}
    numbers = {
        "weight": "Weight",
        "kme": "Correlation with score",
        "frequency": "Kept in subsamples",
    }
    members = members.assign(gene=members["gene"].where(members["gene"] != members["name"]))
    return as_text(members, name="Gene", **ids, **numbers)


def trait_table(traits: pd.DataFrame, with_module: bool) -> dict[str, Any]:
    """Estimates with their intervals, where there are any."""
    share = f"{traits.attrs['confidence']:.0%} " if "confidence" in traits.attrs else ""
    if not with_module and "estimate" in traits:
        # Beside a module's genes there is room for fewer columns.
        traits = traits.drop(columns=["n", "r", "p", "p_heterogeneity"], errors="ignore")
    return as_text(
        traits.assign(contrast=contrast_names(traits)),
        **(_MODULE if with_module else {}),
        contrast="Trait",
        n="Samples",
        estimate="Estimate",
        lower=f"{share}interval from".capitalize(),
        upper="to",
        highest="Highest in",
        r="r",
        p="p",
        q="q",
        i2="I²",
        p_heterogeneity="p for cohorts differing",
    )


def pathway_table(pathways: pd.DataFrame) -> dict[str, Any]:
    """The first significant terms of one module."""
    first = pathways[pathways["q"] <= LEVEL].sort_values("p", kind="stable").head(_MOST_TERMS)
    return as_text(first, term="Pathway", overlap="In module", term_size="Of", q="q")


def cohort_table(contents: Contents) -> dict[str, Any] | None:
    """A row for each cohort, if there are several."""
    if contents.result is None or (rows := contents.result.cohort_table) is None:
        return None
    table = rows.groupby("cohort", sort=False).agg(n=("n_samples", "max"), size=("holds", "sum"))
    return as_text(table.reset_index(), cohort="Cohort", n="Samples", size="Modules that hold")


def preservation_table(tests: pd.DataFrame) -> dict[str, Any]:
    """All modules in one cohort."""
    return as_text(
        tests.assign(verdict=_verdicts(tests)),
        **_MODULE,
        verdict="Preserved",
        present="Genes present",
        absent="Absent",
        correlation="Mean correlation",
        expected="In random genes",
        effect="Difference",
        p="p",
        q="q",
        share_held="Members that hold",
        cohesion="Cohesion",
        hub_correlation="Hubs alike",
    )


def comparison_table(tests: pd.DataFrame) -> dict[str, Any]:
    """All modules in the groups."""
    groups = {name: name[3:] for name in map(str, tests) if name.startswith("in_")}
    if not groups:
        levels = tests.attrs.get("levels", ["the first group", "the second group"])
        groups = dict(zip(["first", "second"], levels, strict=True))
    headings = {
        column: f"{'In' if number else 'Mean correlation in'} {level}"
        for number, (column, level) in enumerate(groups.items())
    }
    difference = "Difference" if len(groups) == 2 else "Largest difference"
    return as_text(tests, **_MODULE, **headings, effect=difference, p="p", q="q")


def _verdicts(tests: pd.DataFrame) -> list[str]:
    """With many samples a trace is significant, so the effect goes along."""
    is_preserved = tests.get("preserved", tests["q"] <= LEVEL)
    reasons = tests.get("reason", ["not shown"] * len(tests))
    return [
        "untested" if pd.isna(q) else f"yes ({effect:+.2f})" if is_kept else f"no ({reason})"
        for q, effect, is_kept, reason in zip(
            tests["q"], tests["effect"], is_preserved, reasons, strict=True
        )
    ]


def _titled(heading: str, label: str) -> str:
    return f"{heading} ({label})" if label else heading


def _first(tests: pd.DataFrame, words: Any, count: int) -> pd.Series:
    """For each module, the words of its most significant rows."""
    rows = tests.assign(words=[str(word) for word in words])[tests["q"] <= LEVEL]
    return (
        rows.sort_values("p", kind="stable")
        .groupby("module")["words"]
        .agg(
            lambda own: (
                "; ".join(own.iloc[:count])
                + (f"; and {len(own) - count} more" if len(own) > count > 1 else "")
            )
        )
    )
