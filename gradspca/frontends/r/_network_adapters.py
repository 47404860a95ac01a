"""R holds a network as a list of its two tables."""

from typing import Any

import pandas as pd

from gradspca.statistics._network import ModuleNetwork, write_network


def write(nodes: pd.DataFrame, edges: pd.DataFrame, path: str, node_path: str | None) -> None:
    """As `write_network`."""
    write_network(ModuleNetwork(nodes, edges), path, nodes=node_path)


def layout(nodes: pd.DataFrame, edges: pd.DataFrame, n: int) -> dict[str, Any]:
    """What `plot_network` draws. matplotlib is not loaded to write a file."""
    from gradspca.plot._network import network_layout

    return network_layout(ModuleNetwork(nodes, edges), n)
