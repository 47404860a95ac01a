"""What a user should hear about the data and the result."""

import numpy as np

from gradspca._messages import ConvergenceWarning, counted, term, warn
from gradspca._options import Options, most_steps
from gradspca.covariance._operator import Covariance
from gradspca.data._table import Table, describe
from gradspca.linalg._arrays import Indices, to_host
from gradspca.results._fit import Fit
from gradspca.solvers._problem import Limit

_NEAR_COUNT = 0.1
_CROWDED, _LEAST_CROWD = 0.85, 500  # A correlation, and more genes than a module has so tight.
_FEWEST_TO_TELL = 10  # With fewer samples, so many genes reach it by chance.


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


def warn_of_missed_count(
    fit: Fit, wanted: int, covariance: Covariance, limit: Limit | None
) -> None:
    """Say if the search for lam ended far from its aim, and why."""
    if abs(len(fit.selected) - wanted) <= _NEAR_COUNT * wanted:
        return
    cause = (
        "Modules enter together, and the search does not go far into the noise, where solving is "
        f"slow. Set {term('n_selected')} or {term('lam')} for another count."
    )
    if limit:
        cause = f"The search reached {term(limit)}. Raise it to let the search go further."
    if (crowd := _following_the_first(fit, covariance)) >= max(_LEAST_CROWD, 2 * wanted):
        cause = (
            f"One factor, such as a tissue or a batch, drives {crowd:,} genes, which all correlate "
            f"above {_CROWDED} with SPC1 and cannot be told apart. Remove it with the "
            f"{term('covariates')} of {term('gradspca.prepare_counts()')} or "
            f"{term('discover_modules()')}, or fit each group of samples alone."
        )
    warn(
        f"Aimed at {counted(wanted, 'gene')}, and settled for {len(fit.selected):,}, at "
        f"{term('lam')} = {fit.lam:.4g}. {cause}"
    )


def _following_the_first(fit: Fit, covariance: Covariance) -> int:
    """The number of genes that correlate strongly with the first component."""
    if fit.scores is not None and len(fit.scores) < _FEWEST_TO_TELL:
        return 0
    loadings = fit.loadings.to_numpy()[fit.fitted, 0]
    products = to_host(covariance.rough_product(loadings[None]))[0]
    limits = _CROWDED**2 * (products @ loadings) * covariance.variances
    return int(np.count_nonzero(products**2 > limits))


def warn_of_open_gap(fit: Fit, options: Options, limit: Limit | None) -> None:
    """Give the gap that was reached, and the limit that stopped the fit."""
    if fit.converged:
        return
    name, value = "max_iter", float(most_steps(options))
    if fit.n_iter < value:
        name = limit or "max_memory_gb"
        value = getattr(options, name)
    remedy = f"Raise {name}, tol or {term('lam')}."
    if options.solver != "ppg" or options.mu:
        remedy = f"Raise {'mu, ' if options.mu else ''}{name} or tol, or use the default solver."
    warn(
        f"Stopped at {name} = {value:g} with gap {fit.gap:.3g}, above "
        f"tol = {fit.tol:g}. The result is feasible and its bound holds. {remedy}",
        ConvergenceWarning,
    )
