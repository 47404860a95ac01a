"""The R package's tests read the files with igraph too."""

import itertools

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import gradspca
from tests.synthetic import modules

AWKWARD = [
    '<a href="x">&amp;',
    "=1+1",
    "007",
    "1e5",
    "twin",
    "twin",
    "twin (2)",
    "a\x07\r\n\tb",
    "$x$",
]


def pairs(network):
    rows = network.edges[["source", "target", "correlation"]].to_numpy()
    return {frozenset(row[:2]): row[2] for row in rows}


def test_each_gene_is_joined_to_its_strongest_partners(frame, monkeypatch):
    monkeypatch.setattr("gradspca.statistics._network._BAND_ENTRIES", 1)
    lists = {"all": list(frame)}
    r = frame.corr()
    strongest = {gene: r[gene].drop(gene).abs().nlargest(5).index for gene in frame}
    expected = {frozenset([x, y]): r[x][y] for x in frame for y in strongest[x]}
    network = gradspca.module_network(frame, lists)
    assert pairs(network) == pytest.approx(expected)
    assert len(network.edges) == len(expected)
    assert network.edges["weight"].equals(network.edges["correlation"].abs())
    kme = frame.corrwith(gradspca.module_scores(frame, lists)["all"]).sort_values(ascending=False)
    assert network.nodes["id"].tolist() == kme.index.tolist()
    np.testing.assert_allclose(network.nodes["kme"], kme)
    every = itertools.combinations(frame, 2)
    expected = {frozenset([x, y]): r[x][y] for x, y in every if abs(r[x][y]) >= 0.3}
    assert pairs(gradspca.module_network(frame, lists, threshold=0.3)) == pytest.approx(expected)


@pytest.mark.parametrize("correlation", ["pearson", "spearman"])
def test_correlations_are_those_of_the_search(frame, correlation):
    batch = pd.Series(np.array(["x", "y"])[np.arange(60) % 2], frame.index, name="batch")
    data = frame.add(4 * (batch == "x"), axis=0)
    found = gradspca.discover_modules(data, covariates=batch, correlation=correlation)
    network = gradspca.module_network(data, found, select=["M1", "M2"], n_genes=4, threshold=0)
    assert network.nodes["id"].tolist() == found.genes["M1"][:4] + found.genes["M2"][:4]
    left = data - data.groupby(batch).transform("mean")
    left = left.rank() if correlation == "spearman" else left
    r = (left - left.groupby(batch).transform("mean")).corr()
    every = itertools.combinations(network.nodes["id"], 2)
    assert pairs(network) == pytest.approx({frozenset(x): r.loc[x] for x in every})


def test_nodes_have_labels_and_a_shared_gene_has_one(frame, found):
    network = gradspca.module_network(frame, found.relabel({"M2": "Second"}), select="Second")
    assert set(network.nodes["label"]) == {"Second"}
    np.testing.assert_array_equal(network.nodes["weight"], found.weights["M2"][found.genes["M2"]])
    lists = {0: [0, 1, 12], 1: [12, 13, 14]}
    nodes = gradspca.module_network(sp.csr_array(frame.to_numpy()), lists).nodes.set_index("id")
    assert sorted(nodes.index) == ["0", "1", "12", "13", "14"]
    assert (nodes["module"]["12"], nodes["other_modules"]["12"][:6]) == ("1", "0 (kME")


def test_gene_lists_may_have_missing_values_imputed(frame):
    holed = frame.mask(np.eye(60, 120, dtype=bool))
    found = gradspca.discover_modules(holed, 1, missing="impute")
    with pytest.raises(ValueError, match='missing="impute"'):
        gradspca.module_network(holed, found.genes)
    network = gradspca.module_network(holed, found.genes, missing="impute", threshold=0)
    expected = gradspca.module_network(holed, found, threshold=0)
    assert pairs(network) == pytest.approx(pairs(expected))
    # The search's own correlations, which are held in float32, give the same kME.
    edges = network.edges.pivot(index="source", columns="target", values="correlation")
    r = edges.combine_first(edges.T).fillna(1)
    weights = found.weights.loc[r.index, "M1"]
    kme = r @ weights / np.sqrt(weights @ r @ weights)
    np.testing.assert_allclose(kme, found.kme.loc[r.index, "M1"], atol=1e-5)


@pytest.fixture(scope="module")
def awkward():
    data = modules(50, 100, [len(AWKWARD)], seed=0)
    data.columns = [*AWKWARD, *data.columns[len(AWKWARD) :]]
    found = gradspca.discover_modules(data).relabel({"M1": '=</data>&"\x1b'})
    return gradspca.module_network(data, found)


