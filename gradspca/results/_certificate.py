"""How near a solution is to the optimum of its problem."""

from dataclasses import dataclass

from gradspca.solvers._stopping import StoppingRule


@dataclass(frozen=True, kw_only=True)
class Certificate:
    """A lower and an upper bound on the optimum, which show how well a fit converged.

    Get it from `Fit.certificate`; do not construct one yourself. It is about the optimisation only,
    and is not a measure of statistical significance.

    Attributes:
        objective: The value that the solution reaches, which is a lower bound on the optimum.
        dual_bound: A proven upper bound on the optimum.
        n_components: The number of components that were fitted.
        lam: The sparsity penalty.
        tol: The largest gap that counts as converged.
        certifies: A description of the optimisation problem that the bounds refer to.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> proof = gradspca.fit(cells, n_components=2, lam=0.6).certificate
        >>> proof.objective <= proof.dual_bound and proof.gap <= 0.001
        True
    """

    objective: float
    dual_bound: float
    n_components: int
    lam: float
    tol: float
    certifies: str

    @property
    def gap(self) -> float:
        """The most by which the solution can fall short of the optimum, as a fraction.

        It is `(dual_bound - objective) / max(|dual_bound|, 0.01 * n_components * lam)`.
        """
        return self._rule.relative_gap(self.objective, self.dual_bound)

    @property
    def converged(self) -> bool:
        """Whether the gap is within `tol`."""
        return self._rule.is_met(self.objective, self.dual_bound)

    @property
    def _rule(self) -> StoppingRule:
        return StoppingRule(self.n_components, self.lam, self.tol)

    def __str__(self) -> str:
        verdict = "converged" if self.converged else f"NOT converged to tol = {self.tol:g}"
        return (
            f"Objective {self.objective:.6g}, optimum at most {self.dual_bound:.6g}: "
            f"gap {self.gap:.2g} ({verdict})"
        )
