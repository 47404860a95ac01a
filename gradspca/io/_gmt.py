"""The text of gene sets: writing GMT, and reading its cells."""

import csv
import gzip
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from gradspca.io._text import errors_naming, lines_of, open_text
from gradspca.io._write import replacing
from gradspca.io.tables._rows import trimmed

Lines: TypeAlias = dict[int, list[str]]

_WEIGHTED = re.compile(r"([^,]+), ?-?\d+(\.\d*)?([eE][-+]?\d+)?")


def read_cells(path: Path, encoding: str) -> Lines:
    """The cells of each line, by its number, without weights and without blank ones at the end."""
    with errors_naming(path), open_text(path, encoding) as (text, _):
        lines = {number: line.rstrip("\n") for number, line in enumerate(lines_of(text), 1)}
    # Excel's note of the separator.
    lines = {number: x for number, x in lines.items() if not re.fullmatch(r'"?sep=."?', x)}
    # A spreadsheet may have saved it as CSV.
    separator = "\t"
    if not any("\t" in line for line in lines.values()):
        separator = max(",;", key=lambda mark: sum(x.count(mark) for x in lines.values()))
    cells = {}
    for number, line in lines.items():
        if line.startswith("#") and separator not in line:
            continue
        if line.strip() and separator not in line:
            raise ValueError(
                f"Line {number} of {path} has no tab: {line[:40]!r}. A GMT line holds a name, "
                "a description and the genes, separated by tabs. Mend it, or delete it."
            )
        cells[number] = _split(line, separator)
    return _without_weights(cells)


def write_gmt(
    path: str | os.PathLike[str],
    sets: Mapping[str, Iterable[Any]],
    description: str,
    labels: Mapping[str, str],
) -> None:
    """A line for each set in UTF-8, gzipped if the name ends in .gz.

    A label follows the description, since alone it could be taken for a gene or a formula. Genes
    without a name are left out.
    """
    texts = {name: " ".join(f"{description}: {x}".split()) for name, x in dict(labels).items() if x}
    lines = [
        [name, texts.get(name, description), *(str(x) for x in genes if pd.notna(x))]
        for name, genes in sets.items()
    ]
    for gene in (field for fields in lines for field in fields):
        if re.search(r"[\t\r\n]", gene):
            raise ValueError(
                f"The gene name {gene!r} has a tab or line break, which GMT cannot hold. Rename it."
            )
    text = "".join("\t".join(fields) + "\n" for fields in lines).encode()
    with replacing(path) as file:
        file.write(gzip.compress(text) if Path(path).suffix == ".gz" else text)


def _split(line: str, separator: str) -> list[str]:
    # GMT itself has no quoting, so a lone quote in a description must not swallow the genes.
    cells = line.split("\t") if separator == "\t" else next(csv.reader([line], delimiter=separator))
    return trimmed([_unquoted(cell.strip()) if '"' in cell else cell for cell in cells])


def _unquoted(cell: str) -> str:
    is_quoted = cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"').strip() if is_quoted else cell


def _without_weights(lines: Lines) -> Lines:
    """A whole number is a weight only if most genes have one, since PIP2,1 is a name."""
    entries = [cell for cells in lines.values() for cell in cells[2:] if cell]
    are_usual = 2 * sum("," in x and bool(_WEIGHTED.fullmatch(x)) for x in entries) > len(entries)

    def gene(cell: str) -> str:
        found = _WEIGHTED.fullmatch(cell) if "," in cell else None
        return found[1].strip() if found and (are_usual or found[2]) else cell

    return {number: [*cells[:1], *map(gene, cells[1:])] for number, cells in lines.items()}
