"""Whether a table in memory is the wrong way round, by the signs that `read` goes by."""

import pandas as pd

from gradspca._messages import caller, switched_off
from gradspca.io._headings import key, look_like_genes, look_like_samples

_MOST_SEEN = 3000


def require_orientation(samples: pd.Index, genes: pd.Index) -> None:
    """Refuse samples with the names of genes, or genes with those of samples."""
    rows, columns = (
        [str(name) for name in names[:: len(names) // _MOST_SEEN + 1]] for names in (samples, genes)
    )
    is_headed = key(str(samples.name)).startswith(("gene", "probe", "symbol"))
    if not (is_headed or look_like_genes(rows) or (columns and look_like_samples(columns))):
        return
    # Samples may be named after the gene that was knocked out.
    if look_like_genes(columns) or look_like_samples(rows):
        return
    remedy = {
        "python": "Samples must be rows, so transpose it with .T",
        "r": "Genes must be rows, so transpose it with t()",
        "shell": "Add or leave out --samples-in-rows",
    }
    raise ValueError(
        f"The data seems to be transposed: its samples have names such as {rows[:2]}, and its "
        f"genes such as {columns[:2]}. {remedy[caller()]}. If it is the right way round, pass "
        f"{switched_off('check_input')}."
    )
