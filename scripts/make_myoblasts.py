"""Write the embedded example from Bioconductor's HSMMSingleCell, which R must have installed."""

import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import rdata

OUTPUT = Path(__file__).resolve().parent.parent / "gradspca/datasets/myoblasts.npz"
N_GENES = 2500
FEWEST_CELLS = 10


def read(name: str) -> Any:
    """One data set of the R package."""
    call = f"cat(system.file('data', '{name}.rda', package = 'HSMMSingleCell', mustWork = TRUE))"
    return rdata.read_rda(subprocess.check_output(["Rscript", "-e", call], text=True))[name]


def main() -> None:
    """Keep the most variable expressed protein-coding genes that have a symbol of their own."""
    fpkm = np.asarray(read("HSMM_expr_matrix"))
    genes, cells = read("HSMM_gene_annotation"), read("HSMM_sample_sheet")
    expression = np.log2(fpkm + 1)
    eligible = np.flatnonzero(
        (genes["biotype"] == "protein_coding")
        & ~genes["gene_short_name"].duplicated(keep=False)
        & ((fpkm > 1).sum(axis=1) >= FEWEST_CELLS)
    )
    by_variance = np.argsort(-expression[eligible].var(axis=1), kind="stable")
    kept = np.sort(eligible[by_variance[:N_GENES]])
    np.savez_compressed(
        OUTPUT,
        hundredths=np.round(100 * expression[kept]).astype(np.uint16),
        symbol=np.array(genes["gene_short_name"].iloc[kept].tolist()),
        ensembl_id=np.array(genes.index[kept].tolist()),
        cell=np.array(cells.index.tolist()),
        hours=np.array([int(hours) for hours in cells["Hours"]]),
        medium=np.where(cells["Media"] == "GM", "growth", "differentiation"),
    )


if __name__ == "__main__":
    main()
