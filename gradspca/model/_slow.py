"""Telling a user who is kept waiting why, while the fit still runs."""

from dataclasses import dataclass

from gradspca._messages import counted, notify, term
from gradspca._options import Options
from gradspca.solvers._clock import Clock
from gradspca.solvers._problem import Strain

_LONG_SECONDS = 10.0
_FEW_SAMPLES = 12
_MANY_GENES = 1500
_HIGH_RANK, _MOSTLY_IDLE = 4, 5  # Times the components, and times the genes in the solution.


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
