"""Run notebooks and store their outputs.

Usage: python scripts/run_notebooks.py [NOTEBOOK ...]
"""

import runpy
import sys
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parent.parent
FROM_VIGNETTES = {"commonmind_r.ipynb": ROOT / "vignettes" / "commonmind.Rmd"}


def from_vignette(path: Path) -> Any:
    """The vignette is the one source of this text. Its header becomes a title."""
    header, *cells = jupytext.read(path).cells
    title = header.source.split('title: "')[1].split('"')[0]
    cells = [nbformat.v4.new_markdown_cell(f"# {title}"), *cells]
    for number, cell in enumerate(cells):
        cell.id, cell.metadata = f"cell-{number}", {}
    kernel = {"name": "ir", "display_name": "R", "language": "R"}
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})


def main(names: list[str]) -> None:
    """Run these, or all that the data at hand allows."""
    folder = ROOT / "notebooks"
    skipped = runpy.run_path(str(folder / "conftest.py"))["collect_ignore"]
    paths = [Path(name) for name in names] or sorted(folder.glob("*.ipynb"))
    for path in (path for path in paths if path.name not in skipped):
        vignette = FROM_VIGNETTES.get(path.name)
        notebook = from_vignette(vignette) if vignette else nbformat.read(path, 4)
        NotebookClient(notebook, record_timing=False, coalesce_streams=True).execute(cwd=folder)
        nbformat.write(notebook, path)
        print(f"Ran {path.name}")


if __name__ == "__main__":
    main(sys.argv[1:])
