"""Each gene's association with each trait."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import check_flag, check_number
from gradspca._messages import collect_warnings
from gradspca._types import Floats, Indices
from gradspca.data._blocks import group_means
from gradspca.data._checks import require_finite, require_orientation
from gradspca.data._cohort_genes import joined
from gradspca.data._cohorts import read_cohorts
from gradspca.data._infer_study import study_of
from gradspca.data._matrix import dense_block
from gradspca.data._scale import require_logarithms
from gradspca.data._table import Table, as_table
from gradspca.linalg._threads import threaded_bands
from gradspca.modules._module_scores import module_scores
from gradspca.modules._module_set import ModuleSet, as_module_set, loaded
from gradspca.results._scores import with_study
from gradspca.statistics._gene_modules import modules_by_gene
from gradspca.statistics._significance import with_q
from gradspca.statistics.traits._contrasts import (
    ORDER,
    contrasts_of,
    references_of,
    with_trait_order,
)
from gradspca.statistics.traits._effect_table import warn_of_untested, with_cohorts, with_tests
from gradspca.statistics.traits._gene_models import GeneValues, fit_genes, in_bands
from gradspca.statistics.traits._sandwich import Estimates
from gradspca.statistics.traits._trait_model import has_all_values, trait_design
from gradspca.statistics.traits._trait_study import TraitStudy, read_trait_study

_TELLING_GENES = 50  # Enough to show whether the samples are independent.


def gene_significance(
    data: Any,
    traits: Any,
    *,
    modules: Any = None,
    samples: Any = None,
    covariates: Any = None,
    reference: Any = None,
    blocks: Any = None,
    layer: str | None = None,
    confidence: float = 0.95,
    check_input: bool = True,
) -> pd.DataFrame:
    """Test each gene's association with each trait, as `model_traits` does for modules.

    The column `r` is what WGCNA calls gene significance (GS): the gene's correlation with the
    trait, here after any covariates. With `modules`, the table also says which module each gene
    is in, like the `geneInfo` table of WGCNA's tutorial. `plot_membership` draws it.

    The model is that of `model_traits`. It adjusts for what `prepare_counts` removed, for the depth
    of cells, and with `modules` for what their search removed. Their donors are used too. A missing
    value leaves that sample out for that gene only. Two things differ from the test of a module:

    - The variance between donors is rounded, by about a tenth, so that genes can share the work.
    - If over a tenth of the samples have a gene's lowest value, as with the zeros of cells, its
      error is at least that of ordinary least squares. A small group may be all zeros by chance.

    Each gene's variance comes from that gene alone. With only a few samples in a group, limma,
    edgeR and DESeq2 have more power, since they share information between genes.

    Args:
        data: Samples by genes, on a log scale, or a mapping from the names of cohorts to such
            tables. Sparse values stay sparse, and those in a file are loaded.
        traits: The traits to test, in any form that `model_traits` accepts.
        modules: The result of `discover_modules`, or any other modules that `module_scores` takes.
        samples: A sample sheet, or its path.
        covariates: Further variables to adjust for, as in `model_traits`.
        reference: The level of a factor that its other levels are compared with.
        blocks: The donor of each sample, as in `model_traits`.
        layer: The AnnData layer to read. By default, the one that the modules were found in.
        confidence: The level of the confidence intervals.
        check_input: Whether to refuse data that looks like raw counts, or transposed.

    Returns:
        A row for each `gene`, `trait` and `level`, with the columns of `model_traits`. Traits come
        in the order given, each with its genes by rising `p`. The `estimate` is in the units of the
        data, so for two groups in log2 values it is the log2 fold change. `q` is Benjamini and
        Hochberg's over the genes, for each trait and level on its own. A gene that does not vary
        has NaN.

        With `modules` there are also the gene's `module` ("" for none) and its `kme` there, and
        after `annotate` its `symbol` and the module's `label`. A gene in several modules stands
        under the one with the highest kME, and `other_modules` lists the rest.

        With cohorts, estimates are in standard deviations of the gene within a cohort. The combined
        rows come first, and then those of each `cohort`.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> modules = gradspca.discover_modules(cells, n_modules=2)
        >>> genes = gradspca.gene_significance(cells, "medium", modules=modules)
        >>> genes.set_index("gene").loc[["CDK1"], ["module", "level", "kme", "r"]].round(1)
             module   level  kme    r
        gene
        CDK1     M2  growth  0.9  0.4
    """
    confidence = check_number("confidence", confidence, "above 0 and below 1", lambda x: 0 < x < 1)
    given = None if modules is None else as_module_set(modules)
    with collect_warnings() as warnings, threaded_bands():
        table = _table(data, layer, given, check_flag("check_input", check_input))
        data, layer = (data, layer) if isinstance(data, Mapping) else (table, None)
        scores = _some_genes(table) if given is None else module_scores(data, given, layer=layer)
        study = read_trait_study(scores, traits, data, samples, covariates, blocks)
        if study.traits.columns.empty:
            raise ValueError("traits has no column to test. Pass a number or a label that repeats.")
        values = GeneValues.of(table.in_memory(), study.cohorts)
        tests = _tests(values, study, references_of(study.traits, reference), confidence)
        warn_of_untested(tests)
        tests = with_trait_order(_with_q(tests), study.traits)
        tests = tests.sort_values([ORDER, "p"], ignore_index=True).drop(columns=ORDER)

        def tests_in(rows: Indices, references: dict[Any, Any]) -> pd.DataFrame:
            return _tests(values.of_samples(rows), study.of_cohort(rows), references, confidence)

        if study.cohorts is not None:
            tests = with_cohorts(tests, study.cohorts, tests_in, _with_q)
    about = pd.DataFrame({"gene": table.genes.to_flat_index()})
    if given is not None:
        columns = given.columns_in(table.genes) if len(given.members) else np.arange(0)
        kme = _kme(given, columns, values, scores)
        about = about.join(modules_by_gene(given, columns, kme, table.genes))
    about = about.iloc[tests.pop("gene")].reset_index(drop=True)
    result = about.join(with_trait_order(tests, study.traits))
    result.attrs.update(study.facts, confidence=confidence, warnings=warnings)
    result.attrs.update({} if given is None else {"modules": list(map(str, scores))})
    return result


def _table(data: Any, layer: str | None, modules: ModuleSet | None, checks: bool) -> Table:
    """Several cohorts as one."""
    if isinstance(data, Mapping):
        cohorts = read_cohorts(data, None, layer, None, modules.origin.layer if modules else None)
        table, parts = joined(cohorts).in_memory(), list(cohorts.tables.values())
    else:
        table = loaded((modules.table_of if modules else as_table)(data, layer, lazily=True))
        parts = [table]
    if not len(table.genes) or len(table.samples) < 3:
        raise ValueError(
            f"This needs at least 3 samples and a gene, but the data has {len(table.samples):,} "
            f"and {len(table.genes):,}."
        )
    if checks and not (modules and modules.origin.settings.get("check_input") is False):
        for part in parts:
            require_orientation(part.samples, part.genes)
            require_logarithms(part.values)
    require_finite(table, np.arange(len(table.genes)), allows_missing=True)
    return table


def _some_genes(table: Table) -> pd.DataFrame:
    """In place of scores, to carry the record of the study."""
    genes = np.arange(len(table.genes))[:: len(table.genes) // _TELLING_GENES + 1]
    frame = pd.DataFrame(dense_block(table.values, genes), table.samples)
    return with_study(frame, study_of(table))


def _tests(
    values: GeneValues, study: TraitStudy, references: dict[Any, Any], confidence: float
) -> pd.DataFrame:
    """Genes go by their positions, since names may repeat."""
    parts, genes = [], np.arange(values.values.shape[1])
    for name, trait in study.traits.items():
        used = has_all_values(study, name)
        own = values.of_samples(np.flatnonzero(used))
        labels, columns = contrasts_of(trait[used], references.get(name))
        found = np.full((4, len(labels), len(genes)), np.nan)
        if design := trait_design(study, name, used, columns, np.eye(len(labels))):
            found[:, design.kept] = fit_genes(own, design)
        every = np.ones((len(columns), 1))
        groups = every if labels[0][0] is None else columns
        n, *n_levels = own.counts(np.hstack([every, groups])).astype(int)
        for i, (level, base, _) in enumerate(labels):
            keys = {"trait": name, "level": level, "reference": base}
            words = {key: np.full(len(genes), x, object) for key, x in keys.items()}
            numbers = dict(zip(Estimates._fields, found[:, i], strict=True))
            counts = {"n": n, "n_level": n_levels[i]}
            parts.append(pd.DataFrame({"gene": genes} | words | counts | numbers))
    return with_tests(pd.concat(parts, ignore_index=True), confidence)


def _with_q(tests: pd.DataFrame) -> pd.DataFrame:
    """Over the genes, so that one trait's many findings do not lower the bar for another."""
    keys = [name for name in ("trait", "level", "cohort") if name in tests]
    numbers = tests.groupby(keys, dropna=False, sort=False).ngroup().to_numpy()
    q = np.full(len(tests), np.nan)
    for number in np.unique(numbers):
        q[numbers == number] = with_q(tests.loc[numbers == number, ["p"]])["q"]
    return tests.assign(q=q)


def _kme(modules: ModuleSet, columns: Indices, values: GeneValues, scores: pd.DataFrame) -> Floats:
    """Each member's: that of the search, or else its correlation with the score in this data."""
    if "kme" in modules.members:
        return modules.members["kme"].to_numpy(float)
    kme = np.full(len(columns), np.nan)
    for code, (_, score) in enumerate(scores.reset_index(drop=True).items()):
        rows = np.flatnonzero((modules.member_modules.codes == code) & (columns >= 0))
        for own in in_bands(rows, len(score)):
            block = values.block(columns[own])
            block = block if values.cohorts is None else block - group_means(block, values.cohorts)
            with np.errstate(invalid="ignore", divide="ignore"):
                is_known = (~np.isnan(block) & score.notna().to_numpy()[:, None]).sum(axis=0) > 2
                kme[own[is_known]] = pd.DataFrame(block[:, is_known]).corrwith(score)
    return kme
