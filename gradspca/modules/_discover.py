"""Every module of a data set. The files of the steps are in `search/`.

    0. Remove the covariates, and set aside genes that hardly any sample has.     _adjusted.py
       Keep the samples at hand, or a subsample of very many.                        _held.py
    1. Whiten: shrink the leading components, so that none hides a smaller one.      _whitening.py
    twice, the second time on what the first peaks leave                             _peaks.py
        2. Take groups of neighbouring genes, and the leading components, as seeds.  _seeds.py
        3. Let all seeds climb at once, by thresholded power steps, to their peaks.  _climb.py
        4. Keep the peaks that noise could not give, and follow them in subsamples.  _null.py
    5. Regress each gene on all peaks. It is a member where its coefficient is large. _members.py
    6. Solve for each module's core: one non-negative component, certified.      _assemble.py
    7. Correlate the genes that were left out with the scores.                   _left_out.py

Several cohorts are standardised on their own and searched as one: see `_cohorts.py`.
All the numbers are in `_constants.py`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gradspca._arguments import Seed
from gradspca._messages import collect_warnings, term
from gradspca._options import ModuleOptions, Options, each_checked
from gradspca._progress import ProgressCallback, progress_bar
from gradspca.data._table import as_table, is_instance_of
from gradspca.linalg._threads import threaded_bands
from gradspca.model._inputs import options_for
from gradspca.modules.search._adjusted import adjust_data
from gradspca.modules.search._assemble import assemble, scorer_of, solve_cores
from gradspca.modules.search._cohorts import search_cohorts
from gradspca.modules.search._find import capped, find
from gradspca.modules.search._left_out import with_masked_genes
from gradspca.results._modules import Modules


def discover_modules(
    data: Any,
    n_modules: int | None = ModuleOptions.n_modules,
    *,
    cohorts: Any = ModuleOptions.cohorts,
    min_cohorts: int | None = ModuleOptions.min_cohorts,
    covariates: Any = ModuleOptions.covariates,
    blocks: Any = ModuleOptions.blocks,
    samples: Any = ModuleOptions.samples,
    remove_depth: bool = ModuleOptions.remove_depth,
    check_input: bool = ModuleOptions.check_input,
    correlation: str = ModuleOptions.correlation,
    missing: str = ModuleOptions.missing,
    layer: str | None = ModuleOptions.layer,
    mask: Any = ModuleOptions.mask,
    tol: float = ModuleOptions.tol,
    max_memory_gb: float = ModuleOptions.max_memory_gb,
    device: Any = ModuleOptions.device,
    progress: bool | None = ModuleOptions.progress,
    random_state: Seed = ModuleOptions.random_state,
) -> Modules:
    """Find the modules of co-expressed genes: groups of five or more that rise and fall together.

    You do not need to choose the number of modules or a threshold. A gene may belong to several
    modules, or to none. Next, `annotate` names the modules, `model_traits` tests them against
    traits, and `report` writes them up.

    The search starts from hundreds of small groups of correlated genes, and refines each until it
    stops changing. It keeps a group only if its genes are more correlated than noise could make
    them, even when the samples are not independent. Regression then decides which genes are
    members. The leading genes of each module, its core, form a sparse principal component that is
    proven to be within `tol` of the optimum.

    To find the modules that several cohorts share, pass a dictionary of data sets, or one data set
    and `cohorts`. Each cohort is standardised on its own, so they may differ in size, platform and
    genes, which are matched by name. `covariates`, `blocks`, `samples`, `layer` and `mask` may then
    be dictionaries with an entry for each cohort.

    Args:
        data: Expression on a log scale, with samples in rows and genes in columns, such as the
            result of `prepare_counts`. It may be an AnnData, a DataFrame, an array, or anything
            else that `fit` takes. For several cohorts, a dictionary of these by name.
        n_modules: Keep at most this many modules. They are the same as the first ones of a search
            without a limit.
        cohorts: What divides one data set into cohorts, such as the patient that each cell came
            from: the name of a column in the sample table, or a label for each sample.
        min_cohorts: The number of cohorts in which a module must hold. The default is half of them,
            and at least two. With 1, you also get the modules that only one cohort has.
        covariates: Unwanted effects to remove from every gene first, such as the batch. Give names
            of columns in the sample table, a formula such as "~ batch + age", the path of a sample
            sheet, or the values. Text, categories and whole numbers with only a few repeated values
            are treated as groups, and other numbers as linear effects. Sparse data stays sparse.
            Later tests adjust for the same covariates.
        blocks: Which samples belong together, such as those of one donor, given like `covariates`.
            A block of fewer than ten samples counts as a single sample, so it cannot make a module
            on its own, and subsamples take or leave it whole. Later tests use the same blocks. The
            default is a column with a name such as "donor" or "patient", if there is one.
        samples: A sample sheet, or its path, with further columns that `covariates` and `blocks`
            may name.
        remove_depth: Whether to remove the sequencing depth of single cells, which would otherwise
            put most genes into one module. Single cells are recognised from the notes of
            `prepare_counts`, or from their values.
        check_input: Whether to refuse values that do not look log-transformed, such as counts, and
            a table whose row and column names show that it is transposed.
        correlation: "pearson", or "spearman" or "bicor" (WGCNA's biweight midcorrelation), which
            are robust to outlying samples. It is computed after the covariates are removed. Scores
            are always weighted sums of the expression values, not of their ranks.
        missing: "refuse" raises an error if a searched gene has NaN. "impute" fills in missing
            values by regression, and leaves out genes that are missing in over half of the samples.
            The modules and their gaps then refer to the imputed data.
        layer: The layer of an AnnData to read instead of `X`.
        mask: The genes to search, such as the highly variable ones: true or false for each gene, or
            the name of such a column in an AnnData's `var`. The other genes cannot be members of a
            module, but they still get a kME. It is NaN if the gene has missing values, unless
            `missing` is "impute", which uses the samples that have the gene.
        tol: The largest relative gap to accept between a module's core and the optimum.
        max_memory_gb: The most memory, in GB, to use for the correlations between genes, or for
            the samples of a file that is left on disk.
        device: "cpu", or "cuda" for a GPU. The default is the CPU, or a tensor's own device.
        progress: Whether to show a progress bar. By default, long interactive runs show one.
        random_state: It is recorded but changes nothing, because the search uses no random numbers.

    Returns:
        The `Modules`, with their genes, their scores in each sample, and a table that describes
        them. Print it for an overview. If no module was found, that says why.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> modules = gradspca.discover_modules(cells)
        >>> modules.table.loc[["M1", "M2", "M3"], "family"].tolist()
        ['F1', 'F2', 'F1']
        >>> "CCNB1" in modules.genes["M2"]
        True
        >>> shared = gradspca.discover_modules(cells, cohorts="hours")
        >>> list(shared.by_cohort)
        ['0', '24', '48', '72']
    """
    arguments = {name: value for name, value in locals().items() if name != "data"}
    if is_instance_of(data, "anndata", "Raw"):
        raise TypeError(
            "adata.raw alone lacks the table of cells. Pass adata.raw.to_adata(), or use "
            "gradspca.tl.discover_modules(adata, use_raw=True)."
        )
    given = each_checked(ModuleOptions(**arguments))
    shared = {name: value for name, value in vars(given).items() if hasattr(Options, name)}
    options = options_for(data, n_components=1, **shared)
    with (
        collect_warnings() as warnings,
        threaded_bands(),
        progress_bar(options.progress) as on_progress,
    ):
        has_cohorts = isinstance(data, Mapping) or given.cohorts is not None
        modules = (search_cohorts if has_cohorts else _search)(data, given, options, on_progress)
    settings = {"random_state": shared["random_state"], "remove_depth": given.remove_depth}
    return replace(modules, **settings, cautions="\n".join(warnings))


def _search(
    data: Any, given: ModuleOptions, options: Options, on_progress: ProgressCallback
) -> Modules:
    """In one table."""
    if given.min_cohorts is not None:
        raise ValueError(
            f"{term('min_cohorts')} needs several cohorts. Pass several tables, or name the column "
            f"that divides this one as {term('cohorts')}."
        )
    adjusted = adjust_data(as_table(data, options.layer, lazily=True), given, options, on_progress)
    found, stopped = find(adjusted.genes, options, on_progress)
    found, stopped = found[: given.n_modules], capped(given.n_modules, len(found)) or stopped
    cores = solve_cores(found, adjusted.genes.partial, options)
    modules = assemble(adjusted.genes, found, cores, scorer_of(adjusted, options), stopped, options)
    return with_masked_genes(modules, adjusted, options)
