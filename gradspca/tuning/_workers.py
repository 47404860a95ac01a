"""joblib's processes, kept from hanging a fork and from outliving R.

joblib keeps its workers for the next call, and counts on Python's exit handlers to stop them. R and
the children of multiprocessing may run no such handlers, and a fork inherits the workers' queues
without the thread that serves them.
"""

import multiprocessing
import os
from collections.abc import Generator, Iterable
from typing import Any

from joblib import Parallel
from joblib.parallel import LokyBackend

from gradspca._messages import caller

_IMPORTED_BY = os.getpid()


class _ForOneCall(LokyBackend):  # type: ignore[misc]
    """Leaves no worker behind, so that R is free to fork or to end."""

    def terminate(self) -> None:
        if self._workers is not None:
            self._workers.terminate()
        super().terminate()


def answers_to(tasks: Iterable[Any], n_jobs: int | None) -> Generator[Any, None, None]:
    """The results of joblib's delayed calls, in order, as they come."""
    backend = None
    if caller() == "r":
        backend = _ForOneCall()
    elif os.getpid() != _IMPORTED_BY or multiprocessing.parent_process() is not None:
        n_jobs = 1
    yield from Parallel(n_jobs, backend, return_as="generator")(tasks)
