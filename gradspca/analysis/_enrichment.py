"""Over-representation of gene sets."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gradspca._arguments import check_whole
from gradspca._messages import counted, warn
from gradspca.analysis._gene_sets import as_gene_sets
from gradspca.analysis._members import as_members
from gradspca.data._genes import as_gene_series
from gradspca.results._fit import Fit
from gradspca.results._modules import Modules


def enrich(
    genes_or_modules: Any,
    gene_sets: Any,
    *,
    background: Any = None,
    rename: Any = None,
    min_size: int = 1,
    max_size: int | None = None,
) -> pd.DataFrame:
    """One-sided hypergeometric tests, with Benjamini and Hochberg's correction in each module.

    Args:
        genes_or_modules: The result of `discover_modules` or of `find_modules`, a `Fit` (for its
            components), a list of genes, or a mapping from names to such lists.
        gene_sets: The path of a GMT file, which may be gzipped, or a mapping from terms to genes.
        background: The genes that could have been selected, as a list, a `Fit` or a `Modules`. By
            default those that were `fitted`. Only genes in at least one set count.
        rename: A Series or mapping from the data's gene ids to those of the sets, such as symbols.
        min_size: Test only sets with at least this many genes in the background...
        max_size: ...and at most this many.

    Returns:
        A row for each `module` and `term`, by rising p within a module: `overlap`, `odds_ratio`,
        `p`, `q`, the sizes that were tested (`module_size`, `term_size`, `background_size`), the
        overlapping `genes`, and the `background` in words. With no modules, it has no rows.
    """
    sets, (queries, fitted) = as_gene_sets(gene_sets), _queries(genes_or_modules)
    least = check_whole("min_size", min_size, 1)
    most = np.inf if max_size is None else check_whole("max_size", max_size, least)
    offered = fitted if background is None else _gene_list(background, "background")
    if isinstance(genes_or_modules, Modules) and not queries:
        return _test("", set(), {"": set()}, 1).assign(background="").iloc[:0]
    if rename is not None:
        every = pd.Index(
            [*(offered or []), *(gene for genes in queries.values() for gene in genes)]
        )
        rename = as_gene_series(rename, every.unique(), "rename").dropna().to_dict()
    named = {module: _renamed(genes, rename) for module, genes in queries.items()}
    annotated = set[str]().union(*sets.values())
    _require_match(set[str]().union(*named.values()), annotated)
    universe = annotated if offered is None else annotated & _renamed(offered, rename)
    _check_background(set[str]().union(*named.values()) & annotated, universe, offered is None)
    sets = {term: genes & universe for term, genes in sets.items()}
    sets = {term: genes for term, genes in sets.items() if least <= len(genes) <= most}
    if not sets:
        raise ValueError(
            f"No set has from min_size = {least} to max_size = {most} genes in the background. "
            "Widen those limits."
        )
    tests = [_test(name, genes & universe, sets, len(universe)) for name, genes in named.items()]
    source = "the given genes" if background is not None else "the fitted genes"
    words = "all genes in the sets" if offered is None else f"{source} that are in a set"
    return pd.concat(tests, ignore_index=True).assign(background=words)


def _queries(given: Any) -> tuple[dict[Any, list[Any]], list[Any] | None]:
    """The lists to test, and the genes of the fit that they came from, if that is known."""
    if isinstance(given, Fit):
        components = {name: genes.index.tolist() for name, genes in given.top_genes(None).items()}
        return components, _gene_list(given, "background")
    if isinstance(given, pd.DataFrame | Modules):
        members = as_members(given)
        groups = members.groupby("module", observed=True).groups
        return {name: list(x) for name, x in groups.items()}, members.attrs.get("background")
    lists = given if isinstance(given, Mapping) else {"genes": given}
    return {name: _gene_list(genes, "genes_or_modules") for name, genes in lists.items()}, None


def _gene_list(genes: Any, argument: str) -> list[Any]:
    if isinstance(genes, Fit):
        return genes.loadings.index[genes.fitted].tolist()
    if isinstance(genes, Modules):
        return genes.weights.index[genes.fitted].tolist()
    if isinstance(genes, str | pd.DataFrame) or not isinstance(genes, Iterable):
        raise TypeError(f"{argument} must list genes, but it is a {type(genes).__name__}.")
    return list(genes)


def _renamed(genes: list[Any], rename: dict[Any, Any] | None) -> set[str]:
    return {str(rename.get(gene, gene) if rename else gene) for gene in genes}


def _require_match(genes: set[str], annotated: set[str]) -> None:
    if not genes:
        raise ValueError("There are no genes to test. Pass at least one.")
    if not genes & annotated:
        raise ValueError(
            f"None of the {counted(len(genes), 'gene')} is in any set. The genes look like "
            f"{sorted(genes)[:3]}, and the sets' like {sorted(annotated)[:3]}. Use sets with the "
            "same kind of id, or translate the ids with rename."
        )


def _check_background(genes: set[str], universe: set[str], is_assumed: bool) -> None:
    if outside := sorted(genes - universe):
        raise ValueError(
            f"The background lacks {counted(len(outside), 'tested gene')}, such as {outside[:3]}. "
            "It must hold every gene that could have been selected."
        )
    if is_assumed:
        warn(
            "With no background, all genes in the sets are used, which overstates enrichment for "
            "whatever the tissue expresses. Pass the fit, or its genes, as background."
        )


def _test(module: Any, genes: set[str], sets: dict[Any, set[str]], total: int) -> pd.DataFrame:
    shared = [sorted(genes & members) for members in sets.values()]
    overlap, sizes = np.array([len(x) for x in shared]), np.array([len(x) for x in sets.values()])
    # Many terms have the same two counts, and the tail is slow to sum.
    distinct, inverse = np.unique([overlap, sizes], axis=1, return_inverse=True)
    p = stats.hypergeom.sf(distinct[0] - 1, total, distinct[1], len(genes))[inverse.ravel()]
    with np.errstate(divide="ignore", invalid="ignore"):
        neither = total - sizes - len(genes) + overlap
        odds_ratio = overlap * neither / ((len(genes) - overlap) * (sizes - overlap))
    columns = {
        "module": module,
        "term": list(sets),
        "overlap": overlap,
        "odds_ratio": odds_ratio,
        "p": p,
        "q": stats.false_discovery_control(p),
        "module_size": len(genes),
        "term_size": sizes,
        "background_size": total,
        "genes": [", ".join(names) for names in shared],
    }
    return pd.DataFrame(columns).sort_values("p", kind="stable")
