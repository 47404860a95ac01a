"""What a user should hear about the data, the wait and the result."""

from dataclasses import dataclass

import numpy as np

from gradspca._messages import ConvergenceWarning, counted, notify, term, warn
from gradspca._options import Options, most_steps
from gradspca._types import Indices
from gradspca.covariance._operator import Covariance
from gradspca.data._table import Table, describe
from gradspca.linalg._arrays import to_host
from gradspca.results._fit import Fit
from gradspca.solvers._problem import Clock, Limit, Strain

_NEAR_COUNT = 0.1
_CROWDED, _LEAST_CROWD = 0.85, 500  # A correlation, and more genes than a module has so tight.
_FEWEST_TO_TELL = 10  # With fewer samples, so many genes reach it by chance.
_LONG_SECONDS = 10.0
_FEW_SAMPLES = 12
_MANY_GENES = 1500
_HIGH_RANK, _MOSTLY_IDLE = 4, 5  # Times the components, and times the genes in the solution.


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


@dataclass
class SlowNotice:
    """Speaks once, when solving alone has taken long."""

    options: Options
    n_samples: int
    _clock: Clock | None = None
    _has_spoken: bool = False

    def __call__(self, strain: Strain) -> None:
        """Hear of a step."""
        self._clock = self._clock or Clock(_LONG_SECONDS)
        # Before the first solution there is no telling why.
        if strain.n_selected and self._clock.is_past() and not self._has_spoken:
            self._has_spoken = True
            is_limited = self.options.max_seconds is not None
            limit = "" if is_limited else f" {term('max_seconds')} ends a fit with a true bound."
            lam = strain.problem.lam * strain.problem.covariance.unit
            notify(f"This fit is slow at {term('lam')} = {lam:.3g}: {self._cause(strain)}{limit}")

    def _cause(self, strain: Strain) -> str:
        options, d = self.options, strain.problem.d
        sparser = f"lower {term('n_selected')}" if options.lam is None else f"raise {term('lam')}"
        if options.solver != "ppg" or options.mu:
            return (
                f"this solver steps on all {strain.n_working:,} genes that pass screening. Use the "
                f"default solver, or {sparser}."
            )
        if options.tol < Options.tol / 10:
            return f"{term('tol')} = {options.tol:g} takes many steps. Raise it."
        if strain.n_working > _MOSTLY_IDLE * strain.n_selected:
            few = f" with {self.n_samples} samples" if 0 < self.n_samples <= _FEW_SAMPLES else ""
            return (
                f"chance correlations{few} rival the weakest component, so the bound must weigh "
                f"{strain.n_working:,} genes for a solution of about {strain.n_selected:,}. Lower "
                f"{term('n_components')}, or {sparser}."
            )
        if strain.n_selected < _MANY_GENES or (
            d > Options.n_components and strain.rank > _HIGH_RANK * d
        ):
            return (
                f"the data has fewer clear modules than {counted(d, 'component')}, so "
                f"{strain.rank:,} directions compete. Lower {term('n_components')}, {sparser}, or "
                f"use {term('discover_modules()')}."
            )
        return (
            f"the solution has about {strain.n_selected:,} genes, and a step grows as their "
            f"square. Fit fewer genes, {sparser}, or use {term('discover_modules()')}."
        )
