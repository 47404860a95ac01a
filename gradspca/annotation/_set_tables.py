"""Gene sets as a table of terms and genes, as clusterProfiler, msigdbr and decoupler have them."""

from collections.abc import Sequence

import pandas as pd

from gradspca.data._ids import id_text
from gradspca.io._gmt import Lines
from gradspca.io._headings import key

_MOST_TITLES = 10  # Rows above the headings.
# Headings without case or punctuation, the better first.
_TERMS = [
    "gsname",
    "term",
    "termname",
    "geneset",
    "genesetname",
    "setname",
    "pathway",
    "pathwayname",
    "source",
    "set",
    "ont",
    "tf",
    "termid",
    "go",
    "goid",
    "goterm",
    "celltype",
    "module",
    "name",
]
_GENES = [
    "genesymbol",
    "symbol",
    "hgncsymbol",
    "gene",
    "genes",
    "genename",
    "target",
    "targetgene",
    "marker",
    "geneid",
    "ensemblgene",
    "ensembl",
    "ensemblgeneid",
    "entrezgene",
    "ncbigene",
    "entrezid",
]


def sets_in_table(table: pd.DataFrame) -> dict[str, list[str]]:
    """From the columns that are headed so. Of just two others, the first holds the terms."""
    places = _places(list(table))
    if table.shape[1] != 2 and not places:
        raise ValueError(
            f"The table of gene sets has the columns {list(table)[:8]}. Keep two, with a row for "
            "each gene of each set, and name them term and gene."
        )
    pairs = table.iloc[:, list(places or (0, 1))].dropna().map(_as_text).drop_duplicates()
    pairs = pairs[(pairs != "").all(axis=1).to_numpy()]
    genes = pairs.iloc[:, 1].groupby(pairs.iloc[:, 0].to_numpy(), sort=False)
    return {str(name): own.tolist() for name, own in genes}


def table_in(lines: Lines) -> pd.DataFrame | None:
    """The lines of a file as such a table, or None if they are GMT or GMX."""
    rows = [cells for cells in lines.values() if cells]
    rows = rows[next((i for i, cells in enumerate(rows[:_MOST_TITLES]) if _places(cells)), 0) :]
    if len(rows) < 2:
        return None
    width = max(map(len, rows))
    # R writes no heading above the names of the rows.
    headings = [""] * (width == len(rows[0]) + 1) + rows[0]
    is_repeated = len({cells[-2] for cells in rows[1:] if cells[1:]}) < len(rows) - 1
    if _places(headings) and width == len(headings) and "description" not in map(key, rows[0][1:2]):
        return pd.DataFrame(rows[1:]).reindex(columns=range(width)).set_axis(headings, axis=1)
    if width == 2 and is_repeated:
        table = pd.DataFrame(rows)
        # Headings that we do not know still come before the first term, and only once.
        is_headed = bool({key(rows[0][0]), key(rows[0][-1])} & {*_TERMS, *_GENES})
        return table.iloc[int(is_headed) :]
    return None


def _places(headings: Sequence[object]) -> tuple[int, int] | None:
    keys = [key(str(heading)) for heading in headings]
    term, gene = ([keys.index(x) for x in known if x in keys] for known in (_TERMS, _GENES))
    return (term[0], gene[0]) if term and gene else None


def _as_text(cell: object) -> str:
    return " ".join(id_text(cell).split())
