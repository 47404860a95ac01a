"""Gene sets, from a GMT file or a mapping."""

import gzip
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def read_gene_sets(path: str | os.PathLike[str]) -> dict[str, list[str]]:
    """Read a GMT file in UTF-8, gzipped if its name ends in .gz.

    A line holds a set's name, a description and the genes, separated by tabs.
    """
    path = Path(path).expanduser()
    try:
        with (gzip.open if path.suffix == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            lines = [[field.strip().strip('"') for field in line.split("\t")] for line in file]
    except (UnicodeError, gzip.BadGzipFile, EOFError) as error:
        raise ValueError(
            f"{path} is not whole UTF-8 text ({error}). Save it as UTF-8, and end its name in .gz "
            "only if it is gzipped."
        ) from error
    sets: dict[str, list[str]] = {}
    for number, fields in enumerate(lines, 1):
        if not any(fields):
            continue
        if len(fields) < 2:
            raise ValueError(
                f"Line {number} of {path} has no tab: {fields[0][:40]!r}. A GMT line holds a name, "
                "a description and the genes, separated by tabs."
            )
        genes = [gene for gene in fields[2:] if gene]
        if set(sets.setdefault(fields[0], genes)) != set(genes):
            raise ValueError(
                f"Line {number} of {path} repeats the name {fields[0]!r} with other genes. Give "
                "each set its own name."
            )
    return sets


def as_gene_sets(gene_sets: Any) -> dict[Any, set[str]]:
    """The members of each set, as text."""
    if isinstance(gene_sets, str | os.PathLike):
        gene_sets = read_gene_sets(gene_sets)
    if not isinstance(gene_sets, Mapping) or any(isinstance(x, str) for x in gene_sets.values()):
        raise TypeError(
            "gene_sets must be the path of a GMT file, or a mapping from names to lists of genes."
        )
    if not any(len(genes) for genes in gene_sets.values()):
        raise ValueError("gene_sets holds no genes. Check that it is the right file.")
    return {name: set(map(str, genes)) for name, genes in gene_sets.items()}
