"""The result of a fit."""

import os
import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gradspca._messages import term
from gradspca._options import RecordedOptions
from gradspca.data._genes import match_genes
from gradspca.results._archive import FIT, write_archive
from gradspca.results._certificate import Certificate
from gradspca.results._new_samples import AS_FITTED, new_samples, new_table
from gradspca.results._record import array
from gradspca.results._scores import Scoring, with_study
from gradspca.results._storage import archive_parts
from gradspca.results._summaries import matrix_in_words, note_on_copies

_NEAR_TIE = 0.1
_GENES_SHOWN = 6
_PILED = 0.4  # The cosine between two components' loadings in size.
_MINOR = 0.4  # What the lesser of a piled pair adds at most, against the other's variance.
_DENSE = 0.5  # Components with a larger share of the fitted genes overlap whatever the data.
_WIDTH = 80


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fit(RecordedOptions):
    """The result of a sparse PCA: loadings, scores and a certificate of convergence.

    `fit`, `fit_covariance` and `load` return it; do not construct one yourself. Print it for a
    summary. Most analyses need only `loadings`, `scores`, `selected` and `top_genes`. See `fit` for
    the optimisation problem and its solution matrix X.

    Attributes:
        loadings: A genes-by-components table. Each column has length 1, and is exactly 0 for the
            genes that the component does not use.
        scores: A samples-by-components table, or None after `fit_covariance`.
        factor: The solution in compact form, with one row per gene: `factor @ factor.T` is X.
        explained_variance_ratio: The fraction of the total variance that each component explains
            beyond the components before it.
        fitted: For each gene, whether it was used in the fit. Genes that were masked, constant or
            mostly missing were not.
        center: The value that `transform` subtracts from each gene, or None after `fit_covariance`.
        scale: The value that `transform` divides each gene by, or None if genes were not scaled.
        lam: The penalty that was used, whether you gave it or it was searched for.
        objective: The value that the solution reaches, which is a lower bound on the optimum.
        dual_bound: A proven upper bound on the optimum.
        tol: The largest gap that counts as converged.
        n_iter: The number of solver iterations at this penalty. It is 0 if the solution could be
            computed directly.
        history: A table of the solver's progress, with one row per round of iterations. Its
            `estimated_bound` is only an estimate, unlike `dual_bound`. Its `infeasibility` is how
            far X was from meeting the constraints.
        solver: The name of the algorithm.
        nonnegative: Whether negative entries in X, and so negative loadings, were forbidden.
        deflate: Whether the components were found one at a time. If so, `objective` and
            `dual_bound` are sums over the components, and `factor` is a basis of the loadings.
        tighten: Whether the loadings were refitted without the penalty. The certificate refers to
            the problem before that step.
        layer: The AnnData layer that was used, if any.
        correlation: The correlation that was used: "pearson", "spearman" or "bicor".
        knots: Normally None. In a robust fit saved by version 0.2.0, `center` and `scale` refer to
            ranks or biweights, and `knots` describes that transformation.
        check_input: Whether values that do not look log-transformed are refused. This also applies
            to `transform`.
        study: A record of how the samples were prepared, as JSON text, for later functions to read.
        missing: How missing values are treated: "refuse" or "impute".
        n_imputed: The number of values that were imputed. Scores do not use imputed values: a
            sample's score is computed from its observed genes, and scaled up to compensate.
        copies: The names of any components that consist of a few near-identical genes, such as
            probes of one gene, separated by ", ".
        cautions: The warnings that `fit` gave, one per line.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> fit = gradspca.fit(cells, n_components=2, lam=0.6)
        >>> sorted(fit.top_genes(3)["SPC1"].index)
        ['ACTC1', 'NCAM1', 'TNNT2']
        >>> fit.transform(cells[:10]).shape
        (10, 2)
    """

    loadings: pd.DataFrame = array("genes", "components")
    scores: pd.DataFrame | None = array("samples", "components", default=None)
    factor: NDArray[np.float64] = array("genes")
    explained_variance_ratio: NDArray[np.float64] = array()
    fitted: NDArray[np.bool_] = array("genes")
    center: NDArray[np.float64] | None = array("genes", default=None)
    scale: NDArray[np.float64] | None = array("genes", default=None)
    lam: float
    objective: float
    dual_bound: float
    n_iter: int
    history: pd.DataFrame
    knots: NDArray[np.float64] | None = array(default=None)
    n_imputed: int = 0
    copies: str = ""
    cautions: str = ""
    study: str = ""

    _DERIVED = ("gap", "converged", "certifies", "piled")

    def __post_init__(self) -> None:
        if self.scores is not None:
            with_study(self.scores, self.study)

    @property
    def n_components(self) -> int:
        """The number of components."""
        return self.loadings.shape[1]

    @property
    def support(self) -> NDArray[np.bool_]:
        """For each gene, whether it has a non-zero loading."""
        return np.asarray(self.loadings.to_numpy().any(axis=1))

    @property
    def selected(self) -> pd.Index:
        """The genes with a non-zero loading, in the order of the data."""
        return self.loadings.index[self.support]

    @property
    def certificate(self) -> Certificate:
        """The lower and upper bounds on the optimum, as a `Certificate`."""
        return Certificate(
            objective=self.objective,
            dual_bound=self.dual_bound,
            n_components=self.n_components,
            lam=self.lam,
            tol=self.tol,
            certifies=self.certifies,
        )

    @property
    def gap(self) -> float:
        """The most by which the solution can fall short of the optimum, as a fraction.

        It is `(dual_bound - objective) / max(|dual_bound|, 0.01 * n_components * lam)`.
        """
        return self.certificate.gap

    @property
    def converged(self) -> bool:
        """Whether the gap is within `tol`."""
        return self.certificate.converged

    @property
    def certifies(self) -> str:
        """A description of the optimisation problem that the gap refers to."""
        if np.isnan(self.dual_bound):
            return "nothing"
        problem = "the convex problem for all components together"
        if self.deflate:
            problem = f"the sum of {self.n_components} one-component problems, solved in turn"
        if self.nonnegative:
            problem += ", with non-negative entries"
        if self.tighten:
            problem += ", before the loadings were tightened"
        return problem + matrix_in_words(self.correlation, self.n_imputed)

    @property
    def piled(self) -> str:
        """The names of any components that mostly use the same genes as another one.

        The names are separated by ", ", and the text is empty if there are none. Such components
        describe one module more than once; `discover_modules` gives distinct modules.
        """
        sizes = np.abs(self.loadings.to_numpy()[self.support])
        sizes = sizes * (np.count_nonzero(sizes, axis=0) <= _DENSE * self.fitted.sum())
        shares = self.explained_variance_ratio.clip(0)
        # Two mixtures of two modules share their genes too, but both add much variance.
        pairs = (sizes.T @ sizes >= _PILED) & (shares[:, None] < _MINOR * shares)
        return ", ".join(map(str, self.loadings.columns[(pairs | pairs.T).any(axis=0)]))

    def top_genes(self, n: int | None = 10) -> dict[str, pd.Series]:
        """List the `n` genes with the largest absolute loadings in each component.

        The result maps each component's name to a Series of loadings by gene. With `n=None`, it has
        all the genes with a non-zero loading.
        """
        return {str(name): largest_in_size(column, n) for name, column in self.loadings.items()}

    def transform(self, data: Any, *, layer: str | None = AS_FITTED) -> pd.DataFrame:
        """Compute the component scores of new samples.

        The new samples are centred and scaled with the values from the original fit. Single cells
        that were normalised to a different `target_sum` are converted to the original one. Values
        that cannot be converted, such as z-scores where the fit had none, are refused.

        Args:
            data: The new samples, in any form that `fit` accepts. A Series or a vector is one
                sample. If both data sets have gene names, genes are matched by name and only the
                selected genes need to be present.
            layer: The AnnData layer to use. The default is the layer that was fitted.

        Returns:
            A samples-by-components table of scores.
        """
        table = new_table(self, data, layer)
        genes, known = np.flatnonzero(self.support), self.loadings.index
        columns, weights = (
            match_genes(known, genes, table.genes, "the new data"),
            self.loadings.to_numpy()[genes],
        )
        new = new_samples(self, known, table, columns, genes)
        sums = Scoring.of(self).sums(table, columns, genes, weights, weights**2, None, new.rescale)
        return with_study(pd.DataFrame(sums, table.samples, self.loadings.columns), new.study)

    def summary(self) -> str:
        """Describe the fit as text: its convergence, and each component's size and top genes."""
        samples = "" if self.scores is None else f" in {len(self.scores):,} samples"
        is_converted = self.correlation != "pearson" or self.n_imputed
        is_variant = self.nonnegative or self.deflate or self.tighten or is_converted
        lines = [
            f"Sparse PCA: {len(self.selected):,} of {len(self.loadings):,} genes{samples}, "
            f"lam = {self.lam:.4g}",
            str(self.certificate),
            *([f"The gap certifies {self.certifies}."] if is_variant else []),
            "",
            f"{'':6}{'genes':>6}  {'variance':>8}  top genes",
        ]
        components = self.top_genes(None).items()
        for (name, genes), share in zip(components, self.explained_variance_ratio, strict=True):
            top = ", ".join(map(str, genes.index[:_GENES_SHOWN]))
            lines.append(f"{name:6}{len(genes):6,}  {100 * share:7.3g}%  {top}")
        if is_nearly_tied(self):
            lines += [
                "",
                "One component is not well determined: a direction that was left out has",
                "nearly the same weight in the solution. Try one component more or fewer.",
            ]
        if piled := self.piled:
            note = (
                f"{piled} pile up: each lies mostly on the same genes as another, so a module is "
                f"described more than once. For distinct modules, use {term('discover_modules()')}."
            )
            lines += ["", textwrap.fill(note, _WIDTH)]
        if self.copies:
            lines += ["", textwrap.fill(note_on_copies(self.copies), _WIDTH)]
        return "\n".join(lines)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole fit to one file, which `gradspca.load` reads."""
        write_archive(path, FIT, *archive_parts(self))

    def __repr__(self) -> str:
        return self.summary()


def component_names(count: int) -> list[str]:
    """SPC1, SPC2 and so on."""
    return [f"SPC{number + 1}" for number in range(count)]


def largest_in_size(loadings: pd.Series, n: int | None) -> pd.Series:
    """The first `n` of those that are not zero, or all of them for None."""
    return loadings[loadings != 0].sort_values(key=lambda x: -x.abs(), kind="stable").iloc[:n]


def is_nearly_tied(fit: Fit) -> bool:
    """Whether eigenvalues d and d + 1 of the solution are close."""
    d, weights = fit.n_components, np.linalg.eigvalsh(fit.factor.T @ fit.factor)[::-1]
    return bool(len(weights) > d and weights[d - 1] - weights[d] < _NEAR_TIE)
