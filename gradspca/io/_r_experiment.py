"""The parts of an R experiment, as an AnnData."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gradspca.io._r_values import (
    RValue,
    UnsupportedError,
    as_column,
    as_matrix,
    as_plain,
    dimension_names,
)

if TYPE_CHECKING:
    from anndata import AnnData

STUDY = "gradspca_study"  # Where `uns`, `attrs` and R keep the record of a study.
ORIGIN = "r_origin"  # The key in `uns` of what the way back to R needs.


@dataclass(frozen=True)
class RExperiment:
    """Assays of genes by samples, with what describes them."""

    assays: dict[str, RValue]
    genes: list[str] | None
    samples: list[str] | None
    gene_columns: dict[str, RValue] = field(default_factory=dict)
    sample_columns: dict[str, RValue] = field(default_factory=dict)
    reduced: dict[str, RValue] = field(default_factory=dict)
    metadata: dict[str, RValue] = field(default_factory=dict)
    is_single_cell: bool = False

    @classmethod
    def of_matrix(cls, matrix: RValue) -> "RExperiment":
        """One assay, with its own names."""
        record = matrix.attribute(STUDY)
        metadata = {STUDY: record} if record else {}
        return cls({"X": matrix}, *dimension_names(matrix), metadata=metadata)

    def to_anndata(self) -> tuple["AnnData", list[str]]:
        """The AnnData, and the names of any annotation that it cannot hold."""
        from anndata import AnnData

        if not self.assays:
            raise ValueError("This experiment has no assay. Add one in R.")
        skipped: list[str] = []

        def convert(parts: dict[str, RValue], how: Callable[[RValue], Any]) -> dict[str, Any]:
            converted = {}
            for name, part in parts.items():
                try:
                    converted[name] = how(part)
                except UnsupportedError as error:
                    skipped.append(f"{name} ({error})")
            return converted

        main = "logcounts" if "logcounts" in self.assays else next(iter(self.assays))
        layers = convert(self.assays, lambda assay: as_matrix(assay).T)
        if main not in layers:
            raise TypeError(
                f"Cannot read the assay {skipped[0]} as numbers. In R, make it a numeric matrix "
                "or a dgCMatrix."
            )
        origin = {
            "assays": np.array(list(layers), object),
            "types": np.array([self.assays[name].kind for name in layers], object),
            "is_single_cell": self.is_single_cell,
            "has_genes": self.genes is not None,
            "has_samples": self.samples is not None,
        }
        n, p = layers[main].shape
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*names are not unique")
            adata = AnnData(
                layers.pop(main),
                obs=pd.DataFrame(convert(self.sample_columns, as_column), _index(self.samples, n)),
                var=pd.DataFrame(convert(self.gene_columns, as_column), _index(self.genes, p)),
                layers=layers,
                obsm=convert(self.reduced, as_matrix),
                uns=convert(self.metadata, as_plain) | {"X_name": main, ORIGIN: origin},
            )
        return adata, skipped


def _index(names: list[str] | None, count: int) -> pd.Index:
    """AnnData's names must be text, so a missing one is spelt as R prints it."""
    if names is None:
        return pd.RangeIndex(count).astype(str)
    return pd.Index(["<NA>" if name is None else name for name in names], dtype=str)
