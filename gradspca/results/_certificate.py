"""How near a solution is to the optimum of its problem."""

from dataclasses import dataclass

from gradspca.solvers._stopping import StoppingRule


@dataclass(frozen=True, kw_only=True)
class Certificate:
    """Two values between which the optimum lies. The constructor is not public.

    Attributes:
        objective: The value at the solution, so at most the optimum.
        dual_bound: At least the optimum.
        n_components: The number of components in the problem.
        lam: Its penalty.
        tol: The gap that was asked for.
        certifies: The problem, in words.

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
        """`(dual_bound - objective) / max(|dual_bound|, 0.01 * n_components * lam)`."""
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
