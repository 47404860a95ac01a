import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import gradspca
from gradspca.cli import main


@pytest.fixture
def table(frame, tmp_path):
    frame.rename(columns={"g0": "=1+1"}).T.to_csv(tmp_path / "table.csv")
    return tmp_path / "table.csv"


@pytest.mark.slow
def test_the_installed_command_writes_everything(table, reference, tmp_path):
    out, command = tmp_path / "new" / "out", Path(sys.executable).with_name("gradspca")
    arguments = ["fit", table, "--out", out, "--n-components", "3", "--lam", "0.5"]
    run = subprocess.run([command, *arguments], capture_output=True, text=True, check=True)
    saved = gradspca.load(out / "fit.zip")
    assert (run.stdout, run.stderr) == (saved.summary() + "\n", "")
    loadings = pd.read_csv(out / "loadings.tsv", sep="\t", index_col=0)
    assert (loadings.index[0], saved.loadings.index[0]) == ("'=1+1", "=1+1")
    assert loadings.to_numpy() == pytest.approx(reference.loadings.to_numpy())
    scores = pd.read_csv(out / "scores.tsv", sep="\t", index_col=0)
    pd.testing.assert_frame_equal(scores, reference.scores, check_names=False)
    assert json.loads((out / "summary.json").read_text())["gap"] == saved.gap
    assert (out / "loadings.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_terminal_without_the_letters_of_a_gene(frame, tmp_path):
    frame.add_prefix("\N{GREEK SMALL LETTER BETA}").T.to_csv(tmp_path / "table.csv")
    command = [sys.executable, "-m", "gradspca", "fit", tmp_path / "table.csv", "--lam", "0.5"]
    settings = os.environ | {"PYTHONIOENCODING": "ascii"}
    printed = subprocess.check_output([*command, "--out", tmp_path / "out"], env=settings)
    assert rb"\u03b2g" in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--lam", "-1"], "--lam must be"),
        (["--n-components", "500"], "--n-components is 500"),
        (["--lam", "0.5", "--n-selected", "9"], "--lam or --n-selected"),
        (["--min-cpm", "2"], "needs --prepare-counts"),
        (["--skip-rows", "1"], "--no-header"),
    ],
)
def test_an_error_is_one_line_and_leaves_nothing(table, tmp_path, capsys, arguments, cause):
    assert main(["fit", str(table), "--out", str(tmp_path / "out"), *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert list(tmp_path.iterdir()) == [table]


def test_a_failure_while_writing_leaves_nothing(table, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(gradspca.Fit, "save", fail)
    assert main(["fit", str(table), "--out", str(tmp_path / "out"), "--lam", "0.5"]) == 1
    assert list(tmp_path.iterdir()) == [table]


@pytest.mark.slow
def test_the_atlas_file(cortex_folder, tmp_path, capsys):
    (path,) = cortex_folder.glob("*.Rdata")
    options = ["--prepare-counts", "--covariates", "organism_part", "--lam", "0.92"]
    assert main(["fit", str(path), "--out", str(tmp_path), *options]) == 0
    assert "in 82 samples" in capsys.readouterr().out
    assert gradspca.load(tmp_path / "fit.zip").converged
