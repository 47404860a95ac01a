"""Labels of modules and symbols of genes, in tables and as they are shown."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

LABELS = "labels"  # In the `attrs` of scores.
BUILTIN, MANUAL = "builtin", "manual"  # Values of `label_source`: the vocabulary, and the user.
NO_EVIDENCE: dict[str, Any] = {
    "label_overlap": 0,
    "label_q": np.nan,
    "label_genes": "",
    "label_source": "",
    "runner_up": "",
}
NO_LABEL: dict[str, Any] = {"label": ""} | NO_EVIDENCE


def as_words(values: Any) -> list[str]:
    """As text, with "" for what is missing, which is how a file gives back a blank."""
    return ["" if pd.isna(value) else str(value) for value in values]


def labels_of(source: Any) -> dict[str, str]:
    """By the module's name, from a result, a table with `module` and `label`, or scores.

    Modules without a label have "". If the source was never labelled, the mapping is empty.
    """
    table = source
    if not isinstance(source, pd.DataFrame):
        # A result builds its `members` anew on each access, so its `table` is tried first.
        table = source.table if hasattr(source, "table") else getattr(source, "members", None)
    if not isinstance(table, pd.DataFrame):
        return {}
    if "label" not in table or "module" not in [*table, table.index.name]:
        return dict(table.attrs.get(LABELS, {}))
    names = table.get("module", table.index)
    pairs = pd.DataFrame({"module": np.asarray(names), "label": table["label"].to_numpy()})
    pairs = pairs.drop_duplicates()
    # A user's own column of this name may describe the genes, or hold WGCNA's numbers.
    if pairs["module"].duplicated().any() or table["label"].dtype.kind in "biuf":
        return {}
    return dict(zip(map(str, pairs["module"]), as_words(pairs["label"]), strict=True))


def with_labels(table: pd.DataFrame, labels: Mapping[str, str]) -> pd.DataFrame:
    """With `label` after the column `module`, or first if the modules name the rows."""
    if not labels:
        return table
    table = table.drop(columns="label", errors="ignore")
    is_column = "module" in table
    names = table["module"] if is_column else table.index
    place = list(table).index("module") + 1 if is_column else 0
    table.insert(place, "label", [labels.get(str(name), "") for name in names])
    return table


def with_score_labels(scores: pd.DataFrame, labels: Mapping[str, str]) -> pd.DataFrame:
    """The same table, which now passes the labels on to tests and figures."""
    scores.attrs.pop(LABELS, None)
    if labels:
        scores.attrs[LABELS] = dict(labels)
    return scores


def titles(names: Iterable[Any], labels: Mapping[str, str]) -> list[str]:
    """Such as "M4 Oligodendrocytes", or only "M5", each on one line."""
    return [" ".join([str(name), *labels.get(str(name), "").split()]) for name in names]


def gene_names(members: pd.DataFrame) -> pd.Index:
    """For a table that is indexed by gene: its `symbol` where there is one, and else its id."""
    return symbols_or_ids(members.index, members.get("symbol"))


def symbols_or_ids(genes: pd.Index, symbols: Iterable[Any] | None) -> pd.Index:
    """As text."""
    given = [""] * len(genes) if symbols is None else as_words(symbols)
    names = [symbol or str(gene) for gene, symbol in zip(genes, given, strict=True)]
    shown: pd.Index = pd.Index(names, dtype=object)
    return shown


def named_genes(modules: Any, nameless: str | None = "NA") -> dict[str, list[Any]]:
    """The `genes` of a `Modules` by their symbols. `nameless` stands for one without an id too."""
    members = modules.members
    is_nameless = members.index.to_flat_index().isna() & (members.get("symbol", "") == "")
    shown = np.where(is_nameless, np.array(nameless, object), gene_names(members))
    names = pd.Series(shown, dtype=object).groupby(members["module"].array, observed=False)
    return {str(name): own.tolist() for name, own in names}
