"""A network's nodes and edges as GraphML, or as tables with tabs."""

import os
import re
from contextlib import ExitStack
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from gradspca._arguments import check_save_path
from gradspca._messages import term
from gradspca.io._write import replacing, write_table

_GRAPHML, _TABLES = ".graphml", (".tsv", ".txt")
# XML has no place for most of these, and a reader of tables takes the others to end a cell.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def distinct(names: list[str]) -> list[str]:
    """A name that repeats is followed by " (2)" and so on, so as to be no other name."""
    taken, counts, result = set(names), dict[str, int](), []
    for name in names:
        own = name
        while name in counts and own in taken:
            counts[name] += 1
            own = f"{name} ({counts[name]})"
        counts.setdefault(name, 1)
        taken.add(own)
        result.append(own)
    return result


def write_network_files(
    nodes: pd.DataFrame,
    edges: pd.DataFrame,
    path: str | os.PathLike[str],
    node_path: str | os.PathLike[str] | None,
) -> None:
    """In the format that the name says. No file is replaced before all are complete."""
    is_graphml = _ending(path, "path", (_GRAPHML, *_TABLES)) == _GRAPHML
    if node_path is not None:
        _ending(node_path, "nodes", _TABLES)
        if check_save_path(node_path).resolve() == check_save_path(path).resolve():
            raise ValueError(f"{term('nodes')} and {term('path')} are one file. Name two.")
    ends = {x: pd.Index(nodes["id"]).get_indexer(pd.Index(edges[x])) for x in ("source", "target")}
    ids = np.array(distinct([printable(name) for name in nodes["id"]]), object)
    nodes = _as_text(nodes).assign(id=ids)
    edges = _as_text(edges).assign(**{end: ids[rows] for end, rows in ends.items()})
    with ExitStack() as files:
        file = files.enter_context(replacing(path))
        if is_graphml:
            _write_graphml(nodes, edges, file)
        else:
            symbols = {f"{end}_symbol": nodes["symbol"].to_numpy()[x] for end, x in ends.items()}
            write_table(edges.assign(**symbols), None, file)
        if node_path is not None:
            write_table(nodes, None, files.enter_context(replacing(node_path)))


def _ending(path: str | os.PathLike[str], argument: str, known: tuple[str, ...]) -> str:
    if (ending := check_save_path(path).suffix.lower()) not in known:
        raise ValueError(
            f"{term(argument)} is {os.fspath(path)!r}, whose ending names no format here. End it "
            f"in {' or '.join(known)}."
        )
    return ending


def printable(text: Any) -> str:
    """With any control character spelt out."""
    return _CONTROLS.sub(lambda match: f"U+{ord(match[0]):04X}", str(text))


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    """All but numbers and flags."""
    columns = {
        printable(name): column.to_numpy()
        if column.dtype.kind in "biuf"
        else np.array(["" if pd.isna(x) else printable(x) for x in column], object)
        for name, column in table.items()
    }
    return pd.DataFrame(columns)


def _write_graphml(nodes: pd.DataFrame, edges: pd.DataFrame, file: BinaryIO) -> None:
    import networkx as nx

    def known(table: pd.DataFrame) -> list[dict[Any, Any]]:
        """Readers do not agree on how NaN is spelt, so a missing number is left out."""
        rows = table.to_dict("records")
        return [{name: x for name, x in row.items() if pd.notna(x)} for row in rows]

    graph = nx.Graph()
    # Cytoscape and igraph both call a node by its `name`.
    named = nodes if "name" in nodes else nodes.assign(name=nodes["id"])
    graph.add_nodes_from((row.pop("id"), row) for row in known(named))
    graph.add_edges_from((row.pop("source"), row.pop("target"), row) for row in known(edges))
    nx.write_graphml_xml(graph, file)
