"""The open study of post-mortem cortex, E-GEOD-78936 at Expression Atlas."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from anndata import AnnData

FILE = "E-GEOD-78936-atlasExperimentSummary.Rdata"
CREDIT = (
    "Hu et al. (2016), GEO GSE78936, as processed by EMBL-EBI Expression Atlas, under CC BY 4.0."
)
_URL = f"https://ftp.ebi.ac.uk/pub/databases/microarray/data/atlas/experiments/E-GEOD-78936/{FILE}"


def cortex(*, url: str | None = None, cache: str | os.PathLike[str] | None = None) -> "AnnData":
    """Raw RNA-seq counts of post-mortem cortex in schizophrenia, bipolar disorder and controls.

    This is an open study of 82 samples, and not CommonMind. It is read from the folder `cortex`
    under `GRADSPCA_DATA` if it is there, and otherwise downloaded once.

    Args:
        url: A mirror of the file, instead of Expression Atlas.
        cache: The folder that keeps the download; by default the user's cache.

    Returns:
        Counts by Ensembl id, with `disease` and `organism_part` in `obs`. `var` has a `symbol` if
        `cortex/genes.tsv.gz` stands under `GRADSPCA_DATA`. `uns["credit"]` gives the source.

    Examples:
        >>> gradspca.datasets.cortex().shape
        (82, 58735)
    """
    from gradspca.io._read import read

    path, symbols, credit = cortex_parts(url, cache)
    study = read(path)
    study.uns["credit"] = credit
    if symbols is not None:
        study.var["symbol"] = symbols.reindex(study.var_names).astype("category")
    return study


def cortex_parts(url: str | None, cache: Any) -> tuple[Path, pd.Series | None, str]:
    """The file, which R loads itself, any symbols, and the credit."""
    return _file(url, cache), _symbols(), CREDIT


def _file(url: str | None, cache: str | os.PathLike[str] | None) -> Path:
    """The file, downloaded if need be."""
    if local := _local(FILE):
        return local
    import pooch

    url, folder = url or _URL, Path(cache or pooch.os_cache("gradspca")).expanduser()
    try:
        # Expression Atlas reprocesses its studies, so there is no checksum to pin.
        return Path(pooch.retrieve(url, None, FILE, folder))
    except OSError as error:
        raise OSError(
            f"Could not download {url} into {folder} ({error}). Fetch it another way, and put it "
            "in that folder or in the folder cortex under GRADSPCA_DATA."
        ) from error


def _symbols() -> pd.Series | None:
    """Symbols by Ensembl id, if a table of them is at hand."""
    if not (path := _local("genes.tsv.gz")):
        return None
    table = pd.read_csv(path, sep="\t", keep_default_na=False, na_values=[""])
    return table.drop_duplicates("gene_id").set_index("gene_id")["symbol"]


def _local(name: str) -> Path | None:
    folder = os.environ.get("GRADSPCA_DATA")
    path = Path(folder or "", "cortex", name).expanduser()
    return path if folder and path.is_file() else None
