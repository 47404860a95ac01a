import html
import json
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import gradspca
from gradspca.cli import main
from gradspca.data._sheet_file import read_sample_sheet
from tests.synthetic import cohort, modules


@pytest.fixture(autouse=True)
def _files(frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame.add_prefix("=").T.to_csv("table.csv")
    sheet = pd.DataFrame({"batch": np.arange(60) % 3, "age": np.arange(60) % 7}, frame.index)
    sheet[::-1].to_csv("sheet.csv")


@pytest.fixture
def _no_figure(monkeypatch):
    """Drawing takes longer than all the rest."""
    for figure in ("plot_loadings", "plot_modules"):
        monkeypatch.setattr(gradspca, figure, Mock())


def run(line):
    return main(["modules", "--out", "out", *line.split()])


def table(name):
    return pd.read_csv(f"out/{name}.tsv", sep="\t", index_col=0)


def test_every_file_and_the_summary(frame, capsys):
    assert run("table.csv") == 0
    saved, expected = gradspca.load("out/modules.zip"), gradspca.discover_modules(frame)
    assert capsys.readouterr() == (saved.summary() + "\n", "")
    assert saved.genes == {name: [f"={x}" for x in genes] for name, genes in expected.genes.items()}
    np.testing.assert_allclose(table("module_scores").loc[frame.index], expected.scores)
    np.testing.assert_allclose(table("kme"), expected.kme, atol=1e-6)
    assert table("kme").index[0] == "'=g0"
    assert table("members").index.tolist() == [f"'{x}" for x in saved.members.index]
    assert table("members")["module"].tolist() == saved.members["module"].tolist()
    assert table("modules")["hubs"].tolist() == [f"'{x}" for x in saved.table["hubs"]]
    lines = [line.split("\t") for line in Path("out/modules.gmt").read_text().splitlines()]
    assert {line[0]: line[2:] for line in lines} == saved.genes
    summary = json.loads(Path("out/modules.json").read_text())
    assert (summary["n_modules"], summary["stopped"]) == (3, saved.stopped)
    assert summary["modules"]["M2"] == saved.table.loc["M2"].to_dict()
    assert Path("out/modules.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.usefixtures("_no_figure")
def test_covariates_are_matched_by_name_and_removed_once(frame, capsys):
    counts = (100 * 1.5**frame).round()
    counts.T.to_csv("counts.tsv", sep="\t")
    flags = "--sample-sheet sheet.csv --covariates batch age --categorical batch"
    assert run(f"counts.tsv --prepare-counts {flags}") == 0
    assert "Took batch as 3 groups, age as a number." in capsys.readouterr().out
    sheet = pd.read_csv("sheet.csv", index_col=0).astype({"batch": str})
    prepared = gradspca.prepare_counts(counts, verbose=False)
    expected, saved = (
        gradspca.discover_modules(prepared, covariates=sheet),
        gradspca.load("out/modules.zip"),
    )
    np.testing.assert_allclose(saved.scores, expected.scores, atol=1e-5)
    # Had the preparation removed them too, there would be no effects left to keep.
    np.testing.assert_allclose(saved.effects, expected.effects, atol=1e-8)


@pytest.mark.usefixtures("_no_figure")
def test_an_empty_result_is_a_success_that_replaces_an_earlier_one(capsys):
    adata = AnnData(modules(60, 120, [], seed=1))
    adata.obs["batch"] = ["a", "b"] * 30
    adata.write_h5ad("noise.h5ad")
    Path("out").mkdir()
    for name in ("modules.gmt", "scores.tsv"):
        Path("out", name).write_text("earlier")
    assert run("noise.h5ad --covariates batch") == 0
    assert (
        "No modules among 120 genes in 60 samples, after removing batch" in capsys.readouterr().out
    )
    assert "noise" in json.loads(Path("out/modules.json").read_text())["stopped"]
    assert (len(table("members")), table("module_scores").shape) == (0, (60, 0))
    assert [Path("out", x).read_text() for x in ("modules.gmt", "scores.tsv")] == ["", "earlier"]


@pytest.mark.usefixtures("_no_figure")
def test_a_word_among_the_numbers_of_a_covariate(capsys):
    Path("sheet.csv").write_text(Path("sheet.csv").read_text().replace("s9,0,2", "s9,0,unknown"))
    assert run("table.csv --sample-sheet sheet.csv --covariates age") == 1
    assert "'unknown' for sample 's9', among numbers" in capsys.readouterr().err
    assert run("table.csv --sample-sheet sheet.csv --covariates age --categorical age") == 0


@pytest.mark.usefixtures("_no_figure")
def test_a_name_that_gmt_cannot_hold_costs_only_that_file(frame, capsys):
    frame.rename(columns={"g0": "a\tb"}).T.to_csv("table.csv")
    Path("out").mkdir()
    Path("out/modules.gmt").write_text("earlier")
    assert run("table.csv") == 0
    assert "modules.gmt is left out" in capsys.readouterr().err
    assert "a\tb" in table("members").index
    assert not Path("out/modules.gmt").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--n-modules 0", "--n-modules must be"),
        ("--min-cpm 2", "needs --prepare-counts"),
        ("--covariates batch", "as --sample-sheet"),
        ("--sample-sheet sheet.csv", "which of ['batch', 'age']"),
        ("--sample-sheet sheet.csv --covariates batch,age", "with spaces between"),
        ("--sample-sheet sheet.csv --covariates age --categorical batch", "in --covariates too"),
        ("--sample-sheet sheet.csv --covariates age --samples-in-rows", "If those are genes"),
        ("--sample-sheet out/members.tsv", "would replace"),
    ],
)
def test_an_error_is_one_line_and_leaves_nothing(capsys, flags, cause):
    assert run(f"table.csv {flags}") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffid,age,site\r\nNA,2.5,y\r\n\r\nother,old,z\r\n007,1,x\r\n",
        "age;id;site\n1;007;x\n2,5;NA;y\n",
        '"age" "site"\n"007" 1 "x"\n"NA" 2.5 "y"\n',
        "id\tage\tsite\n007\t1\tx\t\nNA\t2.5\ty\t\n",
        ",id,age,site\n,007,1,x\n,NA,2.5,y\n",
        ",,,,,\n,,id,age,,site\n,,007,1,,x\n,,NA,2.5,,y\n",
    ],
)
def test_the_layouts_of_a_sample_sheet(text):
    Path("sheet.csv").write_bytes(text.encode())
    sheet = read_sample_sheet(Path("sheet.csv"), pd.Index(["007", "NA"]))
    assert sheet.to_dict("list") == {"age": [1, 2.5], "site": ["x", "y"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,x\na,1\n", "lacks 1 sample, such as 'b'"),
        ("id,x\na,1\nb,2\nb,3\n", "'b' has several rows"),
        ("id,x\na,1\nb,2,3\n", "row of 'b' has more cells"),
        ("id,x,x\na,1,1\nb,2,2\n", "two columns 'x'"),
        ("id,x\na,\xe9\nb,2\n", "UTF-8"),
        ("", "needs a header"),
    ],
)
def test_a_bad_sample_sheet(text, cause):
    Path("sheet.csv").write_bytes(text.encode("cp1252"))
    with pytest.raises(ValueError, match=cause):
        read_sample_sheet(Path("sheet.csv"), pd.Index(["a", "b"]))


