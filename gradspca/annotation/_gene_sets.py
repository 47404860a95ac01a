"""Gene sets, from a file, a table or a mapping."""

import os
from collections.abc import Mapping
from itertools import dropwhile
from pathlib import Path
from typing import Any

import pandas as pd

from gradspca._arguments import check_flag
from gradspca._messages import term, warn
from gradspca.annotation._set_layout import is_by_column, misplaced_genes, transposed
from gradspca.annotation._set_tables import sets_in_table, table_in
from gradspca.io._gmt import Lines, read_cells

_NAME_HEADINGS = {"name", "term", "set", "gene set", "geneset", "gene_set", "pathway", "id"}


def read_gene_sets(
    path: str | os.PathLike[str], *, descriptions: bool | None = None, encoding: str = "utf-8"
) -> dict[str, list[str]]:
    r"""Read a GMT or GMX file or a table of terms and genes, gzipped if its name ends in .gz.

    A line of GMT holds a set's name, a description and the genes, separated by tabs. GMX has the
    same in a column. Enrichr's weights, as in "TP53,1.0", are dropped. A table has a row for each
    gene of each set, in two columns, or among more under headings such as "term" and "gene".

    Args:
        path: The file. It is GMX if it is named so, or if its second line is all descriptions.
        descriptions: Whether a description follows each name. By default one does, and a file
            that seems to have genes there is refused.
        encoding: Such as "cp1252" or "utf-16", for what a spreadsheet has saved.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("sets.gmt").write_text("mitosis\tan example\tCDK1\tCCNB1\n")
        >>> gradspca.read_gene_sets("sets.gmt")
        {'mitosis': ['CDK1', 'CCNB1']}
    """
    path = Path(path).expanduser()
    lines, unit = read_cells(path, encoding), "Line"
    is_gmx = ".gmx" in map(str.lower, path.suffixes[-2:])
    if not is_gmx and descriptions is None and (table := table_in(lines)) is not None:
        return sets_in_table(table)
    if is_gmx or is_by_column(lines):
        lines, unit = transposed(lines), "Column"
    lines = _without_header({number: cells for number, cells in lines.items() if cells})
    if descriptions is None:
        _check_descriptions(lines, unit, path)
    start = 2 if descriptions is None or check_flag("descriptions", descriptions) else 1
    sets: dict[str, list[str]] = {}
    for number, cells in lines.items():
        if not cells[0]:
            raise ValueError(
                f"{unit} {number} of {path} starts with a blank cell. Put the set's name there."
            )
        genes = [gene for gene in cells[start:] if gene]
        if set(sets.setdefault(cells[0], genes)) != set(genes):
            raise ValueError(
                f"{unit} {number} of {path} repeats the name {cells[0]!r} with other genes. Give "
                "each set its own name, and all its genes in one place."
            )
    _require_separate(sets, path)
    return sets


def _without_header(lines: Lines) -> Lines:
    """A spreadsheet may have a title, and may name its columns."""
    lines = dict(dropwhile(lambda line: len(line[1]) == 1, lines.items()))
    first = [cell.lower() for cell in next(iter(lines.values()), [])[:2]]
    if len(first) == 2 and first[0] in _NAME_HEADINGS and first[1] == "description":
        return dict(list(lines.items())[1:])
    return lines


def _check_descriptions(lines: Lines, unit: str, path: Path) -> None:
    numbers, is_usual = misplaced_genes(lines)
    if not numbers:
        return
    gmx = " If each column is a set, end the file's name in .gmx." if unit == "Line" else ""
    message = (
        f"{unit} {numbers[0]} of {path} has {lines[numbers[0]][1]!r} where a description belongs, "
        "and that looks like a gene. Read it with read_gene_sets and "
        f"descriptions={term('False')} if the sets have none, or else {term('True')}.{gmx}"
    )
    if is_usual:
        raise ValueError(message)
    warn(f"{message} Meanwhile it is taken as a description.")


def _require_separate(sets: dict[str, list[str]], path: Path) -> None:
    lists = [x[0] for x in sets.values() if len(x) == 1 and set(x[0]) & set(",;|/ ")]
    if 2 * len(lists) > len(sets) and max(map(len, sets.values())) == 1:
        raise ValueError(
            f"{path} has a set's genes in one cell, such as {lists[0][:40]!r}. Separate them with "
            "tabs."
        )


def as_gene_sets(gene_sets: Any) -> dict[Any, set[str]]:
    """The members of each set, as text."""
    if isinstance(gene_sets, str | os.PathLike):
        gene_sets = read_gene_sets(gene_sets)
    if isinstance(gene_sets, pd.DataFrame):
        gene_sets = sets_in_table(gene_sets)
    if not isinstance(gene_sets, Mapping) or any(isinstance(x, str) for x in gene_sets.values()):
        raise TypeError(
            "gene_sets must be the path of a GMT file, a table of terms and genes, or a mapping "
            "from names to lists of genes."
        )
    if not any(len(genes) for genes in gene_sets.values()):
        raise ValueError("gene_sets holds no genes. Check that it is the right file.")
    return {name: set(map(str, genes)) for name, genes in gene_sets.items()}
