"""The folder of results."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

import gradspca
from gradspca.results._fit import Fit
from gradspca.results._record import single_values

_FILES = ("loadings.tsv", "scores.tsv", "fit.zip", "loadings.png", "summary.json")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def require_writable(folder: Path, source: Path) -> Path:
    """Refuse before the fit what would fail after it. Returns the nearest folder that exists."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ValueError(f"Cannot write into {nearest}. Choose another folder with --out.")
    for target in (folder / name for name in _FILES):
        if target.is_dir() or target.resolve() == source.resolve():
            raise ValueError(f"The results would replace {target}. Choose another --out.")
    return nearest


def write_results(result: Fit, folder: Path, source: Path, warnings: list[str]) -> None:
    """Write all files aside and then move them in, so that a failure leaves none."""
    import matplotlib

    matplotlib.use("agg")
    assert result.scores is not None
    with tempfile.TemporaryDirectory(
        prefix=".gradspca-", dir=require_writable(folder, source)
    ) as aside:
        loadings, scores, saved, figure, summary = (Path(aside, name) for name in _FILES)
        _write_table(result.loadings, "gene", loadings)
        _write_table(result.scores, "sample", scores)
        result.save(saved)
        gradspca.plot_loadings(result).savefig(figure, dpi=150)
        text = json.dumps(_summary(result, source, warnings), indent=2, ensure_ascii=False)
        summary.write_text(f"{text}\n", "utf-8")
        folder.mkdir(parents=True, exist_ok=True)
        for name in _FILES:
            Path(aside, name).replace(folder / name)


def _write_table(table: pd.DataFrame, heading: str, path: Path) -> None:
    # The apostrophe keeps a spreadsheet from running a name as a formula.
    names = [f"'{x}" if x.startswith(_FORMULA_STARTS) else x for x in map(str, table.index)]
    table.set_axis(names).to_csv(path, sep="\t", index_label=heading, lineterminator="\n")


def _summary(result: Fit, source: Path, warnings: list[str]) -> dict[str, Any]:
    assert result.scores is not None
    return {
        "gradspca": gradspca.__version__,
        "input": str(source),
        "n_samples": len(result.scores),
        "n_genes": len(result.loadings),
        "n_selected": len(result.selected),
        "n_components": result.n_components,
        **single_values(result),
        "explained_variance_ratio": result.explained_variance_ratio.tolist(),
        "top_genes": {name: list(map(str, top.index)) for name, top in result.top_genes().items()},
        "warnings": warnings,
    }
