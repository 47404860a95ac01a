import runpy
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[2]


def test_the_r_notebook_is_its_vignette():
    script = runpy.run_path(str(ROOT / "scripts" / "run_notebooks.py"))
    for name, vignette in script["FROM_VIGNETTES"].items():
        stored, made = (
            nbformat.read(ROOT / "notebooks" / name, 4),
            script["from_vignette"](vignette),
        )
        assert [cell.source for cell in stored.cells] == [cell.source for cell in made.cells]


@pytest.mark.parametrize("name", ["commonmind", "commonmind_r"])
def test_stored_outputs_are_of_the_stand_in(name):
    cells = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", 4).cells
    printed = "".join(out.get("text", "") for cell in cells for out in cell.get("outputs", []))
    assert "Simulated stand-in, not CommonMind data" in printed
