"""Fit the embedded example, print its components and draw them.

Usage: python demo.py FIGURE
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import gradspca

BLUE, ORANGE = "#0072B2", "#D55E00"


def draw_loadings(axes: Axes, genes: pd.Series) -> None:
    """A component's top genes, as bars."""
    axes.barh(genes.index, genes, color=[BLUE if value > 0 else ORANGE for value in genes])
    axes.invert_yaxis()
    axes.set_xlabel("Loading")


def draw_scores(axes: Axes, scores: pd.Series, hours: pd.Series) -> None:
    """A component's score in each cell, by time point."""
    places, times = pd.factorize(hours, sort=True)
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(scores))
    axes.scatter(places + jitter, scores, s=6, color=BLUE, alpha=0.6, linewidths=0)
    axes.set_xticks(range(len(times)), list(map(str, times)))
    axes.set(xlabel="Hours of differentiation", ylabel="Score")


def main(path: Path) -> None:
    """Fit with no tuning argument."""
    cells = gradspca.datasets.myoblasts()
    fit = gradspca.fit(cells)
    print(fit)

    figure = Figure(figsize=(12, 5), layout="constrained")
    panels = figure.subplots(2, fit.n_components)
    assert fit.scores is not None
    for (name, genes), (upper, lower) in zip(fit.top_genes(None).items(), panels.T, strict=True):
        upper.set_title(f"{name}: {len(genes)} genes")
        draw_loadings(upper, genes.head(8))
        draw_scores(lower, fit.scores[name], cells.obs["hours"])
    for axes in panels.flat:
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(f"Differentiating myoblasts: within {fit.gap:.2%} of the optimum")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)
    print(f"\nThe figure is in {path}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
