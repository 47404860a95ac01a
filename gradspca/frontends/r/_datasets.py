"""The data sets, in parts from which R builds its own containers."""

from typing import Any

from gradspca.datasets import _commonmind, _cortex, _myoblasts, _stand_in
from gradspca.frontends.r._results import columns_of, text_of


def myoblasts() -> dict[str, Any]:
    """The embedded example."""
    arrays = _myoblasts.read_arrays()
    parts = {name: array.tolist() if array.ndim == 1 else array for name, array in arrays.items()}
    return {**parts, "credit": _myoblasts.CREDIT}


def cortex(url: str | None, cache: str | None) -> dict[str, Any]:
    """The file, which R loads itself, and the symbols."""
    path, symbols = _cortex.cortex_file(url, cache), _cortex.gene_symbols()
    genes = None if symbols is None else columns_of(symbols.reset_index())
    return {"path": str(path), "genes": genes, "credit": _cortex.CREDIT}


def read_commonmind(folder: str) -> dict[str, Any]:
    """Genes by samples, and their tables."""
    parts = _commonmind.read_parts(folder)
    return {
        "values": parts.values.T,
        "samples": columns_of(parts.samples),
        "sample_ids": text_of(parts.samples.index),
        "genes": columns_of(parts.genes),
        "gene_ids": text_of(parts.genes.index),
        "simulated": parts.is_simulated,
        "report": parts.report,
    }


def simulate_commonmind(folder: str, **options: Any) -> dict[str, Any]:
    """The truth."""
    return columns_of(_stand_in.simulate_commonmind(folder, **options).reset_index(names="gene"))
