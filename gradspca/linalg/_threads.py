"""Work in bands of rows, shared among threads.

BLAS threads only products, and the passes between them would wait on one core. So BLAS is held to
one thread and its cores take whole bands. The bands do not depend on the number of threads, so
neither does the result.

Some builds have one limit for the process and others one for each thread. Of the first kind,
threadpoolctl lets only the thread that set a limit change it. So every thread sets the limit
itself, and every fit restores it from its own thread.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from gradspca._types import Array, Device
from gradspca.linalg._arrays import device_of, widened

Item = TypeVar("Item")
Result = TypeVar("Result")

_CACHED_ENTRIES = 2**17  # Half a megabyte of float32, so that a band stays in a core's cache.
_FEWEST_ROWS = 32  # Thinner bands make inefficient products.
# Threads that take turns at short passes lose more to each other than they gain.
_FEWEST_SHARED = 3
_FEWEST_SHARED_ENTRIES = 4 * _CACHED_ENTRIES
_LEAST_SHARED_PRODUCT = 4e7
_LONG_SUM_BANDS = 4
_HELPERS: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("helpers", default=None)
_LIMITING_VARIABLES = ("VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS")
_LOCK = threading.Lock()
_HELD: dict[int, list[int]] = {}  # For each thread that is in a fit, the limits to go back to.


def bands(count: int, width: int, entries: int = _CACHED_ENTRIES) -> list[slice]:
    """Slices of equal size that cover `count` rows of `width` entries."""
    rows = max(_FEWEST_ROWS, entries // max(width, 1))
    number = -(-count // rows)
    return [slice(count * i // number, count * (i + 1) // number) for i in range(number)]


def bands_of(matrix: Array, rows: int = 0) -> list[slice]:
    """Bands of at least about so many rows. Torch threads its own passes, so a tensor is one."""
    count, width = matrix.shape
    if device_of(matrix) is not None:
        return [slice(0, count)]
    return bands(count, width, max(_CACHED_ENTRIES, rows * width))


def each(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    device: Device = None,
    fewest: int = _FEWEST_SHARED,
) -> list[Result]:
    """`work` on every item, in order. The calling thread takes part, so Ctrl-C reaches it.

    Work on a torch `device` stays in that thread, as torch's modes and streams are per thread.
    """
    helpers = _HELPERS.get()
    if helpers is None or device is not None or len(items) < fewest:
        return [work(item) for item in items]
    limit_blas()  # An overlapping fit may have ended, and given BLAS its threads back.
    pool, count = helpers
    queue, results = deque(enumerate(items)), dict[int, Result]()

    def take() -> Iterator[tuple[int, Item]]:
        with suppress(IndexError):
            while True:
                yield queue.popleft()

    def drain() -> None:
        try:
            for position, item in take():
                results[position] = work(item)
        finally:
            queue.clear()

    futures = [pool.submit(drain) for _ in range(min(count, len(items) - 1))]
    token = _HELPERS.set(None)  # The helpers are busy, so work within an item is not shared.
    try:
        drain()
    finally:
        _HELPERS.reset(token)
        started = [future for future in futures if not future.cancel()]
        wait(started)
    for future in started:
        future.result()
    return [results[position] for position in range(len(items))]


def each_if_large(
    work: Callable[[Item], Result], items: Sequence[Item], entries: int, device: Device = None
) -> list[Result]:
    """`work` on every part of a matrix, shared only if it has many entries."""
    is_large = entries > _FEWEST_SHARED_ENTRIES
    return each(work, items, device) if is_large else list(map(work, items))


def each_band(work: Callable[[slice], Result], matrix: Array, rows: int = 0) -> list[Result]:
    """The same on every band."""
    return each_if_large(work, bands_of(matrix, rows), matrix.shape[0] * matrix.shape[1])


def product(matrix: Array, other: Array) -> Array:
    """`matrix @ other`, a band at a time if it is large, and in float64 if `other` is."""
    parts = _product_bands(matrix, other.shape[1])
    if len(parts) == 1:
        return widened(matrix, other) @ other
    result = np.empty((len(matrix), other.shape[1]), np.result_type(matrix, other))
    each(lambda band: np.matmul(widened(matrix[band], other), other, out=result[band]), parts)
    return result


def inner_products(left: Array, right: Array) -> Array:
    """`left.T @ right`, in the same way."""
    parts = _product_bands(left, right.shape[1], _LONG_SUM_BANDS)
    first, *others = each(lambda band: widened(left[band], right).T @ right[band], parts)
    return sum(others, first)


def _product_bands(matrix: Array, width: int, most: float = np.inf) -> list[slice]:
    """Each band packs the other factor again, so a wide product has taller bands."""
    count, length = matrix.shape
    if device_of(matrix) is not None or count * length * (width + 8) < _LEAST_SHARED_PRODUCT:
        return [slice(0, count)]
    rows = max(_CACHED_ENTRIES // length, 4 * width, _FEWEST_ROWS)
    number = int(np.clip(count // rows, _LONG_SUM_BANDS, most))
    return [slice(count * i // number, count * (i + 1) // number) for i in range(number)]


@contextmanager
def threaded_bands() -> Iterator[None]:
    """Let `each` use as many threads as BLAS was allowed."""
    with (
        hold_blas() as threads,
        ThreadPoolExecutor(max(threads - 1, 1), initializer=limit_blas) as pool,
    ):
        token = _HELPERS.set((pool, threads - 1) if threads > 1 else None)
        try:
            yield
        finally:
            _HELPERS.reset(token)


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
