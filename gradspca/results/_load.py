"""Opening a saved result of either kind."""

import os
from typing import Any

from gradspca.results._archive import FIT, MODULES, read_archive
from gradspca.results._fit import Fit
from gradspca.results._modules import Modules
from gradspca.results._storage import from_archive_parts


def load(path: str | os.PathLike[str]) -> Any:
    """Read the `Fit` or the `Modules` that their `save` wrote."""
    with read_archive(path, FIT, MODULES) as (header, arrays):
        kind = Fit if header["format"] == FIT.name else Modules
        return from_archive_parts(kind, header, arrays)
