"""Cells of text as numbers: how a file spells them, and what stands for a missing one."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import islice

import numpy as np
import pandas as pd

from gradspca._messages import term
from gradspca._types import Floats

MISSING = frozenset(["", "NA", "NaN", "nan", "NAN", "-nan", "N/A", "#N/A", "NULL", "null"])
# Among numbers these plainly mean missing too. Among words they could be a group's name.
_MISSING_NUMBERS = frozenset(["", "na", "n/a", "n.a.", "nan", "-nan", "#n/a", "null", "<na>"])
_MINUS, _SPACES = "\N{MINUS SIGN}", " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_NUMBER = re.compile(
    rf"[-+{_MINUS}]?((\d([\d.,]|[{_SPACES}]\d\d\d)*|[.,]\d+)(e[-+{_MINUS}]?\d+)?|inf(inity)?)", re.I
)
# A letter, or digits that are joined as in a date, a range or a list.
_WORD = re.compile(r"[^\W\d_]|\d[-:/;|_]\d")
_SHEET_ERROR = re.compile(r"#[^\W\d][\w/]*[!?]|Err:\d+")
_COUNT, _MANY_GROUPED = re.compile(r"[1-9]\d\d"), 10
_TWO_MARKS = re.compile(r"[.,]\d+[.,]")
_ENOUGH_NUMBERS = 5000
_OTHER_MARK = {".": ",", ",": "."}


class Kind(Enum):
    """What a cell holds. FLAWED is what may once have been a number, such as #DIV/0! or (1.5)."""

    NUMBER = auto()
    MISSING = auto()
    WORD = auto()
    FLAWED = auto()


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    """Whatever its marks for decimals and thousands."""
    if _NUMBER.fullmatch(cell := cell.strip()):
        return Kind.NUMBER
    if cell.lower() in _MISSING_NUMBERS:
        return Kind.MISSING
    return Kind.WORD if _WORD.search(cell) and not _SHEET_ERROR.fullmatch(cell) else Kind.FLAWED


def are_mostly_words(cells: Sequence[str]) -> bool:
    """Of those that are not missing, nor a dash that stands for no word."""
    if not _WORD.search("\0".join(cells)):
        return False
    kinds = Counter(kind_of(cell) for cell in cells if cell not in ("-", "--", "."))
    return kinds[Kind.WORD] > kinds[Kind.NUMBER] + kinds[Kind.FLAWED]


@dataclass(frozen=True)
class Marks:
    """Those of decimals and thousands. A mark that was not given counts only before 3 digits."""

    decimal: str = "."
    thousands: str | None = None
    likely_thousands: str = ""

    def to_floats(self, cells: Sequence[str]) -> Floats:
        """The nearest float to each, and NaN for what is not a number."""
        plain = pd.Series(self._plain("\0".join(cells)).split("\0")[: len(cells)], dtype=object)
        # to_numeric tells which are numbers, but can be wrong in their last digit.
        return plain.where(pd.to_numeric(plain, errors="coerce").notna()).to_numpy(np.float64)

    def _plain(self, text: str) -> str:
        """With a decimal point alone. The `thousands` of pandas would read 1,5 as 15."""
        if self.thousands:
            text = text.replace(self.thousands, "")
        if marks := "".join(mark for mark in _SPACES + self.likely_thousands if mark in text):
            text = re.sub(rf"(?<=\d)[{marks}](?=\d\d\d(?!\d))", "", text)
        if self.decimal != ".":
            text = text.replace(".", "?").replace(self.decimal, ".")
        return text.replace(_MINUS, "-")


def given_decimal(decimal: str | None, thousands: str | None) -> str | None:
    """Either mark settles the other."""
    return decimal or _OTHER_MARK.get(thousands or "")


def judge_marks(cells: Sequence[str], usual: str) -> Marks:
    """From what the cells show. 1,234 shows nothing, as it could have either kind of mark."""
    marked = (x for x in cells if ("," in x or "." in x) and kind_of(x) is Kind.NUMBER)
    other, text = _OTHER_MARK[usual], "\0".join(cells)
    # Most tables have one mark at most, and their first few numbers settle what it is.
    is_simple = other not in text and not _TWO_MARKS.search(text)
    numbers = list(islice(marked, _ENOUGH_NUMBERS if is_simple else None))
    votes = Counter(map(_decimal_shown, numbers))
    decimal = other if votes[other] > votes[usual] else usual
    grouping = _OTHER_MARK[decimal]
    if any(x.count(grouping) > 1 or (grouping in x and decimal in x) for x in numbers):
        return Marks(decimal, likely_thousands=grouping)
    doubtful = [] if votes[other] else [x for x in numbers if other in x]
    # Counts such as 567 beside many like 1.234, and never a 0.5 or 1.25.
    if votes[None] == len(numbers) >= _MANY_GROUPED and any(map(_COUNT.fullmatch, cells)):
        doubtful = numbers
    if doubtful:
        raise ValueError(
            f"in {doubtful[0]!r}, {doubtful[0][-4]!r} could mark decimals or thousands. Say which, "
            f"by giving it as {term('decimal')} or as {term('thousands')}."
        )
    return Marks(decimal)


def _decimal_shown(number: str) -> str | None:
    last = max(".,", key=number.rfind)
    if number.count(last) > 1:
        return _OTHER_MARK[last]
    return None if re.fullmatch(rf"[-+{_MINUS}]?[1-9]\d?\d?[.,]\d\d\d", number) else last


def typed(cells: Sequence[str], marks: Marks) -> pd.Series:
    """A column that describes genes or samples: numbers if all its cells are, and else text."""
    column = pd.Series([cell.strip() for cell in cells], dtype=object)
    numbers = pd.Series(marks.to_floats(cells))
    if any(kind_of(cell) is not Kind.MISSING for cell in column[numbers.isna()]):
        return column.mask(column.isin(MISSING))
    is_whole = numbers.abs().lt(2**53).all() and numbers.eq(numbers.round()).all()
    return numbers.astype(np.int64) if is_whole else numbers
