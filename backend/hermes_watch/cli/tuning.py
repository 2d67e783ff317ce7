"""Tunes the interpreter and the allocator for a server that scans in the background."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8


@contextmanager
def loading_code() -> Iterator[None]:
    """Pauses garbage collection, since imports make many objects and no garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def tune_for_serving() -> None:
    # After each file or SQLite call, a request waits this long for any thread that is computing.
    sys.setswitchinterval(0.0005)
    # A full collection walks every session and call, which stops all threads for a while.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
    # glibc keeps what each thread once needed. Sharing one heap saves a fifth of the RSS.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, 2**20)
