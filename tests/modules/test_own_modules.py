"""Every function that takes modules takes them in every form."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gradspca

LISTS = {"blue": [f"g{x}" for x in range(12)], "red": [f"g{x}" for x in range(12, 20)]}
LONG = pd.Series(LISTS).explode().rename_axis("module").reset_index(name="gene")
LABELS = LONG.set_index("gene")["module"].reindex([f"g{x}" for x in range(120)], fill_value="grey")
SETS = {"first": LISTS["blue"][:9], "rest": [f"g{x}" for x in range(9, 120)]}
GROUPS = np.arange(60) % 2
CALLS = {
    "module_scores": gradspca.module_scores,
    "model_traits": lambda data, x: gradspca.model_traits(x, GROUPS, data=data),
    "associate_traits": lambda data, x: gradspca.associate_traits(x, GROUPS, data=data),
    "compare_modules": lambda data, x: gradspca.compare_modules(data, x, GROUPS),
    "preservation": lambda data, x: gradspca.preservation(x, data, n_draws=199),
    "enrich": lambda data, x: gradspca.enrich(x, SETS, background=data.columns),
    "hub_genes": lambda data, x: gradspca.hub_genes(x, 3, data=data)[["module", "hub_rank"]],
    "cross_tabulate": lambda _, x: gradspca.cross_tabulate(x, LABELS),
    "plot_heatmap": lambda data, x: pd.DataFrame(
        gradspca.plot_heatmap(data, x).axes[0].images[0].get_array()
    ),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("form", [LONG, LABELS, LABELS.to_dict()], ids=["table", "labels", "dict"])
def test_each_form_gives_what_lists_give(frame, call, form):
    expected = CALLS[call](frame, LISTS)
    assert len(expected)
    pd.testing.assert_frame_equal(CALLS[call](frame, form), expected, check_names=False)


def test_two_sets_of_modules_are_crossed(found):
    expected = gradspca.cross_tabulate(found, LABELS.replace("grey", None))
    for other in (LISTS, LONG):
        pd.testing.assert_frame_equal(gradspca.cross_tabulate(found, other), expected)
    assert sorted(np.diag(gradspca.cross_tabulate(found, found))) == [5, 8, 12]


def test_genes_of_a_list_weigh_alike(frame):
    expected = stats.zscore(frame[LISTS["red"]].to_numpy(), ddof=1).mean(axis=1)
    np.testing.assert_allclose(gradspca.module_scores(frame, LISTS)["red"], expected)


def test_the_hubs_of_a_list_follow_its_score_most(frame):
    follows = frame[LISTS["red"]].corrwith(gradspca.module_scores(frame, LISTS)["red"])
    hubs = gradspca.hub_genes(LISTS, 3, data=frame).query("module == 'red'")
    assert hubs.index.tolist() == follows.nlargest(3).index.tolist()


@pytest.mark.parametrize(
    "headings", [("term", "gene"), ("gs_name", "gene_symbol"), ("source", "target")]
)
def test_gene_sets_may_be_a_table_of_terms_and_genes(found, headings, tmp_path):
    table = pd.Series(SETS).explode().rename_axis(headings[0]).reset_index(name=headings[1])
    table.to_csv(tmp_path / "sets.csv", index=False)
    table.iloc[:, ::-1].to_csv(tmp_path / "sets.tsv", sep="\t")
    (tmp_path / "titled.csv").write_text("Table S2,\n" + (tmp_path / "sets.csv").read_text())
    (tmp_path / "noted.tsv").write_text("# From v2, 2020\n" + (tmp_path / "sets.tsv").read_text())
    for given in (table, *tmp_path.iterdir()):
        pd.testing.assert_frame_equal(gradspca.enrich(found, given), gradspca.enrich(found, SETS))
