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
    """Load a bulk RNA-seq example: raw counts from 82 samples of post-mortem human cortex.

    The samples are from people with schizophrenia, people with bipolar disorder, and controls. This
    is the open study GSE78936, not CommonMind. It is downloaded on first use and then cached. If
    the environment variable `GRADSPCA_DATA` names a folder whose subfolder `cortex` has the file,
    that copy is read instead.

    Args:
        url: Another address from which to download the file, instead of Expression Atlas.
        cache: The folder in which to keep the download. The default is your user cache folder.

    Returns:
        An AnnData of counts, with genes named by Ensembl id. `obs` has the columns `disease` and
        `organism_part`. `var` has a column `symbol` if the file `cortex/genes.tsv.gz` exists under
        `GRADSPCA_DATA`. `uns["credit"]` gives the source.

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
