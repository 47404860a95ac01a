"""The bundled labels, with their genes under the names that a data set uses."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from typing import NamedTuple

from gradspca.annotation._symbols import data_lines, symbols_of

# Ids and the names of clones, which say nothing about the species.
_NOT_A_SYMBOL = re.compile(r"\d{5}|^[A-Z]{2,3}\d*-\d+[A-Z]\d+\.\d")
# Genes that are named after their place or kind, since little else is known of them.
_UNSTUDIED = re.compile(r"\d{5}|^(?:RP\d+-|CT[A-D]-|MIR\d|Mir\d|Gm\d)|-(?:AS\d|IT\d|DT)$")
_NUMBERED_COPY = re.compile(r"(.+)[-._]\d+")
_LEAST_SYMBOLS = 0.5  # Yeast and the fly share far fewer of their names with us.
_FEWEST_SYMBOLS = 3


class Entry(NamedTuple):
    """A label of the vocabulary."""

    is_programme: bool
    parent: str
    genes: set[str]
    distinctive: dict[str, float]  # How well a gene tells its branch from the rest of the family.


def are_human_or_mouse(names: Iterable[str]) -> bool:
    """Whether most names, ids apart, are such symbols. Case counts, since rpsA is not RPSA."""
    words = {name for name in names if not _NOT_A_SYMBOL.search(name)}
    words = {name for name in words if _without_number(name) not in words}
    needed = max(_FEWEST_SYMBOLS, _LEAST_SYMBOLS * len(words))
    if len(human := words & symbols_of("human")) >= needed:
        return True
    return len(human | words & symbols_of("mouse")) >= needed


def is_unstudied(name: str) -> bool:
    """Whether it is an id, or the name of a gene that few sets would list."""
    return bool(_UNSTUDIED.search(name))


def originals(names: Collection[str]) -> dict[str, str]:
    """For names such as CD28.1, which R and scanpy give to repeats, the name that they repeat."""
    stems = ((name, stem) for name in names if (stem := _without_number(name)))
    return {name: stem for name, stem in stems if stem in names and name not in symbols_of("human")}


def _without_number(name: str) -> str | None:
    return copy[1] if (copy := _NUMBERED_COPY.fullmatch(name)) else None


def builtin_entries(names: Iterable[str]) -> dict[str, Entry]:
    """For each label, those of the names that stand for its genes."""
    standing_for: dict[str, list[str]] = {}
    synonyms = _synonyms()
    for name in names:
        # R's make.names turns HLA-DRA into HLA.DRA.
        spelt = name.replace(".", "-")
        for gene in (synonyms.get(spelt) or synonyms.get(spelt.upper(), spelt.upper())).split():
            standing_for.setdefault(gene, []).append(name)

    def named(genes: str) -> set[str]:
        return {name for gene in genes.upper().split() for name in standing_for.get(gene, ())}

    def weighted(genes: str) -> dict[str, float]:
        pairs = (pair.split(":") for pair in genes.upper().split())
        return {name: float(x) for gene, x in pairs for name in standing_for.get(gene, ())}

    rows = (line.split("\t") for line in data_lines("vocabulary.tsv")[1:])
    return {
        label: Entry(kind == "programme", parent, named(genes), weighted(distinctive))
        for label, _, kind, parent, genes, distinctive in rows
    }


def chromosome_arms() -> dict[str, set[str]]:
    """Human genes by their place. Mouse symbols match none of them, since case counts."""
    rows = (line.split("\t") for line in data_lines("human_arms.tsv.xz"))
    return {f"Human chromosome {arm}": set(genes.split()) for arm, genes in rows}


@cache
def _synonyms() -> dict[str, str]:
    """The genes behind older human symbols, and behind mouse symbols that differ beyond case."""
    return dict(line.split("\t") for line in data_lines("synonyms.tsv.xz"))
