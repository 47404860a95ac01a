"""Telling whether two collections of genes use the same kind of id."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

# Symbols have short numbers, and the accessions of databases have long ones or nothing else.
_ACCESSION = re.compile(r"\d{5}|^\d+$|_at$")
_LEAST_ALIKE = 0.1


def mismatch(genes: Iterable[Any], others: Iterable[Any]) -> str:
    """A sentence on why any names that they share are shared by chance, or else nothing."""
    own, theirs = set(map(str, genes)), set(map(str, others))
    shared = len(own & theirs)
    if 2 * shared >= min(len(own), len(theirs)):
        return ""
    folded = {name.casefold(): name for name in sorted(theirs)}
    recased = sorted(name for name in own - theirs if name.casefold() in folded)
    if len(recased) > shared:
        example = recased[len(recased) // 2]
        return (
            f"{len(recased):,} would match but for letter case, such as {example!r} and "
            f"{folded[example.casefold()]!r}: mouse and human symbols differ so. "
        )
    own_forms, their_forms = (Counter(map(form_of, names)) for names in (own, theirs))
    alike = sum(min(n / len(own), their_forms[x] / len(theirs)) for x, n in own_forms.items())
    return "These are different kinds of id. " if alike < _LEAST_ALIKE else ""


def form_of(name: str) -> str:
    """Such as ENSG0.0 for any Ensembl id with a version, and nothing for a symbol."""
    return re.sub(r"\d+", "0", name) if _ACCESSION.search(name) else ""
