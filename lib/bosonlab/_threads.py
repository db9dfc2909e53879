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
import numpy as np
from threadpoolctl import OpenBLASController, ThreadpoolController

Array = np.ndarray  # short, for the signatures of kernels
Piece = TypeVar("Piece")
Result = TypeVar("Result")

THREADS = max(1, int(os.environ.get("BOSONLAB_THREADS") or min(numba.config.NUMBA_DEFAULT_NUM_THREADS, 8)))

# Kernels that call each other stay in one file: numba's cache does not see edits to another.
kernel = numba.njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"})

_lock = threading.Lock()
_earlier_limits: list[list[int]] = []


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Return this process's pool; a forked child does not inherit its parent's threads."""
    return ThreadPoolExecutor(max(THREADS - 1, 1), thread_name_prefix="bosonlab")


@cache
def _blas() -> list[Any]:
    import scipy.linalg  # noqa: F401  (it brings a BLAS of its own)

    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_blas_threads(counts: Sequence[int]) -> None:
    """threadpoolctl lets only one Python thread set OpenBLAS's limit, but ours take turns under a lock."""
    OpenBLASController.clear_controlling_thread(force=True)
    for library, count in zip(_blas(), counts, strict=True):
        library.set_num_threads(count)
    OpenBLASController.clear_controlling_thread()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on one thread, so that it neither fights the pool nor changes its rounding."""
    with _lock:
        outermost = [] if _earlier_limits else [library.num_threads for library in _blas()]
        _earlier_limits.append(outermost)
        if outermost:
            _set_blas_threads([1] * len(outermost))
    try:
        yield
    finally:
        with _lock:
            if outermost := _earlier_limits.pop():
                _set_blas_threads(outermost)


def spread(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """Return `[work(piece) for piece in pieces]`, sharing the pieces with any idle pool thread."""
    with serial_blas():
        return spread_kernels(work, pieces)


def spread_kernels(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """`spread` for work that uses no BLAS. It starts 40 µs sooner."""
    results: list[Any] = [None] * len(pieces)
    waiting = iter(range(len(pieces)))

    def drain() -> None:
        try:
            for index in waiting:
                results[index] = work(pieces[index])
        finally:
            for _ in waiting:  # after an error or an interrupt, leave nothing for the others
                pass

    helpers = [_pool(os.getpid()).submit(drain) for _ in range(min(THREADS, len(pieces)) - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


def slices(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into consecutive slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
