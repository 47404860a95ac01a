"""Objects of a running R, through rpy2's low level, which has no converters to set."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from gradspca.io._r_containers import is_container, is_experiment, is_matrix, parts_of
from gradspca.io._r_experiment import RExperiment
from gradspca.io._r_values import RValue, quiet_nans

try:
    from rpy2 import rinterface as rinterface
except Exception as error:  # An rpy2 that is too new for this R raises an error of cffi's.
    raise ImportError(
        f"The bridge to R needs rpy2, and an R that it supports ({error}). Install it with: pip "
        "install rpy2. For an older R, such as 4.2, run: pip uninstall -y rpy2-rinterface "
        'rpy2-robjects, and then: pip install "rpy2<3.6".'
    ) from error


def call_r(name: str, *arguments: Any) -> Any:
    """Call a function of bridge.R, or else of base R."""
    return _helpers().find(name)(*arguments)


@cache
def _helpers() -> Any:
    if not rinterface.embedded.isready():
        rinterface.initr()
    space = rinterface.baseenv["new.env"](parent=rinterface.baseenv)
    rinterface.evalr((files(__package__) / "bridge.R").read_text("utf-8"), envir=space)
    return space


class LiveValue(RValue):
    """An object in R's memory."""

    def __init__(self, sexp: Any) -> None:
        self.sexp = sexp if call_r("type_of", sexp)[0] == "symbol" else call_r("plain", sexp)
        self.kind = call_r("type_of", self.sexp)[0]

    def values(self) -> Any:
        if self.kind == "list":
            return [LiveValue(member) for member in call_r("bare", self.sexp)]
        bare = call_r("bare", self.sexp)
        if self.kind == "character":
            return [None if text is rinterface.NA_Character else text for text in bare]
        dtype = np.float64 if self.kind == "double" else np.int32
        values = np.array(bare.memoryview(), dtype) if len(bare) else np.empty(0, dtype)
        return quiet_nans(values)

    def attribute(self, name: str) -> "LiveValue | None":
        found = LiveValue(call_r("attribute", self.sexp, name))
        return None if found.kind in ("NULL", "symbol") else found


def read_live(obj: Any) -> RExperiment:
    """The parts of an experiment or a matrix."""
    if not isinstance(obj, rinterface.Sexp):
        raise TypeError(f"Expected an R object from rpy2, but got a {type(obj).__name__}.")
    if not (is_container(value := LiveValue(obj)) or is_experiment(value) or is_matrix(value)):
        raise TypeError(
            "Expected a SummarizedExperiment, DGEList, EList, Seurat object or matrix, but got "
            f"an R {value.classes[0]}. If it holds one, take that out first."
        )
    return parts_of(value)
