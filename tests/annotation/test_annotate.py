"""Labels and symbols, from `annotate` to everything that shows them."""

import html
import json
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from matplotlib.text import Text

import gradspca
from gradspca.cli import main
from tests.synthetic import modules as planted

ODD = '=HYPERLINK("x")\t<b onclick=a>&amp; $\\frac$ 基因'
CYCLE = {
    "ENSG00000170312": "CDK1",
    "ENSG00000134057": "CCNB1",
    "ENSG00000131747": "TOP2A",
    "ENSG00000089685": "BIRC5",
    "ENSG00000117724": "CENPF",
    "ENSG00000137804": "NUSAP1",
    "ENSG00000117399": "CDC20",
    "ENSG00000175063": "UBE2C",
    "ENSG00000088325": "TPX2",
    "ENSG00000198901": "PRC1",
    "ENSG00000148773": "MKI67",
    "ENSG00000166851": "PLK1",
}


@pytest.fixture(scope="module")
def symbols(frame):
    return pd.Series(frame.columns.str.upper() + "x", frame.columns)


@pytest.fixture(scope="module")
def data(frame, symbols):
    sheet = pd.DataFrame({"group": ["a", "b"] * 30}, frame.index)
    return AnnData(frame, sheet, symbols.to_frame("gene_symbol"))


@pytest.fixture(scope="module")
def found(frame):
    return gradspca.discover_modules(frame)


@pytest.fixture(scope="module")
def named(found, symbols):
    sets = {"First": symbols[:12], "Rest": symbols[30:]}
    return gradspca.annotate(found, sets, symbols=symbols).relabel({"M2": ODD})


@pytest.fixture(scope="module")
def human():
    """Ensembl ids of the cell cycle in the first module, among other human genes."""
    others = gradspca.datasets.myoblasts().var_names.difference(list(CYCLE.values()))[::5]
    values = planted(60, 12 + len(others), [12, 8], seed=0)
    return values.set_axis([*(f"{gene}.7" for gene in CYCLE), *others], axis=1)


def test_own_sets_give_labels_with_their_evidence(found, named, symbols):
    assert named.labels.tolist() == ["First", ODD, ""]
    first = named.table.loc["M1"]
    assert set(first["label_genes"].split(", ")) == set(symbols[:12])
    assert (first["label_overlap"], first["label_source"]) == (12, "gene_sets")
    assert first["label_q"] < 1e-10
    assert first["hubs"] == ", ".join(symbols[found.genes["M1"][:5]])
    assert named.genes == found.genes
    assert "label" not in found.table
    assert re.search(r"\nM1 +First +12 .* G\d+x, ", named.summary())


def test_several_collections_in_any_form_and_by_id_or_symbol(found, frame, symbols, tmp_path):
    (tmp_path / "sets.gmt").write_text("\t".join(["By id", "our own", *frame.columns[:12]]))
    table = pd.DataFrame({"term": "By symbol", "gene": symbols[12:20]})
    named = gradspca.annotate(found, [tmp_path / "sets.gmt", table, "builtin"], symbols=symbols)
    assert named.labels.tolist() == ["By id", "By symbol", ""]
    assert named.table["label_source"].tolist() == ["gene_sets 1", "gene_sets 2", ""]


def test_named_collections_and_symbols_in_the_genes_order(found, named, symbols):
    sets = {"ours": {"A": symbols[:12]}, "theirs": {"B": symbols[12:20]}}
    again = gradspca.annotate(found, sets, symbols=symbols.tolist())
    assert again.table["label_source"].tolist() == ["ours", "theirs", ""]
    assert gradspca.annotate(named.members, sets)["label"].unique().tolist() == ["A", "B", ""]
    with pytest.raises(ValueError, match="row numbers"):
        gradspca.annotate(found, symbols=symbols.reset_index(drop=True))


def test_a_second_call_keeps_symbols_and_labels_set_by_hand(named, symbols):
    again = gradspca.annotate(named, {"Second": symbols[12:20], "Third": symbols[20:25]})
    assert again.labels.tolist() == ["", ODD, "Third"]
    assert again.table.loc["M2", "runner_up"] == "Second"
    assert again.symbols.equals(named.symbols)


def test_unknown_genes_are_told_and_foreign_sets_refused(found, symbols):
    with pytest.warns(gradspca.GradspcaWarning, match="pass their symbols"):
        assert not gradspca.annotate(found).labels.any()
    with pytest.raises(ValueError, match="translate the ids with symbols"):
        gradspca.annotate(found, {"cycle": list(CYCLE)})
    with pytest.raises(ValueError, match="symbols names none of the genes"):
        gradspca.annotate(found, symbols=symbols.add_prefix("other"))
    with pytest.raises(TypeError, match="a Series or a mapping"):
        gradspca.annotate(found, symbols="gene_symbol")


def test_no_modules_need_no_labels():
    empty = gradspca.discover_modules(np.random.default_rng(0).normal(size=(30, 40)))
    assert gradspca.annotate(empty).table["label"].empty


def test_gene_lists_are_labelled_against_a_background(frame, found, symbols):
    lists, sets = {"blue": frame.columns[:10], "red": frame.columns[40:50]}, {"A": symbols[:12]}
    with pytest.raises(ValueError, match="Pass them as background"):
        gradspca.annotate(lists, sets, symbols=symbols)
    table = gradspca.annotate(lists, sets, symbols=symbols, background=found)
    assert table.groupby("module", observed=True)["label"].first().tolist() == ["A", ""]
    assert table["symbol"].tolist() == symbols[table.index].tolist()
    pd.testing.assert_frame_equal(*(gradspca.module_scores(frame, x) for x in (table, lists)))
    terms = gradspca.enrich(table, sets | {"all": symbols}).iloc[0]
    assert terms[["label", "overlap", "background_size"]].tolist() == ["A", 10, 120]


