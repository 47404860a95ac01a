"""Warnings, and the words that errors and warnings use for a caller in Python or in R."""

import inspect
import os
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

_PACKAGE = os.path.dirname(__file__) + os.sep
_CALLED_FROM_R = ContextVar("called_from_r", default=False)
_SILENCED = ContextVar("silenced", default=False)
_R_TERMS = {
    "data": "x",
    "n_components": "ncomponents",
    "lam": "lambda",
    "lams": "lambdas",
    "lam_1se": "lambda_1se",
    "n_selected": "nselected",
    "mask": "subset_row",
    "True": "TRUE",
    "False": "FALSE",
    "None": "NULL",
    "gradspca.prepare_counts()": "gradspca::prepare_counts()",
    "pip install 'gradspca[gpu]'": 'reticulate::py_require("torch")',
}


class GradspcaWarning(UserWarning):
    """A fit succeeded, but something about the data or the result needs attention."""


class ConvergenceWarning(GradspcaWarning):
    """A fit stopped before its gap reached `tol`."""


@contextmanager
def _switched_on(switch: ContextVar[bool]) -> Iterator[None]:
    token = switch.set(True)
    try:
        yield
    finally:
        switch.reset(token)


def speaking_r() -> AbstractContextManager[None]:
    """Word messages for a caller in R."""
    return _switched_on(_CALLED_FROM_R)


def is_speaking_r() -> bool:
    """Whether the caller is in R."""
    return _CALLED_FROM_R.get()


def silenced() -> AbstractContextManager[None]:
    """Drop our own warnings, in this thread alone."""
    return _switched_on(_SILENCED)


def term(python_term: str) -> str:
    """An argument, constant or command as the caller would write it."""
    return _R_TERMS.get(python_term, python_term) if _CALLED_FROM_R.get() else python_term


def position(index: int) -> str:
    """A row or column without a name, counted as the caller counts."""
    return f"{index + 1}" if _CALLED_FROM_R.get() else f"at index {index}"


def counted(count: int, noun: str) -> str:
    """Such as '1 gene' or '1,200 genes'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def warn(message: str, category: type[Warning] = GradspcaWarning) -> None:
    """Warn at the line that called into the package."""
    if _SILENCED.get():
        return
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
