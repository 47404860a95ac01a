"""Which way round a table is."""

from gradspca._messages import caller, term, warn
from gradspca.io import _headings as known
from gradspca.io.tables._name_columns import Column
from gradspca.io.tables._rows import Row, Rows

# Fewer rows than this, under the heading "sample", could as well be samples as genes.
_MANY_GENES = 1000


def has_genes_in_rows(names: Column, headings: Row, rows: Rows) -> bool:
    """Names count for more than the heading above them: UCSC Xena heads its genes "sample"."""
    is_of_genes = names.key.startswith(("gene", "probe", "symbol"))
    if is_of_genes or known.look_like_genes(names.cells) or known.look_like_samples(headings):
        return True
    signs = known.look_like_genes(headings) + known.look_like_samples(names.cells)
    is_of_samples = names.is_a(known.SAMPLE_IDS)
    if signs + is_of_samples != 1:
        return signs + is_of_samples == 0
    # On one sign alone, the shape decides, and the user is told.
    n_rows = rows.count(0) - 1
    is_tall = n_rows > len(headings)
    is_like_xena = names.key == "sample" and n_rows >= max(_MANY_GENES, 2 * len(headings))
    flags = "--samples-in-rows or --genes-in-rows" if caller() == "shell" else term("genes_in_rows")
    remedy = f"with {flags}, or by heading the names 'gene'"
    if is_tall and is_of_samples and not is_like_xena:
        raise ValueError(
            f"its rows, {list(names.cells[:2])} under {names.heading!r}, could be samples or "
            f"genes. Say which {remedy}."
        )
    of_rows, of_columns = ("genes", "samples") if is_tall else ("samples", "genes")
    warn(
        f"Took the rows, such as {names.cells[0]!r}, for {of_rows}, and the columns, such as "
        f"{headings[-1]!r}, for {of_columns}. Change or confirm that {remedy}."
    )
    return is_tall
