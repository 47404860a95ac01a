"""Figures across penalties."""

from itertools import cycle

from matplotlib.figure import Figure

from gradspca._arguments import check_result
from gradspca._messages import counted
from gradspca.plot._style import BLUE, COLOURS, GREY, ORANGE, panels
from gradspca.tuning._cross_validation import CrossValidation
from gradspca.tuning._path import FitPath
from gradspca.tuning._tune import Tuning


def plot_path(path: FitPath) -> Figure:
    """Plot the number of selected genes and the variance explained against the penalty.

    Args:
        path: The result of `fit_path`.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> gradspca.plot_path(gradspca.fit_path(cells, 1, lams=[0.7, 0.6])).savefig("path.png")
    """
    check_result(path, FitPath, "fit_path")
    table, (figure, (genes, variance)) = path.table.sort_values("lam"), panels(2, (4.2, 3.4))
    genes.plot(table["lam"], table["genes"], "o-", color=BLUE)
    genes.set(xlabel="lam", ylabel="Selected genes", ylim=0)
    variance.plot(table["lam"], 100 * table["variance"], "o-", color=BLUE)
    variance.set(xlabel="lam", ylabel="Variance explained (%)", ylim=0)
    return figure


def plot_cross_validation(result: CrossValidation) -> Figure:
    """Plot the variance explained in held-out samples against the penalty.

    Error bars show one standard error, and vertical lines mark `lam_best` and `lam_1se`.

    Args:
        result: The result of `cross_validate`.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> result = gradspca.cross_validate(cells, 1, lams=[0.7, 0.6], n_folds=3)
        >>> gradspca.plot_cross_validation(result).savefig("folds.png")
    """
    check_result(result, CrossValidation, "cross_validate")
    table, (figure, (axes,)) = result.table, panels()
    axes.errorbar(
        table["lam"], table["score"], table["standard_error"], fmt="o-", c=BLUE, capsize=3
    )
    for name, colour, line in (("lam_best", GREY, ":"), ("lam_1se", ORANGE, "--")):
        lam = getattr(result, name)
        genes = table.loc[table["lam"] == lam, "genes"].item()
        axes.axvline(lam, c=colour, ls=line, label=f"{name} = {lam:.4g}, about {genes:,.0f} genes")
    axes.set(xlabel="lam", ylabel="Held-out variance")
    figure.legend(loc="outside lower center", frameon=False)
    return figure


def plot_tuning(result: Tuning) -> Figure:
    """Plot the score from `tune` against the penalty, with one line per number of components.

    Error bars show one standard error, and a circle marks the best setting.

    Args:
        result: The result of `tune`.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> choice = gradspca.tune(cells, [1, 2, 3, 4], lams=[0.6, 0.3, 0.15], n_splits=2)
        >>> gradspca.plot_tuning(choice).savefig("tuning.png")
    """
    check_result(result, Tuning, "tune")
    table, (figure, (axes,)) = result.table, panels(size=(6, 3.8))
    for colour, (count, own) in zip(cycle(COLOURS), table.groupby("n_components")):
        axes.errorbar(
            own["lam"], own["score"], own["standard_error"], fmt=".-", c=colour, label=str(count)
        )
    best = table["score"].max()
    axes.plot(result.lam_best, best, "o", ms=12, mfc="none", c="black")
    axes.axhline(0, c=GREY, lw=0.6, zorder=0)
    # Scores far below 0 only say that a penalty is too high.
    axes.set(xlabel="lam", ylabel="Score", ylim=(max(axes.get_ylim()[0], min(best, 0) - 2), None))
    axes.set_title(
        f"Best: {counted(result.n_components_best, 'component')}, lam = {result.lam_best:.4g}"
    )
    figure.legend(loc="outside right center", title="Components", frameon=False)
    return figure
