"""Checked data, of which any subset of the samples can be fitted."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gradspca._messages import silenced
from gradspca._options import Options
from gradspca._progress import ProgressCallback, ignore_progress
from gradspca.data._genes import masked_genes
from gradspca.data._table import Container, Table, as_table
from gradspca.linalg._arrays import Indices
from gradspca.model._fitter import Fitter
from gradspca.model._inputs import options_for, read_samples


@dataclass(frozen=True)
class Study:
    """A table, and how it is to be fitted. The `mask` of its options is a Boolean array."""

    table: Table
    options: Options

    def fitter(self, on_progress: ProgressCallback = ignore_progress) -> Fitter:
        """For all samples, with any remarks on the data."""
        inputs = read_samples(self.table, self.options, on_progress)
        return Fitter(inputs, self.options, on_progress, warm=True)

    def fitter_of(self, rows: Indices) -> Fitter:
        """For some samples, which are centred and scaled on their own."""
        table = replace(self.table.of_samples(rows), record="")
        with silenced():
            return Study(table, replace(self.options, check_input=False)).fitter()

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
    checked = options_for(data, n_components=n_components, **options)
    table = as_table(data, checked.layer, lazily)
    mask = np.isin(np.arange(len(table.genes)), masked_genes(table, checked.mask))
    # The other layers would go to every worker.
    return Study(replace(table, container=Container()), replace(checked, mask=mask))
