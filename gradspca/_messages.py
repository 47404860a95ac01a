"""Warnings, and the words that errors and warnings use for a caller in Python, R or a shell."""

import inspect
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

_PACKAGE = os.path.dirname(__file__) + os.sep
_CALLER = ContextVar("caller", default="python")
_SILENCED = ContextVar("silenced", default=False)
_COLLECTORS: ContextVar[tuple[list[str], ...]] = ContextVar("records", default=())
_SUBJECT = ContextVar("subject", default="")
_MOST_LISTED = 8
_R_TERMS = {
    "data": "x",
    "n_components": "ncomponents",
    "lam": "lambda",
    "lams": "lambdas",
    "n_lams": "n_lambdas",
    "lam_best": "lambda_best",
    "lam_1se": "lambda_1se",
    "n_components_best": "ncomponents_best",
    "n_selected": "nselected",
    "mask": "subset_row",
    "layer": "assay.type",
    "obs": "colData",
    "blocks=[]": "blocks = list()",
    "new_cohort=True": "new_cohort = TRUE",
    "Make the names unique": "Make the names unique with make.unique()",
    "a Series or a mapping by gene": "a vector that is named by gene",
    "a mapping by module": "a vector that is named by module",
    "True": "TRUE",
    "False": "FALSE",
    "None": "NULL",
    "nan": "NA",
    "inf": "Inf",
    "-inf": "-Inf",
    "gradspca.prepare_counts()": "gradspca::prepare_counts()",
    "pip install 'gradspca[gpu]'": 'reticulate::py_require("torch")',
}
_SHELL_TERMS = {
    "nan": "nan",
    "inf": "inf",
    "obs": "the input",
    "samples": "--sample-sheet",
    "blocks=[]": "--no-blocks",
    "symbols": "--rename",
    "genes_in_rows": "--samples-in-rows",
    "header=True": "--header",
    "header=False": "--no-header",
    "row_names=True": "--row-names",
    "row_names=False": "--no-row-names",
    "gradspca.prepare_counts()": "--prepare-counts",
    "discover_modules()": "gradspca modules",
}
_TERMS = {"python": {}, "r": _R_TERMS, "shell": _SHELL_TERMS}


class GradspcaWarning(UserWarning):
    """The category of gradspca's warnings: the data or the result needs your attention."""


class ConvergenceWarning(GradspcaWarning):
    """A warning that a fit stopped before it converged, so its gap is still above `tol`."""


@contextmanager
def _set(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def messages_for(language: str) -> AbstractContextManager[None]:
    """Word messages for a caller in "python", "r" or "shell"."""
    return _set(_CALLER, language)


def caller() -> str:
    """Whose words the messages use: "python", "r" or "shell"."""
    return _CALLER.get()


def silenced() -> AbstractContextManager[None]:
    """Drop our own warnings, in this thread alone."""
    return _set(_SILENCED, True)


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Begin our warnings, and any refusal of the input, with these words."""
    try:
        with _set(_SUBJECT, subject):
            yield
    except (TypeError, ValueError) as error:
        error.args = (f"{subject}{error}",)
        raise


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """Collect the text of our own warnings for a result or a report. They are still issued."""
    collected: list[str] = []
    with _set(_COLLECTORS, (*_COLLECTORS.get(), collected)):
        yield collected


def term(python_term: str) -> str:
    """An argument, constant or command as the caller would write it."""
    is_flag = caller() == "shell" and python_term.isidentifier() and python_term.islower()
    usual = f"--{python_term.replace('_', '-')}" if is_flag else python_term
    return _TERMS[caller()].get(python_term, usual)


def setting(name: str, word: str) -> str:
    """An argument with a word for its value, as the caller would write it."""
    forms = {"python": '{}="{}"', "r": '{} = "{}"', "shell": "{} {}"}
    return forms[caller()].format(term(name), word)


def switched_off(name: str) -> str:
    """A flag that is set to false, as the caller would write it."""
    forms = {"python": "{}=False", "r": "{} = FALSE", "shell": "--no-{}"}
    return forms[caller()].format(name.replace("_", "-") if caller() == "shell" else name)


def from_r_terms(options: dict[str, Any]) -> dict[str, Any]:
    """R's options under their names in Python."""
    names = {r_term: python_term for python_term, r_term in _R_TERMS.items()}
    return {names.get(name, name): value for name, value in options.items()}


def position(index: int) -> str:
    """A row or column without a name, counted as the caller counts."""
    return f"at index {index}" if caller() == "python" else f"{index + 1}"


def counted(count: int, noun: str) -> str:
    """Such as '1 gene' or '1,200 genes'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str]) -> str:
    """The first few, and how many more there are."""
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more


def warn(message: str, category: type[Warning] = GradspcaWarning) -> None:
    """Warn at the line that called into the package."""
    if _SILENCED.get():
        return
    message = _SUBJECT.get() + message
    for collected in _COLLECTORS.get():
        collected.append(message)
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def notify(message: str) -> None:
    """Say something at once. A warning would wait for the end of the call, as R keeps them."""
    logger = logging.getLogger("gradspca")
    if logger.isEnabledFor(logging.WARNING) and not _SILENCED.get():
        from tqdm import tqdm

        with tqdm.external_write_mode(sys.stderr):
            logger.warning(message)


def warn_of_skipped(skipped: list[str], target: str) -> None:
    """Name what a conversion has left out."""
    if skipped:
        warn(f"Left out, as {target} has no counterpart: {', '.join(skipped)}.")
