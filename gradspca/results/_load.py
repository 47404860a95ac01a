"""Opening a saved result of either kind."""

import os
from io import BytesIO
from typing import Any

from gradspca.results._archive import FIT, MODULES, Format, PathLike, read_archive
from gradspca.results._fit import Fit
from gradspca.results._modules import Modules
from gradspca.results._storage import from_archive_parts


def load(path: str | os.PathLike[str]) -> Any:
    """Open modules or a sparse PCA fit that were saved to a file.

    Args:
        path: A file from `Modules.save` or `Fit.save`, from R's `save_modules` or `save_fit`, or
            from the command line.

    Returns:
        The `Modules` or the `Fit` that the file contains.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> gradspca.discover_modules(cells, n_modules=2).save("modules.zip")
        >>> list(gradspca.load("modules.zip").genes)
        ['M1', 'M2']
    """
    return read_result(path, FIT, MODULES)


def read_result(source: PathLike | BytesIO, *formats: Format) -> Any:
    """A saved result in one of these formats."""
    with read_archive(source, *formats) as (header, arrays):
        return from_archive_parts(Fit if header["format"] == FIT.name else Modules, header, arrays)
