"""Gene sets, from a file, a table or a mapping."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from itertools import dropwhile, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from gradspca._arguments import check_flag
from gradspca._messages import term, warn
from gradspca.annotation._set_tables import sets_in_table, table_in
from gradspca.io._gmt import Lines, read_cells
from gradspca.io._headings import stem

_NAME_HEADINGS = {"name", "term", "set", "gene set", "geneset", "gene_set", "pathway", "id"}
# Nothing, a placeholder, the name of a source, or several words or an address.
_PLAIN = re.compile(
    r"|[-.?]|n/?a|nan|null|none|desc|description|custom|curated|"
    r"go|kegg|reactome|msigdb|(m|wp)\d+|.*[\s:].*",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Za-z][a-z]{6,}")  # Longer than a symbol without a digit.
_NUMBERED_SYMBOL = re.compile(r"[A-Z]{2}[A-Z]+\d{1,2}[A-Z]?\d?")
_FEW_SETS = 10


def read_gene_sets(
    path: str | os.PathLike[str], *, descriptions: bool | None = None, encoding: str = "utf-8"
) -> dict[str, list[str]]:
    r"""Read gene sets, such as pathways or cell-type markers, from a file.

    `enrich` and `annotate` accept the path of such a file directly. Use this function to inspect or
    filter the sets first, or if the file needs one of the arguments below. Three formats are read,
    and a file whose name ends in .gz is decompressed:

    - GMT has one set per line: its name, a description and its genes, separated by tabs. Enrichr's
      weights, as in "TP53,1.0", are dropped.
    - GMX has the same entries, with one set per column.
    - A long table has one row for each gene of each set. It has either just these two columns, or
      headings such as "term" and "gene" that identify them.

    Args:
        path: The file to read. It is read as GMX if its extension is .gmx, or if its second line
            contains only descriptions.
        descriptions: Whether each set's name is followed by a description. By default one is
            expected, and a file that seems to have genes in that position is refused.
        encoding: The encoding of the file. Spreadsheet programs often save "cp1252" or "utf-16".

    Returns:
        A dictionary from the name of each set to the list of its genes.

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


def is_by_column(lines: Lines) -> bool:
    """Whether it is GMX: a line of names, one of descriptions, and then genes."""
    rows = [cells for cells in lines.values() if cells]
    if len(rows) < 3 or len(rows[0]) < max(map(len, rows)) or len(rows[1]) != len(rows[0]):
        return False
    is_described = all(x == name or _PLAIN.fullmatch(x) for name, x in zip(*rows[:2], strict=True))
    # In GMT the lines below would go on with descriptions, or with names that are words.
    below = [cell for cells in rows[2:] for cell in cells[:2] if cell]
    rest = [cell for cells in rows[2:] for cell in cells[2:] if cell]
    return is_described and all(
        4 * sum(bool(_PLAIN.fullmatch(cell)) for cell in cells) <= len(cells)
        for cells in (below, rest)
    )


def transposed(lines: Lines) -> Lines:
    """The cells of each column, by its number. A blank line of descriptions keeps its place."""
    rows = list(lines.values())
    first = next((number for number, cells in enumerate(rows) if cells), 0)
    columns = zip_longest(*rows[first:], fillvalue="")
    return {number: list(cells) for number, cells in enumerate(columns, 1) if any(cells)}


def misplaced_genes(lines: Lines) -> tuple[list[int], bool]:
    """The lines whose description looks like a gene, and whether most descriptions do."""
    genes = {gene for cells in lines.values() for gene in cells[2:] if gene}
    given = {number: cells[1] for number, cells in lines.items() if cells[1:] and cells[1]}
    # A set of a factor's targets may have the factor as its description.
    doubtful = {
        number: text
        for number, text in given.items()
        if not _PLAIN.fullmatch(text)
        and text.casefold() not in lines[number][0].casefold()
        and text != str(len(lines[number]) - 2)
    }
    styles, stems = set(map(_style, genes)), set(map(stem, genes))
    uses, own_stems = Counter(doubtful.values()), Counter(map(stem, doubtful.values()))

    def is_like_genes(text: str, own: list[str]) -> bool:
        if not genes or text in genes or stem(text) in stems:
            return True
        # One label for many sets, or a database's own numbers, such as hsa04110.
        is_shared = own_stems[stem(text)] > max(len(given) / 2, 1) or uses[text] > 2
        is_common = is_shared or bool(re.search(r"\d{4}", text))
        # But a few sets may all start with one gene, or with the genes of a family.
        is_few = len(given) <= _FEW_SETS
        if is_few and (any(x[:3] == text[:3] for x in own) or _NUMBERED_SYMBOL.fullmatch(text)):
            is_common = False
        return not (is_common or _WORD.fullmatch(text)) and _style(text) in styles

    alike = [n for n, text in doubtful.items() if is_like_genes(text, lines[n][2:])]
    # A first line with no gene at all would be GMX's names.
    is_headed = all(_PLAIN.fullmatch(cell) for cell in next(iter(lines.values()), []))
    if 2 * len(alike) > len(given) or is_headed:
        return alike, True
    return [number for number in alike if given[number] in genes], False


def _style(text: str) -> tuple[bool, ...]:
    """Which tells TP53, Trp53, dnaA and 7157 apart."""
    return text.isupper(), text[0].isupper(), text.islower(), text.isdigit(), "_" in text
