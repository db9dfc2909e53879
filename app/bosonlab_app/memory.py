"""Giving memory back when visitors leave. glibc keeps what is freed unless it is asked."""

import ctypes
import gc
import platform
import threading

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8
_pending = threading.Lock()


def prepare() -> None:
    """Set the process up for serving, once the libraries are loaded."""
    gc.freeze()  # their objects live for ever, and walking them stalls every visitor
    gc.set_threshold(20_000, 10, 10)
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)  # a heap for each job's thread would never be trimmed in full


def give_back_soon() -> None:
    """Free what closed tabs held, once for all that close together. Panel needs a moment to let go of them."""
    if _pending.acquire(blocking=False):
        timer = threading.Timer(2, _give_back)
        timer.daemon = True
        timer.start()


def _give_back() -> None:
    _pending.release()
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)
