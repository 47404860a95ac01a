"""Quick imports of large libraries."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Pause the garbage collector, which would spend a sixth of the time on objects that stay."""
    if not gc.isenabled():
        yield
        return
    n_modules = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > n_modules and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()  # Together, these make the new objects old without a pass over them.
        gc.enable()
