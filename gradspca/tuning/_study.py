"""Checked data, of which any subset of the samples can be fitted."""

import inspect
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradspca._arguments import check_flag
from gradspca._messages import silenced
from gradspca._options import Options, check_options
from gradspca._progress import Report, report_nothing
from gradspca.data._genes import masked_genes
from gradspca.data._table import Table, as_table
from gradspca.linalg._arrays import Device, Indices
from gradspca.model._device import choose_device
from gradspca.model._fitter import Fitter
from gradspca.model._inputs import read_samples

_DATA_OPTIONS = ("scale", "layer", "mask", "device")


@dataclass(frozen=True)
class Study:
    """A table, and how it is to be fitted."""

    table: Table
    mask: NDArray[np.bool_]
    scale: bool
    layer: str | None
    device: Device
    options: Options

    def fitter(self, report: Report = report_nothing) -> Fitter:
        """For all samples, with any remarks on the data."""
        inputs = read_samples(
            self.table, None, self.mask, self.scale, self.options, self.device, report
        )
        return Fitter(replace(inputs, layer=self.layer), self.options, report, warm=True)

    def fitter_of(self, rows: Indices) -> Fitter:
        """For some samples, which are centred and scaled on their own."""
        with silenced():
            return self.of(rows).fitter()

    def of(self, rows: Indices) -> "Study":
        """The study of some samples."""
        return replace(self, table=self.table.of_samples(rows))

    def at(self, lam: float) -> Options:
        """The options at a given penalty."""
        return replace(self.options, lam=float(lam), n_selected=None)


def read_study(
    data: Any, n_components: object, options: dict[str, Any], lazily: bool = False
) -> Study:
    """Check the data, and the options that are passed on as to `fit`."""
    known = [*_DATA_OPTIONS, *list(inspect.signature(check_options).parameters)[1:]]
    if unknown := [name for name in options if name not in known]:
        raise TypeError(f"Unknown option {unknown[0]!r}. Those of a fit are: {', '.join(known)}.")
    solving = {name: value for name, value in options.items() if name not in _DATA_OPTIONS}
    checked, layer = check_options(n_components, **solving), options.get("layer")
    table = as_table(data, layer, lazily)
    mask = np.isin(np.arange(len(table.genes)), masked_genes(data, table, options.get("mask")))
    scale = check_flag("scale", options.get("scale", True))
    return Study(table, mask, scale, layer, choose_device(data, options.get("device")), checked)
