"""The tree of the samples, in which outliers stand apart."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from gradspca._arguments import check_flag
from gradspca._messages import caller, listed, term, warn
from gradspca._types import Floats, Indices
from gradspca.data._checks import require_finite, require_orientation
from gradspca.data._columns import is_number
from gradspca.data._covariates import design_of, terms_of
from gradspca.data._matrix import dense_block
from gradspca.data._samples import group_rows, sample_frame, sheet_of, sheet_with
from gradspca.data._scale import require_logarithms
from gradspca.data._table import Table, as_table, describe, has_names
from gradspca.linalg._threads import bands
from gradspca.plot._style import plain, shortened, with_room
from gradspca.plot._tree import branch_lines, tree_of

_MOST_SAMPLES, _MOST_NAMED, _MOST_LEVELS = 2000, 200, 24
_BAND_ENTRIES = 2**22
_LONGEST_SAMPLE, _LONGEST_TRAIT = 30, 40
_COLUMN, _ROW, _TREE, _LETTER = 0.095, 0.15, 2.8, 0.06  # Inches.
_KEY = "Darker: a higher value, or in that group. Grey: missing."


def plot_sample_tree(
    data: Any,
    traits: Any = None,
    *,
    samples: Any = None,
    layer: str | None = None,
    check_input: bool = True,
) -> Figure:
    """A tree of the samples, with their traits beneath it, to look for outliers and batches.

    An outlier joins the others last, on a long branch of its own. The tree is that of R's
    `hclust(dist(x), "average")` over all genes, and missing values are passed over as there. It
    takes up to 2,000 samples. Above 200, those that join last are named first, as far as there is
    room.

    Args:
        data: Samples by genes, on a log scale.
        traits: Names of columns in the sample table, the path of a sample sheet, or the values. A
            number gets one row, and a trait with up to 24 groups a row for each.
        samples: A sample sheet whose columns `traits` names, or its path.
        layer: The AnnData layer to read instead of `X`.
        check_input: Whether to refuse data that looks like raw counts, or transposed.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[::4]
        >>> gradspca.plot_sample_tree(cells, ["hours", "medium"]).savefig("samples.png")
    """
    parts = sample_tree(data, traits, samples, check_input, layer)
    shades, named, rows = parts["shades"], parts["named"], parts["traits"]
    n, strip = shades.shape[1], _ROW * len(rows)
    width = max(_COLUMN * min(n, _MOST_NAMED), 4) + max([0.8, *(_LETTER * len(x) for x in rows)])
    height = _TREE + strip + _LETTER * named["name"].str.len().max() + 0.6
    figure, (tree, *others) = plt.subplots(
        1 + bool(rows),
        figsize=(width + 0.3, height),
        height_ratios=[_TREE, strip][: 1 + bool(rows)],
        layout="constrained",
        squeeze=False,
    )
    axes = tree[0]
    axes.add_collection(branch_lines(parts["branches"], is_upright=True))
    axes.set(xlim=(-0.5, n - 0.5), ylim=parts["limits"], ylabel="Distance")
    axes.set_xticks(named["place"], map(plain, named["name"]), rotation=90, size=6.5)
    axes.tick_params("x", length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    for (axes,) in others:
        colours = colormaps["Reds"].with_extremes(bad="#BBBBBB")
        axes.imshow(shades, colours, vmin=0, vmax=1, aspect="auto", interpolation="none")
        axes.set_yticks(range(len(rows)), map(plain, rows), size=7)
        axes.set_xticks([])
        axes.set_xlabel(_KEY, size=8)
        axes.tick_params(length=0)
    return figure


def sample_tree(
    data: Any, traits: Any, samples: Any, check_input: bool, layer: str | None = None
) -> dict[str, Any]:
    """All that the figure shows, in the order of the tree's leaves."""
    table = as_table(data, layer, lazily=True)
    if check_flag("check_input", check_input):
        require_orientation(table.samples, table.genes)
    if not 2 <= (n := len(table.samples)) <= _MOST_SAMPLES:
        raise ValueError(
            f"A tree shows 2 to {_MOST_SAMPLES:,} samples, but the data has {n:,}. Check that it "
            "is not transposed. For cells, draw a subset or the donors' means."
        )
    sheet = sheet_with(sheet_of(table, table.samples), samples)
    shades = _shades(sample_frame(sheet, traits, "traits", complete=False))
    if check_input:
        require_logarithms(table.values)
    order, branches = tree_of(_distances(table.in_memory()))
    leaves = branches[branches["height"] == 0].groupby("place")["to_height"].max()
    joins = leaves.reindex(np.arange(n, dtype=float)).to_numpy()
    places = with_room(np.arange(n, dtype=float), joins, n / _MOST_NAMED)
    labels = table.samples if has_names(table.samples) else table.samples + (caller() == "r")
    names = [shortened(name, _LONGEST_SAMPLE) for name in labels[order[places]]]
    # Noise alone keeps all samples far apart, so the axis starts just below the closest two.
    lowest, highest = branches["to_height"].min(), branches["to_height"].max()
    margin = 0.05 * ((highest - lowest) or highest or 1)
    floor = max(lowest - margin, 0)
    return {
        "branches": branches.assign(height=branches["height"].clip(lower=floor)),
        "limits": np.array([floor, highest + margin]),
        "named": pd.DataFrame({"place": places, "name": names}),
        "traits": [shortened(name, _LONGEST_TRAIT) for name, _ in shades],
        "shades": np.reshape([row[order] for _, row in shades], (len(shades), n)),
        "key": _KEY,
    }


def _distances(table: Table) -> Floats:
    """Euclidean, over the genes that both samples have, scaled up to the number of all genes."""
    n, p = table.values.shape
    genes: Indices = np.arange(p)
    require_finite(table, genes, allows_missing=True)
    squares, shared = np.zeros((n, n)), np.zeros((n, n))
    for band in bands(p, n, _BAND_ENTRIES):
        block = dense_block(table.values, genes[band])
        known = 1.0 - np.isnan(block)
        block = np.nan_to_num(block - np.fmin.reduce(block, axis=0))
        is_whole = known.all()
        own = (block**2).sum(axis=1, keepdims=True) if is_whole else block**2 @ known.T
        squares += own + own.T - 2 * (block @ block.T)
        shared += block.shape[1] if is_whole else known @ known.T
    if not shared.all():
        sample = describe(table.samples, int(np.argmin(shared.sum(axis=1))))
        raise ValueError(
            f"Sample {sample} has no gene in common with some others, so their distance is "
            "unknown. Leave it out."
        )
    return np.asarray(np.sqrt(squares.clip(0) * p / shared))


def _shades(traits: pd.DataFrame) -> list[tuple[str, Floats]]:
    """Rows of values from 0 to 1, each with its name."""
    rows, crowded = [], []
    for key, column in traits.items():
        name, is_known = "trait" if key == 0 else str(key), column.notna().to_numpy()
        if is_number(column) or not is_known.any():
            row, known = np.full(len(column), np.nan), column[is_known].to_frame()
            if len(known):
                numbers = design_of(known, terms_of(known))[:, 0]
                row[is_known] = (numbers - numbers.min()) / (np.ptp(numbers) or 1)
            rows.append((name, row))
        elif len(groups := group_rows(column)) <= _MOST_LEVELS:
            rows += [
                (f"{name}: {level}", np.where(is_known, np.isin(range(len(column)), own), np.nan))
                for level, own in groups.items()
            ]
        else:
            crowded.append(repr(name))
    if crowded:
        warn(
            f"Left out {listed(crowded)} of the {term('traits')}, with over {_MOST_LEVELS} groups."
        )
    return rows
