"""Writing gene sets as GMT."""

import gzip
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from gradspca._arguments import check_save_path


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
    path = check_save_path(path)
    text = "".join("\t".join(fields) + "\n" for fields in lines).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
