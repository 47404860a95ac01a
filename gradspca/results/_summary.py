"""A fit in words."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from gradspca.results._fit import Fit

_NEAR_TIE = 0.1
_GENES_SHOWN = 6


def summarise(fit: "Fit") -> str:
    """A heading, the certificate and a table of the components."""
    samples = "" if fit.scores is None else f" in {len(fit.scores):,} samples"
    verdict = "converged" if fit.converged else f"NOT converged to tol = {fit.tol:g}"
    lines = [
        f"Sparse PCA: {len(fit.selected):,} of {len(fit.loadings):,} genes{samples}, "
        f"lam = {fit.lam:.4g}",
        f"Objective {fit.objective:.6g}, optimum at most {fit.dual_bound:.6g}: "
        f"gap {fit.gap:.2g} ({verdict})",
        *([f"The gap certifies {fit.certifies}."] if fit.deflate or fit.tighten else []),
        "",
        f"{'':6}{'genes':>6}  {'variance':>8}  top genes",
    ]
    components = fit.top_genes(None).items()
    for (name, genes), share in zip(components, fit.explained_variance_ratio, strict=True):
        top = ", ".join(map(str, genes.index[:_GENES_SHOWN]))
        lines.append(f"{name:6}{len(genes):6,}  {100 * share:7.3g}%  {top}")
    if is_nearly_tied(fit.factor, fit.n_components):
        lines += [
            "",
            "One component is not well determined: a direction that was left out has nearly the",
            "same weight in the solution. Try one component more or fewer.",
        ]
    return "\n".join(lines)


def is_nearly_tied(factor: NDArray[np.float64], d: int) -> bool:
    """Whether eigenvalues d and d + 1 of the solution are close."""
    weights = np.linalg.eigvalsh(factor.T @ factor)[::-1]
    return bool(len(weights) > d and weights[d - 1] - weights[d] < _NEAR_TIE)
