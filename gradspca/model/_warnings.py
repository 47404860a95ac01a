"""What a user should hear about the data and the result."""

import numpy as np

from gradspca._messages import ConvergenceWarning, counted, term, warn
from gradspca._options import Options, most_steps
from gradspca.data._table import Table, describe
from gradspca.linalg._arrays import Indices
from gradspca.results._fit import Fit

_NEAR_COUNT = 0.1


def warn_of_constant_genes(table: Table, constant: Indices) -> None:
    """Say how many genes were left out."""
    if len(constant):
        warn(
            f"Found {counted(len(constant), 'constant gene')}, whose loadings are zero; the first "
            f"is gene {describe(table.genes, constant[0])}."
        )


def warn_of_two_samples() -> None:
    """Say that two samples tell no genes apart."""
    warn(
        "With two samples every correlation is 1 or -1, so the components say nothing about "
        "modules. Use more samples."
    )


def warn_of_counts() -> None:
    """Say that counts need preparing."""
    warn(
        "The values look like raw counts, whose correlations mostly reflect library size. "
        f"Fit log-normalised values, such as those from {term('gradspca.prepare_counts()')}."
    )


def warn_of_diagonal_solution(fit: Fit, largest: float) -> None:
    """Say where the useful values of lam are."""
    unrelated = "No genes covary positively." if fit.nonnegative else "No genes covary."
    remedy = f"Useful values lie between 0 and {largest:.4g}." if largest else unrelated
    warn(
        f"{term('lam')} = {fit.lam:.4g} is at or above every entry off the diagonal, so each "
        f"component is a single gene, chosen by variance alone. {remedy}"
    )


def warn_of_single_genes(fit: Fit) -> None:
    """Name the components that are one gene."""
    single = fit.loadings.columns[np.count_nonzero(fit.loadings, axis=0) == 1]
    if len(single):
        warn(
            f"{', '.join(single)}: a component of a single gene is arbitrary, as there are fewer "
            f"modules than components at {term('lam')} = {fit.lam:.4g}. Lower "
            f"{term('n_components')} or {term('lam')}."
        )


def warn_of_missed_count(fit: Fit, wanted: int) -> None:
    """Say if the search for lam ended far from its aim."""
    if abs(len(fit.selected) - wanted) > _NEAR_COUNT * wanted:
        warn(
            f"Aimed at {counted(wanted, 'gene')}, and settled for "
            f"{len(fit.selected):,}, at {term('lam')} = {fit.lam:.4g}. Modules enter together, and "
            "the search does not go far into the noise, where solving is slow. "
            f"Set {term('n_selected')} or {term('lam')} for another count."
        )


def warn_of_open_gap(fit: Fit, options: Options) -> None:
    """Give the gap that was reached, and the limit that stopped the fit."""
    if fit.converged:
        return
    limit, value = "max_iter", float(most_steps(options))
    if fit.n_iter < value:
        limit, value = "max_memory_gb", options.max_memory_gb
    remedy = f"Raise {limit}, tol or {term('lam')}."
    if options.solver != "ppg" or options.mu:
        remedy = f"Raise {'mu, ' if options.mu else ''}max_iter or tol, or use the default solver."
    warn(
        f"Stopped at {limit} = {value:g} with gap {fit.gap:.3g}, above "
        f"tol = {fit.tol:g}. The result is feasible and its bound holds. {remedy}",
        ConvergenceWarning,
    )
