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
from gradspca.results._module_table import hub_text, merged_fields, strongest_first
from gradspca.results._names import as_words, labels_of, named_genes, with_score_labels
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
from gradspca.results._selection import positions_of, relabelled_table, selected_fields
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
    """The gene modules of a data set, named M1, M2 and so on, with the most significant first.

    `discover_modules` and `load` make this object; its constructor is not public. Print it for an
    overview. `genes` lists each module's genes, `scores` has its level in each sample, and `table`
    describes it. Correlations and scores are computed after any covariates are removed.

    The `table` has a row for each module, with these columns:

    - `size` and `hubs`: the number of genes, and the first five.
    - `label`, and the evidence for it: added by `annotate`.
    - `stability`: from 0 to 1. It predicts the module's overlap (Jaccard index) with its best match
      if the search is repeated on 80% of the samples.
    - `family`: shared by modules whose scores correlate at 0.7 or more on average.
    - `mirror`: the module that is most anticorrelated with it, if below -0.7, or else "".
    - `strength`: the mean correlation of its leading genes, after the largest sources of variation
      are scaled down. `null_strength` is what the same number of genes could reach in noise.
    - `variance_explained`: the share of the searched genes' variance that the score explains
      beyond the modules before it. `coherence` is the share that it explains of its own genes.
    - `few_samples`: true if three samples or fewer carry over half of the score's variance, and
      that is more than chance would give.
    - `n_cohorts`: after a search of several cohorts, the number in which the module holds.
    - `lam`, `objective`, `dual_bound` and `gap`: the sparse PCA problem of the module's core. The
      gap bounds how far the core is from the optimum.

    Attributes:
        weights: Genes by modules. Positive for a module's genes, and 0 for all others.
        kme: Genes by modules: each gene's correlation with each score, which WGCNA calls module
            membership. Genes that a mask left out of the search have one too. It is NaN where it
            is undefined, as for a constant gene. With a robust correlation, it is of that kind.
        scores: Samples by modules, like WGCNA's eigengenes: the standardised genes times `weights`,
            with variance 1. NaN where a sample lacks nearly all of a module's genes.
        table: A row for each module, as described above.
        symbols: Each gene's symbol, by the id that the data gave it, or "" where the id is already
            a symbol or is unknown. None unless `annotate` has found some.
        cores: Genes by modules: the loadings of the sparse component at the heart of each module.
        fitted: For each gene, whether it was searched. Genes are not searched if they are masked,
            constant, or fully explained by the covariates.
        center: What `transform` subtracts from each gene. NaN for several cohorts, since each is
            standardised on its own.
        scale: What `transform` divides each gene by. NaN for several cohorts.
        terms: The covariates that were removed, with their means: a row for each numeric one, and
            for each level of a categorical one. For cells they include the powers of "log depth".
            For several cohorts, a further column names the `cohort`.
        effects: Genes by `terms`, in the units of the data. It has no columns for several cohorts.
        stopped: Why the search found no more modules.
        n_found: How many modules there were before `select` or `drop` left some out, or None.
        certifies: The problem that each gap refers to, in words.
        tol: The largest gap that was to be accepted.
        layer: The AnnData layer that was read, if any.
        correlation: "pearson", "spearman" or "bicor".
        knots: None, unless the modules were saved with a `center` and `scale` of ranks or
            biweights.
        check_input: Whether values that are not on a log scale are refused, also by `transform`.
        remove_depth: Whether the sequencing depth of single cells was to be removed.
        study: The samples' scale, depths, covariates and donors, as JSON text. The tests read it.
        missing: Whether missing values are refused or imputed.
        n_imputed: How many values were imputed. A score leaves them out, and scales up the
            sample's other genes.
        random_state: The value that was given, or None if the result did not record it.
        cautions: The warnings that the search gave, one on each line.
        cohort_table: None for one cohort. For several, a row for each `module` and `cohort`, with
            `n_samples`, the number of genes `present`, their mean `correlation`, the `share_held`
            as in `preservation`, and whether the module `holds` in that cohort.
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
    symbols: pd.Series | None = array("genes", default=None)
    n_found: int | None = None

    _DERIVED = ("converged", "copies")

    def __post_init__(self) -> None:
        if self.symbols is not None:
            symbols = pd.Series(as_words(self.symbols), self.weights.index, object, "symbol")
            object.__setattr__(self, "symbols", symbols)
        about = self.table.assign(hubs=hub_text(self.weights, self.symbols))
        # A record keeps neither the name of the rows nor the types of an empty table.
        object.__setattr__(self, "table", _typed(about, TABLE_TYPES).rename_axis("module"))
        object.__setattr__(self, "terms", _typed(self.terms, TERM_TYPES))
        if self.cohort_table is not None:
            object.__setattr__(self, "cohort_table", _typed(self.cohort_table, COHORT_TYPES))
        # The table may be another result's too, which must keep its own record.
        study = self.study or StudyRecord(removed=self.covariates)
        scores = with_study(self.scores.copy(deep=False), study)
        object.__setattr__(self, "scores", with_score_labels(scores, labels_of(self.table)))

    def __len__(self) -> int:
        return len(self.table)

    @property
    def n_modules(self) -> int:
        """The number of modules."""
        return len(self)

    @cached_property
    def genes(self) -> dict[str, list[Any]]:
        """A dictionary with each module's genes, from the highest weight to the lowest.

        A gene may be in several modules, or in none.
        """
        return {
            str(name): self.weights.index[strongest_first(column.to_numpy())].tolist()
            for name, column in self.weights.items()
        }

    @property
    def labels(self) -> pd.Series:
        """Each module's label, or "" if it has none. Set labels with `annotate` or `relabel`."""
        known = labels_of(self.table)
        labels = [known.get(name, "") for name in self.table.index]
        return pd.Series(labels, self.table.index, object, "label")

    @property
    def members(self) -> pd.DataFrame:
        """A table with one row for each gene of each module, indexed by gene.

        It gives the gene's `module`, its `weight` in the score, its `hub_rank` (1 for the top hub)
        and its `kme`. After `annotate`, it also has the module's `label`, and the gene's `symbol`
        if symbols were added.
        """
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
        if self.symbols is not None:
            members["symbol"] = self.symbols.to_numpy()[rows]
        if "label" in self.table:
            members["label"] = self.labels.to_numpy()[columns]
        numbered, settings = pd.DataFrame(members, rows), settings_of_search(vars(self))
        return with_origin(numbered, self, self.weights.index, "discover_modules", settings)

    @property
    def covariates(self) -> list[str]:
        """The names of the covariates that were removed, not counting sequencing depth."""
        return [str(x) for x in self.terms["covariate"].unique() if x not in DEPTH_TERMS]

    @cached_property
    def cohorts(self) -> list[str]:
        """The names of the cohorts, or an empty list if the search had only one."""
        labels = None if self.min_cohorts is None else read_record(self.study).cohort_labels
        return [] if labels is None else labels.cat.categories.tolist()

    @property
    def by_cohort(self) -> pd.DataFrame:
        """The mean correlation between each module's genes in each cohort, as a table.

        Rows are modules and columns are cohorts. It exists only after a search of several cohorts.
        """
        if self.cohort_table is None:
            raise AttributeError(
                "These modules come from one cohort. Use preservation to measure them in another."
            )
        grid = self.cohort_table.pivot(index="module", columns="cohort", values="correlation")
        return grid.reindex(self.table.index, columns=self.cohorts).rename_axis(columns="cohort")

    @property
    def converged(self) -> bool:
        """Whether the computation converged for every module, so that all gaps are within `tol`."""
        return bool((self.table["gap"] <= self.tol).all())

    @property
    def copies(self) -> str:
        """The names of any modules that consist of a few near-identical genes.

        These may be several probes of one gene. The names are separated by ", ", and the text is
        empty if there are none.
        """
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
        """Compute the module scores of new samples, on the same scale as the original scores.

        Genes are matched by name if both data sets have gene names. If some of a module's genes are
        absent, you get a warning, and the score is computed from the others and scaled up to
        compensate. A module with none of its genes present has NaN scores.

        Single cells that were normalised to a different `target_sum` are converted to the original
        one. Values that cannot be converted to the original scale are refused.

        Args:
            data: The new samples, in any form that `discover_modules` accepts. A Series or a vector
                is one sample.
            layer: The AnnData layer to use. The default is the one in which the modules were found.
            covariates: The new samples' values of the covariates that the search removed. By
                default they are taken from the columns with the same names in the sample table, or
                from the search itself if these are the same samples. The effects that the search
                estimated are subtracted. Pass an empty list to leave them in.
            new_cohort: Whether to standardise the genes and estimate the covariates' effects within
                the new data. Use it for data from another laboratory or platform, to remove
                systematic differences from the original study. The scores then have mean 0, and you
                may name any `covariates`. This is always done if the modules or the new data come
                from several cohorts.
            cohorts: Each new sample's cohort, as the name of a column or one label per sample. The
                default is the column that defined the cohorts of the search.

        Returns:
            A samples-by-modules table of scores. Its `attrs["coverage"]` has each module's `share`,
            as described under `coverage`.
        """
        is_divided = isinstance(data, Mapping) or cohorts is not None
        if check_flag("new_cohort", new_cohort) or is_divided or self.cohorts:
            parts_of_data = new_cohorts(self, data, layer, cohorts)
            own = own_scores(self, parts_of_data, is_divided, covariates)
            return with_score_labels(own, labels_of(self.table))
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
        return with_score_labels(result, labels_of(self.table))

    def coverage(self, data: Any, *, layer: str | None = AS_FITTED) -> pd.DataFrame:
        """Check how many of each module's genes another data set contains, before you score it.

        Args:
            data: The other data set, in any form that `transform` accepts.
            layer: The AnnData layer to use. The default is the one in which the modules were found.

        Returns:
            A table with one row per module. `present` and `absent` count its genes that the data
            has and lacks. `share` is the fraction of the score's variance, in the original samples,
            that comes from the genes that are present. For several cohorts, each row describes the
            cohort with the smallest share.
        """
        if not isinstance(data, Mapping):
            return coverage_of(self, new_table(self, data, layer).genes).table
        tables = new_cohorts(self, data, layer, None).tables.values()
        return worst_of([coverage_of(self, table.genes).table for table in tables])

    def merged(self) -> "Modules":
        """Merge the modules of each family into one, for fewer and broader modules.

        A family is a group of modules whose scores correlate at 0.7 or more on average. The result
        is a new `Modules`, with modules named F1, F2 and so on. Each is made from its parts as
        follows:

        - It has all the genes of its parts.
        - Its score is the sum of their scores, each weighted by the square root of its size.
        - Its core, strength and null strength are those of the first part.
        - Its stability, and its values in each cohort, are the parts' means, weighted by size. It
          holds in a cohort if parts with half of its genes hold there.
        - It keeps a label if the parts with that label have most of its genes. Run `annotate` again
          to label the merged modules afresh.
        """
        return replace(self, **merged_fields(self)) if len(self) else self

    def select(self, modules: Any) -> "Modules":
        """Keep only these modules, in the order given. They keep their names, genes and scores.

        Choose modules before you test traits. If you keep those with the smallest p-values and
        test again, the q-values are too small.

        Args:
            modules: Names such as "M3", labels such as "Microglia", positions counted from 1, or
                a true or false value for each module.

        Examples:
            >>> modules = gradspca.discover_modules(gradspca.datasets.myoblasts())
            >>> list(modules.select(["M3", "M1"]).genes)
            ['M3', 'M1']
            >>> stable = modules.select(modules.table["stability"] > 0.8)
        """
        return replace(self, **selected_fields(self, self._positions(modules)))

    def drop(self, modules: Any) -> "Modules":
        """Return a copy without these modules. Give them in the same way as for `select`."""
        dropped = self._positions(modules)
        kept = [position for position in range(len(self)) if position not in dropped]
        return replace(self, **selected_fields(self, kept)) if dropped else self

    def relabel(self, labels: Mapping[Any, str | None] | pd.Series) -> "Modules":
        """Return a copy with your own labels for some modules. A later `annotate` keeps them.

        Args:
            labels: A dictionary from modules to their new labels. Identify each module by its name,
                current label or position counted from 1. A label of None or "" removes the label.

        Examples:
            >>> modules = gradspca.discover_modules(gradspca.datasets.myoblasts(), n_modules=2)
            >>> modules.relabel({"M1": "Early myogenesis"}).labels.tolist()
            ['Early myogenesis', '']
        """
        return replace(self, table=relabelled_table(self, labels))

    def _positions(self, modules: Any) -> list[int]:
        return positions_of(modules, self.table.index, "modules", labels_of(self.table))

    def summary(self, n: int | None = 30) -> str:
        """Return the printed overview as text, for the first `n` modules, or all with `n=None`."""
        return summarise(self, n)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the whole result to one file, which `gradspca.load` or R's `load_modules` opens."""
        write_archive(path, MODULES, *archive_parts(self))

    def to_gmt(self, path: str | os.PathLike[str], *, symbols: bool = True) -> None:
        """Write the modules' genes as a GMT file, which tools such as GSEA read.

        Args:
            path: The file. It is gzipped if its name ends in .gz. Each line has a module's name,
                its label as the description, and its genes.
            symbols: Whether to write the genes' symbols, where `annotate` has found them, rather
                than the ids of the data. Genes with the same symbol are written once.
        """
        genes: dict[str, Any] = self.genes
        if check_flag("symbols", symbols) and self.symbols is not None:
            genes = {name: dict.fromkeys(own) for name, own in named_genes(self, None).items()}
        write_gmt(path, genes, "gradspca module", labels_of(self.table))

    def __repr__(self) -> str:
        return self.summary()


def _typed(frame: pd.DataFrame, types: dict[str, Any]) -> pd.DataFrame:
    """A column that a saved result lacks is missing throughout, and one of its own stays."""
    filled = frame.columns[np.asarray(frame.notna().to_numpy().any(axis=0) | frame.empty)]
    known = {name: kind for name, kind in types.items() if name in filled}
    # Only what must change, since pandas is slow to rebuild a table by its columns.
    typed = {x: frame[x].astype(kind) for x, kind in known.items() if frame[x].dtype != kind}
    return frame.assign(**typed, **dict.fromkeys(types.keys() - known.keys(), np.nan))


def module_names(count: int) -> list[str]:
    """M1, M2 and so on."""
    return [f"M{number + 1}" for number in range(count)]
