"""Checks on single arguments."""

import math
import os
from collections.abc import Callable, Collection
from numbers import Real
from pathlib import Path
from typing import TypeAlias

import numpy as np

from gradspca._messages import term

Seed: TypeAlias = int | np.random.Generator | None


class MemoryLimitError(ValueError):
    """The work would take more memory than `max_memory_gb` allows."""


def require_room(needed_bytes: float, max_bytes: float, what: str, remedy: str) -> None:
    """Refuse work that would not fit, before it starts."""
    if needed_bytes > max_bytes:
        raise MemoryLimitError(
            f"{what} would take {needed_bytes / 1e9:.3g} GB, above {term('max_memory_gb')} = "
            f"{max_bytes / 1e9:g}. Raise that, or {remedy}."
        )


def check_flag(name: str, value: object) -> bool:
    """Refuse anything but a Boolean: the text "False" would count as true."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be {term('True')} or {term('False')}, but it is {value!r}.")
    return bool(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Refuse anything but one of these words."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{term(name)} must be one of {', '.join(choices)}, but it is {value!r}.")
    return value


def check_seed(random_state: Seed) -> int:
    """A seed, drawn if a generator or None is given."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**32))
    return check_whole("random_state", random_state, 0)


def check_whole(name: str, value: object, least: int) -> int:
    """A whole number, which R passes as a float."""
    wanted = f"a whole number, {least} or more"
    return int(check_number(name, value, wanted, lambda x: x.is_integer() and x >= least))


def check_positive(name: str, value: object) -> float:
    """A number above 0."""
    return check_number(name, value, "a number above 0", lambda x: x > 0)


def check_non_negative(name: str, value: object) -> float:
    """A number, 0 or more."""
    return check_number(name, value, "a number, 0 or more", lambda x: x >= 0)


def check_number(name: str, value: object, wanted: str, accepts: Callable[[float], bool]) -> float:
    """A finite number that passes the test, which `wanted` puts in words."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{term(name)} must be {wanted}, but it is {term(repr(value))}.")
    number = float(value)
    if not (math.isfinite(number) and accepts(number)):
        raise ValueError(f"{term(name)} must be {wanted}, but it is {number:g}.")
    return number


def check_save_path(path: str | os.PathLike[str]) -> Path:
    """A file to write, in a folder that exists."""
    path = Path(path).expanduser()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {path}: create the folder {path.parent} first.")
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Name a file in it.")
    return path


def check_result(value: object, kind: type, maker: str) -> None:
    """Refuse what is not the result of that function."""
    if not isinstance(value, kind):
        raise TypeError(f"Expected the result of {maker}, but got a {type(value).__name__}.")
