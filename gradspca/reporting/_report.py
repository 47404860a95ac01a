"""One file about a study's modules, for a reader who does not code."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gradspca._arguments import check_flag, check_save_path
from gradspca._messages import collect_warnings
from gradspca.data._table import open_table
from gradspca.io._write import replacing
from gradspca.reporting._contents import collect_contents
from gradspca.reporting._page import page_of


def report(
    modules: Any,
    path: str | os.PathLike[str],
    *,
    data: Any = None,
    groups: Any = None,
    traits: Any = None,
    reference: Any = None,
    blocks: Any = None,
    pathways: Any = None,
    preservation: Any = None,
    comparison: Any = None,
    stability: Any = None,
    rename: Any = None,
    layer: str | None = None,
    title: str = "Gene modules",
    warnings: Iterable[str] = (),
    identifiers: bool = False,
) -> Path:
    """Write one HTML file that needs no network, and return its path.

    It has an overview, each module's genes and scores, a search for genes, whichever results are
    given, the warnings that came with all of those, and a paragraph of methods. It names no sample,
    donor or file unless asked to.

    Args:
        modules: Any that `module_scores` takes.
        path: The file to write, such as "report.html".
        data: What the modules were found in. It has the columns that other arguments name, and
            gives other modules than those of `discover_modules` their scores.
        groups: What to show the scores by: a label for each sample, or a column of `obs`. By
            default the first of the untested `traits` that has groups.
        traits: The result of `model_traits` or `associate_traits`. Or the traits themselves, in
            any form that those take.
        reference: For the traits themselves, the level of the controls.
        blocks: For the traits themselves, the donors, as for `model_traits`.
        pathways: The result of `enrich`. Or its gene sets, in any form that it takes.
        preservation: The result of that function, or a mapping from names of cohorts to several.
        comparison: The result of `compare_modules`, or a mapping from names to several.
        stability: The result of `module_stability`.
        rename: Names to show beside the genes' ids, such as symbols: a Series or mapping by id, or
            a column of `var`. Gene sets are matched by these names.
        layer: The AnnData layer to read scores from, if a table of modules has lost that.
        title: The heading.
        warnings: Any further ones to show.
        identifiers: Whether to name samples and donors, in the plots and the warnings, and to
            offer each sample's scores as a table.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> modules = gradspca.discover_modules(cells)
        >>> gradspca.report(modules, "report.html", data=cells, traits="medium").name
        'report.html'
    """
    given: dict[str, Any] = dict(locals()) | {"data": None if data is None else open_table(data)}
    target = check_save_path(path)
    check_flag("identifiers", identifiers)
    # Nothing is written unless all that is given can be shown.
    with collect_warnings() as collected:
        contents = collect_contents(**given)
    further = [warnings] if isinstance(warnings, str) else list(map(str, warnings))
    # A name read from a broken file may hold what UTF-8 cannot.
    page = page_of(contents, str(title), collected + further).encode(errors="backslashreplace")
    with replacing(target) as file:
        file.write(page)
    return target