def test_names_stay_text_in_graphml(awkward, tmp_path):
    gradspca.write_network(awkward, tmp_path / "a.graphml")
    graph = nx.read_graphml(tmp_path / "a.graphml")
    spelt = "aU+0007U+000DU+000AU+0009b"
    assert set(graph) == {*AWKWARD, "twin (3)", spelt} - {AWKWARD[7]}
    assert set(nx.get_node_attributes(graph, "label").values()) == {'=</data>&"U+001B'}
    assert (graph.nodes["007"]["symbol"], graph.nodes["twin (3)"]["symbol"]) == ("007", "twin")
    graph = nx.relabel_nodes(graph, {spelt: AWKWARD[7]})
    assert {frozenset(x): r for *x, r in graph.edges(data="correlation")} == pairs(awkward)
    assert dict(graph.nodes(data="kme")) == awkward.nodes.set_index("id")["kme"].to_dict()


def test_tables_have_a_line_for_each_row_and_no_formula(awkward, tmp_path):
    paths = [tmp_path / "edges.tsv", tmp_path / "nodes.txt"]
    gradspca.write_network(awkward, paths[0], nodes=paths[1])
    edges, nodes = (pd.read_csv(path, sep="\t", dtype=str) for path in paths)
    assert len(paths[0].read_text().splitlines()) == len(awkward.edges) + 1
    assert {*edges["source"], *edges["target"]} == set(nodes["id"]) >= {"'=1+1", "007", AWKWARD[0]}
    assert nodes["label"].str.startswith("'=").all()
    assert (
        edges["source_symbol"].tolist() == nodes.set_index("id")["symbol"][edges["source"]].tolist()
    )


def test_a_failure_leaves_the_older_file(awkward, tmp_path, monkeypatch):
    def fail(graph, file):
        file.write(b"<graphml")
        raise OSError("The disk is full")

    (path := tmp_path / "a.graphml").write_text("older")
    with pytest.raises(FileNotFoundError, match="create the folder"):
        gradspca.write_network(awkward, path, nodes=tmp_path / "absent" / "nodes.tsv")
    with pytest.raises(ValueError, match=r"End it in \.graphml or \.tsv"):
        gradspca.write_network(awkward, tmp_path / "a.csv")
    with pytest.raises(ValueError, match="are one file"):
        gradspca.write_network(awkward, tmp_path / "a.tsv", nodes=tmp_path / "a.tsv")
    monkeypatch.setattr(nx, "write_graphml_xml", fail)
    with pytest.raises(OSError, match="full"):
        gradspca.write_network(awkward, path)
    assert [x.read_text() for x in tmp_path.iterdir()] == ["older"]


def test_the_figure_repeats_keeps_modules_apart_and_has_room_for_names(frame, found):
    network = gradspca.module_network(frame, found, threshold=0.5)
    figures = [gradspca.plot_network(network) for _ in range(2)]
    first, second = ([x.get_offsets() for x in own.axes[0].collections[1:]] for own in figures)
    np.testing.assert_array_equal(np.vstack(first), np.vstack(second))
    centres = np.array([dots.mean(axis=0) for dots in first])
    for number, dots in enumerate(first):
        assert (np.linalg.norm(dots[:, None] - centres, axis=2).argmin(axis=1) == number).all()
    figures[0].draw_without_rendering()
    names = figures[0].axes[0].texts
    assert {name.get_text() for name in names} == set(network.nodes["id"])
    boxes = [name.get_window_extent() for name in names]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def test_odd_networks_are_drawn(awkward, frame, found):
    with pytest.warns(gradspca.GradspcaWarning, match="Lower threshold"):
        bare = gradspca.module_network(frame, found, select=1, threshold=1)
    small = [gradspca.module_network(frame, found, select=1, n_genes=n) for n in (1, 2)]
    for network in [awkward, bare, *small]:
        figure = gradspca.plot_network(network)
        figure.draw_without_rendering()
        assert len(figure.axes[0].texts) == len(network.nodes)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"select": "M9"}, "names such as 'M1'"),
        ({"select": []}, "no module to use"),
        ({"threshold": 1.5}, "from 0 to 1"),
        ({"n_neighbors": 0}, "1 or more"),
        ({"threshold": 0}, "over 200 edges"),
    ],
)
def test_refusals(frame, found, options, words, monkeypatch):
    monkeypatch.setattr("gradspca.statistics._network._MOST_EDGES", 200)
    with pytest.raises(ValueError, match=words):
        gradspca.module_network(frame, found, **options)


def test_a_network_without_edges_is_drawn_at_any_size():
    for n in range(2, 65):
        nodes = pd.DataFrame({"id": range(n), "symbol": "g", "module": "M1"})
        network = gradspca.ModuleNetwork(nodes, pd.DataFrame({"source": [], "target": []}))
        figure = gradspca.plot_network(network, n=0)
        assert len(np.unique(figure.axes[0].collections[1].get_offsets(), axis=0)) == n
        plt.close(figure)
