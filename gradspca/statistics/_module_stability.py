"""How well modules and their members come back when the search is repeated on subsamples."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import Seed, check_seed
from gradspca._messages import collect_warnings
from gradspca._options import ModuleOptions, Options
from gradspca._progress import ignore_progress
from gradspca._types import Floats, Indices
from gradspca.data._cohort_genes import joined
from gradspca.data._cohort_record import with_constants
from gradspca.data._cohorts import read_cohorts
from gradspca.data._covariates import Covariates
from gradspca.data._samples import group_rows
from gradspca.data._study_record import join_columns
from gradspca.data._table import Table
from gradspca.model._inputs import options_for
from gradspca.modules._discover import discover_modules
from gradspca.modules._find_modules import find_modules
from gradspca.modules._module_set import as_module_set
from gradspca.modules.search._adjusted import adjust_data
from gradspca.modules.search._find import find
from gradspca.results._module_table import incidence
from gradspca.results._names import labels_of, with_labels
from gradspca.statistics._cohort import Cohort, read_cohort
from gradspca.tuning._resample import Study, check_jobs, resample
from gradspca.tuning._stability import subsamples

_RECOVERED = 0.5  # The Jaccard index at which a module counts as found again.
_FEWEST_SHARED = 3  # Genes. One or two can be in any large module.
_FEWEST_SAMPLES = 8
_FEWEST_BLOCKS = 5  # Unless they are asked for. Fewer allow hardly any different subsamples.


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ModuleStability:
    """The result of `module_stability`: how reliably each module and gene is found again.

    Attributes:
        table: A table with one row per module. `size` is its number of genes. `jaccard` is its mean
            overlap (Jaccard index) with its best match in each subsample, from 0 to 1. `recovered`
            is the fraction of subsamples in which that overlap is at least 0.5. Annotated modules
            also have their `label`.
        members: A table with one row for each gene of each `module`. `frequency` is the fraction of
            subsamples in which the module's best match contains this gene. If `annotate` has added
            symbols, the table also has the gene's `symbol`.
    """

    table: pd.DataFrame
    members: pd.DataFrame

    def __repr__(self) -> str:
        return self.table.to_string(float_format="{:.2f}".format)


def module_stability(
    data: Any,
    modules: Any,
    *,
    n_subsamples: int = 5,
    share: float = 0.8,
    blocks: Any = None,
    covariates: Any = None,
    layer: str | None = None,
    n_jobs: int | None = None,
    max_memory_gb: float = Options.max_memory_gb,
    device: Any = None,
    progress: bool | None = None,
    random_state: Seed = 0,
) -> ModuleStability:
    """Measure how reliably each module is found again when some samples are left out.

    The search is repeated on random subsamples, with its original settings. In each subsample,
    every module is compared with its best match, which is the module that overlaps it most. The
    overlap is the Jaccard index: the number of genes in both, divided by the number in either.

    This shows whether a module depends on a few particular samples. The subsamples overlap, so even
    a stable module may be specific to your study. Use `preservation` to test it in other data.

    Args:
        data: The data in which the modules were found. For several cohorts, pass it in the same
            form as to `discover_modules`.
        modules: The result of `discover_modules`, or that of `find_modules`, whose sparse PCA is
            repeated at the same penalty. Any other modules, such as gene lists, are compared with
            those that `discover_modules` finds with its default settings.
        n_subsamples: The number of subsamples. Each takes nearly as long as the original search.
            They leave out all samples equally often, so the default five leave out each sample
            once. Use 20 or more for a precise `frequency` of single genes.
        share: The fraction of the samples, or of the blocks, in each subsample. They are drawn
            without replacement.
        blocks: Groups of related samples, such as those of one donor, which are drawn or left out
            together. Give one label per sample, or the name of a column in the sample table. By
            default donors are detected as in `model_traits`, and used if there are at least five.
        covariates: The values of the covariates that the original search removed. They are needed
            only if the modules have no record of them.
        layer: The AnnData layer to use. The default is the one in which the modules were found.
        n_jobs: The number of parallel processes, or -1 for one per core. They are run by joblib,
            which can also send them to a Dask cluster. It does not change the result.
        max_memory_gb: The most memory, in GB, that each process may use in addition to the data.
        device: Where to compute: "cpu", or "cuda" for a GPU.
        progress: Whether to show a progress bar. By default, long interactive runs show one.
        random_state: The seed for drawing the subsamples.

    Returns:
        A `ModuleStability`. Its `table` says how well each module was recovered, and its `members`
        how often each gene stayed in its module.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells, n_modules=2)
        >>> gradspca.module_stability(cells, modules, n_subsamples=3).table["recovered"].tolist()
        [1.0, 1.0]
    """
    n_jobs, seed = check_jobs(n_jobs), check_seed(random_state)
    with collect_warnings() as warnings:
        given = as_module_set(modules)
        if isinstance(data, Mapping):
            data, layer = joined(read_cohorts(data, None, layer, None, given.origin.layer)), None
        cohort = read_cohort(data, given, layer, covariates)
        running = {"max_memory_gb": max_memory_gb, "device": device, "progress": progress}
        study, search = _repetition(cohort, running)
        units = pd.factorize(cohort.blocks(blocks, []))[0]
        if blocks is None and units.max() + 1 < _FEWEST_BLOCKS:
            units = np.arange(len(units))
        draws = balanced_subsamples(units, n_subsamples, share, seed)
        found = resample(search, study, draws if len(cohort.columns) else [], n_jobs, "subsample")
    result = _matched(cohort, found)
    result.table.attrs = {"n_subsamples": len(draws), "share": share, "warnings": warnings}
    return result


def balanced_subsamples(units: Indices, count: int, share: float, seed: Seed) -> list[Indices]:
    """Each leaves out a random choice of the units that have been left out least often.

    Each alone is as random as any, but their mean is more precise than that of independent ones.
    """
    rng, times_out = np.random.default_rng(seed), np.zeros(units.max() + 1, int)
    size = len(np.unique(units[subsamples(units, count, share, rng, _FEWEST_SAMPLES)[0]]))
    draws = []
    for _ in range(int(count)):
        order = rng.permutation(len(times_out))
        out = order[np.argsort(times_out[order], kind="stable")[: len(order) - size]]
        times_out[out] += 1
        draws.append(np.flatnonzero(~np.isin(units, out)))
    return draws


def _repetition(cohort: Cohort, running: dict[str, Any]) -> tuple[Study, Any]:
    """The study under the modules' settings, and what finds the modules of some of its samples."""
    origin, table = cohort.modules.origin, cohort.table
    if cohort.modules.has_lost_origin:
        raise ValueError(
            "This table of modules does not say how they were found, as happens after a join, a "
            "merge or a file, so the search cannot be repeated. Pass the modules as they were "
            "returned."
        )
    if origin.method and len(absent := cohort.modules.members.index[cohort.columns < 0]):
        raise ValueError(
            f"Gene {absent[0]!r} of the modules is missing from "
            "the data. Pass the data that they were found in, or use preservation for another."
        )
    settings = {name: x for name, x in origin.settings.items() if x is not None}
    fewest = settings.pop("min_cohorts", None)
    settings = {name: x for name, x in settings.items() if name not in ("gap", "remove_depth")}
    if fewest and cohort.cohorts is None:
        raise ValueError(
            "The modules were found in several cohorts, and this data does not show them. Pass it "
            "as it was searched."
        )
    known = with_constants(cohort.covariates, cohort.cohorts)
    removed = join_columns(table.samples, known, cohort.depth())
    removed = removed.set_axis(range(removed.shape[1]), axis=1)
    search = partial(_discovered, covariates=removed, cohorts=cohort.cohorts, fewest=fewest)
    if origin.method == "fit":
        if cohort.covariates.size:
            raise ValueError("A fit removes no covariates, so leave them out.")
        search = partial(_grouped, n_modules=settings.pop("n_modules", None))
    conversion = {name: getattr(cohort.options, name) for name in ("correlation", "missing")}
    options = options_for(None, **settings, **conversion, **running)
    mask = np.isin(np.arange(len(table.genes)), cohort.background)
    numbered = Table(table.values, pd.RangeIndex(len(table.samples)), pd.RangeIndex(len(mask)))
    return Study(numbered, replace(options, mask=mask)), search


