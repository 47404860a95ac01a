"""Symbols for human and mouse gene ids."""

import lzma
import re
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd

from gradspca.data._ids import id_text

_SPECIES = {"ENSG": "human", "ENSMUSG": "mouse"}
# Alone or joined to a symbol, but not to another id: that would be two genes.
_ENSEMBL = re.compile(r"(?<![A-Za-z0-9])(ENSG|ENSMUSG)([0-9]{11})(?![A-Za-z0-9])")
# As TCGA and DepMap have them: "TP53|7157" and "TP53 (7157)".
_SYMBOL_AND_ENTREZ = re.compile(r"([A-Za-z][^|\s]*)(?:\|| \()([0-9]{1,9})\)?")
_NUMBER = re.compile(r"[1-9][0-9]{0,8}")

_FEWEST_ENTREZ = 100
_LEAST_KNOWN = 0.6
_LEAST_LEAD, _STANDARD_ERRORS = 0.1, 6  # Of the share of known ids, over that of their neighbours.
_NEIGHBOURS = (-7, -5, -3, -2, 2, 3, 5, 7)


def known_symbols(genes: pd.Index) -> list[str]:
    """For each id, its symbol, or "" where the id is unknown or is a symbol already."""
    ids = [id_text(gene) for gene in genes]
    return _from_entrez(ids) or _from_pairs(ids) or [_from_ensembl(text) for text in ids]


def _from_ensembl(text: str) -> str:
    if len(found := set(_ENSEMBL.findall(text))) != 1:
        return ""
    prefix, number = found.pop()
    return _table(_SPECIES[prefix], "ensembl").get(int(number), "")


def _from_pairs(ids: list[str]) -> list[str] | None:
    """The words before the numbers, if most are the symbols of those Entrez ids."""
    pairs = [_SYMBOL_AND_ENTREZ.fullmatch(text) for text in ids]
    for species in _SPECIES.values():
        agreeing = sum(_table(species, "entrez").get(int(x[2])) == x[1] for x in pairs if x)
        if 2 * agreeing > len(ids):
            return [pair[1] if pair else "" for pair in pairs]
    return None


def _from_entrez(ids: list[str]) -> list[str] | None:
    """Only if the ids as a whole are one species' Entrez ids.

    Most small numbers are some gene's id, so a high share of known ones proves nothing. But row
    and probe numbers are known no more often than the numbers next to them, and real ids are.
    """
    numbers = [int(text) if _NUMBER.fullmatch(text) else 0 for text in ids]
    distinct = set(numbers) - {0}
    if len(distinct) < max(_FEWEST_ENTREZ, 0.9 * len(set(ids))):
        return None
    for species in _SPECIES.values():
        table = _table(species, "entrez")
        known, *nearby = (
            np.mean([number + step in table for number in distinct]) for step in (0, *_NEIGHBOURS)
        )
        chance = float(np.mean(nearby))
        error = (chance * (1 - chance) / len(distinct)) ** 0.5
        if known >= max(_LEAST_KNOWN, chance + _LEAST_LEAD, chance + _STANDARD_ERRORS * error):
            return [table.get(number, "") for number in numbers]
    return None


@cache
def symbols_of(species: str) -> frozenset[str]:
    """All symbols of "human" or "mouse"."""
    return frozenset(data_lines(f"{species}_ensembl.txt.xz")[1].split("\t"))


@cache
def _table(species: str, kind: str) -> dict[int, str]:
    """Symbols by the number in the id. The file has the steps between numbers, then the symbols."""
    steps, symbols = data_lines(f"{species}_{kind}.txt.xz")
    numbers = np.array(steps.split(), dtype=np.int64).cumsum()
    return dict(zip(numbers.tolist(), symbols.split("\t"), strict=True))


def data_lines(name: str) -> list[str]:
    """The lines of a bundled file."""
    content = (files("gradspca.annotation") / "data" / name).read_bytes()
    return (lzma.decompress(content) if name.endswith(".xz") else content).decode().splitlines()
