"""The report's tables, as text."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from gradspca.plot._style import percent
from gradspca.plot._trait_heatmap import contrast_names
from gradspca.reporting._contents import Contents
from gradspca.statistics._significance import LEVEL

_HUBS, _MOST_TERMS, _MOST_CONTRASTS = 5, 10, 2


def _p(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else f"{value:.0e}"


_WHOLE, _DECIMAL = "{:,.0f}".format, "{:.2f}".format
_FORMATS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(["present", "absent", "n", "overlap", "term_size", "size"], _WHOLE),
    **dict.fromkeys(["estimate", "lower", "upper", "weight"], "{:#.3g}".format),
    **dict.fromkeys(["correlation", "expected", "effect", "first", "second"], _DECIMAL),
    **dict.fromkeys(["r", "kme", "stability"], _DECIMAL),
    **dict.fromkeys(["frequency", "recovered"], "{:.0%}".format),
    **dict.fromkeys(["p", "q"], _p),
    "variance": percent,
}


def as_text(table: pd.DataFrame, **headings: str) -> dict[str, Any]:
    """Those of the columns that it has, under these headings. Significant rows are `marked`."""
    columns = [name for name in headings if name in table]
    cells = [
        ["" if pd.isna(x) else _FORMATS.get(name, str)(x) for x in table[name]] for name in columns
    ]
    marked = table["q"] <= LEVEL if "q" in table else [False] * len(table)
    return {
        "columns": [(headings[name], name in _FORMATS) for name in columns],
        "rows": list(zip(zip(*cells, strict=True), marked, strict=True)),
        "links": columns[0] == "module",
    }


def overview(contents: Contents) -> dict[str, Any]:
    """A row for each module, with a few words from each result."""
    genes = contents.members.groupby("module")["name"]
    table = pd.DataFrame({"module": contents.names}, contents.names)
    table["size"], table["hubs"] = genes.size(), genes.agg(hubs)
    if contents.result is not None:
        own = contents.result.table
        table = table.join(own[["family", "stability"]].dropna(axis=1, how="all"))
        table["variance"] = own["variance_explained"]
    if contents.stability is not None:
        table["recovered"] = contents.stability.set_index("module")["recovered"]
    headings = {"module": "Module", "size": "Genes", "hubs": "Leading genes"}
    headings |= {"family": "Family", "stability": "Stability"}
    headings |= {"variance": "Share of variance", "recovered": "Found again in subsamples"}
    for label, tests in contents.preservation.items():
        verdicts = pd.Series(map(_verdict, tests["q"], tests["effect"]), tests["module"], object)
        table[f"in {label}"], headings[f"in {label}"] = verdicts, _titled("Preserved", label)
    for label, tests in contents.comparison.items():
        table[f"of {label}"] = _first(tests, tests["tighter_in"], 1)
        headings[f"of {label}"] = _titled("Tighter in", label)
    if (traits := contents.traits) is not None:
        is_signed = traits.reindex(columns=["highest"])["highest"].isna()
        signs = traits["r"].map(lambda r: "↑ " if r > 0 else "↓ ").where(is_signed, "")
        words = [f"{sign}{name}" for sign, name in zip(signs, contrast_names(traits), strict=True)]
        table["traits"], headings["traits"] = _first(traits, words, _MOST_CONTRASTS), "Goes with"
    if (pathways := contents.pathways) is not None:
        table["term"], headings["term"] = _first(pathways, pathways["term"], 1), "Top pathway"
    return as_text(table, **headings)


def hubs(genes: pd.Series) -> str:
    """The first few."""
    return ", ".join(genes.iloc[:_HUBS])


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
        traits = traits.drop(columns=["n", "r", "p"])
    return as_text(
        traits.assign(contrast=contrast_names(traits)),
        **({"module": "Module"} if with_module else {}),
        contrast="Trait",
        n="Samples",
        estimate="Estimate",
        lower=f"{share}interval from".capitalize(),
        upper="to",
        highest="Highest in",
        r="r",
        p="p",
        q="q",
    )


def pathway_table(pathways: pd.DataFrame) -> dict[str, Any]:
    """The first significant terms of one module."""
    first = pathways[pathways["q"] <= LEVEL].sort_values("p", kind="stable").head(_MOST_TERMS)
    return as_text(first, term="Pathway", overlap="In module", term_size="Of", q="q")


def preservation_table(tests: pd.DataFrame) -> dict[str, Any]:
    """All modules in one cohort."""
    counts = {"present": "Genes present", "absent": "Absent"}
    return _difference_table(
        tests, **counts, correlation="Mean correlation", expected="In random genes"
    )


def comparison_table(tests: pd.DataFrame) -> dict[str, Any]:
    """All modules in two groups."""
    first, second = tests.attrs.get("levels", ["the first group", "the second group"])
    return _difference_table(tests, first=f"Mean correlation in {first}", second=f"In {second}")


def _difference_table(tests: pd.DataFrame, **headings: str) -> dict[str, Any]:
    return as_text(tests, module="Module", **headings, effect="Difference", p="p", q="q")


def _verdict(q: float, effect: float) -> str:
    """With many samples a trace is significant, so the effect goes along."""
    return "untested" if pd.isna(q) else f"yes ({effect:+.2f})" if q <= LEVEL else "not shown"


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
