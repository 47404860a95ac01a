"""Ids of samples, and the ways in which reading a file changes their spelling."""

import re
import unicodedata
from collections.abc import Callable
from functools import cached_property
from os.path import commonprefix

import numpy as np
import pandas as pd

from gradspca._types import Indices

_NUMBER = re.compile(r"X?(\d+)(\.0)?")


class Ids:
    """Labels as text, in which 7 and 7.0 are the same and a missing one is blank."""

    def __init__(self, labels: pd.Index | pd.Series) -> None:
        self.labels = pd.Index(labels).to_flat_index()

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def text(self) -> pd.Index:
        """As they are written."""
        pairs = zip(self.labels.tolist(), self.labels.isna(), strict=True)
        return pd.Index(["" if blank else id_text(label) for label, blank in pairs], dtype=object)

    @cached_property
    def stripped(self) -> pd.Index:
        """Without the spaces around them. An accent is one character or two, by the system."""
        return self._each(lambda text: unicodedata.normalize("NFC", text.strip()))

    @cached_property
    def syntactic(self) -> pd.Index:
        """As R's `make.names` spells them, which `read.csv` applies to a header."""
        return self._each(lambda text: _syntactic(text.strip()))

    @cached_property
    def plain(self) -> pd.Index:
        """With a number in its shortest form, such as 7 for 007 or R's X7."""
        return self._each(lambda text: _shortest(text.strip()))

    @cached_property
    def outline(self) -> pd.Index:
        """Without case or punctuation: too loose to match by, but enough to recognise."""
        return self._each(lambda text: _shortest(re.sub(r"[\W_]", "", text)).casefold())

    @cached_property
    def have_numbers(self) -> bool:
        """Whether any is a number, however it is spelt."""
        return any(_NUMBER.fullmatch(text.strip()) for text in self.text)

    def counts_from(self, first: int) -> bool:
        """Whether they are the numbers from `first` on, in any order, as row numbers are."""
        return bool(self.plain.isin(np.arange(first, first + len(self)).astype(str)).all())

    def _each(self, change: Callable[[str], str]) -> pd.Index:
        return pd.Index([change(text) for text in self.text], dtype=object)


# For the samples and for the sheet. Only one side is changed by R, so CD4+ never matches CD4-.
_SPELLINGS = [
    ("text", "text"),
    ("stripped", "stripped"),
    ("stripped", "syntactic"),
    ("syntactic", "stripped"),
    ("plain", "plain"),
]


def find_ids(samples: Ids, offered: Ids) -> Indices:
    """Where each sample stands, or -1 if nowhere or twice, in the spelling that finds the most."""
    best = np.full(len(samples), -1)
    for own, other in _SPELLINGS:
        wanted, keys = getattr(samples, own), getattr(offered, other)
        if wanted.nunique() < samples.text.nunique():
            continue
        if wanted.equals(keys):
            return np.arange(len(samples))
        single = np.flatnonzero(~keys.duplicated(keep=False))
        rows = np.append(single, -1)[keys[single].get_indexer(wanted)]
        if (rows >= 0).all():
            return np.asarray(rows)
        best = max(best, rows, key=lambda found: np.count_nonzero(found >= 0))
    if len(best) and (best < 0).all() and (bare := _despite_affixes(samples, offered)) is not None:
        return bare
    return best


def _despite_affixes(samples: Ids, offered: Ids) -> Indices | None:
    """Where one side adds the same folder or ending to every name, as in "out/S1.bam"."""
    own, theirs = samples.stripped, offered.stripped
    for wanted, keys in ((own, _bare(theirs, own)), (_bare(own, theirs), theirs)):
        if keys.is_unique and wanted.is_unique and (rows := keys.get_indexer(wanted)).min() >= 0:
            return np.asarray(rows)
    return None


def _bare(names: pd.Index, others: pd.Index) -> pd.Index:
    """Without what all of them have at either end, beyond what all the `others` have."""
    starts, ends = (
        [commonprefix([name[::step] for name in side]) for side in (names, others)]  # noqa: RUF071
        for step in (1, -1)
    )
    # Numbers alone would match any names that count, such as "control1" and "control2".
    if min(len(names), len(others)) < 2 or all(map(str.isdigit, others)):
        return names
    before, after = (len(x[0]) - len(x[1]) if x[0].endswith(x[1]) else 0 for x in (starts, ends))
    cut: pd.Index = pd.Index([name[before : len(name) - after] for name in names], dtype=object)
    return cut


def id_text(label: object) -> str:
    """Whole numbers beside a missing one have become floats."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _syntactic(text: str) -> str:
    needs_letter = not re.match(r"[^\W\d_]|\.(?!\d)", text)
    return re.sub(r"[^\w.]", ".", f"X{text}" if needs_letter else text)


def _shortest(text: str) -> str:
    number = _NUMBER.fullmatch(text)
    return (number[1].lstrip("0") or "0") if number else text
