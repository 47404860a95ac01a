"""Opening a saved result of either kind."""

import os
from typing import Any

from gradspca.results._archive import FIT, MODULES, read_archive
from gradspca.results._fit import Fit
from gradspca.results._modules import Modules
from gradspca.results._storage import from_archive_parts


def load(path: str | os.PathLike[str]) -> Any:
    """Read the `Fit` or the `Modules` that their `save` wrote.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> gradspca.discover_modules(cells, n_modules=2).save("modules.zip")
        >>> list(gradspca.load("modules.zip").genes)
        ['M1', 'M2']
    """
    with read_archive(path, FIT, MODULES) as (header, arrays):
        kind = Fit if header["format"] == FIT.name else Modules
        return from_archive_parts(kind, header, arrays)
