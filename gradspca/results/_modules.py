"""The result of `discover_modules`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gradspca._arguments import check_flag
from gradspca._options import Options
from gradspca._types import Floats
from gradspca.data._covariates import TERM_TYPES
from gradspca.data._infer_study import DEPTH_TERMS
from gradspca.data._study_record import StudyRecord, read_record
from gradspca.io._gmt import write_gmt
from gradspca.results._archive import MODULES, write_archive
from gradspca.results._coverage import coverage_of, score_parts, worst_of
from gradspca.results._module_table import merged_fields, strongest_first
from gradspca.results._new_samples import (
    AS_FITTED,
    adjusted_scores,
    new_cohorts,
    new_samples,
    new_table,
)
from gradspca.results._origin import settings_of_search, with_origin
from gradspca.results._own_scores import own_scores
from gradspca.results._record import array, table
from gradspca.results._scores import Scoring, with_study
from gradspca.results._storage import archive_parts
from gradspca.results._summaries import COPIES_CORRELATE, MOST_COPIES, summarise

TABLE_TYPES = {
    "size": int,
    "hubs": str,
    "strength": float,
    "null_strength": float,
    "variance_explained": float,
    "coherence": float,
    "lam": float,
    "objective": float,
    "dual_bound": float,
    "gap": float,
    "few_samples": bool,
    "stability": float,
    "family": str,
    "mirror": str,
}
COHORT_TYPES = {
    "module": str,
    "cohort": str,
    "n_samples": int,
    "present": int,
    "correlation": float,
    "share_held": float,
    "holds": bool,
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Modules:
    """The gene modules of a data set: M1, M2 and so on, with the most significant first.

    Made by `discover_modules` and `load`. The constructor is not public. Genes and scores are
    taken after any covariates are removed.

    Attributes:
        weights: Genes by modules. Positive for a module's genes, and 0 for all others.
        kme: Genes by modules: each gene's correlation with each score. NaN if it is not `fitted`.
            After a robust correlation, it is that of the ranks or biweights.
        scores: Samples by modules: the standardised genes times `weights`, with variance 1. NaN
            where a sample lacks nearly all of a module's genes.
        cores: Genes by modules: the unit loadings of each core, which its gap is about.
        table: A row for each module. `size` and `hubs` are its number of genes and the first few.
            `stability` foretells its mean Jaccard index with its best match in a search of 80% of
            the samples. `family` groups modules whose scores correlate at 0.7 on average, and
            `mirror` names the one that it falls with most, below -0.7, or is "". `strength` is the
            mean correlation of its leading genes once large programmes are shrunk, and
            `null_strength` what so many genes of noise could reach. `variance_explained` is the
            share of all standardised genes' variance that the score adds to those before it, and
            `coherence` the share of its own genes' that it explains. `lam`, `objective`,
            `dual_bound` and `gap` belong to the core's problem. `few_samples` is true if at most
            three samples hold over half of the score's variance, beyond chance. After a search of
            several cohorts, `n_cohorts` counts those that it holds in.
        fitted: For each gene, whether it is neither masked, constant nor all covariates.
        center: What `transform` subtracts from each gene. NaN for several cohorts, since each is
            standardised on its own.
        scale: What it divides each gene by, or NaN likewise.
        terms: The covariates that were removed: a row for each number, and for each level of any
            other, with its mean. For cells they include the powers of "log depth". For several
            cohorts, a further column names the `cohort`.
        effects: Genes by `terms`, in the units of the data. No columns for several cohorts.
        stopped: Why there are no more modules, or none.
        certifies: The problem that each gap belongs to, in words.
        tol: The gap that was asked for.
        layer: The AnnData layer that was read, if any.
        correlation: "pearson", "spearman" or "bicor".
        knots: None, unless they were saved with a `center` and `scale` of ranks or biweights.
        check_input: Whether values without a logarithm are refused, also by `transform`.
        remove_depth: Whether the depth of any cells was to be removed.
        study: The record of the samples' scale, depths, covariates and blocks, as JSON text.
        missing: Whether missing values are refused or imputed.
        n_imputed: How many were. A score leaves them out, and scales up the sample's other genes.
        random_state: As it was given, or None in a result that did not record it.
        cautions: The warnings that the search gave, one on each line.
        cohort_table: None for one cohort. For several, a row for each `module` and `cohort`: its
            `n_samples`, the genes `present`, their mean `correlation`, the `share_held` as in
            `preservation`, and whether the module `holds` there.
        min_cohorts: In how many cohorts a module had to hold, or None for one cohort.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> modules = gradspca.discover_modules(cells)
        >>> list(modules.genes["M1"][:2])
        ['CHRNA1', 'ACTC1']
        >>> modules.transform(cells[:3]).index.equals(cells.obs_names[:3])
        True
        >>> modules.to_gmt("modules.gmt")
    """

    weights: pd.DataFrame = array("genes", "modules")
    kme: pd.DataFrame = array("genes", "modules")
    scores: pd.DataFrame = array("samples", "modules")
    cores: pd.DataFrame = array("genes", "modules")
    table: pd.DataFrame = table("modules")
    fitted: NDArray[np.bool_] = array("genes")
    center: NDArray[np.float64] = array("genes")
    scale: NDArray[np.float64] = array("genes")
    terms: pd.DataFrame
    effects: NDArray[np.float64] = array("genes")
    stopped: str
    certifies: str
    tol: float
    layer: str | None = None
    correlation: str = Options.correlation
    knots: NDArray[np.float64] | None = array(default=None)
    missing: str = Options.missing
    n_imputed: int = 0
    random_state: int | None = None
    cautions: str = ""
    check_input: bool = Options.check_input
    remove_depth: bool = False
    study: str = ""
    cohort_table: pd.DataFrame | None = None
    min_cohorts: int | None = None

    _DERIVED = ("converged", "copies")

    def __post_init__(self) -> None:
        # A record keeps neither the name of the rows nor the types of an empty table.
        object.__setattr__(self, "table", _typed(self.table, TABLE_TYPES).rename_axis("module"))
        object.__setattr__(self, "terms", _typed(self.terms, TERM_TYPES))
        if self.cohort_table is not None:
            object.__setattr__(self, "cohort_table", _typed(self.cohort_table, COHORT_TYPES))
        # The table may be another result's too, which must keep its own record.
        study = self.study or StudyRecord(removed=self.covariates)
        object.__setattr__(self, "scores", with_study(self.scores.copy(deep=False), study))

    def __len__(self) -> int:
        return len(self.table)

    @property
    def n_modules(self) -> int:
        """The number of modules."""
        return len(self)

    @cached_property
    def genes(self) -> dict[str, list[Any]]:
        """Each module's genes, by falling weight. A gene may be in several modules, or in none."""
        return {
            str(name): self.weights.index[strongest_first(column.to_numpy())].tolist()
            for name, column in self.weights.items()
        }

    @property
    def members(self) -> pd.DataFrame:
        """A row for each gene of each module, with `module`, `weight`, `hub_rank` and `kme`."""
        weights, names = self.weights.to_numpy(), self.weights.columns
        parts = [strongest_first(column) for column in weights.T]
        rows = np.concatenate([np.arange(0), *parts])
        columns = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        members = {
            "module": pd.Categorical.from_codes(columns, names),
            "weight": weights[rows, columns],
            "hub_rank": np.arange(len(rows)) - np.searchsorted(columns, columns) + 1,
            "kme": self.kme.to_numpy()[rows, columns],
        }
        numbered, settings = pd.DataFrame(members, rows), settings_of_search(vars(self))
        return with_origin(numbered, self, self.weights.index, "discover_modules", settings)

    @property
    def covariates(self) -> list[str]:
        """The names of those that were given, and removed."""
        return [str(x) for x in self.terms["covariate"].unique() if x not in DEPTH_TERMS]

    @cached_property
    def cohorts(self) -> list[str]:
        """Their names, or nothing after a search of one table."""
        labels = None if self.min_cohorts is None else read_record(self.study).cohort_labels
        return [] if labels is None else labels.cat.categories.tolist()

    @property
    def by_cohort(self) -> pd.DataFrame:
        """Modules by cohorts: the mean correlation of the module's genes there."""
        if self.cohort_table is None:
            raise AttributeError(
                "These modules come from one cohort. Use preservation to measure them in another."
            )
        grid = self.cohort_table.pivot(index="module", columns="cohort", values="correlation")
        return grid.reindex(self.table.index, columns=self.cohorts).rename_axis(columns="cohort")

    @property
    def converged(self) -> bool:
        """Whether every gap is within `tol`."""
        return bool((self.table["gap"] <= self.tol).all())

    @property
    def copies(self) -> str:
        """The modules whose few genes are nearly copies of one another, joined by ", "."""
        is_tight = self.table["coherence"] > max(COPIES_CORRELATE)
        return ", ".join(self.table.index[is_tight & (self.table["size"] <= MOST_COPIES)])

    def transform(
        self,
        data: Any,
        *,
        layer: str | None = AS_FITTED,
        covariates: Any = None,
        new_cohort: bool = False,
        cohorts: Any = None,
    ) -> pd.DataFrame:
        """Scores of new samples, on the scale of those that the modules were found in.

        Genes are matched by name if both sides have names. If some are absent, the others are
        scaled up to stand for them, with a warning, and `attrs["coverage"]` has the `share` column
        of `coverage`. A module with none of its genes has NaN scores. Cells with another
        `target_sum` are brought to the fitted one, and values that cannot be are refused.

        Args:
            data: As for `discover_modules`. A Series or a vector is one sample.
            layer: By default, an AnnData is read from the layer that the modules were found in.
            covariates: The new samples' values of any that were removed. By default they are the
                columns of those names in the sample table, or for the same samples those of the
                search. Their effects are not fitted again. An empty list leaves them in.
            new_cohort: Standardise the genes within the new data, and fit its `covariates` there,
                which may be any. That removes another laboratory's or platform's offsets, and the
                scores have the mean 0. It is always done for modules of several cohorts, and for
                data of several.
            cohorts: What divides one table into cohorts, as for `discover_modules`. By default,
                the column that divided the searched one.
        """
        is_divided = isinstance(data, Mapping) or cohorts is not None
        if check_flag("new_cohort", new_cohort) or is_divided or self.cohorts:
            return own_scores(self, new_cohorts(self, data, layer, cohorts), is_divided, covariates)
        given = new_table(self, data, layer)
        genes, columns, table = coverage = coverage_of(self, given.genes)
        coverage.warn_of_absent(self)
        new = new_samples(self, self.weights.index, given, columns, genes)
        weights, kme = self.weights.to_numpy()[genes], self.kme.to_numpy()[genes]
        scoring, parts = Scoring.of(self), score_parts(weights, kme)

        def score(design: Floats) -> Floats:
            sums = scoring.sums(given, columns, genes, weights, parts, design, new.rescale)
            return sums / coverage.shares

        scores, study = adjusted_scores(self, given, new.study, covariates, score)
        result = with_study(pd.DataFrame(scores, given.samples, self.weights.columns), study)
        result.attrs["coverage"] = table["share"].to_dict()
        return result

    def coverage(self, data: Any, *, layer: str | None = AS_FITTED) -> pd.DataFrame:
        """For each module, its genes `present` in the data and `absent`, and the former's `share`.

        That is their part of the score's variance in the samples that the modules were found in.
        Of several cohorts, the one with the least share counts.
        """
        if not isinstance(data, Mapping):
            return coverage_of(self, new_table(self, data, layer).genes).table
        tables = new_cohorts(self, data, layer, None).tables.values()
        return worst_of([coverage_of(self, table.genes).table for table in tables])

    def merged(self) -> "Modules":
        """One module for each family, named F1, F2 and so on, with all its modules' genes.

        Its score is the sum of theirs, each times the root of its size. Its core, strength and
        null are those of its first module, and its stability is their mean by size. So are its
        figures in each cohort, where it holds if modules with half of its genes do.
        """
        return replace(self, **merged_fields(self)) if len(self) else self

    def summary(self, n: int | None = 30) -> str:
        """The first `n` modules or all for None, why there are no more, and what needs care."""
        return summarise(self, n)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything to one file, which `gradspca.load` reads."""
        write_archive(path, MODULES, *archive_parts(self))

    def to_gmt(self, path: str | os.PathLike[str]) -> None:
        """Write the genes as a GMT file, gzipped if its name ends in .gz."""
        write_gmt(path, self.genes, "gradspca module")

    def __repr__(self) -> str:
        return self.summary()


def _typed(frame: pd.DataFrame, types: dict[str, Any]) -> pd.DataFrame:
    """A column that a saved result lacks is missing throughout, and one of its own stays."""
    filled = frame.columns[frame.notna().any() | frame.empty]
    known = {name: kind for name, kind in types.items() if name in filled}
    return frame.astype(known).assign(**dict.fromkeys(types.keys() - known.keys(), np.nan))


def module_names(count: int) -> list[str]:
    """M1, M2 and so on."""
    return [f"M{number + 1}" for number in range(count)]
