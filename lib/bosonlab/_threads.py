"""Serial compiled kernels, spread over one bounded thread pool.

numba's own `parallel=True` can abort the process when two threads enter it, so it is never used.
Callers cut work into pieces that do not depend on the number of threads, and so neither do results.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numba
from threadpoolctl import ThreadpoolController

Piece = TypeVar("Piece")
Result = TypeVar("Result")

THREADS = max(1, int(os.environ.get("BOSONLAB_THREADS") or min(numba.config.NUMBA_DEFAULT_NUM_THREADS, 8)))

# Kernels that call each other stay in one file: numba's cache does not see edits to another.
kernel = numba.njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"})

_lock = threading.Lock()
_blas_limits: list[Any] = []


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Return this process's pool; a forked child does not inherit its parent's threads."""
    return ThreadPoolExecutor(max(THREADS - 1, 1), thread_name_prefix="bosonlab")


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (loads the BLAS that kernels call)

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on one thread, so that it neither fights the pool nor changes its rounding."""
    with _lock:
        _blas_limits.append(None if _blas_limits else _blas().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            if outermost := _blas_limits.pop():
                outermost.restore_original_limits()


def spread(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """Return `[work(piece) for piece in pieces]`, sharing the pieces with any idle pool thread."""
    results: list[Any] = [None] * len(pieces)
    waiting = iter(range(len(pieces)))

    def drain() -> None:
        try:
            for index in waiting:
                results[index] = work(pieces[index])
        finally:
            for _ in waiting:  # after an error or an interrupt, leave nothing for the others
                pass

    with serial_blas():
        helpers = [_pool(os.getpid()).submit(drain) for _ in range(min(THREADS, len(pieces)) - 1)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results


def slices(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into consecutive slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