@pytest.mark.usefixtures("_no_figure")
def test_the_report_with_traits_and_pathways(frame, capsys):
    frame.assign(flat=1.0).T.to_csv("flat.csv")
    sets = {"first": frame.columns[:12], "rest": frame.columns[12:]}
    Path("sets.gmt").write_text("\n".join("\t".join([x, "", *genes]) for x, genes in sets.items()))
    flags = "--sample-sheet sheet.csv --traits batch --categorical batch --reference 1"
    assert run(f"flat.csv {flags} --covariates age --gene-sets sets.gmt") == 0
    sheet = pd.read_csv("sheet.csv", index_col=0).astype({"batch": "category"})
    expected = gradspca.model_traits(
        gradspca.load("out/modules.zip"), sheet, covariates="age", reference=1
    )
    np.testing.assert_allclose(table("module_traits")["p"], expected["p"])
    assert table("module_pathways").sort_values("p")["term"].iloc[0] == "first"
    page, warning = Path("out/report.html").read_text("utf-8"), capsys.readouterr().err
    assert html.unescape(page).count(warning.removeprefix("gradspca: warning: ").strip()) == 1
    assert "batch: 2 vs 1" in page
    assert run("table.csv") == 0
    assert not Path("out/module_traits.tsv").exists()
    assert run("table.csv --reference a") == 1
    assert "--reference needs --traits" in capsys.readouterr().err


@pytest.mark.usefixtures("_no_figure")
def test_donors_under_another_heading_must_be_named(frame, capsys):
    pairs = np.arange(60) // 2
    twice = frame.iloc[pairs].set_axis(frame.index)
    (twice + np.random.default_rng(0).normal(0, 0.3, twice.shape)).T.to_csv("twice.csv")
    pd.DataFrame({"who": pairs, "ill": pairs < 15}, frame.index).to_csv("sheet.csv")
    assert run("twice.csv --sample-sheet sheet.csv --traits ill") == 1
    assert "Pass 'who' as --blocks, or --no-blocks" in capsys.readouterr().err
    assert run("twice.csv --sample-sheet sheet.csv --traits ill --blocks who") == 0
    assert table("module_traits")["df"].max() < 30


def test_several_files_are_cohorts(capsys):
    sheets = []
    for seed, name in enumerate(["north", "south"]):
        own = cohort(seed, 40, [1.5, 1.5 * seed])
        own.T.to_csv(f"{name}.tsv.gz", sep="\t")
        sheets.append(pd.DataFrame({"disease": ["no", "yes"] * 20}, own.index))
    pd.concat(sheets).to_csv("all.csv")
    assert run("north.tsv.gz south.tsv.gz --sample-sheet all.csv --traits disease") == 0
    assert "80 samples of 2 cohorts" in capsys.readouterr().out
    assert table("module_cohorts")[["cohort", "holds"]].to_numpy().tolist() == [
        ["north", True],
        ["south", True],
    ]
    assert table("module_traits")["cohort"].tolist() == ["combined", "north", "south"]
    assert Path("out/module_cohorts.png").exists()
    assert run("north.tsv.gz north.tsv.gz") == 1
    assert "Give each cohort once" in capsys.readouterr().err


@pytest.mark.usefixtures("_no_figure")
def test_a_column_of_cohorts():
    assert run("table.csv --sample-sheet sheet.csv --cohorts batch --min-cohorts 3") == 0
    saved = gradspca.load("out/modules.zip")
    assert (saved.cohorts, saved.min_cohorts, len(saved) > 0) == (["0", "1", "2"], 3, True)
