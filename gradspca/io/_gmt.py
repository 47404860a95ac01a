"""The text of gene sets: writing GMT, and reading its cells."""

import csv
import gzip
import os
import re
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from gradspca.io._replace import replacing

Lines: TypeAlias = dict[int, list[str]]

_WEIGHTED = re.compile(r"([^,]+), ?-?\d+(\.\d*)?([eE][-+]?\d+)?")


def read_cells(path: Path, encoding: str) -> Lines:
    """The cells of each line, by its number, without weights and without blank ones at the end."""
    lines = dict(enumerate(re.split(r"\r\n|\r|\n", _text_of(path, encoding)), 1))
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
    path: str | os.PathLike[str], sets: Mapping[str, Iterable[Any]], description: str
) -> None:
    """A line for each set in UTF-8, gzipped if the name ends in .gz."""
    lines = [[name, description, *map(str, genes)] for name, genes in sets.items()]
    for gene in (field for fields in lines for field in fields):
        if re.search(r"[\t\r\n]", gene):
            raise ValueError(
                f"The gene name {gene!r} has a tab or line break, which GMT cannot hold. Rename it."
            )
    text = "".join("\t".join(fields) + "\n" for fields in lines).encode()
    with replacing(path) as file:
        file.write(gzip.compress(text) if Path(path).suffix == ".gz" else text)


def _text_of(path: Path, encoding: str) -> str:
    saved = path.read_bytes()
    try:
        # All at once, so that damage is found before it can pass for another encoding.
        if path.suffix.lower() == ".gz":
            if not saved:
                raise EOFError("it is empty")
            saved = gzip.decompress(saved)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(
            f"{path} is damaged or truncated ({error}). Copy it again, and end its name in .gz "
            "only if it is gzipped."
        ) from error
    try:
        text = saved.decode(encoding).removeprefix("\ufeff")
        if "\0" in text:
            raise UnicodeError("it holds zero bytes")
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path} is not {encoding.upper()} text ({error}). Save it as text in UTF-8, or give "
            "read_gene_sets its encoding, such as cp1252 or utf-16. If it is gzipped, end its name "
            "in .gz."
        ) from error
    return text


def _split(line: str, separator: str) -> list[str]:
    # GMT itself has no quoting, so a lone quote in a description must not swallow the genes.
    cells = line.split("\t") if separator == "\t" else next(csv.reader([line], delimiter=separator))
    cells = [cell.strip() for cell in cells]
    cells = [_unquoted(cell) if '"' in cell else cell for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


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