def _discovered(
    study: Study,
    rows: Indices,
    covariates: pd.DataFrame,
    cohorts: pd.Series | None,
    fewest: int | None,
) -> tuple[list[Indices], bool]:
    names = ["correlation", "missing", "mask", "tol", "max_memory_gb", "device", "random_state"]
    options = {name: getattr(study.options, name) for name in names}
    table = study.of(rows).table
    # These are typed already, and hold the depth of cells.
    frame = covariates.iloc[rows].set_axis(table.samples)
    own: Any = Covariates(frame, pd.DataFrame())
    if cohorts is not None and fewest:
        groups = group_rows(labels := cohorts.iloc[rows].set_axis(table.samples))
        own = {name: Covariates(frame.iloc[x], pd.DataFrame()) for name, x in groups.items()}
        # Whole cohorts are left out if they are the donors.
        fewest = max(round(fewest * len(groups) / cohorts.nunique()), min(fewest, 2))
        options |= {"cohorts": labels, "min_cohorts": fewest}
        found = discover_modules(
            table, covariates=own, remove_depth=False, check_input=False, progress=False, **options
        )
        return [np.array(genes) for genes in found.genes.values()], found.converged
    # Only the members count here, so neither cores nor scores are computed.
    given = ModuleOptions(covariates=own, remove_depth=False)
    settings = replace(study.options, n_components=1, check_input=False)
    data = adjust_data(table, given, settings, ignore_progress).genes
    modules = find(data, settings, ignore_progress, n_subsamples=1)[0]
    return [data.inputs.genes[module.genes] for module in modules], True


