"""What the columns of a sample sheet hold: numbers, groups or donors, and typing mistakes."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import product
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from gradspca._messages import caller
from gradspca.data._table import describe
from gradspca.io._headings import is_a
from gradspca.io.tables._numbers import Kind, kind_of

# Headings, without case or punctuation.
_SUFFIX = "s?(id|name|no|nr|num|number|label|code)?"
DONORS = re.compile(
    f"(donor|patient|subject|subj|individual|ind|participant|person|animal|mouse|rat|pair){_SUFFIX}"
)
LIBRARIES = re.compile(f"((bio)?sample|library|specimen|origident){_SUFFIX}")
_BATCHES = re.compile(
    rf"\w*(batch|plate|lane|run|plex|pool|site|cent(re|er)|flowcell|chip|slide|cohort){_SUFFIX}"
    rf"|{DONORS.pattern}|{LIBRARIES.pattern}"
)
_AMOUNTS = re.compile(r"age(at\w+|in\w+|years?|yrs?)?|(donor|patient)age|pmi|bmi")
_NO_LABEL = re.compile(r"[<>≤≥+?#]|^-+$|^\.$|\b(unknown|missing|not|n\.?d)\b", re.IGNORECASE)
_GENOTYPE = re.compile(r"([a-z])\1", re.IGNORECASE)  # AA, Aa and aa are three.
_JOINS = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])")
_LONG_WORD = re.compile(r"[A-Za-z][a-z]{4,}")
_MOST_GROUPS, _SAMPLES_PER_GROUP = 12, 3


def is_number(column: pd.Series) -> bool:
    """Whether it enters a model linearly, as numbers and dates do, and not as groups."""
    return column.dtype.kind in "iufmM"


def as_groups(column: pd.Series) -> pd.Series:
    """Labels that are meant as they stand. An ordered category is never second-guessed."""
    return column.astype("category").cat.as_ordered()


def cleaned(column: pd.Series, argument: str, may_be_numbers: bool) -> pd.Series:
    """Blanks and infinities become missing, stray spaces go, and likely typos are refused."""
    if column.dtype.kind == "f":
        return column.mask(column.isin([np.inf, -np.inf]))
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if column.dtype.kind != "O":
        return column
    levels = column.cat.categories if is_categorical else column.dropna().unique()
    if not any(isinstance(level, str) for level in levels):
        return column
    is_final = is_categorical and column.cat.ordered
    tidy = {level: str(level).strip() or None for level in levels}
    if any(level != text for level, text in tidy.items()):
        column = column.astype(object).map(tidy)
        if is_categorical:
            kept = list(dict.fromkeys(filter(None, tidy.values())))
            column = column.astype(pd.CategoricalDtype(kept, is_final))
    counts = column.value_counts()
    counts = counts[counts > 0].set_axis(counts.index[counts > 0].astype(object))
    if is_final or counts.empty:
        return column
    if may_be_numbers and _holds_numbers(column, counts, argument):
        return pd.to_numeric(column.astype(object), errors="coerce")
    if len(counts) < counts.sum():
        _refuse_two_spellings(column, counts, argument)
    if len(counts) <= _MOST_GROUPS:
        _refuse_slips(column, counts, argument)
    return column


def is_numbered_group(column: pd.Series, n_units: int) -> bool:
    """Whether whole numbers name groups, among so many independent samples.

    Groups also take out any trend, so few repeated numbers lose nothing by being groups.
    """
    values = column.dropna()
    if column.dtype.kind not in "iuf" or (values % 1).any() or (count := values.nunique()) < 3:
        return False
    if is_a(_BATCHES, str(column.name)):
        return 2 * count <= len(values) + 1
    return _are_few(count, n_units) and not is_a(_AMOUNTS, str(column.name))


def _are_few(n_values: int, n_samples: int) -> bool:
    return n_values <= min(_MOST_GROUPS, n_samples / _SAMPLES_PER_GROUP)


def _holds_numbers(column: pd.Series, counts: pd.Series, argument: str) -> bool:
    """Whether text is measurements. Whole numbers alone are labels, since text says so."""
    numbers = pd.to_numeric(counts.index.to_series(), errors="coerce").dropna()
    others = counts.drop(numbers.index)
    words = [word for word in others.index if kind_of(word) is not Kind.MISSING]
    if counts[numbers.index].sum() <= others[words].sum() or is_a(_BATCHES, str(column.name)):
        return False
    if words and _are_labels(column, counts) and not any(map(_NO_LABEL.search, words)):
        return False
    if words:
        _refuse(
            column, words[0], argument, "among numbers", "Put a number there, or leave it empty"
        )
    is_measured = (numbers % 1).any() and not _are_labels(column, counts)
    return bool(len(others) or is_measured or is_a(_AMOUNTS, str(column.name)))


def _are_labels(column: pd.Series, counts: pd.Series) -> bool:
    """Such as doses beside "control", or the numbers of clusters beside "doublet"."""
    if is_a(_AMOUNTS, str(column.name)):
        return False
    is_repeated = counts.sum() >= _SAMPLES_PER_GROUP * len(counts)
    is_declared = isinstance(column.dtype, pd.CategoricalDtype)
    return bool(is_repeated and (is_declared or len(counts) <= _MOST_GROUPS))


def _refuse_two_spellings(column: pd.Series, counts: pd.Series, argument: str) -> None:
    usual: dict[str, str] = {}
    for label in counts.index:
        spelling = _JOINS.sub("", unicodedata.normalize("NFKC", label)).casefold().rstrip(".")
        first = usual.setdefault(spelling, label)
        if first != label and not _GENOTYPE.fullmatch(label):
            _refuse(column, label, argument, f"where others have {first!r}", "Spell them alike")


def _refuse_slips(column: pd.Series, counts: pd.Series, argument: str) -> None:
    """A label of one sample that is a common one but for a letter lost, added or swapped."""
    common = counts.index[counts >= _SAMPLES_PER_GROUP]
    for label, usual in product(counts.index[counts == 1], common):
        if label in _slips(usual) or usual in _slips(label):
            _refuse(column, label, argument, f"where others have {usual!r}", "Spell them alike")


def _slips(label: str) -> Iterator[str]:
    """Short words, first letters and capitals tell kinds apart, as in IIA or LumB."""
    for word in _LONG_WORD.finditer(label):
        for i in range(word.start() + 1, word.end()):
            yield label[:i] + label[i + 1 :]
            if i + 1 < word.end():
                yield label[:i] + label[i + 1] + label[i] + label[i + 2 :]


def _refuse(column: pd.Series, cell: Any, argument: str, where: str, remedy: str) -> NoReturn:
    confirm = {
        "python": "make the column an ordered Categorical",
        "r": "make the column an ordered factor",
        "shell": "name the column in --categorical",
    }
    sample = describe(column.index, int(column.isin([cell]).to_numpy().argmax()))
    raise ValueError(
        f"Column {column.name!r} of {argument} has {cell!r} for sample {sample}, {where}. "
        f"{remedy}. If each label is a group of its own, {confirm[caller()]}."
    )
