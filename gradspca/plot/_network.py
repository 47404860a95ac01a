"""The figure of a network of genes."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.linalg import eigh
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from gradspca._arguments import check_whole
from gradspca._messages import counted, term
from gradspca._types import Floats, Indices
from gradspca.io._network_files import printable
from gradspca.linalg._threads import hold_blas
from gradspca.plot._style import COLOURS, panels, plain, shortened
from gradspca.plot._trait_heatmap import LONGEST_TITLE
from gradspca.results._names import labels_of, titles
from gradspca.statistics._network import ModuleNetwork, tables_of

_MOST_GENES, _MOST_NAMED = 3000, 200
_LONGEST_NAME = 18
_STEPS, _SPOTS = 60, 3000
_SIDES, _LINE, _LETTER = (3.5, 7.0), 0.3, 0.075  # Inches.
_SPARE_PLACES = 3  # For each name, so that the layout keeps its shape.
_MARKERS, _LEGEND_ROWS = "os^Dv", 30


def plot_network(network: ModuleNetwork, n: int = 40) -> Figure:
    """Genes as dots, coloured by module, and joined by the network's edges.

    Genes lie close together if few edges lead from one to the other, and named genes are then
    moved apart until their names fit. So distances are only a rough guide. A larger dot has a
    higher kME, a darker line a stronger correlation, and a dashed line a negative one. The same
    network always gives the same picture.

    Args:
        network: The result of `module_network`, with up to 3,000 genes.
        n: How many genes to name, up to 200. The modules take turns to name their next hub.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells)
        >>> network = gradspca.module_network(cells, modules, select=["M1", "M2"], n_genes=15)
        >>> gradspca.plot_network(network).savefig("network.png")
    """
    parts = network_layout(network, n)
    nodes, edges, side = parts["nodes"], parts["edges"], parts["side"]
    groups = nodes.groupby("title", sort=False)
    n_columns = -(-groups.ngroups // _LEGEND_ROWS)
    beside = n_columns * (0.6 + 0.065 * nodes["title"].str.len().max())
    figure, (axes,) = panels(size=(side + beside + 0.8, side + 0.6))
    lines = LineCollection(
        list(edges[["x", "y", "to_x", "to_y"]].to_numpy().reshape(-1, 2, 2)),
        colors=[(0.2, 0.2, 0.2, shade) for shade in edges["shade"]],
        linestyles=["--" if x else "-" for x in edges["is_negative"]] or "-",
        linewidths=0.7,
        zorder=0,
    )
    axes.add_collection(lines)
    dots = []
    for number, (_, own) in enumerate(groups):
        style: dict[str, Any] = {
            "marker": _MARKERS[number % len(_MARKERS)],
            "ec": "white",
            "lw": 0.4,
        }
        colour = COLOURS[number % len(COLOURS)]
        dots.append(axes.scatter(own["x"], own["y"], own["area"], colour, **style))
    box = {"fc": "white", "alpha": 0.75, "lw": 0, "pad": 0.6}
    for x, y, name in nodes.dropna(subset="name")[["x", "y", "name"]].to_numpy():
        place: dict[str, Any] = {"xytext": (0, 5), "textcoords": "offset points", "ha": "center"}
        axes.annotate(plain(name), (x, y), size=8, va="bottom", bbox=box, **place)
    axes.set(xlim=(-0.07, 1.07), ylim=(-0.03, 1.05))
    axes.set_axis_off()
    axes.set_title(parts["note"], size=8, loc="left")
    names = [plain(title) for title in nodes["title"].unique()]
    legend = figure.legend(
        dots, names, loc="outside right upper", ncols=n_columns, frameon=False, fontsize=8
    )
    for handle in filter(None, legend.legend_handles):
        handle.set(sizes=[40])
    return figure


def network_layout(network: Any, n: int) -> dict[str, Any]:
    """The `nodes` and `edges` in a square from 0 to 1, which is to have this `side` in inches."""
    (nodes, edges), n = tables_of(network), check_whole("n", n, 0)
    if len(nodes) > _MOST_GENES:
        raise ValueError(
            f"A figure shows up to {_MOST_GENES:,} genes, and this network has {len(nodes):,}. "
            f"Give module_network fewer modules as {term('select')}, or a small {term('n_genes')}."
        )
    if n > _MOST_NAMED:
        raise ValueError(f"There is room for {_MOST_NAMED} names, but n is {n:,}. Lower it.")
    first, second = (pd.Index(nodes["id"]).get_indexer(edges[x]) for x in ("source", "target"))
    with hold_blas():
        places = _places(len(nodes), first, second)
    named = np.argsort(nodes.groupby("module", observed=True).cumcount().to_numpy(), stable=True)[
        :n
    ]
    names = [shortened(printable(x), _LONGEST_NAME) for x in nodes["symbol"].iloc[named]]
    widths = _LETTER * np.array(list(map(len, names))) + 0.15
    needed = np.sqrt(_SPARE_PLACES * widths.sum() * _LINE)
    side = float(max(np.clip(1.1 * np.sqrt(len(nodes)), *_SIDES), needed))
    places[named] = _moved_apart(places[named], widths / side, _LINE / side)
    kme = np.nan_to_num(np.abs(np.asarray(nodes.get("kme", np.ones(len(nodes))), float)))
    areas = np.full(len(nodes), np.clip(6000 / len(nodes), 10, 80))
    areas[named] = 80
    r = np.asarray(edges.get("correlation", np.ones(len(edges))), float)
    modules = titles(nodes["module"], labels_of(nodes))
    dots = pd.DataFrame(places, columns=["x", "y"]).assign(
        title=[shortened(printable(title), LONGEST_TITLE) for title in modules],
        name=pd.Series(names, named, object),
        area=areas * (0.2 + 0.8 * kme**2),
    )
    lines = pd.DataFrame(np.hstack([places[first], places[second]]))
    lines = lines.set_axis(["x", "y", "to_x", "to_y"], axis=1).assign(
        shade=(0.1 + 0.6 * r**2) * np.clip(20 / np.sqrt(len(r) + 1), 0.25, 1), is_negative=r < 0
    )
    note = f"{counted(len(nodes), 'gene')}, {counted(len(edges), 'edge')}"
    note += ". Dashed: a negative correlation" * bool((r < 0).any())
    return {"nodes": dots, "edges": lines, "side": side, "note": note}


def _places(n: int, first: Indices, second: Indices) -> Floats:
    """Distances in the plane follow the number of edges between genes, and nearer ones count more.

    This is stress majorisation (Gansner, Koren and North 2004), from classical scaling. It needs
    no seed, and keeps unconnected parts close by.
    """
    if n == 1:
        return np.full((1, 2), 0.5)
    joined = sp.csr_matrix((np.ones(len(first)), (first, second)), (n, n))
    steps = shortest_path(joined, directed=False, unweighted=True)
    steps[np.isinf(steps)] = steps[np.isfinite(steps)].max() + 2
    products = steps**2 - (steps**2).mean(axis=0)
    products = (products.mean(axis=1, keepdims=True) - products) / 2
    values, vectors = eigh(products, subset_by_index=[n - 2, n - 1])
    if len(values) < 2:  # LAPACK cannot pick among equal eigenvalues, as unjoined genes have.
        values, vectors = (part[..., -2:] for part in eigh(products, driver="evd"))
    vectors *= np.where(vectors[0] > 0, -1, 1)
    # Genes with the same neighbours start at one point, and must be set apart a little.
    turns = np.arange(n) * np.pi * (3 - np.sqrt(5))
    places = vectors[:, ::-1] * np.sqrt(values[::-1].clip(0))
    places += 0.1 * np.column_stack([np.cos(turns), np.sin(turns)])
    np.fill_diagonal(steps, np.inf)
    pushes, pulls = 1 / steps, steps**-2
    totals = pulls.sum(axis=1, keepdims=True)
    for _ in range(_STEPS):
        forces = pushes / cdist(places, places).clip(1e-9)
        target = pulls @ places + forces.sum(axis=1, keepdims=True) * places - forces @ places
        places += 0.9 * (target / totals - places)
    places -= (places.min(axis=0) + places.max(axis=0)) / 2
    return np.asarray(0.5 + places / np.ptp(places, axis=0).clip(np.ptp(places) / 2))


def _moved_apart(places: Floats, widths: Floats, height: float) -> Floats:
    """Each in turn goes to the nearest spot where its name is clear of those before it."""
    # On a grid, edges would run through the genes that stand in line.
    spots = np.vstack([places, qmc.Halton(2, scramble=False).random(_SPOTS)])
    moved = places.copy()
    for i, width in enumerate(widths):
        across, up = (np.abs(spots[:, [axis]] - moved[:i, axis]) for axis in (0, 1))
        clashes = ((across < (width + widths[:i]) / 2) & (up < height)).sum(axis=1)
        moved[i] = spots[np.lexsort((np.hypot(*(spots - places[i]).T), clashes))[0]]
    return moved