def _grouped(study: Study, rows: Indices, n_modules: int | None) -> tuple[list[Indices], bool]:
    fit = study.fitter_of(rows).fit(study.options)
    members = find_modules(fit, n_modules=n_modules and min(n_modules, len(fit.selected)))
    groups = members.groupby("module", observed=True).groups
    return [np.array(genes) for genes in groups.values()], fit.converged


def _matched(cohort: Cohort, found: list[list[Indices]]) -> ModuleStability:
    labels, n_genes = cohort.modules.member_modules, len(cohort.table.genes) + 1
    # A gene of a user's list that the data lacks stands in a last column, which no match has.
    columns = cohort.columns % n_genes
    is_present = cohort.columns >= 0
    own = incidence([columns[is_present & (labels == x)] for x in labels.categories], n_genes)
    sizes, jaccards, stays = own.sum(axis=1), [], []
    for modules in found:
        # An empty module is the match of those that have none.
        other = incidence([np.arange(0), *modules], n_genes)
        shared = (own @ other.T).toarray()
        shared *= shared >= np.minimum(sizes, _FEWEST_SHARED)[:, None]
        jaccard = shared / np.maximum(np.add.outer(sizes, other.sum(axis=1)) - shared, 1)
        jaccards.append(jaccard.max(axis=1))
        stays.append(other.toarray()[jaccard.argmax(axis=1)[labels.codes], columns])
    best = pd.DataFrame(jaccards, columns=pd.Index(labels.categories, name="module"), dtype=float)
    table = {"size": sizes, "jaccard": best.mean(), "recovered": (best >= _RECOVERED).mean()}
    frequency: Floats = np.mean(stays, axis=0) if stays else np.zeros(0)
    members = pd.DataFrame({"module": labels, "frequency": frequency}, cohort.modules.members.index)
    if "symbol" in cohort.modules.members:
        members["symbol"] = cohort.modules.members["symbol"].to_numpy()
    labelled = with_labels(pd.DataFrame(table), labels_of(cohort.modules))
    return ModuleStability(table=labelled, members=members)
