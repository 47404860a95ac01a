"""Every module of a data set. The files of the steps are in `search/`.

    0. Remove the covariates, and set aside genes that hardly any sample has.     _adjusted.py
    1. Whiten: shrink the leading components, so that none hides a smaller one.      _space.py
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
    """Find all the groups of five or more genes that rise and fall together.

    Hundreds of seeds climb at once to groups of genes that pick themselves out. A group is kept if
    noise could not give it, whether or not the samples are independent. Its members are chosen by
    regression, and its core is a sparse component with a certificate.

    Several cohorts are each standardised on their own, and searched together for the modules that
    they share. They may differ in size, platform and genes, which are matched by name.
    `covariates`, `blocks`, `samples`, `layer` and `mask` may then map their names to their own.

    Args:
        data: Samples by genes, on a log scale: anything that `fit` takes. Or a mapping from the
            names of cohorts to such tables.
        n_modules: Keep at most so many. They are the first of those found without a cap.
        cohorts: What divides one table into cohorts, such as the patients of cells: the name of a
            column in the sample table, or a label for each sample.
        min_cohorts: In how many cohorts a module must hold. By default in half of them, and in
            two. With 1, each cohort's own modules are given too.
        covariates: What to remove from every gene first, such as the batch: names of columns in
            the sample table, a formula such as "~ batch + age", the path of a sheet, or the values.
            Text, categories and few repeated whole numbers enter as groups, and other numbers
            linearly. Sparse data stays sparse. Tests on the result adjust for them.
        blocks: Samples that belong together, such as a donor's, in the same forms. A block of under
            ten samples counts as one: it makes no module alone, and leaves a subsample whole. The
            result keeps them for the tests. By default, a column that is headed as donors.
        samples: A sample sheet, or its path, whose columns those two may name.
        remove_depth: Whether to remove the depth of single cells too, which otherwise makes a
            module of most genes. Cells are known by their record, or by their values.
        check_input: As for `fit`.
        correlation: "pearson", or the robust "spearman" or "bicor" (the biweight midcorrelation),
            taken after the covariates are removed. Scores are linear in the genes either way.
        missing: "refuse" NaN, or "impute" it by regression, in the genes that at least half of the
            samples have. Modules and their gaps are then those of the completed matrix.
        layer: The AnnData layer to read instead of `X`.
        mask: One Boolean for each gene, or the name of such a column in an AnnData's `var`.
            Genes that are left out keep their rows, and are in no module.
        tol: The largest gap to accept for a core.
        max_memory_gb: The memory that S may take, or the samples of a file.
        device: "cpu" or "cuda". By default the CPU, or a tensor's own device.
        progress: Whether to show a bar. By default, long interactive runs show one.
        random_state: Only recorded, since the search draws nothing at random.

    Returns:
        The modules, their scores and a table about them. With none, its summary says why.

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
