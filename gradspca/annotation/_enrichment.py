"""Over-representation of gene sets."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gradspca._arguments import check_whole
from gradspca._messages import counted, term, warn
from gradspca.annotation._gene_sets import as_gene_sets
from gradspca.annotation._overlap import overlap_test
from gradspca.data._genes import as_gene_series, mismatch
from gradspca.modules._module_set import ModuleSet, as_module_set
from gradspca.results._fit import Fit
from gradspca.results._modules import Modules
from gradspca.results._names import labels_of, with_labels

# Of the background or of the sets' genes, whichever are fewer. Below it, matches are chance.
_LEAST_SHARED = 0.02


def enrich(
    genes_or_modules: Any,
    gene_sets: Any,
    *,
    background: Any = None,
    rename: Any = None,
    min_size: int = 1,
    max_size: int | None = None,
) -> pd.DataFrame:
    """Test each module for enrichment in gene sets, such as pathways or cell-type markers.

    This is an over-representation analysis. For each module and gene set, a one-sided
    hypergeometric test asks whether they share more genes than expected by chance. Only genes that
    are in the background and in at least one set are counted. `plot_enrichment` draws the result.

    Args:
        genes_or_modules: The genes to test. Give the result of `discover_modules`, any other
            modules that `module_scores` takes, or a single list of genes. For a `Fit`, each
            component's genes are tested.
        gene_sets: The sets to test against. Give the path of a file that `read_gene_sets` can read,
            a dictionary from terms to gene lists, or a table of terms and genes in the format of
            clusterProfiler, msigdbr or decoupler.
        background: All genes that could have been selected, as a list, a `Fit` or a `Modules`. The
            default is the genes that were searched, or for WGCNA's colours all genes including the
            grey ones. Give it for plain gene lists, which are otherwise compared with all genes in
            the sets, with a warning. You must also give it for one of gradspca's tables of modules
            that has been joined to another or written to a file.
        rename: A Series or dictionary that translates the data's gene ids to those of the sets,
            such as Ensembl ids to symbols. It is not needed after `annotate`, whose symbols are
            used if the sets contain symbols.
        min_size: Sets with fewer genes than this in the background are not tested.
        max_size: Sets with more genes than this in the background are not tested.

    Returns:
        A table with one row for each `module` and `term` (gene set), sorted by p-value within each
        module. It is empty if there are no modules.

        - `overlap` is the number of the module's genes that are in the set, and `genes` lists them.
        - `odds_ratio` says how much more common the set's genes are in the module than in the rest
          of the background.
        - `p` is the p-value, and `q` is the false discovery rate (Benjamini-Hochberg) over the
          terms of that module.
        - `module_size`, `term_size` and `background_size` are the numbers of genes that were
          counted in the module, the set and the background.
        - `background` describes which background was used.
        - `label` is the module's label, if the modules have been annotated.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> modules = gradspca.discover_modules(cells, n_modules=2)
        >>> sets = {"mitosis": ["CDK1", "CCNB1", "TOP2A", "BIRC5"], "all": cells.var_names}
        >>> terms = gradspca.enrich(modules, sets)
        >>> terms.loc[terms["q"] < 0.05, ["module", "term", "overlap"]].to_numpy().tolist()
        [['M2', 'mitosis', 4]]
    """
    sets = as_gene_sets(gene_sets)
    offered = None if background is None else gene_list(background, "background")
    queries, offered, modules = _queries(genes_or_modules, offered)
    least = check_whole("min_size", min_size, 1)
    most = np.inf if max_size is None else check_whole("max_size", max_size, least)
    if not queries:
        return _test("", set(), {"": set()}, 1).assign(background="").iloc[:0]
    if rename is not None:
        every = pd.Index(
            [*(offered or []), *(gene for genes in queries.values() for gene in genes)]
        )
        rename = as_gene_series(rename, every.unique(), "rename").dropna().rename(str).to_dict()
    annotated = set[str]().union(*sets.values())
    if rename is None and modules is not None:
        rename = _symbols_if_closer(modules.origin.symbols, annotated)
    named = {module: _renamed(genes, rename) for module, genes in queries.items()}
    tested = set[str]().union(*named.values())
    possible = set() if offered is None else _renamed(offered, rename)
    _require_tested(tested, annotated, possible)
    require_match(possible, annotated, "rename")
    universe = annotated if offered is None else possible & annotated
    _check_background(tested & annotated, universe, offered is None)
    sets = {name: genes & universe for name, genes in sets.items()}
    sets = {name: genes for name, genes in sets.items() if least <= len(genes) <= most}
    if not sets:
        raise ValueError(
            f"No set has from min_size = {least} to max_size = {most} genes in the background. "
            "Widen those limits."
        )
    tests = [_test(name, genes & universe, sets, len(universe)) for name, genes in named.items()]
    source = "the given genes" if background is not None else "the fitted genes"
    words = "all genes in the sets" if offered is None else f"{source} that are in a set"
    table = pd.concat(tests, ignore_index=True).assign(background=words)
    return with_labels(table, labels_of(modules))


def _queries(
    given: Any, background: list[Any] | None
) -> tuple[dict[Any, list[Any]], list[Any] | None, ModuleSet | None]:
    """The lists to test, the background, which by default is what was fitted, and any modules."""
    if isinstance(given, Fit):
        components = {name: genes.index.tolist() for name, genes in given.top_genes(None).items()}
        fitted = gene_list(given, "background")
        return components, fitted if background is None else background, None
    # A Series of labels is named by gene, and one of genes is not.
    is_labels = (
        isinstance(given, pd.Series) and given.index.dtype.kind == "O" and not given.is_unique
    )
    if not (is_labels or isinstance(given, pd.DataFrame | Modules | Mapping | ModuleSet)):
        return {"genes": gene_list(given, "genes_or_modules")}, background, None
    modules = as_module_set(given)
    if background is None and modules.has_lost_origin:
        raise ValueError(
            "This table of modules has lost the list of genes that were fitted, as happens in "
            "a join, a merge or a file. Pass the fit, or its genes, as background."
        )
    groups = modules.members.groupby("module", observed=True).groups
    lists = {name: list(genes) for name, genes in groups.items()}
    return lists, modules.origin.background if background is None else background, modules


def gene_list(genes: Any, argument: str) -> list[Any]:
    """The genes that were fitted, or those given."""
    if isinstance(genes, Fit):
        return genes.loadings.index[genes.fitted].tolist()
    if isinstance(genes, Modules):
        return genes.weights.index[genes.fitted].tolist()
    if isinstance(genes, str | pd.DataFrame) or not isinstance(genes, Iterable):
        raise TypeError(f"{argument} must list genes, but it is a {type(genes).__name__}.")
    return list(genes)


def _symbols_if_closer(symbols: dict[str, str], annotated: set[str]) -> dict[str, str] | None:
    """Annotated modules are matched by id or by symbol, whichever the sets have more of."""
    by_symbol, by_id = (len(annotated.intersection(x)) for x in (symbols.values(), symbols))
    return symbols if by_symbol > by_id else None


def _renamed(genes: list[Any], rename: dict[str, Any] | None) -> set[str]:
    return {str(rename.get(gene, gene) if rename else gene) for gene in map(str, genes)}


def require_match(measured: set[str], annotated: set[str], remedy: str) -> None:
    """Refuse sets that share genes with the data only by chance. `remedy` translates ids."""
    shared = measured & annotated
    is_tiny = len(shared) < _LEAST_SHARED * min(len(measured), len(annotated))
    if measured and (is_tiny or mismatch(measured, annotated)):
        _refuse_ids(measured, annotated, "background gene", remedy)


def _require_tested(genes: set[str], annotated: set[str], background: set[str]) -> None:
    if not genes:
        raise ValueError("There are no genes to test. Pass at least one.")
    # A background that holds the genes is the better witness of their kind.
    if not genes & annotated or (not genes <= background and mismatch(genes, annotated)):
        _refuse_ids(genes, annotated, "gene", "rename")


def _refuse_ids(genes: set[str], annotated: set[str], noun: str, remedy: str) -> None:
    shared = len(genes & annotated)
    raise ValueError(
        f"{f'Only {shared:,}' if shared else 'None'} of the {counted(len(genes), noun)} "
        f"{'are' if shared > 1 else 'is'} in any set. The genes look like "
        f"{_examples(genes - annotated)}, and the sets' like {_examples(annotated)}. "
        f"{mismatch(genes, annotated)}Use sets with the same kind of id and species, or translate "
        f"the ids with {term(remedy)}."
    )


def _examples(genes: set[str]) -> list[str]:
    """From across the alphabet, since the oddest names sort first."""
    return sorted(genes)[:: max(len(genes) // 3, 1)][:3]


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
    p, q = overlap_test(overlap, sizes, len(genes), total)
    with np.errstate(divide="ignore", invalid="ignore"):
        neither = total - sizes - len(genes) + overlap
        odds_ratio = overlap * neither / ((len(genes) - overlap) * (sizes - overlap))
    columns = {
        "module": module,
        "term": list(sets),
        "overlap": overlap,
        "odds_ratio": odds_ratio,
        "p": p,
        "q": q,
        "module_size": len(genes),
        "term_size": sizes,
        "background_size": total,
        "genes": [", ".join(names) for names in shared],
    }
    return pd.DataFrame(columns).sort_values("p", kind="stable")