def test_tables_of_results_carry_the_labels(data, named, symbols):
    other = planted(50, 120, [12, 8, 5], seed=2).add_prefix("new", axis=0)
    tables = [
        named.members,
        gradspca.hub_genes(named),
        gradspca.enrich(named, {"all": symbols}),
        gradspca.enrich(named.members, {"all": symbols.index}),
        gradspca.model_traits(named, data.obs),
        gradspca.model_traits(named.transform(data), data.obs),
        gradspca.model_traits(named.members, "group", data=data),
        gradspca.preservation(named, other).reset_index(),
        gradspca.compare_modules(data, named, "group", n_permutations=99).reset_index(),
        gradspca.module_stability(data, named, n_subsamples=2).table.reset_index(),
    ]
    for table in tables:
        assert table["label"].tolist() == named.labels[table["module"]].tolist()
    assert tables[1]["symbol"].tolist() == symbols[tables[1].index].tolist()


def test_figures_show_labels_and_symbols(data, named, symbols):
    hub = symbols[named.genes["M1"][0]]
    figures = [
        (gradspca.plot_modules(named), hub),
        (gradspca.plot_loadings(named, select=["First", ODD]), hub),
        (gradspca.plot_heatmap(data, named), hub),
        (gradspca.plot_scores(named), ""),
        (gradspca.plot_module_scores(named.scores, data.obs["group"]), ""),
        (gradspca.plot_enrichment(gradspca.enrich(named, {"all": symbols})), ""),
    ]
    for figure, gene in figures:
        texts = " ".join(text.get_text() for text in figure.findobj(Text))
        assert "M1 First" in texts
        assert gene in texts
        assert not re.search(r"(?<!\\)\$\\frac|\bg\d", texts)
        plt.close(figure)


def test_saved_files_keep_labels_and_symbols(named, symbols, tmp_path):
    named.save(tmp_path / "modules.zip")
    again = gradspca.load(tmp_path / "modules.zip")
    pd.testing.assert_frame_equal(again.table, named.table)
    assert again.symbols.to_dict() == symbols.to_dict()
    named.to_gmt(path := tmp_path / "modules.gmt")
    expected = {name: symbols[genes].tolist() for name, genes in named.genes.items()}
    assert gradspca.read_gene_sets(path) == expected
    assert path.read_text("utf-8").split("\t")[1] == "gradspca module: First"
    named.to_gmt(path, symbols=False)
    assert gradspca.read_gene_sets(path) == named.genes


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_gene_without_a_name_is_left_out_of_gmt_files(frame, symbols, tmp_path):
    found = gradspca.discover_modules(frame.set_axis([None, *frame.columns[1:]], axis=1))
    named = gradspca.annotate(found, {"First": symbols[1:12]}, symbols=symbols[1:])
    for modules, expected in ((found, frame.columns[1:12]), (named, symbols[1:12])):
        modules.to_gmt(tmp_path / "modules.gmt")
        sets = gradspca.read_gene_sets(tmp_path / "modules.gmt").values()
        assert set(expected) in map(set, sets)


def test_a_users_label_stays_text_in_the_report(data, named, tmp_path):
    path = gradspca.report(named, tmp_path / "report.html", data=data, traits="group")
    page = path.read_text("utf-8")
    assert "<b onclick" not in page
    assert ODD in html.unescape(page)
    assert "Labelled because 12 of its 12 genes" in page
    assert "Some labels were set by hand." in page


def test_the_report_annotates_unless_told_not_to(human, data, found, tmp_path):
    modules, path = gradspca.discover_modules(human), tmp_path / "report.html"
    lists = {"cycle": human.columns[:12]}
    for given in (modules, modules.relabel({"M2": "Mine"}), lists):
        page = gradspca.report(given, path, data=human).read_text("utf-8")
        assert re.search(r"<strong>Cell cycle[^<]*</strong>", page)
        assert "<td>CDK1</td><td>ENSG00000170312.7</td>" in page
    assert "CDK1" not in gradspca.report(modules, path, annotate=False).read_text("utf-8")
    # The data's own symbols serve too, and unknown genes are no reason to warn.
    assert "<td>G3x</td>" in gradspca.report(found, path, data=data).read_text("utf-8")


def test_the_shell_annotates_unless_told_not_to(human, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    human.T.to_csv("table.csv")
    (tmp_path / "mine.gmt").write_text("\t".join(["=Mine", "our own", *human.columns[12:20]]))
    command = ["modules", "table.csv", "--out", "out"]
    assert main([*command, "--label-sets", "mine.gmt", "builtin"]) == 0
    assert re.search(r"M1 +Cell cycle", capsys.readouterr().out)
    assert pd.read_csv("out/modules.tsv", sep="\t")["label"][1] == "'=Mine"
    assert set(gradspca.read_gene_sets("out/modules.gmt")["M1"]) == set(CYCLE.values())
    assert main(command) == 0
    summary = json.loads((tmp_path / "out/modules.json").read_text(), parse_constant=pytest.fail)
    assert summary["modules"]["M2"]["label_q"] is None
    assert "Cell cycle" in (tmp_path / "out/report.html").read_text("utf-8")
    assert main([*command, "--no-annotate"]) == 0
    assert set(gradspca.read_gene_sets("out/modules.gmt")["M1"]) == set(human.columns[:12])
    assert "CDK1" not in (tmp_path / "out/report.html").read_text("utf-8")
