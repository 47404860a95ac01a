"""Each gene's modules as columns of a table with one row for the gene."""

import re
from typing import Any

import numpy as np
import pandas as pd

from gradspca._types import Floats, Indices
from gradspca.modules._module_set import ModuleSet
from gradspca.results._names import as_words, labels_of, with_labels

OTHERS = "other_modules"
_OTHER = re.compile(r"(.+?) \(kME (-?[\d.]+|nan)\)(?:; |$)", re.DOTALL)


def modules_by_gene(
    modules: ModuleSet, columns: Indices, kme: Floats, genes: pd.Index
) -> pd.DataFrame:
    """A row for each of the `genes`, among which the members stand in these `columns`, or at -1.

    `module` is the one in which the gene has the highest `kme`, or "". `other_modules` has any
    more, as in "M4 (kME 0.621); M7 (kME 0.550)".
    """
    names = modules.members["module"].astype(str).to_numpy()
    members = pd.DataFrame({"column": columns, "module": names, "kme": kme})[columns >= 0]
    members = members.sort_values("kme", key=np.abs, ascending=False, kind="stable")
    is_other = members["column"].duplicated()
    others = members[is_other]
    texts = [f"{x} (kME {y:.3f})" for x, y in zip(others["module"], others["kme"], strict=True)]
    table = members[~is_other].set_index("column")
    table[OTHERS] = others.assign(text=texts).groupby("column")["text"].agg("; ".join)
    table = table.reindex(range(len(genes))).rename_axis(None)
    table = table.assign(**{name: as_words(table[name]) for name in ("module", OTHERS)})
    if (symbols := _symbols(modules, columns, genes)) is not None:
        table.insert(0, "symbol", symbols)
    return with_labels(table, labels_of(modules))


def memberships(table: pd.DataFrame) -> pd.DataFrame:
    """The inverse: each row of such a table once for each of its gene's modules."""
    pairs = zip(as_words(table["module"]), table["kme"], as_words(table[OTHERS]), strict=True)
    rows = [
        (row, name, float(value))
        for row, (module, kme, others) in enumerate(pairs)
        for name, value in [(module, kme), *_OTHER.findall(others)]
        if name
    ]
    places, names, values = zip(*rows, strict=True) if rows else ((), (), ())
    table = table.drop(columns=["label", OTHERS], errors="ignore").iloc[list(places)]
    return table.assign(module=list(names), kme=list(values))


def _symbols(modules: ModuleSet, columns: Indices, genes: pd.Index) -> Any:
    """Those of all genes if the modules remember them, or else those of the members."""
    known = modules.origin.symbols
    if not known and "symbol" not in modules.members:
        return None
    symbols = np.array([known.get(str(gene), "") for gene in genes], object)
    if "symbol" in modules.members:
        symbols[columns[columns >= 0]] = as_words(modules.members["symbol"][columns >= 0])
    return symbols
