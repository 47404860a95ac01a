"""Raw counts on the command line."""

import json
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

import gradspca
from gradspca.cli import main


@pytest.fixture
def counts(frame):
    return (3 * 1.8**frame).round().astype(int)


@pytest.fixture
def sheet(frame):
    places = np.arange(60)
    columns = {"batch": places % 3, "ill": places % 7 < 3, "factor": 1 + places / 60}
    return pd.DataFrame(columns, frame.index)


@pytest.fixture(autouse=True)
def _files(counts, sheet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for figure in ("plot_loadings", "plot_modules"):
        monkeypatch.setattr(gradspca, figure, Mock())
    counts.T.to_csv("counts.csv")
    sheet[::-1].to_csv("sheet.csv")


def run(line):
    return main([*line.split(), "--out", "out"])


def test_the_memory_flag_only_raises_the_budget_for_reading(frame, monkeypatch, capsys):
    frame.T.to_csv("values.csv")
    monkeypatch.setattr("gradspca.frontends.shell._input.Options.max_memory_gb", 1e-6)
    assert run("fit values.csv --lam 0.5") == 1
    assert "above --max-memory-gb" in capsys.readouterr().err
    assert run("fit values.csv --lam 0.5 --max-memory-gb 1") == 0


def test_a_table_may_exceed_the_solvers_budget():
    values = np.random.default_rng(0).normal(size=(8, 2000))
    pd.DataFrame(values).add_prefix("s").add_prefix("g", axis=0).to_csv("values.csv")
    assert run(f"fit values.csv --lam 0.9 --max-memory-gb {values.nbytes / 2e9}") == 0


def test_tmm_and_a_protected_design(counts, sheet, capsys):
    flags = "--sample-sheet sheet.csv --covariates batch --categorical batch --protect ill"
    assert run(f"modules counts.csv --prepare-counts --normalisation tmm {flags}") == 0
    assert "Normalised by TMM. Regressed out: batch. Protected: ill." in capsys.readouterr().out
    prepared = gradspca.prepare_counts(
        counts, normalisation="tmm", covariates=sheet["batch"].astype(str), protect=sheet["ill"]
    )
    expected = gradspca.discover_modules(prepared).scores
    np.testing.assert_allclose(gradspca.load("out/modules.zip").scores, expected, atol=1e-5)
    assert json.loads(Path("out/modules.json").read_text())["prepare_counts"]["protect"] == ["ill"]


def test_cells_reach_the_fit_sparse(counts, sheet, monkeypatch):
    Path("cells").mkdir()
    scipy.io.mmwrite("cells/matrix.mtx", sp.coo_array(counts.T))
    Path("cells/genes.tsv").write_text("".join(f"{gene}\t{gene}\n" for gene in counts))
    Path("cells/barcodes.tsv").write_text("".join(f"{cell}\n" for cell in counts.index))
    seen, fit = [], gradspca.fit
    monkeypatch.setattr(
        gradspca, "fit", lambda data, **rest: seen.append(data) or fit(data, **rest)
    )
    flags = "--recipe umi --min-cells 59 --sample-sheet sheet.csv --size-factors factor"
    assert run(f"fit cells --prepare-counts {flags} --n-components 2 --lam 0.5") == 0
    scaled = counts.div(sheet["factor"] / sheet["factor"].mean(), axis=0)
    np.testing.assert_allclose(
        seen[0].X.toarray(), np.log1p(scaled.loc[:, (counts > 0).sum() > 58])
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--recipe umi", "--recipe needs --prepare-counts"),
        ("--prepare-counts --min-cells 3", "--min-cells does not apply to --recipe bulk"),
        ("--prepare-counts --min-cpm 1e6", "For single cells, pass --recipe umi"),
        ("--prepare-counts --size-factors depth", "--size-factors names 'depth'"),
        ("--prepare-counts --sample-sheet sheet.csv --protect ill", "while --covariates are"),
        ("--prepare-counts --sample-sheet sheet.csv --protect ill --covariates ill", "confounded"),
        ("--prepare-counts --recipe umi --sample-sheet sheet.csv --covariates ill", "gradspca mod"),
        ("--sheet counts", "--sheet does not apply"),
    ],
)
def test_errors_are_in_the_shells_words(capsys, flags, cause):
    assert run(f"fit counts.csv {flags}") == 1
    assert cause in capsys.readouterr().err
