"""Work in bands of rows, shared among threads.

BLAS threads only products, and the passes between them would wait on one core. So BLAS is held to
one thread and its cores take whole bands. The bands do not depend on the number of threads, so
neither does the result.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

from gradspca.linalg._arrays import Array, Device, device_of, namespace, widened
from gradspca.linalg._blas import hold_blas, limit_blas

Item = TypeVar("Item")
Result = TypeVar("Result")

_CACHED_ENTRIES = 2**17  # Half a megabyte of float32, so that a band stays in a core's cache.
_FEWEST_ROWS = 32  # Thinner bands make inefficient products.
# Threads that take turns at short passes lose more to each other than they gain.
_FEWEST_SHARED = 3
_FEWEST_SHARED_ENTRIES = 4 * _CACHED_ENTRIES
_LEAST_SHARED_PRODUCT = 4e7
_HELPERS: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("helpers", default=None)


def bands(count: int, width: int, entries: int = _CACHED_ENTRIES) -> list[slice]:
    """Slices of equal size that cover `count` rows of `width` entries."""
    rows = max(_FEWEST_ROWS, entries // max(width, 1))
    number = -(-count // rows)
    return [slice(count * i // number, count * (i + 1) // number) for i in range(number)]


def bands_of(matrix: Array) -> list[slice]:
    """Bands of a matrix. Torch threads its own passes, so a tensor is one band."""
    return bands(*matrix.shape) if device_of(matrix) is None else [slice(0, matrix.shape[0])]


def each(
    work: Callable[[Item], Result], items: Sequence[Item], device: Device = None
) -> list[Result]:
    """`work` on every item, in order. The calling thread takes part, so Ctrl-C reaches it.

    Work on a torch `device` stays in that thread, as torch's modes and streams are per thread.
    """
    helpers = _HELPERS.get()
    if helpers is None or device is not None or len(items) < _FEWEST_SHARED:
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


def each_band(work: Callable[[slice], Result], matrix: Array) -> list[Result]:
    """The same on every band."""
    return each_if_large(work, bands_of(matrix), matrix.shape[0] * matrix.shape[1])


def product(matrix: Array, other: Array) -> Array:
    """`matrix @ other`, a band at a time if it is large, and in float64 if `other` is."""
    if matrix.shape[0] * matrix.shape[1] * (other.shape[1] + 8) < _LEAST_SHARED_PRODUCT:
        return widened(matrix, other) @ other
    parts = each(lambda band: widened(matrix[band], other) @ other, bands_of(matrix))
    return namespace(other).concat(parts)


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
