"""The code of the README and the guides, run as printed on files of the names that they give."""

import os
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

from tests.processes import needs_r, run
from tests.synthetic import modules

pytestmark = pytest.mark.slow
ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs" / "guides").glob("*.md"))]
FENCE = "^```{}\n(.*?)^```"

# What the guide to single cells leaves to its reader.
R_CELLS = """
sheet <- read.delim("donors.tsv", row.names = 1)
values <- as.matrix(read.delim("counts.tsv", row.names = 1))
cells <- SingleCellExperiment::SingleCellExperiment(list(counts = values), colData = sheet)
saveRDS(cells, "cells.rds")
"""
PYTHON_DONORS = """
import pandas
cells.obs = cells.obs.join(pandas.read_csv("donors.tsv", sep="\\t", index_col=0))
"""


def blocks(page, language):
    return re.findall(FENCE.format(language), page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def write_files(folder):
    logs = modules(48, 400, [14, 10, 8], seed=0)
    counts = pd.DataFrame(
        np.random.default_rng(0).poisson(200 * 1.3**logs), logs.index, logs.columns
    )
    holed = logs.mask(np.random.default_rng(0).random(logs.shape) < 0.05)
    samples = pd.DataFrame({"diagnosis": ["normal", "ill"] * 24}, logs.index)
    samples["region"] = np.repeat(["front", "back"], 24)
    donors = pd.DataFrame({"donor": np.repeat([*"abcdefgh"], 6)}, logs.index)
    donors["condition"] = np.repeat(["treated", "control"], 24)
    other = modules(30, 400, [14, 10], seed=1).add_prefix("other_", axis=0)
    tables = {
        "counts": counts.T,
        "expression": logs.T,
        "other_cohort": other.T,
        "proteins": holed.T,
        "intensities": (1000 * 2**holed).fillna(0).T,
        "genes": pd.DataFrame({"symbol": logs.columns}, logs.columns),
        "samples": samples,
        "other_samples": pd.DataFrame({"diagnosis": ["normal", "ill"] * 15}, other.index),
        "tissues": samples,
        "donors": donors,
    }
    for name, table in tables.items():
        label = "sample" if len(table) <= len(logs) else "gene_id"
        table.to_csv(folder / f"{name}.tsv", sep="\t", index_label=label)
    colours = np.repeat(["blue", "brown", "grey"], [14, 10, 376])
    pd.DataFrame({"gene": logs.columns, "module": colours}).to_csv(
        folder / "wgcna.csv", index=False
    )
    sets = [["planted", "", *logs.columns[:14]], ["others", "", *logs.columns[14:]]]
    (folder / "pathways.gmt").write_text("".join("\t".join(row) + "\n" for row in sets))

    tenx = folder / "filtered_feature_bc_matrix"
    tenx.mkdir()
    scipy.io.mmwrite(tenx / "matrix.mtx", sp.coo_array(counts.T))
    (tenx / "genes.tsv").write_text("".join(f"{gene}\t{gene}\n" for gene in logs.columns))
    (tenx / "barcodes.tsv").write_text("\n".join(logs.index))


def write_liver_files(folder):
    """In the layout of WGCNA's tutorial, whose mice are in one table of traits."""
    mice = pd.Index([f"F2_{number}" for number in range(200, 296)], name="Mice")
    logs = modules(96, 400, [14, 10, 8], seed=0).set_axis(mice)
    holed = logs.mask(np.random.default_rng(0).random(logs.shape) < 0.005).T
    probes = pd.DataFrame({"gene_symbol": [*logs.columns[:-1], "0"]}, logs.columns)
    probes[["LocusLinkID", "ProteomeID", "cytogeneticLoc", "CHROMOSOME", "Start", "End"]] = 0
    for sex, own in (("Female", mice[:48]), ("Male", mice[48:])):
        probes.join(holed[own]).to_csv(folder / f"Liver{sex}3600.csv", index_label="substanceBXH")
    traits = {"sex": 2, "weight_g": 40 + logs["g0"], "comments": "", "Trigly": 90 + logs["g399"]}
    pd.DataFrame(traits).assign(Note="").reset_index().to_csv(folder / "ClinicalTraits.csv")


def script(page, language):
    parts = blocks(page, language)
    if page.stem == "single-cells" and language == "r":
        parts.insert(0, R_CELLS)
    if page.stem == "single-cells" and language == "python":
        parts.insert(1, PYTHON_DONORS)
    return "\n".join(part for part in parts if not part.startswith("install."))


@pytest.mark.parametrize(
    ("page", "language"),
    [
        pytest.param(page, language, marks=marks, id=f"{page.stem}-{language}")
        for page in PAGES
        for language, marks in [("python", ()), ("r", needs_r)]
        if blocks(page, language)
    ],
)
def test_the_code_of_a_page(page, language, tmp_path):
    write_files(tmp_path)
    if page.stem == "wgcna":
        write_liver_files(tmp_path)
    code = script(page, language)
    (tmp_path / "page").write_text(code)
    program = sys.executable if language == "python" else "Rscript"
    settings = os.environ | {"MPLBACKEND": "agg", "RETICULATE_PYTHON": sys.executable}
    printed = run(program, "page", cwd=tmp_path, env=settings)
    if "report.html" in code:
        assert "g13" in (tmp_path / "report.html").read_text("utf-8")
    else:
        assert "ACTC1" in printed
