"""The bundled labels, with their genes under the names that a data set uses."""

import re
from collections.abc import Iterable
from functools import cache

from gradspca.annotation._symbols import data_lines, symbols_of

# Ids and the names of clones, which say nothing about the species.
_NOT_A_SYMBOL = re.compile(r"\d{5}|^[A-Z]{2,3}\d*-\d+[A-Z]\d+\.\d")
_LEAST_SYMBOLS = 0.5  # Yeast and the fly share far fewer of their names with us.
_FEWEST_SYMBOLS = 3


def are_human_or_mouse(names: Iterable[str]) -> bool:
    """Whether most names, ids apart, are such symbols. Case counts, since rpsA is not RPSA."""
    words = {name for name in names if not _NOT_A_SYMBOL.search(name)}
    needed = max(_FEWEST_SYMBOLS, _LEAST_SYMBOLS * len(words))
    if len(human := words & symbols_of("human")) >= needed:
        return True
    return len(human | words & symbols_of("mouse")) >= needed


def builtin_sets(names: Iterable[str]) -> dict[str, set[str]]:
    """For each label, the names that stand for one of its genes."""
    standing_for: dict[str, list[str]] = {}
    synonyms = _synonyms()
    for name in names:
        # R's make.names turns HLA-DRA into HLA.DRA.
        spelt = name.replace(".", "-")
        for gene in synonyms.get(spelt) or synonyms.get(spelt.upper()) or [spelt.upper()]:
            standing_for.setdefault(gene, []).append(name)
    return {
        label: {name for gene in genes.upper().split() for name in standing_for.get(gene, ())}
        for label, _, _, genes in _rows()
    }


def builtin_parents() -> dict[str, str]:
    """The broader label of each label that has one."""
    return {label: parent for label, _, parent, _ in _rows() if parent}


@cache
def _rows() -> list[list[str]]:
    return [line.split("\t") for line in data_lines("vocabulary.tsv")[1:]]


@cache
def _synonyms() -> dict[str, list[str]]:
    """The genes behind older human symbols, and behind mouse symbols that differ beyond case."""
    rows = (line.split("\t") for line in data_lines("synonyms.tsv.xz"))
    return {name: genes.split() for name, genes in rows}
