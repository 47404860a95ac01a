"""Holding BLAS to one thread while fits run, and giving its threads back.

Some builds have one limit for the process and others one for each thread. Of the first kind,
threadpoolctl lets only the thread that set a limit change it. So every thread sets the limit
itself, and every fit restores it from its own thread.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_LIMITING_VARIABLES = ("VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS")
_LOCK = threading.Lock()
_HELD: dict[int, list[int]] = {}  # For each thread that is in a fit, the limits to go back to.


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def limit_blas() -> None:
    """Hold every BLAS to one thread, as seen from this one."""
    for library in _blas().lib_controllers:
        library.set_num_threads(1)


@contextmanager
def hold_blas() -> Iterator[int]:
    """Gives the number of threads that BLAS had."""
    thread, libraries = threading.get_ident(), _blas().lib_controllers
    if thread in _HELD:
        yield _threads_allowed(_HELD[thread])
        return
    with _LOCK:
        limits = [library.num_threads or 1 for library in libraries]
        # While another fit runs, a limit of 1 is that fit's doing.
        others = next(iter(_HELD.values()), limits)
        limits = [own if own > 1 else other for own, other in zip(limits, others, strict=True)]
        _HELD[thread] = limits
    try:
        limit_blas()
        yield _threads_allowed(limits)
    finally:
        with _LOCK:
            del _HELD[thread]
            for library, limit in zip(libraries, limits, strict=True):
                library.set_num_threads(limit)
            with _blas().limit():
                pass  # Leaving such a block lets other threads change the limit again.


def _threads_allowed(limits: list[int]) -> int:
    """The most of any BLAS, since one may be a serial build. Apple's Accelerate shows none."""
    if limits:
        return max(limits)
    from joblib import cpu_count

    given = (os.environ.get(name, "") for name in _LIMITING_VARIABLES)
    return min([int(cpu_count()), *(max(int(text), 1) for text in given if text.isdigit())])
