"""Figures across penalties."""

from matplotlib.figure import Figure

from gradspca._arguments import check_result
from gradspca.plot._style import BLUE, GREY, ORANGE, panels
from gradspca.tuning._cross_validation import CrossValidation
from gradspca.tuning._path import FitPath


def plot_path(path: FitPath) -> Figure:
    """The number of genes, and the variance explained, against the penalty."""
    check_result(path, FitPath, "fit_path")
    table, (figure, (genes, variance)) = path.table.sort_values("lam"), panels(2, (4.2, 3.4))
    genes.plot(table["lam"], table["genes"], "o-", color=BLUE)
    genes.set(xlabel="lam", ylabel="Selected genes", ylim=0)
    variance.plot(table["lam"], 100 * table["variance"], "o-", color=BLUE)
    variance.set(xlabel="lam", ylabel="Variance explained (%)", ylim=0)
    return figure


def plot_cross_validation(result: CrossValidation) -> Figure:
    """Held-out variance with its standard error, and the two choices of the penalty."""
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
